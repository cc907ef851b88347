# `make demo` and `make test` each do their own set-up, given Rust, a C compiler and Python 3.11.

TARGET_DIR = $(or $(CARGO_TARGET_DIR),target)
TOOLS ?= $(TARGET_DIR)/tools
PROBATE = $(TARGET_DIR)/release/probate
CHECKERS = $(abspath $(TOOLS))/checkers/bin
# The guests' parser declares a newer Rust than it needs, and builds only without debug assertions.
GUESTS = --manifest-path guest/Cargo.toml --release --locked --ignore-rust-version --target-dir "$(TARGET_DIR)/guest"
# The pinned test runs have targets of their own, since they need real runners.
END_TO_END = $(addprefix --test=,$(filter-out common testrun,$(notdir $(wildcard tests/*))))

.PHONY: build setup tools demo demo-bundles test test-units test-end-to-end lint bench bench-bundles schemas

build: setup
	cargo build --release --locked

setup:
	scripts/install-wasi-target

tools:
	scripts/install-checkers "$(TOOLS)"

demo: demo-bundles demo-testrun

demo-bundles: build
	scripts/demo-bundles "$(PROBATE)"

test: test-units test-end-to-end test-testrun

test-units: build
	cargo test $(GUESTS) --config profile.release.opt-level=0 -p probate-protocol -p probate-judge
	cargo test --release --locked --workspace --lib

test-end-to-end: build tools
	PROBATE_TOOLS="$(abspath $(TOOLS))" cargo test --release --locked $(END_TO_END)

lint: build tools
	cargo fmt --check
	cargo fmt --check --all --manifest-path guest/Cargo.toml
	rustfmt --check --edition 2024 guest/judge/src/testrun/profiles/*.rs
	cargo clippy --release --locked --workspace --all-targets -- -D warnings
	cargo clippy $(GUESTS) -p probate-protocol -p probate-judge --all-targets -- -D warnings
	cargo clippy $(GUESTS) -p probate-subject --target wasm32-wasip1 -- -D warnings
	scripts/lint-python "$(CHECKERS)"

bench: bench-bundles bench-testrun bench-batch

# PLECTIS names a checkout of the real bundle's repository; see docs/performance.md.
bench-bundles: build tools
	"$(CHECKERS)/python" bench/bundles.py "$(abspath $(PROBATE))" $(PLECTIS)

schemas: build
	for file in docs/schemas/*.schema.json; do "$(PROBATE)" schema "$$(basename "$$file" .schema.json)" >"$$file"; done

include mk/*.mk
