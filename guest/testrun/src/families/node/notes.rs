//! What a preloaded file saw beside a runner that has a report of its own. A note never gives a pass.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::{
    findings::Findings,
    problem::{Code, Suspicion},
    run::Run,
};

const NOTES: &str = "reports/notes.jsonl";

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Note {
    Begin,
    Problem { code: Code, id: String, text: Option<String> },
    Suspect { suspicion: Suspicion, path: String, line: Option<u32>, id: Option<String> },
    Excused { path: String },
    Skipped { path: String, id: String },
}

/// Returns the identities of the tests that skipped themselves.
pub fn read(run: &Run, findings: &mut Findings) -> BTreeSet<String> {
    let mut skipped = BTreeSet::new();
    let Some(notes) = run.report(NOTES, findings) else { return skipped };
    for note in serde_json::Deserializer::from_slice(notes).into_iter() {
        match note {
            Ok(Note::Begin) => {}
            Ok(Note::Problem { code, id, text }) => findings.failure(code, &id, &text.unwrap_or_default()),
            Ok(Note::Suspect { suspicion, path, line, id }) => {
                findings.suspect(suspicion, &path, line, &id.unwrap_or_default())
            }
            Ok(Note::Excused { path }) => drop(findings.excused.insert(path)),
            Ok(Note::Skipped { path, id }) => drop(skipped.insert(format!("{}::{id}", run.name_of(&path)))),
            Err(_) => {
                findings.problem(Code::ReportMalformed, format!("{NOTES} has a line that is not a note"));
                return skipped;
            }
        }
    }
    super::unreached::excuse(run, findings);
    skipped
}
