//! What the evidence of one import or probe comes to.
//!
//! What the host witnessed is weighed first, and can only fail it. The subject's answer can then make
//! it pass only by meeting the expectations, and anything else that it claims is `failed` or `not_run`.

mod gaps;

use std::{
    collections::{BTreeSet, HashSet},
    io,
    sync::LazyLock,
};

use gaps::Gap;
use probate_common::{json, wording::count};
use probate_protocol::{
    bundle::{Attempt, Ending, Witness},
    limits::{Limit, Limits},
    subject::{Observation, Outcome, Raised, Unobservable, VALUE_DEPTH, Value},
};

use super::{attempts, coverage::Functions, layout::Layout};
use crate::{
    expect::{
        self, Seen,
        disclose::{self, Disclosure},
        observed,
    },
    host::{Evidence, Host},
    inputs::Inputs,
    records::result::{ImportRecord, ProbeRecord, ProbeStatus, Reported, Tried, Witnessed},
    stdlib,
    suite::{Probe, Start, Suite, Vocabulary},
};

/// An object's attribute is six levels of JSON below it.
const ANSWER_DEPTH: usize = 6 * VALUE_DEPTH + 16;

#[derive(Clone)]
pub struct Verdict {
    pub status: ProbeStatus,
    /// Holds nothing from the subject that a record may not.
    pub reason: Option<String>,
    pub witness: Option<Witness>,
    reported: Option<Reported>,
    pub tried: Vec<Tried>,
    /// The functions that the subject says it ran.
    pub called: Vec<usize>,
    pub seen: Option<Seen>,
    /// Those that an import met, and went on without.
    gaps: Vec<Gap>,
    /// The modules that got one, used or not.
    pub placeholders: BTreeSet<String>,
    /// For `--explain`: unfiltered, and so for the terminal alone.
    pub explanation: Vec<String>,
    /// Where the values differ. For the terminal alone too, with or without `--explain`.
    pub detail: Vec<String>,
}

type Shortfall = (ProbeStatus, String);

impl Verdict {
    pub fn unrun(status: ProbeStatus, reason: &str) -> Self {
        Self {
            status,
            reason: Some(reason.into()),
            witness: None,
            reported: None,
            tried: Vec::new(),
            called: Vec::new(),
            seen: None,
            gaps: Vec::new(),
            placeholders: BTreeSet::new(),
            explanation: Vec::new(),
            detail: Vec::new(),
        }
    }

    /// Making one opens files and runs an exception's `__str__`. So it takes a run of its own, of which no record tells.
    pub fn lacks_a_traceback(&self) -> bool {
        self.reported.as_ref().is_some_and(|it| matches!(it.outcome, "raised" | "not_called" | "exited"))
    }

    /// It ended in an exception, and tried no write, nor anything that is `denied`.
    pub fn has_only_raised(&self, denied: &BTreeSet<Attempt>) -> bool {
        self.reported.as_ref().is_some_and(|it| it.outcome == "raised")
            && self.witness.as_ref().is_some_and(|it| it.refused_writes == 0)
            && attempts::denial(&self.tried, denied).is_none()
    }

    /// An import's verdict, as it falls on a probe of that module.
    pub fn for_probe(&self) -> Self {
        Self { reported: None, tried: Vec::new(), seen: None, explanation: Vec::new(), ..self.clone() }
    }

    pub fn failed_as(self, reason: &str) -> Self {
        Self { status: ProbeStatus::Failed, reason: Some(reason.into()), ..self }
    }

    /// The verdict on one run of a property, with what its `earlier` runs did. No one answer stands for them.
    pub fn of_drawn_inputs(mut self, earlier: Option<Self>) -> Self {
        if let Some(mut earlier) = earlier {
            self.called.append(&mut earlier.called);
            self.placeholders.append(&mut earlier.placeholders);
            attempts::add(&mut self.tried, earlier.tried);
            if let (Some(own), Some(earlier)) = (&mut self.witness, earlier.witness) {
                own.micros += earlier.micros;
                own.files_opened += earlier.files_opened;
            }
        }
        Self { reported: None, seen: None, explanation: Vec::new(), ..self }
    }

