# Adds a reporter to each run of test files. testthat learns of a test only as it runs, so the files are the inventory.

# The run that waits for its reporter. One that a test starts is that test's own business.
waiting <- NULL
keys <- 0L

watch <- function(testthat) {
  emit("version", id = unname(getNamespaceVersion(testthat)))
  guard_snapshots(testthat)
  wrap(testthat, "test_files", function(inner) {
    function(test_dir, test_package, test_paths, ..., parallel = FALSE) {
      go <- function(parallel) inner(test_dir = test_dir, test_package = test_package, test_paths = test_paths, ..., parallel = parallel)
      # Workers would have none of these wrappers.
      if (is_running) return(go(parallel))
      desc <- if ("desc" %in% ...names()) ...elt(match("desc", ...names()))
      follow(normalizePath(test_dir), basename(test_paths), desc, function() go(FALSE))
    }
  })
  wrap(testthat, "test_files_reporter", function(inner) {
    function(...) {
      # It ties its clean-up to its caller's frame.
      made <- do.call(inner, list(...), envir = parent.frame())
      # First, because another may end the run at a failure.
      if (!is.null(waiting)) made$multi$reporters <- c(list(reporter_of(testthat, waiting)), made$multi$reporters)
      waiting <<- NULL
      made
    }
  })
}

wrap <- function(namespace, name, around) {
  inner <- namespace[[name]]
  unlockBinding(name, namespace)
  assign(name, around(inner), namespace)
  lockBinding(name, namespace)
}

# `desc` names the one test to run.
follow <- function(folder, files, desc, go) {
  run <- list2env(list(folder = folder, due = files, has_failed = FALSE, is_whole = is.null(desc)))
  if (!run$is_whole && was_typed("desc")) emit("narrowed", id = "a choice of one test")
  if (!run$is_whole && !was_typed("desc")) emit("focus", id = paste("the project keeps the run to the test", desc[1]))
  for (name in c(files, dir(folder, "^(helper|setup|teardown).*\\.[rR]$"))) emit("loaded", path = file.path(folder, name))
  for (name in setdiff(dir(folder, "^test.*\\.[rR]$"), files)) left_out(file.path(folder, name))
  report_snapshots(folder)
  waiting <<- run
  is_running <<- TRUE
  # `quit()` leaves without this.
  on.exit({
    for (name in run$due) emit("problem", code = "NO_RESULT", id = relative(file.path(folder, name)))
    report_copies()
    remove_empty_snaps(folder)
    is_running <<- FALSE
  })
  withCallingHandlers(go(), error = function(error) {
    # testthat raises one of its own after a failure.
    if (!run$has_failed) emit("error", id = relative(file.path(folder, c(run$file, ".")[1])), text = conditionMessage(error))
    run$has_failed <- TRUE
  })
}

was_typed <- function(pattern) {
  words <- commandArgs()[-1]
  any(grepl(pattern, words[!startsWith(words, "--file=") & !startsWith(words, profile)]))
}

left_out <- function(path) {
  is_asked_for <- file.size(file.path(profile, "selectors")) > 0 || was_typed("filter|test_file|test_active")
  if (!is_asked_for) return(emit("focus", id = paste("a filter of the project's hides", relative(path))))
  emit("narrowed", id = "a choice of test files")
}

# The lines of the tests that a file has at its top level, by their names.
declared_in <- function(path) {
  code <- tryCatch(parse(path, keep.source = TRUE, encoding = "UTF-8"), error = function(error) expression())
  is_test <- vapply(code, function(it) is.call(it) && identical(it[[1]], quote(test_that)) && length(it) == 3L && is.character(it[[2]]), NA)
  starts <- vapply(attr(code, "srcref")[is_test], function(place) place[[1]], 0L)
  structure(starts, names = vapply(code[is_test], function(it) it[[2]], ""))
}

reporter_of <- function(testthat, run) {
  force(run)
  path <- NULL
  declared <- integer()
  # What has been seen of the file itself, and then of each test that is open.
  open <- list()

  announce <- function(name) {
    keys <<- keys + 1L
    at <- match(name, names(declared))
    line <- if (!is.na(at)) declared[[at]]
    if (!is.na(at)) declared <<- declared[-at]
    emit("test", key = as.character(keys), id = paste0(relative(path), "::", name), path = path, line = line)
    as.character(keys)
  }

  methods <- list(
    start_file = function(name) {
      run$file <- basename(name)
      path <<- file.path(run$folder, run$file)
      declared <<- if (run$is_whole) declared_in(path) else integer()
      open <<- list(list(event = "passed"))
    },
    start_test = function(context, test) {
      if (!is.null(test)) open[[length(open) + 1L]] <<- list(event = "passed", key = announce(test), start = proc.time()[[3]])
    },
    add_result = function(context, test, result) {
      event <- if (inherits(result, c("expectation_failure", "expectation_error"))) "failed" else if (inherits(result, "expectation_skip")) "skipped"
      run$has_failed <- run$has_failed || identical(event, "failed")
      # From 3.3 on, a file in which nothing was expected skips itself.
      if (length(open) == 1L && identical(event, "skipped") && endsWith(conditionMessage(result), "empty test")) return()
      if (inherits(result, "expectation_success")) open[[length(open)]]$has_success <<- TRUE
      if (!is.null(event) && open[[length(open)]]$event != "failed") {
        open[[length(open)]][c("event", "text")] <<- list(event, conditionMessage(result))
      }
    },
    end_test = function(context, test) {
      if (is.null(test)) return()
      last <- open[[length(open)]]
      open[[length(open)]] <<- NULL
      # One that only holds others, as `describe` does from 3.3 on, is no pass unless one of them ran.
      if (last$event == "passed" && isTRUE(last$has_inner) && !isTRUE(last$has_success)) last$event <- "skipped"
      open[[length(open)]]$has_inner <<- TRUE
      if (last$event != "skipped") open[[length(open)]]$has_success <<- TRUE
      emit(last$event, key = last$key, text = last$text, ms = (proc.time()[[3]] - last$start) * 1000)
    },
    end_file = function() {
      file <- open[[1]]
      if (file$event == "failed") emit("error", id = relative(path), text = file$text)
      if (file$event == "skipped") for (name in names(declared)) {
        key <- announce(name)
        emit("skipped", key = key, text = file$text)
      }
      if (file$event == "passed") for (at in seq_along(declared)) {
        emit("suspect", suspicion = "NOT_COLLECTED", path = path, line = declared[[at]], id = names(declared)[at])
      }
      run$due <- setdiff(run$due, run$file)
      run$file <- NULL
    }
  )
  reporter <- testthat$Reporter$new()
  for (name in names(methods)) wrap(reporter, name, function(inner) methods[[name]])
  reporter
}
