//! Runs Cargo on the two guests.

mod repeatable;

use std::{
    env, fs,
    path::Path,
    process::{Command, ExitCode},
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const TARGET: &str = "wasm32-wasip1";
/// `make dev` sets it, for a judge that builds quickly and runs more slowly.
const QUICK: &str = "PROBATE_QUICK_JUDGE";
/// The judge's parsers make many small calls between crates. For the subject this would add many minutes.
const SHIPPED_JUDGE: &[&str] = &["lto='fat'"];
const QUICK_JUDGE: &[&str] = &["opt-level=1", "incremental=true", "codegen-units=256"];

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            println!("cargo::error={error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    require_target()?;
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../..");
    println!("cargo::rerun-if-env-changed={QUICK}");
    let crates = fs::read_dir(workspace.join("guest"))?.flatten().map(|entry| entry.path());
    for folder in crates.chain([workspace.clone(), workspace.join("protocol")]) {
        println!("cargo::rerun-if-changed={}", folder.join("Cargo.toml").display());
    }
    println!("cargo::rerun-if-changed={}", workspace.join("Cargo.lock").display());
    // OUT_DIR is TARGET_DIR/PROFILE/build/PACKAGE/out. All profiles share one build of the guests.
    let out = env::var("OUT_DIR")?;
    let target_dir = Path::new(&out).ancestors().nth(4).ok_or("OUT_DIR is not in a target folder")?;
    let target_dir = target_dir.join("guest");
    println!("cargo::metadata=folder={}", target_dir.display());

    let judge = if env::var_os(QUICK).is_some() { QUICK_JUDGE } else { SHIPPED_JUDGE };
    // One at a time, so that the judge's choice of features never rebuilds RustPython.
    for (name, artifact, settings) in
        [("subject", "probate_subject.wasm", &[][..]), ("judge", "probate-judge.wasm", judge)]
    {
        let mut cargo = cargo(&format!("probate-{name}"), settings)?;
        if !cargo.arg("--target-dir").arg(&target_dir).current_dir(&workspace).status()?.success() {
            return Err(format!("the {name} did not build").into());
        }
        let module = target_dir.join(TARGET).join("guest").join(artifact);
        rerun_on_sources_of(&module)?;
        println!("cargo::metadata={name}={}", module.display());
    }
    Ok(())
}

fn require_target() -> Result<()> {
    let printed =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    let mut libraries =
        fs::read_dir(String::from_utf8(printed.stdout)?.trim()).into_iter().flatten().flatten();
    if libraries.any(|entry| entry.file_name().to_string_lossy().starts_with("libstd-")) {
        return Ok(());
    }
    Err(format!(
        "Probate needs the {TARGET} target: run `rustup target add {TARGET}` (or `make setup`), then build again"
    )
    .into())
}

fn cargo(package: &str, settings: &[&str]) -> Result<Command> {
    let mut cargo = Command::new(env::var("CARGO")?);
    // RustPython's parser declares a newer Rust than it needs.
    cargo.args(["build", "--profile=guest", "--locked", "--ignore-rust-version", "--target", TARGET]);
    cargo.args(["--package", package]);
    cargo.args(settings.iter().map(|setting| format!("--config=profile.guest.{setting}")));
    // What the outer build was told, Clippy's wrapper included, is not meant for the guests.
    let inherited = [
        "CARGO_PROFILE_",
        "CARGO_BUILD_",
        "CARGO_CFG_",
        "CARGO_INCREMENTAL",
        "RUSTC_WORKSPACE_WRAPPER",
        "RUSTFLAGS",
    ];
    for (name, _) in env::vars_os() {
        if inherited.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    let home = env::var("CARGO_HOME").or_else(|_| env::var("HOME").map(|home| home + "/.cargo"))?;
    let flags = format!("-Ctarget-feature=+simd128\x1f--remap-path-prefix={home}=/cargo");
    repeatable::arrange(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags))?;
    Ok(cargo)
}

/// Cargo lists them beside the module, as a rule for make. So an edit of a case or a recording rebuilds nothing.
fn rerun_on_sources_of(module: &Path) -> Result<()> {
    let rule = fs::read_to_string(module.with_extension("d"))?.replace("\\ ", "\0");
    for source in rule.split_whitespace().skip(1) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    Ok(())
}
