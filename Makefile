# `make demo` and `make test` each do their own set-up, given Rust, a C compiler and Python 3.11.

TARGET_DIR = $(or $(CARGO_TARGET_DIR),target)
TOOLS ?= $(TARGET_DIR)/tools
PROBATE = $(TARGET_DIR)/release/probate
CHECKERS = $(abspath $(TOOLS))/checkers/bin
# The Python parser declares a newer Rust than it needs.
LOCKED = --locked --ignore-rust-version
# What runs natively and embeds no guest.
NATIVE = $(addprefix --package=probate-,protocol common python bundle testrun judge sidecar)
# Linted apart from those, whose features would have Cranelift built a second time.
HOST = --package=probate $(addprefix --package=probate-,cli library sandbox guests guests-wasm puppet)
# The pinned test runs have targets of their own, since they need real runners.
END_TO_END = $(addprefix --test=,$(filter-out common testrun,$(notdir $(wildcard tests/*))))

.PHONY: build dev quick setup tools demo demo-bundles test test-units test-end-to-end differential lint lint-native bench bench-bundles bench-apply bench-hunt bench-packages schemas

build: setup
	cargo build --release --locked

# The same binaries with a judge that is not optimised in full: quick to build, and never benchmarked.
dev: setup
	PROBATE_QUICK_JUDGE=1 cargo build --release --locked

# The unit tests, and every recorded run judged again. It needs no Wasm and no runner.
quick:
	cargo test $(LOCKED) $(NATIVE) -- --quiet

setup:
	scripts/install-wasi-target

tools:
	scripts/install-checkers "$(TOOLS)"

demo: demo-testrun demo-bundles

demo-bundles: build
	scripts/demo-bundles "$(PROBATE)"

test: test-units test-end-to-end test-testrun

test-units: quick build
	cargo test --release --locked --doc

test-end-to-end: build tools
	PROBATE_TOOLS="$(abspath $(TOOLS))" cargo test --release --locked $(END_TO_END)

# Compares the subject with CPython 3.14 on about 140,000 generated calls. `make test` runs a slice of it.
differential: build tools
	"$(TOOLS)/runners/cpython314/bin/python" -B tests/bundles/cpython/compare.py "$(PROBATE)" $(DIFFERENTIAL)

# What needs no build of the guests.
lint-native: tools
	cargo fmt --check --all
	cargo clippy $(LOCKED) $(NATIVE) --all-targets -- -D warnings
	scripts/lint-python "$(CHECKERS)"

lint: lint-native build
	cargo clippy --release --locked $(HOST) --all-targets -- -D warnings
	cargo clippy --profile=guest $(LOCKED) --package=probate-subject --target=wasm32-wasip1 \
		--target-dir="$(TARGET_DIR)/guest" -- -D warnings

bench: bench-bundles bench-apply bench-hunt bench-testrun bench-batch

# PLECTIS names a checkout of the real bundle's repository; see docs/performance.md.
bench-bundles: build tools
	"$(CHECKERS)/python" bench/bundles.py "$(abspath $(PROBATE))" $(PLECTIS)

bench-apply: build tools
	"$(CHECKERS)/python" -B bench/applying.py "$(PROBATE)"

# The rivals get an environment of their own, since Atheris supports fewer versions of Python.
HUNTING = $(TARGET_DIR)/tools/hunting
bench-hunt: build
	python3 -m venv "$(HUNTING)" && "$(HUNTING)/bin/pip" install --quiet -r bench/hunting/requirements.txt
	"$(HUNTING)/bin/python" -B bench/hunting/compare.py "$(PROBATE)" "$(HUNTING)/work" probate
	"$(HUNTING)/bin/python" -B bench/hunting/compare.py "$(PROBATE)" "$(HUNTING)/work"
	"$(HUNTING)/bin/python" -B bench/hunting/shapes.py "$(PROBATE)" "$(HUNTING)/work" 10

# The table of docs/packages.md. PACKAGES narrows it. Downloads and CPython's outcomes are kept.
PUBLISHED = $(TOOLS)/packages
bench-packages: build tools
	rm -rf "$(PUBLISHED)"/runs/*/bundle "$(PUBLISHED)"/runs/*/suite.toml "$(PUBLISHED)"/runs/*/checked "$(PUBLISHED)"/runs/*/tested
	"$(TOOLS)/runners/cpython314/bin/python" -B bench/packages/table.py "$(PROBATE)" "$(PUBLISHED)" $(PACKAGES)

schemas: build
	for file in docs/schemas/*.schema.json; do "$(PROBATE)" schema "$$(basename "$$file" .schema.json)" >"$$file"; done

include mk/*.mk
