//! The command line of the bundle commands.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use probate_library::options::{self, Shard};

use super::{
    mutation::{Deny, MUTATION, Mutation},
    shared::{Limits, Live, Reading, Reports, Scratch, Wall},
};

const MANY: &str = "Many bundles";

#[derive(Subcommand)]
pub enum Command {
    /// Run a bundle's checkers in the sandbox, against a suite
    Check(Box<Check>),
    /// Check a fixture input: live with --state, otherwise as validate-bundle
    Run(Run),
    /// Check a bundle's manifest and source, and run none of its code
    ValidateBundle(ValidateBundle),
    /// Make a bundle of Python files, a package or a wheel, without running it
    Pack(Pack),
    /// Check a bundle's manifest with no suite, and list what is in it
    Inspect(Inspect),
    /// Draft a suite from a bundle's public functions and docstring examples
    Init(Init),
    /// Fill a draft's expectations with what the bundle answers
    Record(Record),
    /// Print the JSON Schema of a format
    Schema {
        #[arg(value_parser = ["suite", "rows", "result", "board", "validation-receipt", "sign-off", "card", "inspection", "hunt", "request", "comparison"])]
        format: String,
    },
}

#[derive(Args)]
pub struct Check {
    /// The folder that holds source_module_manifest.json; several give one summary
    #[arg(value_name = "BUNDLE", required_unless_present = "list")]
    bundles: Vec<PathBuf>,
    /// What to ask of the bundle [default: the built-in suite]
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,
    /// Run a folder of unittest or pytest tests in the sandbox, with a probe for each
    #[arg(long, value_name = "DIR")]
    tests: Option<PathBuf>,
    #[command(flatten)]
    scratch: Scratch,
    /// Leave out the probes that need state, so that the rest can pass
    #[arg(long, conflicts_with = "state")]
    without_state: bool,
    /// Leave out one probe, by its id
    #[arg(long, value_name = "PROBE")]
    skip: Vec<String>,
    /// Draw the inputs of properties as an earlier run did [default: a fresh seed]
    #[arg(long, value_name = "HEX")]
    seed: Option<options::Seed>,
    #[command(flatten)]
    deny: Deny,
    /// Test the suite: small breaking edits to the validator must each fail a probe
    #[arg(long)]
    mutate: bool,
    /// Write the four records here [default: write nothing]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result record in place of the table
    #[arg(long)]
    json: bool,
    /// Show observed values and tracebacks, which no record holds
    #[arg(long)]
    explain: bool,
    /// Write one page for people, with the source, what ran, observed values and surviving mutants
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    live: Live,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    mutation: Mutation,
    /// Search this long for inputs that catch the survivors; 0 for not at all [default: 10]
    #[arg(long, value_name = "SECONDS", help_heading = MUTATION)]
    offer_seconds: Option<f64>,
    /// Write those inputs as probes, to be added to the end of the suite
    #[arg(long, value_name = "FILE", help_heading = MUTATION)]
    save: Option<PathBuf>,
    /// A file with a bundle on each line, then perhaps a tab and its suite
    #[arg(long, value_name = "FILE", help_heading = MANY)]
    list: Option<PathBuf>,
    /// Check only the Kth of N parts of the list; `probate merge` joins their summaries
    #[arg(long, value_name = "K/N", help_heading = MANY)]
    shard: Option<Shard>,
    #[command(flatten)]
    reports: Reports,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    recorded: Recorded,
    /// Where a fixture input's source_bundle_ref is looked for
    #[arg(long, value_name = "DIR", default_value = ".")]
    root: PathBuf,
    #[command(flatten)]
    live: Live,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
pub struct ValidateBundle {
    #[command(flatten)]
    recorded: Recorded,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
pub struct Pack {
    /// A .py file, a package folder, a wheel, or the name of an installed distribution, which brings its dependencies
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The environment, or the site-packages folder, in which names are looked up [default: the active one]
    #[arg(long, value_name = "DIR")]
    from: Vec<PathBuf>,
    /// The bundle to make; it must not exist yet
    #[arg(long, value_name = "BUNDLE")]
    out: PathBuf,
    #[command(flatten)]
    require_confinement: Wall,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Args)]
pub struct Inspect {
    /// The folder that holds source_module_manifest.json
    bundle: PathBuf,
    /// Where to look for the target_ref of a row whose path is absent
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Print JSON in place of the listing
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
pub struct Init {
    /// The folder that holds source_module_manifest.json
    bundle: PathBuf,
    /// Draft only for this module and those within it
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
    /// Write the draft to this new file [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
pub struct Record {
    /// The folder that holds source_module_manifest.json
    bundle: PathBuf,
    /// The draft, with a `todo` for each expectation to fill [default: draft one, as init does]
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,
    /// Write the filled suite to this new file [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    scratch: Scratch,
    #[command(flatten)]
    live: Live,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
pub struct Recorded {
    /// A bundle or, for run, a fixture input
    #[arg(long, value_name = "DIR")]
    input: PathBuf,
    /// Write the records here
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write the sign-off here, and not beside the other records
    #[arg(long, value_name = "FILE")]
    acceptance_out: Option<PathBuf>,
    /// Print the card in place of the result record
    #[arg(long)]
    card: bool,
}

impl From<Check> for options::CheckMany {
    fn from(flags: Check) -> Self {
        let Check {
            bundles,
            list,
            shard,
            suite,
            tests,
            scratch,
            without_state,
            skip,
            deny,
            seed,
            mutate,
            mutation,
            offer_seconds,
            save,
            html,
            out,
            json,
            explain,
            live,
            reading,
            reports,
        } = flags;
        let (bundle, live, reading, reports) = (PathBuf::new(), live.into(), reading.into(), reports.into());
        let check = options::Check {
            bundle,
            suite,
            tests,
            scratch: scratch.into(),
            without_state,
            skip,
            deny: deny.into(),
            seed,
            mutate,
            mutation: mutation.into(),
            offer_seconds,
            save,
            html,
            out,
            json,
            explain,
            live,
            reading,
            reports,
        };
        Self { bundles, list, shard, check }
    }
}

into_options!(Run => Run { recorded, root, live, reading });
into_options!(ValidateBundle => ValidateBundle { recorded, reading });
into_options!(Pack => Pack { sources, from, out, require_confinement, limits });
into_options!(Inspect => Inspect { bundle, root, json, reading });
into_options!(Init => Init { bundle, module, out, reading });
into_options!(Record => Record { bundle, suite, out, scratch, live, reading });
into_options!(Recorded => Recorded { input, out, acceptance_out, card });
