//! Why the host stopped a call.

use probate_common::wording::shorten;
use probate_protocol::bundle::{Ending, Witness};

use crate::expect::disclose::FIRST_WRITE;

/// Each is a cause of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stoppage {
    Write,
    Exit,
    Trap,
    Other,
}

impl Stoppage {
    pub fn of(witness: &Witness) -> Self {
        match witness.ending {
            _ if witness.refused_writes > 0 => Self::Write,
            Ending::Exited => Self::Exit,
            Ending::Trapped => Self::Trap,
            _ => Self::Other,
        }
    }
}

/// The judge's `reason`, with the write or the trap that the host names after the subject's output, if it passed that on.
pub fn explained(reason: &str, witness: &Witness) -> String {
    let mut lines = witness.output.lines();
    let cause = match Stoppage::of(witness) {
        Stoppage::Write => lines.next_back().and_then(|it| it.strip_prefix(FIRST_WRITE)),
        Stoppage::Trap => {
            let trap = lines.clone().rev().find_map(|it| Some(it.rsplit_once("wasm trap: ")?.1));
            lines.skip_while(|it| !it.contains("panicked at")).nth(1).or(trap)
        }
        _ => None,
    };
    cause.map_or_else(|| reason.into(), |cause| format!("{reason}: {}", shorten(cause, 200)))
}
