//! Runs Cargo on the guests' workspace.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use wasmtime::{Result, ensure, error::Context};

const TARGET: &str = "wasm32-wasip1";
/// Its parsers make many small calls between crates. For the subject this would add many minutes to a build.
const LINKED_WHOLE: &str = "probate-judge";

pub struct Guests {
    workspace: PathBuf,
    pub target_dir: PathBuf,
}

impl Guests {
    pub fn new(workspace: &Path, out_dir: &Path) -> Result<Self> {
        let printed = Command::new(env::var("RUSTC")?)
            .args(["--print", "target-libdir", "--target", TARGET])
            .output()?;
        let libraries =
            fs::read_dir(String::from_utf8(printed.stdout)?.trim()).into_iter().flatten().flatten();
        ensure!(
            { libraries }.any(|entry| entry.file_name().to_string_lossy().starts_with("libstd-")),
            "Probate needs the {TARGET} target: run `rustup target add {TARGET}` (or `make setup`), then build again"
        );
        // OUT_DIR is TARGET_DIR/PROFILE/build/PACKAGE/out. All profiles share one build of the guests.
        let target_dir =
            out_dir.ancestors().nth(4).context("OUT_DIR is not in a target folder")?.join("guest");
        Ok(Self { workspace: workspace.to_owned(), target_dir })
    }

    /// One package at a time, so that the judge's choice of features never rebuilds RustPython.
    pub fn build(&self, package: &str, artifact: &str) -> Result<Vec<u8>> {
        let home = env::var("CARGO_HOME").or_else(|_| env::var("HOME").map(|home| home + "/.cargo"))?;
        let flags = format!("-Ctarget-feature=+simd128\x1f--remap-path-prefix={home}=/cargo");
        let mut cargo = Command::new(env::var("CARGO")?);
        // RustPython's parser declares a newer Rust than it needs.
        cargo.args([
            "build",
            "--release",
            "--locked",
            "--ignore-rust-version",
            "--target",
            TARGET,
            "-p",
            package,
        ]);
        if package == LINKED_WHOLE {
            cargo.args(["--config", "profile.release.lto='fat'"]);
        }
        cargo.arg("--target-dir").arg(&self.target_dir).current_dir(&self.workspace);
        // What the outer build was told, Clippy's wrapper included, is not meant for the guests.
        for (name, _) in env::vars_os() {
            let inherited =
                ["CARGO_PROFILE_", "CARGO_BUILD_", "CARGO_CFG_", "RUSTC_WORKSPACE_WRAPPER", "RUSTFLAGS"];
            if inherited.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                cargo.env_remove(name);
            }
        }
        crate::repeatable::arrange(&mut cargo)?;
        ensure!(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).status()?.success(), "{package} did not build");
        Ok(fs::read(self.target_dir.join(TARGET).join("release").join(artifact))?)
    }
}
