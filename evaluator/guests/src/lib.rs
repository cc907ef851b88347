//! The two guests, as the build script left them: compiled ahead of time and embedded.
#![forbid(unsafe_code)]

pub struct Guest {
    /// What `wasmtime::Module::serialize` gave, for the engine that `config.rs` describes.
    pub compiled: &'static [u8],
    /// Of the WebAssembly module and, for the subject, its snapshot. It does not depend on the host's CPU.
    pub sha256: &'static str,
}

/// The subject's memory, just after Python has started.
pub struct Snapshot {
    /// Where `bytes` belong. What lies below them is the stack, and is zero.
    pub offset: usize,
    pub bytes: &'static [u8],
}

/// The version of a package that was built into the host or a guest, by the lock file.
pub fn locked_version(package: &str) -> &'static str {
    let entry = format!("name = \"{package}\"\nversion = \"");
    let rest = include_str!("../../../Cargo.lock").split_once(&entry).map(|(_, rest)| rest);
    rest.and_then(|rest| rest.split('"').next()).unwrap_or("unknown")
}

/// Lets the host use embedded bytes in place, whatever its page size.
#[repr(C, align(65536))]
struct PageAligned<T: ?Sized>(T);

macro_rules! embed {
    ($name:literal) => {{
        static BYTES: &PageAligned<[u8]> =
            &PageAligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", $name)));
        &BYTES.0
    }};
}

pub static JUDGE: Guest = Guest { compiled: embed!("judge.cwasm"), sha256: env!("JUDGE_SHA256") };
pub static SUBJECT: Guest = Guest { compiled: embed!("subject.cwasm"), sha256: env!("SUBJECT_SHA256") };
pub static SNAPSHOT: Snapshot = Snapshot {
    offset: include!(concat!(env!("OUT_DIR"), "/snapshot_offset.rs")),
    bytes: embed!("snapshot.bin"),
};
