//! Serves another program, which sends a few calls at a time and waits for their answers.

use std::{collections::VecDeque, io};

use probate_common::{Stop, json::parse_to_depth};
use probate_protocol::{
    bundle::{
        Output,
        apply::{Answer, Calls, Cause, Notation, Piece, Reply},
    },
    exit::Exit,
    limits::DOCUMENT_DEPTH,
    subject::{Arguments, Value},
};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{subjects::Subjects, turn::Turn};
use crate::{
    data::json,
    host::Host,
    inputs::Inputs,
    report::{self, Concluded},
};

/// A dict's value is three levels of JSON below it.
const TYPED_DEPTH: usize = 3 * DOCUMENT_DEPTH + 8;

pub fn serve(host: &mut Host, inputs: &Inputs, subjects: &mut Subjects) -> Concluded {
    let mut turn = Turn::default();
    let digest =
        inputs.bundle.digest().ok_or_else(|| io::Error::other("a bundle without findings has a digest"))?;
    reply(&mut turn, &Reply::Opened(digest))?;
    while let Some((Piece::Bytes, bytes)) = turn.take(host, true)?.input {
        let calls = serde_json::from_slice(&bytes)
            .map_err(|error| Stop::Refused(format!("not a list of calls: {error}")));
        match calls.and_then(|calls| make(host, subjects, calls, &mut turn)) {
            Err(Stop::Refused(why)) => reply(&mut turn, &Reply::Refused(why))?,
            made => made?,
        }
    }
    report::printed(Exit::Pass, Output::Lines(Vec::new()), Vec::new())
}

/// The last of the answers are left in `turn`.
fn make(host: &mut Host, subjects: &mut Subjects, calls: Calls, turn: &mut Turn) -> Result<(), Stop> {
    let callee = match subjects.find(host, &calls.call)? {
        Ok(callee) => callee,
        Err(unimported) => {
            let answer = Answer::NotRun { cause: Cause::Unavailable, reason: unimported.reason };
            return Ok(reply(turn, &Reply::Answers(vec![answer; calls.arguments.len()]))?);
        }
    };
    // Nothing stands for a call that is running.
    let mut waiting = VecDeque::new();
    for text in calls.arguments {
        waiting.push_back(match arguments(&text, calls.notation) {
            Ok(arguments) => {
                turn.call(callee.import, callee.request(arguments)?, None);
                None
            }
            Err(why) => {
                Some(Answer::NotRun { cause: Cause::Malformed, reason: format!("an argument {why}") })
            }
        });
    }
    loop {
        let heard = turn.take(host, false)?;
        let (mut ran, mut answers) = (heard.ran.iter(), Vec::new());
        while let Some(front) = waiting.front_mut() {
            answers.push(match front.take() {
                Some(answer) => answer,
                None if let Some(evidence) = ran.next() => {
                    subjects.answer(host, &callee, evidence, calls.notation)?.0
                }
                None => break,
            });
            waiting.pop_front();
        }
        reply(turn, &Reply::Answers(answers))?;
        if waiting.is_empty() || heard.is_unheard {
            return Ok(());
        }
    }
}

fn arguments(text: &str, notation: Notation) -> Result<Arguments, String> {
    #[derive(Deserialize)]
    struct Plain<'a> {
        /// Serde writes `()` as `null`.
        #[serde(borrow)]
        positional: Option<Vec<&'a RawValue>>,
        named: &'a RawValue,
    }

    if notation == Notation::Typed {
        return parse_to_depth(text, TYPED_DEPTH).map_err(|error| format!("cannot be read: {error}"));
    }
    let Plain { positional, named } =
        serde_json::from_str(text).map_err(|_| "list is a tuple or a sequence, even of one")?;
    let Value::Dict(named) = json::parse(named.get().as_bytes())? else {
        return Err("is named only in a map or a struct".into());
    };
    Ok(Arguments {
        positional: positional
            .iter()
            .flatten()
            .map(|it| json::parse(it.get().as_bytes()))
            .collect::<Result<_, _>>()?,
        named: named.into_iter().filter_map(|(name, value)| Some((name.as_step()?.into(), value))).collect(),
    })
}

fn reply(turn: &mut Turn, reply: &Reply) -> io::Result<()> {
    turn.outputs[0] = serde_json::to_vec(reply)?;
    Ok(())
}
