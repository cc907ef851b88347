//! The one import that is not WASI: bytecode that the host keeps, or has another subject compile.

use probate_protocol::subject::Deferred;

#[link(wasm_import_module = "probate")]
unsafe extern "C" {
    /// Copies the bytecode that `query` names into `out` if it fits, and returns its length.
    /// Zero means that there is none. With a null `out` the host only starts compiling.
    fn bytecode(query: *const u8, query_len: usize, out: *mut u8, out_len: usize) -> usize;
}

fn query(path: &str, function: Option<Deferred>) -> Vec<u8> {
    serde_json::to_vec(&(path, function)).expect("a query is plain data")
}

/// The bytecode of a module in the sealed tree, or of one of its deferred functions.
pub fn fetch(path: &str, function: Option<Deferred>) -> Vec<u8> {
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

/// Says that `fetch` is likely to follow.
pub fn announce(path: &str, function: Option<Deferred>) {
    let query = query(path, function);
    // SAFETY: the query is live, and the host writes nothing.
    unsafe { bytecode(query.as_ptr(), query.len(), std::ptr::null_mut(), 0) };
}
