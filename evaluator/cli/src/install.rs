//! What an installation has beside the two binaries: shell completions and manual pages.

use std::{fs, path::Path};

use clap::CommandFactory;

use crate::{
    flags::Cli,
    terminal::{self, Failure},
};

pub fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    // The generator panics on a closed pipe, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "probate", &mut script);
    terminal::print_document(&String::from_utf8_lossy(&script))
}

pub fn manual(out: &Path) -> Result<(), Failure> {
    let written = fs::create_dir_all(out).and_then(|()| clap_mangen::generate_to(Cli::command(), out));
    written.map_err(|error| Failure::Own(format!("--out {}: {error}", out.display())))
}
