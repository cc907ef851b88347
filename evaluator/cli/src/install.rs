//! What an installation has beside the two binaries: shell completions and manual pages.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use clap::{CommandFactory, Subcommand};
use probate_protocol::exit::Exit;

use crate::{Error, cli::Cli};

#[derive(Subcommand)]
pub enum Command {
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write a manual page for each command
    Manual {
        /// The folder for the pages, such as ~/.local/share/man/man1
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

pub fn run(command: Command) -> Result<Exit, Error> {
    match command {
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it gets a buffer.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "probate", &mut script);
            io::stdout()
                .write_all(&script)
                .map_err(|error| Error::Operator(format!("standard output: {error}")))?;
        }
        Command::Manual { out } => {
            let written =
                fs::create_dir_all(&out).and_then(|()| clap_mangen::generate_to(Cli::command(), &out));
            written.map_err(Error::at("--out", &out))?;
        }
    }
    Ok(Exit::Pass)
}
