//! What the test programs share.
#![allow(dead_code, reason = "each program uses a part")]

pub mod random;

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub fn repository(name: &str) -> PathBuf {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|folder| folder.join("Cargo.lock").exists()).unwrap().join(name)
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
