//! Link arguments for the subject.

use std::{env, path::Path, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").expect("cargo sets TARGET");
    if !target.starts_with("wasm32") {
        return;
    }
    println!("cargo::rustc-link-arg=-zstack-size=16777216");

    // Debian's C library keeps its pthread stubs in an archive of their own; rustup's has them built in.
    let rustc = env::var_os("RUSTC").expect("cargo sets RUSTC");
    let printed = Command::new(rustc).args(["--print", "target-libdir", "--target", &target]).output();
    let libraries = String::from_utf8(printed.expect("rustc runs").stdout).expect("a UTF-8 path");
    if Path::new(libraries.trim()).join("self-contained/libwasi-emulated-pthread.a").exists() {
        println!("cargo::rustc-link-arg=-lwasi-emulated-pthread");
    }
}