    pub fn probe_record(&self, id: &str) -> ProbeRecord {
        ProbeRecord {
            id: id.into(),
            status: self.status,
            reason: self.reason.clone(),
            refused_writes: self.witness.as_ref().map_or(0, |witness| witness.refused_writes),
            witnessed: self.witness.as_ref().map(Witnessed::from),
            reported: self.reported.clone(),
            tried: self.tried.clone(),
            explanation: self.explanation.clone(),
            detail: self.detail.clone(),
        }
    }

    pub fn import_record(&self, module: &str) -> ImportRecord {
        let gaps = self.gaps.iter().map(|gap| gap.name().into()).collect();
        ImportRecord {
            module: module.into(),
            provided_by: None,
            import: self.probe_record("import"),
            gaps,
            placeholders: self.placeholders.clone(),
        }
    }
}

pub struct Context<'a> {
    limits: Limits,
    disclosure: Disclosure<'a>,
    inputs: &'a Inputs,
    layout: &'a Layout,
    functions: &'a Functions<'a>,
    explain: bool,
    /// Reasons go into a record, and so may not repeat whatever the subject says.
    is_recorded: bool,
    /// The modules that `import` statements name: in the bundle, then in `--with` too. Made when first needed.
    imported: [Option<HashSet<String>>; 2],
}

impl<'a> Context<'a> {
    pub fn new(
        limits: Limits,
        suite: &'a Suite,
        inputs: &'a Inputs,
        layout: &'a Layout,
        functions: &'a Functions,
        explain: bool,
    ) -> Self {
        let disclosure = Disclosure(&suite.vocabulary);
        Self {
            disclosure,
            is_recorded: true,
            ..Self::without_suite(limits, inputs, layout, functions, explain)
        }
    }

