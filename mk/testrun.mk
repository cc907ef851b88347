# Test runs: their runners, tests, demo and benchmark.

# Whose live cases `make test` and `make test-runners` run: ids with spaces between, or `all`.
LIVE ?= pytest node-test cargo-test
RUNNERS ?= all
# For `make test-runners`: with `all`, every version of those runners; and I/N, to run a part of the tables.
VERSIONS ?= all
SHARD ?= 1/1
TESTRUN_TESTS = PROBATE_TOOLS="$(abspath $(TOOLS))" cargo test --release --locked --test testrun --
TESTRUN_PYTHON = $(abspath $(TOOLS))/runners/python/bin/python

.PHONY: list-runners python test-testrun test-runners qualification demo-testrun bench-testrun

python:
	scripts/install-runners "$(TOOLS)" python

list-runners:
	scripts/list-runners

test-testrun: build python
	scripts/install-runners "$(TOOLS)" node
	PROBATE_RUNNERS="$(LIVE)" $(TESTRUN_TESTS)

# It also makes the recordings that `make quick` judges.
test-runners: list-runners dev
	PROBATE_QUICK_JUDGE=1 PROBATE_RECORD=1 PROBATE_RUNNERS="$(RUNNERS)" PROBATE_VERSIONS=$(VERSIONS) PROBATE_SHARD=$(SHARD) \
		$(TESTRUN_TESTS) live:: changes::

qualification: list-runners dev
	PROBATE_QUICK_JUDGE=1 PROBATE_REWRITE=1 $(TESTRUN_TESTS) qualification::

demo-testrun: build python
	scripts/demo-testrun "$(PROBATE)" "$(TESTRUN_PYTHON)"

# SUITES names a file of real projects to time as well; see docs/performance.md.
bench-testrun: build python
	"$(TESTRUN_PYTHON)" bench/testrun.py "$(PROBATE)" $(SUITES)
	"$(TESTRUN_PYTHON)" bench/against.py "$(PROBATE)"
	"$(TESTRUN_PYTHON)" bench/formats.py "$(PROBATE)"
