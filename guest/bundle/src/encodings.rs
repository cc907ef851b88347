//! Python knows a hundred encodings, and the judge only the common ones. For the others it asks Python.
//!
//! The subject that answers is given no file, so no bundle code runs in it.

use std::{collections::BTreeMap, fmt::Write, io};

use probate_protocol::{
    bundle::{Ending, ProbeSpec, RelativePath},
    subject::{
        Arguments, Call, Import, Look, OBSERVATION_BYTES, Observation, Origin, Outcome, Request, Step,
        Target, Value,
    },
};
use probate_python::{Module, Unparsed, text};

use crate::host::Host;

const DECODER: (&str, &str) = ("importlib.util", "decode_source");

/// It may start a new subject, so it is not for use between an import and its probes.
pub fn parse(host: &mut Host, path: &RelativePath, bytes: &[u8]) -> io::Result<Result<Module, Unparsed>> {
    let parsed = host.parse_python(path, bytes)?;
    let is_worth_asking = matches!(parsed, Err(Unparsed::NotText(_)))
        && text::coding(bytes).is_some()
        && bytes.len() < OBSERVATION_BYTES;
    match is_worth_asking.then(|| decode(host, bytes)).transpose()?.flatten() {
        Some(text) if !text.contains('\0') => host.parsing(path, |_| Ok(Module::of_text(text))),
        _ => Ok(parsed),
    }
}

fn decode(host: &mut Host, bytes: &[u8]) -> io::Result<Option<String>> {
    let (module, function) = DECODER;
    let import = Import { module: module.into(), root: "/bundle".into(), ..Import::default() };
    if host.import(Vec::new(), &Request::Import(import), None)?.witness.ending != Ending::Answered {
        return Ok(None);
    }
    let hex = bytes.iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    });
    let step = Step {
        target: Target { origin: Origin::Module(module.into()), path: vec![function.into()] },
        arguments: Some(Arguments { positional: vec![Value::Bytes(hex)], named: Vec::new() }),
    };
    let call =
        Call { given: Vec::new(), step, arguments: BTreeMap::new(), result: Look::default(), explain: false };
    let order = ProbeSpec { mounts: Vec::new(), state: false, patched: false, budget_micros: None };
    let answer = host.probes(vec![order], &[Request::Call(call)])?.pop();
    Ok(match answer.and_then(|evidence| serde_json::from_slice(&evidence.answer).ok()) {
        Some(Observation { outcome: Outcome::Returned(Value::Str(text)), .. }) => Some(text),
        _ => None,
    })
}
