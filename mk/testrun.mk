# Pinned test runs: their runners, tests, demo and benchmark.

TOOLS ?= target/tools
TESTRUN_BIN = $(or $(CARGO_TARGET_DIR),target)/release
TESTRUN_TESTS = PROBATE_TOOLS="$(abspath $(TOOLS))" cargo test --release --locked --test testrun --
TESTRUN_PYTHON = $(abspath $(TOOLS))/runners/python/bin/python

.PHONY: test-testrun test-runners demo-testrun bench-testrun

test-testrun: build
	scripts/install-runners "$(TOOLS)" python node
	$(TESTRUN_TESTS) --skip more_runners

test-runners: build
	scripts/install-runners "$(TOOLS)"
	$(TESTRUN_TESTS) runners::

demo-testrun: build
	scripts/install-runners "$(TOOLS)" python
	scripts/demo-testrun "$(TESTRUN_BIN)/probate" "$(TESTRUN_PYTHON)"

bench-testrun: build
	scripts/install-runners "$(TOOLS)" python
	"$(TESTRUN_PYTHON)" bench/testrun.py "$(TESTRUN_BIN)/probate"
