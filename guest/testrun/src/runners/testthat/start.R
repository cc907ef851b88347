# R reads this as it starts, when only its base package is there. It waits for testthat to be loaded.

local({
  profile <- dirname(Sys.getenv("R_TESTS"))
  # An R that a test starts must not speak for the runner.
  Sys.unsetenv("R_TESTS")
  probate <- new.env(parent = baseenv())
  probate$profile <- profile
  for (name in c("report.R", "reporter.R", "copies.R", "snapshots.R")) sys.source(file.path(profile, name), probate)
  setHook(packageEvent("testthat", "onLoad"), function(...) probate$watch(asNamespace("testthat")))
  reg.finalizer(probate, function(...) probate$finish(), onexit = TRUE)
})
