//! Takes the subject's snapshot, and compiles both guests ahead of time.

#[path = "../src/config.rs"]
mod config;
mod snapshot;
mod steps;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use sha2::{Digest, Sha256};
use wasmtime::{Engine, Module, Result, error::Context};

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            println!("cargo::error={}", format!("{error:#}").replace('\n', " "));
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    let python = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../guest/subject/python");
    println!("cargo::rerun-if-changed={}", python.display());
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let subject = fs::read(env::var("DEP_PROBATE_WASM_SUBJECT")?)?;
    let judge = fs::read(env::var("DEP_PROBATE_WASM_JUDGE")?)?;

    fs::write(out.join("judge.cwasm"), compile(&judge, &env::var("TARGET")?, "judge")?)?;
    println!("cargo::rustc-env=JUDGE_SHA256={}", digest(&[&judge]));

    let subject = snapshot::Subject::split(&subject)?;
    fs::write(out.join("subject.cwasm"), compile(&subject.code, &env::var("TARGET")?, "subject")?)?;
    let host = env::var("HOST")?;
    let runnable = compile(&subject.code, &host, "subject")?;
    // SAFETY: `compile` made these bytes, in this build or an earlier one, for this engine.
    let module = unsafe { Module::deserialize(&engine(&host)?, runnable) }?;
    let (offset, memory) =
        subject.snapshot(&module, &driver(&python, "_probate")?).context("starting Python")?;
    fs::write(out.join("snapshot_offset.rs"), format!("{offset:#x}"))?;
    fs::write(out.join("snapshot.bin"), &memory)?;
    println!("cargo::rustc-env=SUBJECT_SHA256={}", digest(&[&subject.code, &memory]));
    Ok(())
}

fn engine(triple: &str) -> Result<Engine> {
    let mut config = config::config();
    // Naming the triple keeps the code from being tuned to the CPU that builds it.
    config.target(triple)?;
    if triple.starts_with("x86_64") {
        for feature in ["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"] {
            // SAFETY: these make up x86-64-v2, and Wasmtime refuses to load the code on a CPU without them.
            unsafe { config.cranelift_flag_enable(feature) };
        }
    }
    Engine::new(&config)
}

/// Keeps the last result for each guest in the target folder, so that a change to one does not recompile both.
fn compile(wasm: &[u8], triple: &str, name: &str) -> Result<Vec<u8>> {
    let settings =
        [include_str!("main.rs"), include_str!("../src/config.rs"), include_str!("../../../Cargo.lock")];
    let wasmtime =
        settings[2].split("\n\n").find(|entry| entry.contains("name = \"wasmtime\"\n")).unwrap_or("");
    let key = digest(&[wasm, settings[0].as_bytes(), settings[1].as_bytes(), wasmtime.as_bytes()]);
    let kept = Path::new(&env::var("DEP_PROBATE_WASM_FOLDER")?).join(format!("{name}-{triple}.compiled"));
    if let Some(compiled) = fs::read(&kept).unwrap_or_default().strip_suffix(key.as_bytes()) {
        return Ok(compiled.to_vec());
    }
    let compiled = engine(triple)?.precompile_module(wasm)?;
    fs::write(kept, [&compiled, key.as_bytes()].concat())?;
    Ok(compiled)
}

/// The path and the source of each module of a package, in order of path.
fn driver(root: &Path, package: &str) -> Result<String> {
    let mut entries = fs::read_dir(root.join(package))?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut modules = String::new();
    for entry in entries {
        let path = format!("{package}/{}", entry.file_name().display());
        if entry.file_type()?.is_dir() {
            modules += &driver(root, &path)?;
        } else if path.ends_with(".py") {
            modules += &format!("{path}\0{}\0", fs::read_to_string(entry.path())?);
        }
    }
    Ok(modules)
}

fn digest(parts: &[&[u8]]) -> String {
    hex::encode(parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize())
}
