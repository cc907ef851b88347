//! The command line of `apply`.

use std::path::PathBuf;

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use probate_library::options::{self, Accept, Format, GivenAs};

use super::shared::{Live, Reading, Scratch};

const INPUT: &str = "Input";
const OUTPUT: &str = "Output";
const VETTED: &str = "Only what was vetted";

const EXIT_CODES: &str = "\
Each record gets a line of JSON, in order: its `row`, and its `value` or the class of its `error`.

Exit codes:
  0  every record was accepted
  1  a record was rejected, or the bundle is not the one that was vetted
  2  a flag or a file of yours is at fault, or Probate failed
  3  a record could not be run, whatever came of the others; or there was none";

#[derive(Args)]
#[command(
    after_help = EXIT_CODES,
    mut_arg("jobs", |it| it.help("How many records run at once [default: the number of cores, at most 4]")),
    mut_arg("state", |it| it.help("The state of that sign-off; the function never sees it").help_heading(VETTED)),
    mut_arg("timeout", |it| it.help("The time that the import, or one record, may take [default: 30]")),
    mut_arg("total_timeout", |it| it.help("The time for the whole run; after it, exit 3 [default: no limit]")),
    mut_arg("max_memory_mib", |it| it.help("The memory that each job may use [default: 512]")),
    mut_arg("max_file_mib", |it| it.help("The size of one record, and of one file of the bundle [default: 32]")),
)]
pub struct Apply {
    /// The folder that holds source_module_manifest.json
    bundle: PathBuf,
    /// The function, such as stdnum.iban:is_valid
    #[arg(value_name = "MODULE:CALL")]
    call: String,
    /// Which returned values accept a record; an exception never does
    #[arg(long, value_name = "VALUES", default_value = "truthy",
        value_parser = one_of(&[("truthy", Accept::Truthy), ("falsy", Accept::Falsy), ("any", Accept::Any)]))]
    accept: Accept,
    /// Add a keyword argument to every call
    #[arg(long, value_name = "NAME=JSON")]
    kwarg: Vec<String>,
    /// Reset the state for each record, as a check does for each probe; slower
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    scratch: Scratch,
    #[command(flatten)]
    live: Live,
    #[command(flatten)]
    reading: Reading,
    /// The records: JSON Lines, CSV or plain lines [default: -, standard input]
    #[arg(long, value_name = "FILE", help_heading = INPUT)]
    input: Option<PathBuf>,
    /// Give the function this column or key, and not the whole record; again for more arguments
    #[arg(long, value_name = "NAME", help_heading = INPUT)]
    field: Vec<String>,
    /// The format [default: by the file's name, or else by its first line]
    #[arg(long, help_heading = INPUT,
        value_parser = one_of(&[("jsonl", Format::Jsonl), ("csv", Format::Csv), ("lines", Format::Lines)]))]
    format: Option<Format>,
    /// What separates the cells of CSV: a character, or tab [default: as in the header]
    #[arg(long, value_name = "CHAR", help_heading = INPUT, value_parser = delimiter)]
    delimiter: Option<char>,
    /// The first row of CSV is a record too, and --field is a column's number, from 1
    #[arg(long, help_heading = INPUT)]
    no_header: bool,
    /// Take each of these whole files for a record
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = INPUT)]
    files: Vec<PathBuf>,
    /// What the function gets for a whole file [default: text]
    #[arg(long = "as", value_name = "FORM", help_heading = INPUT,
        value_parser = one_of(&[("text", GivenAs::Text), ("bytes", GivenAs::Bytes), ("path", GivenAs::Path)]))]
    given_as: Option<GivenAs>,
    /// Write the answers here [default: standard output]
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    out: Option<PathBuf>,
    /// Write the accepted records here, in the input's format
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    accepted: Option<PathBuf>,
    /// Write all the other records here, with those that could not be run
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    rejected: Option<PathBuf>,
    /// Add each exception's message, and show why an import failed
    #[arg(long, help_heading = OUTPUT)]
    explain: bool,
    /// Block unless this sign-off verifies as a pass, for this bundle and --with
    #[arg(long, value_name = "FILE", help_heading = VETTED)]
    sign_off: Option<PathBuf>,
    /// The suite of that sign-off
    #[arg(long, value_name = "FILE", help_heading = VETTED)]
    suite: Option<PathBuf>,
    /// The folder of tests of that sign-off
    #[arg(long, value_name = "DIR", help_heading = VETTED)]
    tests: Option<PathBuf>,
}

impl From<Apply> for options::Apply {
    fn from(flags: Apply) -> Self {
        let Apply { bundle, fresh, scratch, sign_off, suite, tests, live, reading, .. } = flags;
        Self {
            open: options::Open {
                bundle,
                fresh,
                scratch: scratch.into(),
                sign_off,
                suite,
                tests,
                live: live.into(),
                reading: reading.into(),
            },
            call: flags.call,
            input: flags.input,
            format: flags.format,
            field: flags.field,
            delimiter: flags.delimiter,
            no_header: flags.no_header,
            files: flags.files,
            given_as: flags.given_as,
            kwarg: flags.kwarg,
            accept: flags.accept,
            explain: flags.explain,
            out: flags.out,
            accepted: flags.accepted,
            rejected: flags.rejected,
        }
    }
}

fn one_of<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    let choose = |chosen: String| {
        choices.iter().find(|(name, _)| *name == chosen).map(|(_, it)| *it).ok_or("not a choice")
    };
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name)).try_map(choose)
}

fn delimiter(text: &str) -> Result<char, &'static str> {
    if matches!(text, "tab" | "\\t") {
        Ok('\t')
    } else {
        text.parse().map_err(|_| "expected one character, or tab")
    }
}
