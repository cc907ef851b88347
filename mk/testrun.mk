# Pinned test runs: their runners, tests, demo and benchmark.

TOOLS ?= target/tools
# Which live tables `make test-runners` runs: a part of their names in tests/testrun/main.rs.
RUNNERS ?= runners::
TESTRUN_BIN = $(or $(CARGO_TARGET_DIR),target)/release
TESTRUN_TESTS = PROBATE_TOOLS="$(abspath $(TOOLS))" cargo test --release --locked --test testrun --
TESTRUN_PYTHON = $(abspath $(TOOLS))/runners/python/bin/python

.PHONY: runners test-testrun test-runners qualification demo-testrun bench-testrun

test-testrun: build
	scripts/install-runners "$(TOOLS)" python node
	$(TESTRUN_TESTS) --skip more_runners

runners:
	scripts/install-runners "$(TOOLS)"

test-runners: build runners
	$(TESTRUN_TESTS) $(RUNNERS)

qualification: build
	PROBATE_REWRITE=1 $(TESTRUN_TESTS) the_qualification_page

demo-testrun: build
	scripts/install-runners "$(TOOLS)" python
	scripts/demo-testrun "$(TESTRUN_BIN)/probate" "$(TESTRUN_PYTHON)"

bench-testrun: build
	scripts/install-runners "$(TOOLS)" python
	"$(TESTRUN_PYTHON)" bench/testrun.py "$(TESTRUN_BIN)/probate"
	"$(TESTRUN_PYTHON)" bench/formats.py "$(TESTRUN_BIN)/probate"
