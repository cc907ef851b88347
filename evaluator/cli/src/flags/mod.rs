//! The commands and their flags.

/// Flags become the library's options field by field, so one that is forgotten on either side does not compile.
macro_rules! into_options {
    ($flags:ident => $options:ident { $($field:ident),* }) => {
        impl From<$flags> for options::$options {
            fn from(flags: $flags) -> Self {
                Self { $($field: flags.$field.into()),* }
            }
        }
    };
}

pub mod apply;
pub mod bundle;
pub mod evidence;
pub mod hunt;
mod mutation;
mod shared;
pub mod testrun;

use std::path::PathBuf;

use clap::Parser;

const EXIT_CODES: &str = "\
Exit codes:
  0  pass        everything promised was observed, and held
  1  blocked     something was observed to be wrong
  2  error       a flag or a file of yours is at fault, or Probate failed
  3  incomplete  nothing was wrong, but something could not be observed";

/// Evidence about code that nobody trusts yet
#[derive(Parser)]
#[command(name = "probate", version, after_help = EXIT_CODES)]
pub enum Cli {
    #[command(flatten)]
    Bundle(bundle::Command),
    /// Search for inputs that crash a bundle, stall it or slip through
    Hunt(Box<hunt::Hunt>),
    /// Search for inputs on which two bundles answer differently
    Diff(Box<hunt::Diff>),
    /// Call a bundle's function on each of your records, in the sandbox
    Apply(Box<apply::Apply>),
    /// Run a project's tests, and say whether they all really ran
    Test(Box<testrun::Testing>),
    /// Say which tests one run has lost of another
    Compare(testrun::Compare),
    #[command(flatten)]
    Evidence(evidence::Command),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write a manual page for each command
    Manual {
        /// The folder for the pages, such as ~/.local/share/man/man1
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// List what the embedded guests import and export, and the limits
    Boundary {
        /// Print JSON in place of the tables
        #[arg(long)]
        json: bool,
    },
}
