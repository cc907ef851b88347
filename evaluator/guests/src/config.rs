//! The settings that compiled code depends on. The build script and the host both start from these.

use wasmtime::Config;

/// Native stack for a guest. With less, deeply nested JSON traps before Python can raise `RecursionError`.
pub const GUEST_STACK_BYTES: usize = 48 << 20;

pub fn config() -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .max_wasm_stack(GUEST_STACK_BYTES)
        // No guest runs asynchronously, but Wasmtime insists that this is no smaller.
        .async_stack_size(GUEST_STACK_BYTES)
        // The host maps snapshots over a guest's memory, which therefore has to stay where it is.
        .memory_may_move(false)
        .memory_init_cow(false)
        // Nothing reads a backtrace, and registering unwind tables would slow every start.
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false);
    config
}
