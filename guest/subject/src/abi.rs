//! The host writes a request where `request_buffer` points, calls `serve`, and reads the answer.

use std::cell::RefCell;

use probate_protocol::subject::Deferred;

use crate::{interpreter, requests};

thread_local! {
    static REQUEST: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static ANSWER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

unsafe extern "C" {
    fn __wasm_call_ctors();
    fn __wasilibc_reset_preopens();
}

#[link(wasm_import_module = "probate")]
unsafe extern "C" {
    /// Copies the bytecode that `query` names into `out` if it fits, and returns its length.
    /// Zero means that there is none. With a null `out` the host only starts compiling.
    fn bytecode(query: *const u8, query_len: usize, out: *mut u8, out_len: usize) -> usize;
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

fn query(path: &str, function: Option<Deferred>) -> Vec<u8> {
    serde_json::to_vec(&(path, function)).expect("a query is plain data")
}

/// The bytecode of a module in the sealed tree, or of one of its deferred functions.
pub fn fetch_bytecode(path: &str, function: Option<Deferred>) -> Vec<u8> {
    let query = query(path, function);
    let mut out = Vec::<u8>::new();
    loop {
        // SAFETY: both ranges are live, and the host writes at most `out.capacity()` bytes.
        let len = unsafe { bytecode(query.as_ptr(), query.len(), out.as_mut_ptr(), out.capacity()) };
        if len <= out.capacity() {
            // SAFETY: the host has just written `len` bytes.
            unsafe { out.set_len(len) };
            return out;
        }
        out.reserve_exact(len);
    }
}

/// Says that `fetch_bytecode` is likely to follow.
pub fn announce_bytecode(path: &str, function: Option<Deferred>) {
    let query = query(path, function);
    // SAFETY: the query is live, and the host writes nothing.
    unsafe { bytecode(query.as_ptr(), query.len(), std::ptr::null_mut(), 0) };
}
