#!/bin/sh
# Cargo runs this in place of rustc when it builds the guests. RustPython would otherwise come out
# differently each time: its build script embeds the clock, and its macros emit code in hash-table order.
case "${CARGO_PKG_NAME:-}" in
rustpython-*)
    export RUSTPYTHON_BUILD_INFO="probate, Jan  1 1970, 00:00:00"
    export RUSTPYTHON_VERSION_LEFT="${RUSTPYTHON_VERSION_LEFT%% (*} ($RUSTPYTHON_BUILD_INFO)"
    export RUSTPYTHON_GIT_HASH="" RUSTPYTHON_GIT_IDENTIFIER=""
    # The loader splits LD_PRELOAD at spaces, so the library is named by a descriptor. Linux alone has both.
    if [ -f "$0.so" ] && [ -d /proc/self/fd ]; then
        LD_PRELOAD=/proc/$$/fd/9 exec "$@" 9<"$0.so"
    fi
    ;;
esac
exec ${PROBATE_OUTER_WRAPPER:+"$PROBATE_OUTER_WRAPPER"} "$@"