    pub fn without_suite(
        limits: Limits,
        inputs: &'a Inputs,
        layout: &'a Layout,
        functions: &'a Functions,
        explain: bool,
    ) -> Self {
        static NOTHING: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::default);
        Self {
            limits,
            disclosure: Disclosure(&NOTHING),
            inputs,
            layout,
            functions,
            explain,
            is_recorded: false,
            imported: [None, None],
        }
    }

    pub fn import(&mut self, host: &mut Host, evidence: &Evidence) -> io::Result<Verdict> {
        let mut gaps = Vec::new();
        let steps = self.layout.after.len();
        let mut culprit = if steps == 0 { "the import" } else { "the import or the set-up" }.to_owned();
        let mut verdict = self.weigh(evidence, host.denied(), |this, observation| {
            gaps = this.gaps(host, observation)?;
            let placeholder = this.placeholder(observation);
            match observation.outcome {
                // The last step is not the suite's.
                Outcome::Unprepared { given: Some(index), .. } if index < steps.saturating_sub(1) => {
                    culprit = format!("set-up step {}", index + 1)
                }
                Outcome::Raised(_) => culprit = "the import".into(),
                _ => {}
            }
            let raised = match &observation.outcome {
                Outcome::Returned(_) => return Ok(placeholder),
                Outcome::Raised(raised) | Outcome::Unprepared { raised, .. } => raised,
                Outcome::Exited | Outcome::Unobservable(_) => {
                    return Ok(failed("raised an exception that cannot be read"));
                }
            };
            if placeholder.is_some() && observed::is_instance(&raised.exception, "PlaceholderUsed") {
                return Ok(placeholder);
            }
            // A module that the bundle lacks is the cause, whatever gap was caught before.
            let is_gap = raised.missing.as_ref().is_none_or(|name| {
                stdlib::failing_on(name).next().is_some() || this.layout.compiled.contains(name)
            });
            Ok(match (gaps.last().filter(|_| is_gap), this.missing_module(host, raised)?) {
                (Some(gap), _) => Some(gap.shortfall()),
                (_, Some(missing)) if raised.missing.as_deref().is_some_and(stdlib::is_foreign) => {
                    failed(missing)
                }
                (_, Some(missing)) => Some((ProbeStatus::NotRun, missing)),
                _ => failed(format!("raised {}", this.disclosure.exception(&raised.exception))),
            })
        })?;
        verdict.reason = verdict.reason.map(|reason| format!("{culprit} {reason}"));
        Ok(Verdict { gaps, ..verdict })
    }

    pub fn probe(&mut self, host: &mut Host, probe: &Probe, evidence: &Evidence) -> io::Result<Verdict> {
        let (mut seen, mut detail) = (None, Vec::new());
        let mut verdict = self.weigh(evidence, host.denied(), |this, observation| {
            if let Some(placeholder) = this.placeholder(observation) {
                return Ok(Some(placeholder));
            }
            if let Some(gap) = this.gaps(host, observation)?.first() {
                return Ok(Some(gap.shortfall()));
            }
            let mut note = String::new();
            if let Outcome::Raised(raised) | Outcome::Unprepared { raised, .. } = &observation.outcome {
                note = this.missing_module(host, raised)?.map(|missing| format!("; it {missing}")).unwrap_or_default();
            }
            let (value, was_raised) = match &observation.outcome {
                Outcome::Returned(value) => (value.clone(), false),
                Outcome::Raised(raised) => (Value::Object(Box::new(raised.exception.clone())), true),
                Outcome::Unprepared { given, raised } => {
                    let exception = this.disclosure.exception(&raised.exception);
                    return Ok(failed(match given.filter(|index| *index < probe.call.given.len()) {
                        Some(index) => format!("its `given` step {} raised {exception}{note}", index + 1),
                        None => format!("`{}` is not there to be called, or an argument could not be built ({exception}){note}", probe.target),
                    }));
                }
                Outcome::Exited | Outcome::Unobservable(_) => return Ok(failed(unobservable(&observation.outcome, &this.limits))),
            };
            let seen = seen.insert(Seen { value, was_raised, arguments: observation.arguments.clone(), driven: observation.driven });
            if let Some(why) = untested(&seen.value).filter(|_| probe.start == Start::Tests) {
                return Ok(Some((ProbeStatus::NotRun, format!("{why}; --skip leaves it out"))));
            }
            let Err(failure) = expect::judge_in_detail(probe, seen, this.disclosure) else { return Ok(None) };
            let tried = attempts::of(&evidence.witness, Some(observation));
            let withheld = tried.iter().find(|it| matches!(it.kind, Attempt::Process | Attempt::Socket));
            if let Some(tried) = withheld.filter(|_| probe.start == Start::Tests) {
                let why = format!("{}, which the sandbox withholds; --skip leaves it out", attempts::deed(tried.kind));
                return Ok(Some((ProbeStatus::NotRun, why)));
            }
            detail.extend(failure.detail);
            Ok(failed(failure.reason + &note))
        })?;
        if probe.is_of_corpus && probe.start == Start::Import && verdict.status == ProbeStatus::Failed {
            detail.extend(disclose::data_given(&probe.call));
        }
        // Such an id does not say which test it is.
        let is_unnamed = probe.id.ends_with(']') || probe.id.contains("generated");
        if probe.start == Start::Tests && is_unnamed && verdict.status == ProbeStatus::Failed {
            detail.extend(
                disclose::data_given(&probe.call).map(|it| it.replacen("called with", "the test is", 1)),
            );
        }
        // What may have come from the operator's private files is shown only when that is asked for.
        match probe.needs_state {
            false => verdict.detail = detail,
            true if self.explain => verdict.explanation.append(&mut detail),
            true => {}
        }
        Ok(Verdict { seen, ..verdict })
    }

    /// What kept a call from giving an answer of its own, where nothing is expected of it.
    pub fn hindrance(&mut self, host: &mut Host, evidence: &Evidence) -> io::Result<Option<String>> {
        let verdict = self.weigh(evidence, host.denied(), |this, observation| {
            let gap = this.gaps(host, observation)?.first().map(Gap::shortfall);
            Ok(match (this.placeholder(observation).or(gap), &observation.outcome) {
                (Some(shortfall), _) => Some(shortfall),
                (_, Outcome::Raised(raised)) => this.missing_module(host, raised)?.and_then(failed),
                (_, outcome @ Outcome::Unobservable(_)) => failed(unobservable(outcome, &this.limits)),
                _ => None,
            })
        })?;
        Ok(verdict.reason)
    }

    /// What imports and probes have in common. `decide` hears only of an answer that nothing outranks.
    fn weigh(
        &mut self,
        evidence: &Evidence,
        denied: &BTreeSet<Attempt>,
        decide: impl FnOnce(&mut Self, &Observation) -> io::Result<Option<Shortfall>>,
    ) -> io::Result<Verdict> {
        let (witness, observation) = (&evidence.witness, observation(evidence));
        let tried = attempts::of(witness, observation.as_ref());
        let shortfall = match (witness.ending, observation.as_ref().map(|it| (it, &it.outcome))) {
            _ if witness.refused_writes > 0 => failed(format!(
                "tried to write: the host refused {}",
                count(witness.refused_writes as usize, "write")
            )),
            _ if let Some(denial) = attempts::denial(&tried, denied) => failed(denial),
            (Ending::Reached(limit), _) => failed(format!("reached {}", self.limits.describe(limit))),
            (Ending::Exited, _) | (_, Some((_, Outcome::Exited))) => failed("exited, and did not return"),
            (Ending::Trapped, _) => {
                failed("crashed the subject (a trap: the stack overflowed, or the interpreter aborted)")
            }
            (_, None) => failed("gave an answer that the judge cannot read"),
            // One request can be too large for the subject's address space, and then the host never hears of it.
            (_, Some((_, Outcome::Raised(raised)))) if is_memory_error(raised) => failed(format!(
                "raised MemoryError, which counts as reaching {}",
                self.limits.describe(Limit::Memory)
            )),
            (_, Some((observation, _))) => decide(self, observation)?,
        };
        let (status, reason) =
            shortfall.map_or((ProbeStatus::Pass, None), |(status, reason)| (status, Some(reason)));
        Ok(Verdict {
            status,
            reason,
            witness: Some(Witness { output: String::new(), outside: Default::default(), ..*witness }),
            reported: observation.as_ref().map(disclose::reported),
            called: observation.as_ref().map(|it| self.functions.reported(&it.called)).unwrap_or_default(),
            seen: None,
            gaps: Vec::new(),
            placeholders: observation.as_ref().map(|it| self.placeholders_made(it)).unwrap_or_default(),
            detail: Vec::new(),
            explanation: if self.explain {
                let lines = disclose::explain(observation.as_ref(), &witness.output);
                lines.into_iter().chain(attempts::explain(&tried)).collect()
            } else {
                Vec::new()
            },
            tried,
        })
    }
}

