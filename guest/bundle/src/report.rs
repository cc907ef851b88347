//! What a command hands back to the host.

use probate_common::{Stop, wording::labelled};
use probate_protocol::{
    bundle::{Files, Line, Output, Report, Tone},
    exit::Exit,
    wire::Blobs,
};

use crate::finding::{self, Finding};

/// A report, and the contents of the files that it names.
pub type Concluded = Result<(Report, Blobs), Stop>;

/// For a command that writes no file.
pub fn printed(exit: Exit, stdout: Output, stderr: Vec<Line>) -> Concluded {
    Ok((Report { exit, stdout, stderr, files: Files::None }, Vec::new()))
}

/// For a command that makes a suite.
pub fn draft(exit: Exit, text: String, to_file: bool, stderr: Vec<Line>) -> Concluded {
    if !to_file {
        return printed(exit, Output::Document(text), stderr);
    }
    Ok((
        Report { exit, stdout: Output::Lines(Vec::new()), stderr, files: Files::Draft },
        vec![text.into_bytes()],
    ))
}

/// For a command that `findings` keep from making anything. They follow `stderr`, and the last line says what came of it.
pub fn blocked(mut stderr: Vec<Line>, findings: &[Finding], label: &str, outcome: &str) -> Concluded {
    stderr.extend(finding::lines(findings));
    stderr.push(labelled(Tone::Bad, label, outcome));
    printed(Exit::Blocked, Output::Lines(Vec::new()), stderr)
}
