//! Imports modules, builds calls, and says what came of each.
//!
//! A validator must not be able to tell its use from its check. So the files, the import and each call are made
//! by the code that makes a probe's, and every record is a request of its own.

use std::{collections::HashMap, io};

use probate_common::{
    Stop,
    wording::{shorten, some_of},
};
use probate_protocol::{
    bundle::{
        Ask, Ending, ProbeSpec,
        apply::{self, Answer, Cause, Marks, Notation},
    },
    limits::Limit,
    subject::{Arguments, Call, Look, Observation, Origin, Outcome, Request, Step, Target, Value},
};
use probate_python::is_identifier;

use crate::{
    data::shown,
    expect::observed::{class_of, is_exit, is_instance, truthiness},
    host::{Evidence, Host},
    inputs::{Inputs, location::Location},
    live::{
        self,
        coverage::Functions,
        layout::Layout,
        verdict::{self, Context, is_memory_error},
    },
    records::result::ProbeStatus,
};

/// An answer without these says that the code met a placeholder or a gap. It may remember that, and then the next
/// record would get an answer that is not CPython's, with nothing to show it.
const UNHINDERED: [&str; 2] = [r#""placeholder":null"#, r#""gaps":[]"#];
/// An answer with one of these is of a call that was cut short, perhaps with the module's data half loaded. Where
/// a mark is only part of a value, that costs a reset and no more.
const CUT_SHORT: [&str; 6] = [
    r#""missing":""#,
    r#""builtins.SystemExit""#,
    r#""builtins.MemoryError""#,
    r#""outcome":"Exited""#,
    r#"{"Unobservable":"#,
    r#"{"Unprepared":"#,
];

pub struct Subjects<'a> {
    inputs: &'a Inputs,
    functions: &'a Functions<'a>,
    fresh: bool,
    explain: bool,
    /// Each module's number among `contexts`, and among the imports that the host keeps.
    imports: HashMap<String, Result<usize, Unimported>>,
    contexts: Vec<Context<'a>>,
}

#[derive(Clone)]
pub struct Unimported {
    pub reason: String,
    pub explanation: Vec<String>,
}

/// A function, in a module that has been imported.
pub struct Callee {
    pub import: usize,
    written: String,
    target: Target,
}

impl<'a> Subjects<'a> {
    pub fn new(inputs: &'a Inputs, functions: &'a Functions<'a>, fresh: bool, explain: bool) -> Self {
        Self { inputs, functions, fresh, explain, imports: HashMap::new(), contexts: Vec::new() }
    }

    /// `written` is `MODULE:CALL`.
    pub fn find(&mut self, host: &mut Host, written: &str) -> Result<Result<Callee, Unimported>, Stop> {
        let is_dotted = |name: &str| name.split('.').all(is_identifier);
        let Some((module, call)) =
            written.split_once(':').filter(|(module, call)| is_dotted(module) && is_dotted(call))
        else {
            let written = shorten(written, 200);
            return Err(Stop::Refused(format!(
                "`{written}` is not MODULE:CALL, such as stdnum.iban:is_valid"
            )));
        };
        let target =
            Target { origin: Origin::Module(module.into()), path: call.split('.').map(Into::into).collect() };
        if !self.imports.contains_key(module) {
            let import = self.import(host, module, &target)?;
            self.imports.insert(module.into(), import);
        }
        Ok(self.imports[module].clone().map(|import| Callee { import, written: written.into(), target }))
    }

    fn import(
        &mut self,
        host: &mut Host,
        module: &str,
        target: &Target,
    ) -> Result<Result<usize, Unimported>, Stop> {
        let location = Location::find(&self.inputs.bundle, module).map_err(|finding| {
            Stop::Refused(format!(
                "the bundle has no module `{module}`: {}; `probate inspect` lists them",
                finding.message
            ))
        })?;
        // One for each module of the bundle at most, and needed until the judge ends.
        let layout: &Layout = Box::leak(Box::new(Layout::new(self.inputs, &location, module)));
        let mut context =
            Context::without_suite(host.job.limits, self.inputs, layout, self.functions, self.explain);
        host.warm(layout.imported_by(&self.inputs.bundle, module))?;
        let mut request = live::import_request(layout, module, [].into_iter(), false, self.explain);
        if let Request::Import(import) = &mut request {
            import.targets.extend(target.path.last().cloned());
        }
        let evidence = host.import(layout.mounts.values().cloned().collect(), &request, None)?;
        let record = context.import(host, &evidence)?.probe_record(module);
        if record.status != ProbeStatus::Pass {
            let reason = format!("{module}: {}", record.reason.unwrap_or_default());
            return Ok(Err(Unimported { reason, explanation: record.explanation }));
        }
        let carries_on_after = (!self.fresh).then(|| Marks {
            all_of: UNHINDERED.map(Into::into).into(),
            none_of: CUT_SHORT.map(Into::into).into(),
        });
        host.send(&Ask::Apply(apply::Ask::Keep { carries_on_after }), &[])?;
        self.contexts.push(context);
        Ok(Ok(self.contexts.len() - 1))
    }

