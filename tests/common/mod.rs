//! What the test programs share.
#![allow(dead_code, reason = "each program uses a part")]

pub mod random;

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub fn repository(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