/// What the subject says, if it answered and can be understood.
pub fn observation(Evidence { witness, answer }: &Evidence) -> Option<Observation> {
    let text = str::from_utf8(answer).ok().filter(|_| witness.ending == Ending::Answered)?;
    json::parse_to_depth(text, ANSWER_DEPTH).ok()
}

pub fn is_memory_error(raised: &Raised) -> bool {
    raised.exception.classes.iter().any(|class| class == "builtins.MemoryError")
}

fn failed(reason: impl Into<String>) -> Option<Shortfall> {
    Some((ProbeStatus::Failed, reason.into()))
}

/// A mark in a test excuses nothing: whoever wrote the code may have written that too.
fn untested(ending: &Value) -> Option<&'static str> {
    match ending.as_step()? {
        "skipped" => Some("was skipped"),
        "xfailed" => Some("failed, and is marked as expected to"),
        "uncollected" => Some("no test was collected or run here"),
        _ => None,
    }
}

fn unobservable(outcome: &Outcome, limits: &Limits) -> String {
    match outcome {
        Outcome::Unobservable(Unobservable::Cyclic) => "gave a value that contains itself".into(),
        Outcome::Unobservable(Unobservable::TooDeep) => {
            format!("gave a value nested deeper than the limit of {VALUE_DEPTH} levels")
        }
        Outcome::Unobservable(Unobservable::TooLarge) => {
            format!("reached {}", limits.describe(Limit::Observation))
        }
        _ => "gave a value that raises an exception when it is read".into(),
    }
}
