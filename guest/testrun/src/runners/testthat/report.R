# The events, each written at once so that a crash loses none.

root <- getwd()
owner <- Sys.getpid()
lines <- 0L
is_running <- FALSE
text_length <- 4000L

json <- function(value) {
  if (is.numeric(value)) return(sprintf(if (is.integer(value)) "%d" else "%.3f", value))
  text <- iconv(enc2utf8(paste(value, collapse = "\n")), "UTF-8", "UTF-8", sub = "?")
  codes <- utf8ToInt(substr(text, 1L, text_length))
  escaped <- ifelse(codes < 32L | codes %in% c(34L, 92L), sprintf("\\u%04x", codes), intToUtf8(codes, multiple = TRUE))
  paste0('"', paste(escaped, collapse = ""), '"')
}

# The file is not kept open, since a test may close every connection, or count them.
emit <- function(event, ...) {
  if (Sys.getpid() != owner) return(invisible())
  fields <- Filter(Negate(is.null), list(event = event, ...))
  line <- paste0("{", paste0('"', names(fields), '":', vapply(fields, json, ""), collapse = ","), "}\n")
  file <- file(file.path(dirname(profile), "reports", "main.jsonl"), "ab")
  on.exit(close(file))
  writeBin(charToRaw(line), file)
  lines <<- lines + 1L
}

relative <- function(path) {
  if (startsWith(path, paste0(root, "/"))) substring(path, nchar(root) + 2L) else path
}

finish <- function() {
  if (!is_running) emit("end", count = lines)
}

emit("begin", run = Sys.getenv("PROBATE_RUN"))
