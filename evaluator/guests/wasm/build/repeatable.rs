//! Makes two builds of the guests give the same bytes. `rustc-wrapper.sh` says what stands in the way.

use std::{env, fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use crate::Result;

pub fn arrange(cargo: &mut Command) -> Result<()> {
    let wrapper = Path::new(&env::var("OUT_DIR")?).join("rustc-wrapper");
    fs::write(&wrapper, include_str!("rustc-wrapper.sh"))?;
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))?;
    if env::var("HOST")?.ends_with("linux-gnu") {
        let source = wrapper.with_file_name("fixed_seed.rs");
        fs::write(&source, include_str!("fixed_seed.rs"))?;
        let mut rustc = Command::new(env::var("RUSTC")?);
        rustc
            .args(["--edition=2024", "--crate-type=cdylib", "-o"])
            .arg(wrapper.with_extension("so"))
            .arg(source);
        if !rustc.status()?.success() {
            return Err("fixed_seed.rs did not build".into());
        }
    }
    cargo
        .env("PROBATE_OUTER_WRAPPER", env::var_os("RUSTC_WRAPPER").unwrap_or_default())
        .env("RUSTC_WRAPPER", wrapper);
    Ok(())
}
