//! The command line of `verify` and `attest`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::{Args, Subcommand};
use probate_protocol::evidence::Given;

use crate::{
    Error,
    bundle::flags::{Live, Sizes, Wall},
};

const RECEIPT: &str = "For a test receipt";
const SIGN_OFF: &str = "For a sign-off";

const VERIFY_EXITS: &str = "\
Exit codes:
  0  the evidence holds, whatever its verdict (an attestation's must be a pass)
  1  something differs, or a pass was required and this is none
  2  a flag, a key or a format is refused
  3  some of the evidence is absent

Unsigned evidence shows consistency, not origin.";

#[derive(Subcommand)]
pub enum Command {
    /// Judge a receipt or a sign-off again, or check an attestation
    #[command(after_help = VERIFY_EXITS)]
    Verify(Verify),
    /// Verify a receipt or a sign-off, and sign its result as an in-toto statement
    Attest(Attest),
}

#[derive(Args)]
pub struct Verify {
    /// A test receipt, a sign-off or an attestation; or a sign-off and a receipt, to link the two
    #[arg(required = true, num_args = 1..=2, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The public key that must have signed an attestation
    #[arg(long, value_name = "PUBLIC.pem")]
    pub key: Option<PathBuf>,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Args)]
pub struct Attest {
    /// A test receipt or a sign-off
    pub file: PathBuf,
    /// An unencrypted P-256 private key in PKCS#8, as `openssl genpkey` writes it
    #[arg(long, value_name = "KEY.pem")]
    pub key: PathBuf,
    /// Where to write the Sigstore bundle
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Args)]
pub struct Sources {
    /// Also demand that the verdict is a pass, which a source-only one is not
    #[arg(long)]
    pub require_pass: bool,
    /// Print JSON in place of the lines
    #[arg(long)]
    pub json: bool,
    /// The plan that the receipt answers
    #[arg(long, value_name = "PLAN", help_heading = RECEIPT)]
    pub plan: Option<PathBuf>,
    /// The report folder, if it has moved
    #[arg(long, value_name = "DIR", help_heading = RECEIPT)]
    pub reports: Option<PathBuf>,
    /// A source tree to check against the pins; for records of a fixture input, the --root of `run`
    #[arg(long, value_name = "DIR", help_heading = RECEIPT)]
    pub root: Option<PathBuf>,
    /// The bundle or fixture input that was checked
    #[arg(long, value_name = "DIR", help_heading = SIGN_OFF)]
    pub bundle: Option<PathBuf>,
    /// The suite, unless it was the built-in one
    #[arg(long, value_name = "FILE", help_heading = SIGN_OFF)]
    pub suite: Option<PathBuf>,
    /// The folder of the other three records [default: the sign-off's]
    #[arg(long, value_name = "DIR", help_heading = SIGN_OFF)]
    pub records: Option<PathBuf>,
    #[command(flatten, next_help_heading = SIGN_OFF)]
    pub live: Live,
    #[command(flatten)]
    pub wall: Wall,
    #[command(flatten)]
    pub sizes: Sizes,
}

impl Sources {
    pub fn given(&self, public_key: bool) -> Given {
        Given {
            plan: self.plan.is_some(),
            reports: self.reports.is_some(),
            root: self.root.is_some(),
            bundle: self.bundle.is_some(),
            records: self.records.is_some(),
            suite: self.suite.is_some(),
            state: self.live.state.is_some(),
            with: self.live.with.len(),
            public_key,
        }
    }

    /// Those that an attestation may not be written over, or into.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let named = [&self.plan, &self.bundle, &self.suite, &self.live.state];
        named.into_iter().flatten().chain(&self.live.with).map(PathBuf::as_path)
    }

    /// A mistyped path is the operator's mistake, and says nothing of the evidence.
    pub fn check_they_exist(&self) -> Result<(), Error> {
        for (flag, path) in [("--bundle", &self.bundle), ("--suite", &self.suite)] {
            path.iter().try_for_each(|path| path.metadata().map(drop).map_err(Error::at(flag, path)))?;
        }
        let folders = [
            ("--reports", &self.reports),
            ("--root", &self.root),
            ("--records", &self.records),
            ("--state", &self.live.state),
        ];
        let folders = folders.into_iter().filter_map(|(flag, path)| Some((flag, path.as_ref()?)));
        let mut folders = folders.chain(self.live.with.iter().map(|path| ("--with", path)));
        folders.try_for_each(|(flag, path)| fs::read_dir(path).map(drop).map_err(Error::at(flag, path)))
    }
}
