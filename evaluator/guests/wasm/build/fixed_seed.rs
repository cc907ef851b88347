//! Preloaded into rustc while it compiles RustPython, and part of no program. The standard library seeds
//! its hash tables from `getrandom`, which it lets a library replace for just this purpose.

/// # Safety
///
/// `buffer` must have room for `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn getrandom(buffer: *mut u8, len: usize, _flags: u32) -> isize {
    // SAFETY: the caller's promise.
    unsafe { buffer.write_bytes(1, len) };
    len as isize
}
