//! The host writes a request where `request_buffer` points, calls `serve`, and reads the answer.

use std::cell::RefCell;

use crate::{interpreter, requests};

thread_local! {
    static REQUEST: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static ANSWER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

unsafe extern "C" {
    fn __wasm_call_ctors();
    fn __wasilibc_reset_preopens();
}

#[unsafe(no_mangle)]
extern "C" fn request_buffer(len: usize) -> *mut u8 {
    REQUEST.with_borrow_mut(|request| {
        *request = vec![0; len];
        request.as_mut_ptr()
    })
}

/// Runs once, at build time, on the driver's modules: paths and sources, separated by NUL.
#[unsafe(no_mangle)]
extern "C" fn initialize() {
    // SAFETY: this is the first and only call, and nothing has used what the constructors set up.
    unsafe { __wasm_call_ctors() };
    interpreter::start(str::from_utf8(&REQUEST.take()).expect("the driver is UTF-8"));
    // SAFETY: no file is open. The C library will ask the next host for its preopens.
    unsafe { __wasilibc_reset_preopens() };
}

/// Returns the answer's address in the high half and its length in the low half.
#[unsafe(no_mangle)]
extern "C" fn serve() -> u64 {
    // The host wrote this request, from a type that the judge or the host itself had filled in.
    let bytes = REQUEST.take();
    let mut reader = serde_json::Deserializer::from_slice(&bytes);
    reader.disable_recursion_limit();
    let request = reader.into_iter().next().expect("a request").expect("a well-formed request");
    ANSWER.set(interpreter::enter(|python| requests::answer(request, python)));
    ANSWER.with_borrow(|answer| (answer.as_ptr() as u64) << 32 | answer.len() as u64)
}