    /// For the module that was imported last. The instance that is asked serves no record.
    pub fn require_callable(&self, host: &mut Host, callee: &Callee) -> Result<(), Stop> {
        let mut target = callee.target.clone();
        target.path.push("__call__".into());
        let order = ProbeSpec { mounts: Vec::new(), state: false, patched: false, budget_micros: None };
        let evidence =
            host.probes(vec![order], &[request(Step { target, arguments: None }, Look::default())])?;
        let outcome = evidence.first().and_then(verdict::observation).map(|it| it.outcome);
        if !matches!(outcome, Some(Outcome::Unprepared { raised, .. }) if is_instance(&raised.exception, "AttributeError"))
        {
            return Ok(());
        }
        let module = callee.written.split(':').next().unwrap_or_default();
        let file = Location::find(&self.inputs.bundle, module)
            .ok()
            .and_then(|it| self.inputs.bundle.modules.get(&it.file));
        let public = file
            .iter()
            .flat_map(|it| it.functions())
            .filter(|(_, it)| it.is_top_level && !it.name.starts_with('_'));
        let names: Vec<_> = public.map(|(_, function)| &function.name).collect();
        let others = if names.is_empty() {
            String::new()
        } else {
            format!("; the module defines {}", some_of(&names, 20))
        };
        Err(Stop::Refused(format!("`{}` is not there to be called{others}", callee.written)))
    }

    /// With the value that was returned, if any.
    pub fn answer(
        &mut self,
        host: &mut Host,
        callee: &Callee,
        evidence: &Evidence,
        notation: Notation,
    ) -> io::Result<(Answer, Option<Value>)> {
        let observation = verdict::observation(evidence);
        let is_unhindered = |it: &&Observation| {
            evidence.witness.refused_writes == 0
                && it.placeholder.is_none()
                && it.gaps.is_empty()
                && !may_be_hindered(&it.outcome)
        };
        if observation.as_ref().filter(is_unhindered).is_none()
            && let Some(reason) = self.contexts[callee.import].hindrance(host, evidence)?
        {
            return Ok((Answer::NotRun { cause: cause(evidence, observation.as_ref()), reason }, None));
        }
        let not_run = |cause, reason: String| (Answer::NotRun { cause, reason }, None);
        Ok(match observation.map(|it| it.outcome) {
            Some(Outcome::Returned(value)) => {
                let json = match notation {
                    Notation::Json => shown::json(&value),
                    Notation::Typed => serde_json::to_string(&value).ok(),
                };
                match truthiness(&value).zip(json) {
                    Some((truthy, json)) => (Answer::Returned { truthy, json }, Some(value)),
                    None => not_run(
                        Cause::Unreadable,
                        "gave a value that is neither true nor false, or cannot be read".into(),
                    ),
                }
            }
            Some(Outcome::Raised(raised)) if !is_exit(&raised.exception) => {
                let (class, message) = (
                    class_of(&raised.exception).into(),
                    shown::text_of(&raised.exception).unwrap_or_default().into(),
                );
                (Answer::Raised { class, message, classes: raised.exception.classes }, None)
            }
            Some(Outcome::Unprepared { raised, .. }) => {
                let why = format!(
                    "is not there to be called, or an argument could not be built ({})",
                    class_of(&raised.exception)
                );
                not_run(Cause::Unavailable, format!("`{}` {why}", callee.written))
            }
            _ => not_run(Cause::Exited, "exited, and did not return".into()),
        })
    }
}

impl Callee {
    pub fn request(&self, arguments: Arguments) -> io::Result<Vec<u8>> {
        let step = Step { target: self.target.clone(), arguments: Some(arguments) };
        Ok(serde_json::to_vec(&request(step, Look { whole: true, truth: true, ..Look::default() }))?)
    }
}

fn request(step: Step, result: Look) -> Request {
    Request::Call(Call { given: Vec::new(), step, arguments: Default::default(), result, explain: false })
}

/// A few exceptions say more of the sandbox than of the record.
fn may_be_hindered(outcome: &Outcome) -> bool {
    match outcome {
        Outcome::Returned(_) => false,
        Outcome::Raised(raised) => raised.missing.is_some() || is_memory_error(raised),
        _ => true,
    }
}

fn cause(Evidence { witness, .. }: &Evidence, observation: Option<&Observation>) -> Cause {
    match (witness.ending, observation.map(|it| &it.outcome)) {
        _ if witness.refused_writes > 0 => Cause::TriedToWrite,
        (Ending::Reached(Limit::Time), _) => Cause::Timeout,
        (Ending::Reached(Limit::Memory), _) => Cause::MemoryLimit,
        (Ending::Trapped, _) => Cause::Crashed,
        (Ending::Exited, _) | (_, Some(Outcome::Exited)) => Cause::Exited,
        (_, Some(Outcome::Raised(raised))) if is_memory_error(raised) => Cause::MemoryLimit,
        (_, None | Some(Outcome::Unobservable(_))) => Cause::Unreadable,
        _ => Cause::Unavailable,
    }
}
