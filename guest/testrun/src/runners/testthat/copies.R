# Finds functions of the project's package that came from an installed copy, and differ from the source.

report_copies <- function() {
  manifest <- file.path(root, "DESCRIPTION")
  package <- if (file.exists(manifest)) read.dcf(manifest, "Package")[[1]] else NA
  if (is.na(package) || !isNamespaceLoaded(package)) return()
  namespace <- asNamespace(package)
  place <- getNamespaceInfo(namespace, "path")
  if (normalizePath(place) == normalizePath(root)) return()

  files <- dir(file.path(root, "R"), "\\.[rR]$", full.names = TRUE)
  code <- unlist(lapply(files, function(path) tryCatch(as.list(parse(path, keep.source = FALSE)), error = function(error) {
    emit("problem", code = "OTHER_SOURCE", id = paste(place, "was loaded in place of", relative(path)))
    list()
  })))
  definitions <- Filter(defines_function, code)
  names(definitions) <- vapply(definitions, function(it) as.character(it[[2]]), "")
  for (name in setdiff(names(definitions), names(definitions)[duplicated(names(definitions))])) {
    installed <- namespace[[name]]
    # One with another environment was wrapped as the package was loaded.
    if (!is.function(installed) || !identical(environment(installed), namespace)) next
    if (!identical(deparse(installed), deparse(eval(definitions[[name]][[3]])))) {
      emit("problem", code = "OTHER_SOURCE", id = paste0(place, " was loaded, and its ", name, "() is not that in R/"))
    }
  }
}

defines_function <- function(code) {
  calls <- function(it, names) is.call(it) && is.name(it[[1]]) && as.character(it[[1]]) %in% names
  calls(code, c("<-", "=")) && is.name(code[[2]]) && calls(code[[3]], "function")
}
