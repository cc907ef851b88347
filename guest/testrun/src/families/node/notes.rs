//! What a preloaded file saw beside a runner that has a report of its own. A note never stands for a result.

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
}

pub fn read(run: &Run, findings: &mut Findings) {
    let Some(notes) = run.report(NOTES, findings) else { return };
    for note in serde_json::Deserializer::from_slice(notes).into_iter() {
        match note {
            Ok(Note::Begin) => {}
            Ok(Note::Problem { code, id, text }) => findings.failure(code, &id, &text.unwrap_or_default()),
            Ok(Note::Suspect { suspicion, path, line, id }) => {
                findings.suspect(suspicion, &path, line, &id.unwrap_or_default())
            }
            Ok(Note::Excused { path }) => drop(findings.excused.insert(path)),
            Err(_) => {
                return findings
                    .problem(Code::ReportMalformed, format!("{NOTES} has a line that is not a note"));
            }
        }
    }
    super::unreached::excuse(run, findings);
}
