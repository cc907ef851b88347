# What a request without a command runs. Argument: the profile's list of the files to keep to.

local({
  chosen <- sub("^test[-_]?(.*)\\.[rR]$", "\\1", basename(readLines(commandArgs(TRUE)[1], encoding = "UTF-8")))
  filter <- if (length(chosen)) paste0("^(", paste(gsub("([^[:alnum:] _<>`'-])", "\\\\\\1", chosen), collapse = "|"), ")$")
  if (file.exists("DESCRIPTION")) testthat::test_local(filter = filter) else testthat::test_dir("tests/testthat", filter = filter)
  invisible()
})
