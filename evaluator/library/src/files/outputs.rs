//! Reports, summaries and attestations. CI reads them by name, whatever the exit code was. So an earlier one is
//! taken away before anything else is done, and the new one appears whole, once there is a verdict.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use probate_protocol::{
    bundle::{PAGE_START, SAVED_START},
    ci::Format,
};
use serde::{Deserialize, Serialize};

use super::{
    paths::{folder_of, keep_clear, resolved},
    read,
    write::{holds_other_than, occupied, remove, stage},
};
use crate::{
    error::{Code, Error},
    options::{Reports, raw_path},
};

/// How the names of Probate's own records end.
pub const RECORDS: [&str; 5] =
    ["_result.json", "_board.json", "_validation_receipt.json", "_sign_off.json", "summary.json"];
const SARIF_START: &str = "{\n  \"$schema\": \"https://docs.oasis-open.org/sarif/";
const SUMMARY_START: &str = "{\n  \"schema_version\": \"probate_summary_";
const ATTESTATION_START: &str = "{\n  \"mediaType\": \"application/vnd.dev.sigstore.bundle";
const STAMP_BYTES: u64 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OutputKind {
    Report(Format),
    Summary,
    Attestation,
    Page,
    /// Those that `check --save` offers.
    Probes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub kind: OutputKind,
    #[serde(with = "raw_path")]
    pub path: PathBuf,
}

impl Reports {
    pub(crate) fn outputs(&self) -> Vec<Output> {
        let named =
            [(Format::Junit, &self.junit), (Format::Sarif, &self.sarif), (Format::Markdown, &self.markdown)];
        let output = |(format, path): (_, &Option<_>)| {
            Some(Output { kind: OutputKind::Report(format), path: path.clone()? })
        };
        named.into_iter().filter_map(output).collect()
    }

    pub(crate) fn formats(&self) -> Vec<Format> {
        let format = |it: Output| if let OutputKind::Report(format) = it.kind { Some(format) } else { None };
        self.outputs().into_iter().filter_map(format).collect()
    }
}

impl OutputKind {
    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Report(Format::Junit) => "--junit",
            Self::Report(Format::Sarif) => "--sarif",
            Self::Report(Format::Markdown) => "--markdown",
            Self::Page => "--html",
            Self::Probes => "--save",
            Self::Summary | Self::Attestation => "--out",
        }
    }

    /// Whether Probate wrote this file, as an output of this kind.
    pub(crate) fn made(self, path: &Path) -> bool {
        let start = path.is_file().then(|| read::start(path, STAMP_BYTES).ok()).flatten().unwrap_or_default();
        let start = String::from_utf8_lossy(&start);
        let stamped = |first: &str, stamp: &str| start.starts_with(first) && start.contains(stamp);
        match self {
            Self::Report(_) => {
                stamped("<?xml", "<testsuites name=\"probate ")
                    || stamped("## ", " Probate: ")
                    || stamped(SARIF_START, "\"name\": \"Probate\"")
                    || stamped(SARIF_START, "\"caveat\": ")
            }
            Self::Page => start.starts_with(PAGE_START),
            Self::Probes => start.starts_with(SAVED_START),
            Self::Summary => start.starts_with(SUMMARY_START),
            Self::Attestation => start.starts_with(ATTESTATION_START),
        }
    }
}

/// Takes away what an earlier run wrote at `path`. It touches nothing else, so not all inputs need be known yet.
#[doc(hidden)]
pub fn withdraw(kind: OutputKind, path: &Path, inputs: &[&Path]) {
    if kind.made(path) && keep_clear(kind.flag(), path, inputs).is_ok() {
        let _ = clear(path);
    }
}

pub fn withdraw_all(outputs: &[Output], inputs: &[&Path]) {
    outputs.iter().for_each(|output| withdraw(output.kind, &output.path, inputs));
}

/// Places that have been cleared.
pub struct Reserved(Vec<(PathBuf, Option<File>)>);

/// No output may be one of `inputs`, or inside one. If one is refused, the others are cleared all the same.
pub fn reserve(outputs: &[Output], inputs: &[&Path]) -> Result<Reserved, Error> {
    let (mut taken, mut places) = (inputs.to_vec(), Vec::new());
    for output @ Output { kind, path } in outputs {
        let clear = || clear(path).map_err(Error::writing(kind.flag(), path));
        places
            .push(keep_clear(kind.flag(), path, &taken).and_then(|()| admit(output)).and_then(|()| clear()));
        taken.push(path);
    }
    places.into_iter().collect::<Result<_, _>>().map(Reserved)
}

fn admit(Output { kind, path }: &Output) -> Result<(), Error> {
    let refusal = |message| Err(Code::UnwritableOutput.says(message));
    // A suite names rows files that only the judge knows of.
    let is_data = || {
        let is_data = |it: &std::ffi::OsStr| {
            ["json", "jsonl", "toml", "csv"].iter().any(|data| it.eq_ignore_ascii_case(data))
        };
        path.extension().is_some_and(is_data)
            && path.is_file()
            && holds_other_than(path, &[SARIF_START, "<?xml", "## "])
    };
    match kind {
        OutputKind::Report(_) | OutputKind::Page
            if RECORDS.iter().any(|end| path.to_string_lossy().ends_with(end)) || is_data() =>
        {
            refusal(format!(
                "{} {} could be an input or a record; name another file",
                kind.flag(),
                path.display()
            ))
        }
        OutputKind::Summary if holds_other_than(path, &[SUMMARY_START]) => {
            refusal(format!("{} already holds something other than a summary", path.display()))
        }
        OutputKind::Attestation if holds_other_than(path, &[ATTESTATION_START]) => {
            Err(occupied("--out", path))
        }
        // A stream holds nothing to lose.
        OutputKind::Page | OutputKind::Probes
            if path.is_file() && !kind.made(path) && holds_other_than(path, &[]) =>
        {
            Err(occupied(kind.flag(), path))
        }
        _ => Ok(()),
    }
}

/// Gives the name that the new file will take. A stream, or a file whose folder cannot be changed, is emptied
/// instead, and comes back open.
fn clear(path: &Path) -> io::Result<(PathBuf, Option<File>)> {
    let is_descriptor = path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
    let is_stream = is_descriptor || path.exists() && !path.is_file();
    let place = resolved(path);
    if !is_stream {
        fs::create_dir_all(folder_of(&place))?;
        if remove(&place).and_then(|()| stage(&place, b"")).is_ok() {
            return Ok((place, None));
        }
    }
    Ok((path.into(), Some(File::create(path)?)))
}

impl Reserved {
    /// Those in which a file will be made.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.0.iter().filter(|(_, open)| open.is_none()).map(|(path, _)| folder_of(path).into()).collect()
    }

    /// A text for each output, in order. None takes its name until all have been written.
    pub fn publish(&self, texts: &[Vec<u8>]) -> Result<(), Error> {
        let mut staged = Vec::new();
        for ((path, open), text) in self.0.iter().zip(texts) {
            let written = match open.as_ref() {
                Some(mut file) => file.write_all(text),
                None => stage(path, text).map(|file| staged.push((file, path))),
            };
            written.map_err(Error::writing("cannot write", path))?;
        }
        staged.into_iter().try_for_each(|(file, path)| {
            file.persist(path).map(drop).map_err(|failed| Error::writing("cannot write", path)(failed.error))
        })
    }
}
