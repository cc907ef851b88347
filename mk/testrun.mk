# Pinned test runs: their runners, tests, demo and benchmark.

TOOLS ?= target/tools
# Whose cases `make test-runners` runs: ids with spaces between, or `all`.
RUNNERS ?= all
TESTRUN_BIN = $(or $(CARGO_TARGET_DIR),target)/release
TESTRUN_TESTS = PROBATE_TOOLS="$(abspath $(TOOLS))" cargo test --release --locked --test testrun --
TESTRUN_PYTHON = $(abspath $(TOOLS))/runners/python/bin/python

.PHONY: runners test-testrun test-runners qualification demo-testrun bench-testrun

test-testrun: build
	scripts/install-runners "$(TOOLS)" python node
	$(TESTRUN_TESTS)

runners:
	scripts/install-runners "$(TOOLS)"

# The live cases, which also make the recordings that `make quick` judges.
test-runners: build
	PROBATE_RECORD=1 PROBATE_RUNNERS="$(RUNNERS)" $(TESTRUN_TESTS) live::

qualification: build
	PROBATE_REWRITE=1 $(TESTRUN_TESTS) the_qualification_page

demo-testrun: build
	scripts/install-runners "$(TOOLS)" python
	scripts/demo-testrun "$(TESTRUN_BIN)/probate" "$(TESTRUN_PYTHON)"

bench-testrun: build
	scripts/install-runners "$(TOOLS)" python
	"$(TESTRUN_PYTHON)" bench/testrun.py "$(TESTRUN_BIN)/probate"
	"$(TESTRUN_PYTHON)" bench/formats.py "$(TESTRUN_BIN)/probate"
