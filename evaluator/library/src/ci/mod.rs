//! What a CI job needs. The judge builds every report and summary; this side runs the checks, and writes.
//!
//! | Module | Job |
//! | --- | --- |
//! | `reports` | `--junit`, `--sarif` and `--markdown` |
//! | `batch` | `check` on many bundles, each in a process of its own |
//! | `merge` | joins the summaries of shards |

pub mod batch;
pub mod merge;
pub mod reports;

use std::{env, fs, io, path::Path};

use probate_protocol::{bundle::Conclusion, exit::Exit};

use crate::{Error, bundle::terminal, outputs, sandbox::Judge, testrun::files};
use reports::Reports;

const SUMMARY_START: &str = "{\n  \"schema_version\": \"probate_summary_";

/// Removes an earlier summary, so that a run which is cut short leaves none to be merged.
fn clear_summary(path: &Path) -> Result<(), Error> {
    if path.exists() && !path.is_file() || outputs::holds_other_than(path, &[SUMMARY_START]) {
        return Err(Error::Operator(format!(
            "{} already holds something other than a summary",
            path.display()
        )));
    }
    fs::create_dir_all(files::folder_of(path)).map_err(Error::at("cannot make the folder of", path))?;
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::at("cannot replace", path)(error))
        }
        _ => Ok(()),
    }
}

/// Writes and prints the judge's summary.
fn conclude(judge: &mut Judge, summary: Option<&Path>, reports: Reports) -> Result<Exit, Error> {
    let (report, texts) = match judge.receive()? {
        (Conclusion::Reached(report), texts) => (report, texts),
        (Conclusion::Refused(why), _) => return Err(Error::Operator(why)),
    };
    let (text, rendered) =
        texts.split_first().ok_or_else(|| Error::Tool("the judge sent no summary".into()))?;
    summary
        .iter()
        .try_for_each(|path| files::replace(path, text).map_err(Error::at("cannot write", path)))?;
    reports.write(rendered)?;
    terminal::print(&report)?;
    Ok(report.exit)
}

fn current_folder() -> String {
    env::current_dir().unwrap_or_default().display().to_string()
}
