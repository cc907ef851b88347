# testthat writes each snapshot file anew after comparing with it, and deletes those that it did not use. They are
# pinned, so here one is written only to record a new snapshot, which is reported: nothing was compared with it.

guard_snapshots <- function(testthat) {
  wrap(testthat, "write_snaps", function(inner) {
    function(snaps, path, ...) {
      if (is_running && !endsWith(path, ".new.md")) {
        if (all(lengths(snaps) <= lengths(testthat$read_snaps(path)[names(snaps)]))) return(invisible())
        report_recorded(path)
      }
      inner(snaps, path, ...)
    }
  })
  wrap(testthat, "snapshot_file_equal", function(inner) {
    function(...) {
      given <- list(...)
      # From 3.3 on, the folder comes in parts.
      parts <- if ("snap_dir" %in% names(given)) c("snap_dir", "snap_variant", "snap_test") else "snap_test_dir"
      path <- paste(unlist(given[c(parts, "snap_name")]), collapse = "/")
      if (is_running && !file.exists(path)) report_recorded(path)
      inner(...)
    }
  })
  wrap(testthat, "snapshot_cleanup", function(inner) function(...) if (!is_running) inner(...))
}

report_recorded <- function(path) {
  emit("problem", code = "ASSERTIONS_DISABLED", id = paste("a snapshot was recorded, not compared, in", relative(path)))
}

report_snapshots <- function(folder) {
  names <- dir(file.path(folder, "_snaps"), recursive = TRUE)
  for (name in names[!grepl("\\.new\\.[^./]*$", names)]) emit("loaded", path = file.path(folder, "_snaps", name))
}

# testthat makes the folder whether or not it has anything to put there.
remove_empty_snaps <- function(folder) {
  snaps <- file.path(folder, "_snaps")
  if (dir.exists(snaps) && !length(dir(snaps, all.files = TRUE, no.. = TRUE))) suppressWarnings(file.remove(snaps))
}
