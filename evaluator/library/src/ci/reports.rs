//! `--junit`, `--sarif` and `--markdown`.
//!
//! The files are opened, and emptied, before any bundle is read. So an earlier green report never outlives
//! a run that is cut short, and a confined evaluator needs no right to their folders.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use probate_protocol::{
    Job,
    ci::{self, Format, Rendered},
};

use crate::{Error, outputs, sandbox::Judge, testrun::files::folder_of};

const HEADING: &str = "Reports for CI";
/// How the names of Probate's own records end.
const RECORDS: [&str; 5] =
    ["_result.json", "_board.json", "_validation_receipt.json", "_sign_off.json", "summary.json"];
const SARIF_START: &str = "{\n  \"$schema\": \"https://docs.oasis-open.org/sarif/";

#[derive(Clone, Debug, clap::Args)]
#[group(id = "report_flags")]
pub struct Flags {
    /// Write JUnit XML, in which what did not run is an error
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    junit: Option<PathBuf>,
    /// Write the findings as SARIF, with their files and lines
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    sarif: Option<PathBuf>,
    /// Write a job summary in Markdown
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    markdown: Option<PathBuf>,
}

#[derive(Default)]
pub struct Reports {
    files: Vec<Opened>,
    of: Option<Rendered>,
}

struct Opened {
    format: Format,
    path: PathBuf,
    file: File,
}

impl Flags {
    /// No report may be one of `inputs`, or inside one.
    pub fn open(&self, inputs: &[&Path]) -> Result<Reports, Error> {
        let flags = [
            ("--junit", Format::Junit, &self.junit),
            ("--sarif", Format::Sarif, &self.sarif),
            ("--markdown", Format::Markdown, &self.markdown),
        ];
        let wanted: Vec<_> = flags
            .iter()
            .filter_map(|(flag, format, path)| Some((*flag, *format, path.as_deref()?)))
            .collect();
        let mut taken = inputs.to_vec();
        for (flag, _, path) in &wanted {
            outputs::keep_clear(flag, path, &taken)?;
            taken.push(path);
            // A suite names rows files that only the judge knows of.
            let is_data = path.extension().is_some_and(|it| {
                ["json", "jsonl", "toml", "csv"].iter().any(|data| it.eq_ignore_ascii_case(data))
            });
            let is_record = RECORDS.iter().any(|end| path.to_string_lossy().ends_with(end));
            if is_record || is_data && outputs::holds_other_than(path, &[SARIF_START, "<?xml", "## "]) {
                return Err(Error::Operator(format!(
                    "{flag} {} could be an input or a record; name another file",
                    path.display()
                )));
            }
        }
        let open = |(flag, format, path): (&str, Format, &Path)| {
            let file = fs::create_dir_all(folder_of(path)).and_then(|()| File::create(path));
            Ok(Opened { format, path: path.into(), file: file.map_err(Error::at(flag, path))? })
        };
        Ok(Reports { files: wanted.into_iter().map(open).collect::<Result<_, Error>>()?, of: None })
    }
}

impl Reports {
    pub fn formats(&self) -> Vec<Format> {
        self.files.iter().map(|report| report.format).collect()
    }

    pub fn about_bundle(mut self, bundle: &Path) -> Self {
        self.of = Some(Rendered::Result {
            bundle: bundle.display().to_string(),
            current_folder: super::current_folder(),
        });
        self
    }

    pub fn about_receipt(mut self, path: &Path) -> Self {
        self.of =
            Some(Rendered::Receipt { name: path.file_name().unwrap_or_default().display().to_string() });
        self
    }

    /// Writes the reports of a result record, or of a receipt.
    pub fn render(mut self, document: &[u8]) -> Result<(), Error> {
        let Some(of) = self.of.take().filter(|_| !self.files.is_empty()) else { return Ok(()) };
        let mut judge = Judge::start()?;
        judge.send(&Job::Ci(Box::new(ci::Job::Render { of, formats: self.formats() })), &[document])?;
        let (answer, texts): (Result<(), String>, _) = judge.receive()?;
        answer.map_err(|why| Error::Tool(format!("cannot make the reports: {why}")))?;
        self.write(&texts)
    }

    pub fn write(mut self, texts: &[Vec<u8>]) -> Result<(), Error> {
        for (Opened { path, file, .. }, text) in self.files.iter_mut().zip(texts) {
            file.write_all(text).map_err(Error::at("cannot write", path))?;
        }
        self.files.clear();
        Ok(())
    }
}

/// A run that reached no verdict leaves no report or, where it may not remove one, an empty file.
impl Drop for Reports {
    fn drop(&mut self) {
        let own =
            self.files.iter().filter(|report| report.path.symlink_metadata().is_ok_and(|it| it.is_file()));
        own.for_each(|report| drop(fs::remove_file(&report.path)));
    }
}
