# Evidence that travels: its tests and benchmark, the release archive, the wheel, and the install from source.

TOOLS ?= target/tools
PORTABLE_TARGET = $(or $(CARGO_TARGET_DIR),target)
DIST ?= $(PORTABLE_TARGET)/dist

.PHONY: ci-tools test-portable bench-batch dist check-dist wheel check-wheel check-install check-systems check-arm

tools: ci-tools

ci-tools:
	scripts/install-ci-tools "$(TOOLS)"
	scripts/install-runners "$(TOOLS)" python node

test-portable: build ci-tools
	PROBATE_TOOLS="$(abspath $(TOOLS))" cargo test --release --locked --test portable

bench-batch: build
	python3 bench/batch.py "$(PORTABLE_TARGET)/release/probate"

dist: build
	scripts/dist "$(PORTABLE_TARGET)/release" "$(DIST)"

check-dist: dist
	scripts/check-install archive "$(DIST)"

wheel: build
	python3 scripts/make_wheel.py "$(PORTABLE_TARGET)/release" "$(DIST)"

check-wheel: wheel
	scripts/check-install wheel "$(DIST)"

# Builds the last commit from nothing, unless CARGO_TARGET_DIR names a warm folder.
check-install:
	scripts/check-install source

check-arm:
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
		cargo build --release --locked --features=arm --target=aarch64-unknown-linux-gnu
	scripts/with-arm scripts/check-install binaries "$(PORTABLE_TARGET)/aarch64-unknown-linux-gnu/release"

check-systems:
	scripts/check-systems
