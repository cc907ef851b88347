//! The judge walks nested documents and syntax trees, which needs more than the default 1 MiB of stack.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("wasm32")) {
        println!("cargo::rustc-link-arg-bins=-zstack-size=16777216");
    }
}
