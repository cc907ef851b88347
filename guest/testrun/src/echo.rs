//! What is shown of a runner's output while it runs. It decides nothing.

use std::io;

use probate_protocol::{
    testrun::{
        plan::{Output, Plan, When},
        sidecar::Printed,
    },
    wire::Channel,
};

use crate::catalogue;

/// A longer line is handed on in pieces.
const MAX_LINE: usize = 1 << 20;

pub fn serve(plan: &Plan, host: &mut Channel) -> io::Result<()> {
    let command = catalogue::find(&plan.request.runner).ok().and_then(|profile| profile.command.as_ref());
    let mut translate = command.and_then(|command| command.echo).map(|make| make(&plan.request));
    let mut pending = Vec::new();
    while !host.is_closed()? {
        let (Printed { phase, is_stderr }, blobs) = host.receive()?;
        let piece = blobs.first().map_or(&[][..], Vec::as_slice);
        let is_survey =
            plan.invocation.steps.iter().any(|it| it.when == When::Survey && it.phase.name == phase);
        let is_plain = is_stderr || plan.invocation.phase(&phase).is_none_or(|it| it.output == Output::Plain);
        let mut shown = Vec::new();
        match &mut translate {
            _ if is_survey => {}
            Some(translate) if !is_plain => {
                pending.extend(piece);
                // An empty piece ends a phase.
                let is_whole = piece.is_empty() || pending.len() > MAX_LINE;
                let end = if is_whole {
                    pending.len()
                } else {
                    memchr::memrchr(b'\n', &pending).map_or(0, |at| at + 1)
                };
                pending[..end]
                    .split_inclusive(|it| *it == b'\n')
                    .for_each(|line| translate(&phase, line, &mut shown));
                pending.drain(..end);
            }
            _ if is_plain || phase == "test" => shown.extend(piece),
            _ => {}
        }
        host.send(&(), &[&shown])?;
    }
    Ok(())
}
