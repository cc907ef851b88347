//! The command line of `verify`, `attest` and `merge`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use probate_library::options;

use super::shared::{FailureText, Limits, Live, Reports, Wall};

const RECEIPT: &str = "For a test receipt";
const SIGN_OFF: &str = "For a sign-off";

const VERIFY_EXITS: &str = "\
Exit codes:
  0  the evidence holds, whatever its verdict (an attestation's must be a pass)
  1  something differs, or a pass was required and this is none
  2  a flag, a key or a format is refused
  3  some of the evidence is absent

A sign-off is replayed within the limits that its result records, unless a flag sets another.
Unsigned evidence shows consistency, not origin.";

#[derive(Subcommand)]
pub enum Command {
    /// Judge a receipt or a sign-off again, or check an attestation
    #[command(after_help = VERIFY_EXITS)]
    Verify(Verify),
    /// Verify a receipt or a sign-off, and sign its result as an in-toto statement
    Attest(Attest),
    /// Join shards, and fail unless every test or bundle is there once
    Merge(Merge),
}

#[derive(Args)]
pub struct Verify {
    /// The folder of a test run or a comparison, a receipt, a sign-off or an attestation; or a sign-off and a receipt, to link the two
    #[arg(required = true, num_args = 1..=2, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The public key that must have signed an attestation
    #[arg(long, value_name = "PUBLIC.pem")]
    key: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Args)]
pub struct Attest {
    /// The folder of a test run or a comparison, a receipt or a sign-off
    file: PathBuf,
    /// An unencrypted P-256 private key in PKCS#8, as `openssl genpkey` writes it
    #[arg(long, value_name = "KEY.pem")]
    key: PathBuf,
    /// Where to write the Sigstore bundle
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Args)]
pub struct Sources {
    /// Also demand that the verdict is a pass, which a source-only one is not
    #[arg(long)]
    require_pass: bool,
    /// Print JSON in place of the lines
    #[arg(long)]
    json: bool,
    /// Also demand that --root, or the current folder, has no file that was added since the run
    #[arg(long, help_heading = RECEIPT)]
    exact_tree: bool,
    /// Also demand that no filter, selection or shard narrowed the run
    #[arg(long, help_heading = RECEIPT)]
    whole_suite: bool,
    /// The plan that the receipt answers
    #[arg(long, value_name = "PLAN", help_heading = RECEIPT)]
    plan: Option<PathBuf>,
    /// The report folder, if it has moved
    #[arg(long, value_name = "DIR", help_heading = RECEIPT)]
    reports: Option<PathBuf>,
    /// A source tree to check against the pins; for records of a fixture input, the --root of `run`
    #[arg(long, value_name = "DIR", help_heading = RECEIPT)]
    root: Option<PathBuf>,
    /// The bundle or fixture input that was checked
    #[arg(long, value_name = "DIR", help_heading = SIGN_OFF)]
    bundle: Option<PathBuf>,
    /// The suite, unless it was the built-in one
    #[arg(long, value_name = "FILE", help_heading = SIGN_OFF)]
    suite: Option<PathBuf>,
    /// The folder of tests, if the check had one
    #[arg(long, value_name = "DIR", help_heading = SIGN_OFF)]
    tests: Option<PathBuf>,
    /// The folder of the other three records [default: the sign-off's]
    #[arg(long, value_name = "DIR", help_heading = SIGN_OFF)]
    records: Option<PathBuf>,
    #[command(flatten, next_help_heading = SIGN_OFF)]
    live: Live,
    #[command(flatten)]
    require_confinement: Wall,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Args)]
pub struct Merge {
    /// The --out folder of each shard, or for bundles its summary.json
    #[arg(required = true, value_name = "DIR")]
    summaries: Vec<PathBuf>,
    /// Write the merged summary to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the merged summary in place of the lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    require_confinement: Wall,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    failure_text: FailureText,
}

into_options!(Verify => Verify { files, key, sources });
into_options!(Attest => Attest { file, key, out, sources });
into_options!(Sources => Sources {
    require_pass, exact_tree, whole_suite, json, plan, reports, root, bundle, suite, tests, records, live, require_confinement, limits
});
into_options!(Merge => Merge { summaries, out, json, require_confinement, reports, failure_text });
