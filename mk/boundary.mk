# The boundary: its dependencies, fuzzing, reproducible guests, and what confinement and refusals cost.

FUZZ_SECONDS ?= 300
BOUNDARY_TARGET = $(or $(CARGO_TARGET_DIR),target)

.PHONY: lint-boundary audit fuzz check-reproducible bench bench-confinement bench-limits

lint-native: lint-boundary
bench: bench-confinement bench-limits

lint-boundary:
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy $(LOCKED) --manifest-path fuzz/Cargo.toml --target-dir="$(BOUNDARY_TARGET)" -- -D warnings
	TOOLS="$(TOOLS)" scripts/lint-dependencies
	scripts/lint-links
	python3 scripts/import_circles.py

# Fetches the RustSec database.
audit:
	TOOLS="$(TOOLS)" scripts/lint-dependencies advisories

# The runners' own cases supply real reports to start from.
fuzz: export PROBATE_FUZZ_SEEDS = $(abspath $(BOUNDARY_TARGET))/fuzz/corpus/reports
fuzz:
	test -d "$(PROBATE_FUZZ_SEEDS)" || { mkdir -p "$(PROBATE_FUZZ_SEEDS)" && $(MAKE) quick; }
	scripts/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

check-reproducible: build
	scripts/check-reproducible "$(BOUNDARY_TARGET)"

bench-confinement: build
	scripts/install-runners "$(TOOLS)" python
	"$(TESTRUN_PYTHON)" bench/confinement.py "$(PROBATE)"

bench-limits: build tools
	"$(CHECKERS)/python" bench/limits.py "$(PROBATE)"
