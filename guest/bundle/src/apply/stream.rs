//! Keeps calls in flight, and the answers in order. What is held is bounded, however long the input is.

use std::collections::VecDeque;

use probate_common::{Stop, wording::labelled};
use probate_protocol::{
    bundle::{
        Tone,
        apply::{Answer, Cause, Notation, Piece, Records},
    },
    subject::{Arguments, Value},
};
use probate_python::is_identifier;

use super::{
    admit::nothing_run,
    source::Source,
    subjects::{Callee, Subjects},
    tally::Tally,
    turn::Turn,
};
use crate::{
    data::{
        json,
        sorted::{Copy, Item},
    },
    host::Host,
    report::Concluded,
};

/// Enough that no job runs dry between two turns.
const MAX_HELD: usize = 2048;
const MAX_HELD_BYTES: usize = 8 << 20;

struct Held {
    state: State,
    copy: Copy,
    file: Option<String>,
    bytes: usize,
}

enum State {
    Running,
    Malformed(String),
    /// More of the record before it.
    Rest,
}

struct Stream<'a> {
    callee: Callee,
    named: Vec<(String, Value)>,
    source: Source<'a>,
    held: VecDeque<Held>,
    held_bytes: usize,
    tally: Tally,
    turn: Turn,
}

pub fn run(host: &mut Host, options: &Records, fresh: bool, subjects: &mut Subjects) -> Concluded {
    let named = keyword_arguments(&options.kwargs).map_err(Stop::Refused)?;
    let source = Source::new(&options.input, host.job.limits, fresh).map_err(Stop::Refused)?;
    let callee = match subjects.find(host, &options.call)? {
        Ok(callee) => callee,
        Err(unimported) => {
            let mut lines = vec![labelled(Tone::Unsure, "not run", unimported.reason)];
            lines.extend(unimported.explanation.iter().map(|line| labelled(Tone::Faint, "", line)));
            return Ok((nothing_run(lines, false), Vec::new()));
        }
    };
    subjects.require_callable(host, &callee)?;
    let (tally, turn) = (Tally::new(options), Turn::default());
    let mut stream = Stream { callee, named, source, held: VecDeque::new(), held_bytes: 0, tally, turn };
    let is_whole = stream.flow(host, subjects)?;
    Ok((stream.tally.report(stream.source.notes(), is_whole), Vec::new()))
}

impl Stream<'_> {
    /// Returns whether every record was answered, as opposed to nobody being left to hear.
    fn flow(&mut self, host: &mut Host, subjects: &mut Subjects) -> Result<bool, Stop> {
        let mut has_ended = false;
        loop {
            let is_drained = self.fill()?;
            self.pass_unrun();
            let is_done = has_ended && is_drained && self.held.is_empty();
            let heard = self.turn.take(host, is_drained && !has_ended)?;
            if is_done || heard.is_unheard {
                return Ok(is_done);
            }
            for evidence in &heard.ran {
                let (answer, value) = subjects.answer(host, &self.callee, evidence, Notation::Json)?;
                let held = self
                    .pop()
                    .ok_or_else(|| std::io::Error::other("the host ran more than it was asked to"))?;
                self.tally.record(
                    &answer,
                    value.as_ref(),
                    held.file.as_deref(),
                    &held.copy,
                    &mut self.turn.outputs,
                );
                self.pass_unrun();
            }
            if let Some((piece, bytes)) = heard.input {
                has_ended = matches!(piece, Piece::End);
                self.source.push(piece, bytes);
            }
        }
    }

    /// Returns whether the source has given all that it has.
    fn fill(&mut self) -> Result<bool, Stop> {
        while self.held.len() < MAX_HELD && self.held_bytes < MAX_HELD_BYTES {
            let Some((item, file)) = self.source.next().map_err(Stop::Refused)? else { return Ok(true) };
            let (state, copy, sent) = match item {
                Item::Head(head) => {
                    self.tally.begin(&head, self.source.has_bom(), &mut self.turn.outputs);
                    continue;
                }
                Item::Rest(copy) => (State::Rest, copy, 0),
                Item::Record { arguments: Err(why), copy } => (State::Malformed(why), copy, 0),
                Item::Record { arguments: Ok(positional), copy } => {
                    let request = self.callee.request(Arguments { positional, named: self.named.clone() })?;
                    let sent = request.len() + file.mounted.as_ref().map_or(0, |(_, content)| content.len());
                    self.turn.call(self.callee.import, request, file.mounted);
                    (State::Running, copy, sent)
                }
            };
            let bytes = sent + copy.size();
            self.held_bytes += bytes;
            self.held.push_back(Held { state, copy, file: file.name, bytes });
        }
        Ok(false)
    }

    /// Writes the records at the front that wait for no call.
    fn pass_unrun(&mut self) {
        while self.held.front().is_some_and(|held| !matches!(held.state, State::Running))
            && let Some(Held { state, copy, file, .. }) = self.pop()
        {
            if let State::Malformed(reason) = state {
                let answer = Answer::NotRun { cause: Cause::Malformed, reason };
                self.tally.record(&answer, None, file.as_deref(), &copy, &mut self.turn.outputs);
            } else {
                self.tally.sort(false, &copy, &mut self.turn.outputs);
            }
        }
    }

    fn pop(&mut self) -> Option<Held> {
        self.held.pop_front().inspect(|held| self.held_bytes -= held.bytes)
    }
}

fn keyword_arguments(written: &[String]) -> Result<Vec<(String, Value)>, String> {
    let mut named = Vec::<(String, Value)>::new();
    for argument in written {
        let (name, value) = argument
            .split_once('=')
            .filter(|(name, _)| is_identifier(name))
            .ok_or("--kwarg takes NAME=JSON")?;
        if named.iter().any(|(earlier, _)| earlier == name) {
            return Err(format!("--kwarg {name} is given twice"));
        }
        let advice =
            |why| format!("--kwarg {name} {why}; a string needs its quotes, as in {name}='\"text\"'");
        named.push((name.into(), json::parse(value.as_bytes()).map_err(advice)?));
    }
    Ok(named)
}
