//! Checks a property: draws its inputs, and holds each answer to it. The subject is given the inputs alone.

use std::collections::{BTreeSet, HashSet};

use probate_common::Stop;
use probate_protocol::{
    bundle::{Begin, Ending, Seed},
    subject::{Replies, Request},
};

use probate_python::constants;

use super::{
    coverage::Functions,
    verdict::{Context, Verdict},
};
use crate::{
    draw::{
        data,
        input::{Input, fingerprint},
        neighbours,
        random::Random,
        stock::Stock,
    },
    host::{Evidence, Host},
    inputs::Inputs,
    records::result::ProbeStatus,
    search::{
        answer::{Answer, Stance},
        claim::Bound,
        finding::Shown,
        fresh,
        inquiry::shrunk,
        lab::{self, Lab, Lot, Tried},
        shape::{Shape, Side},
    },
    suite::{Claim, Manner, Passed, Probe, Property, Suite},
};

const BATCH: usize = 500;
const MAX_MODULES: usize = 8;
/// Beyond this a call is made again as an ordinary probe, which has the whole timeout.
const STEP_LIMIT: u64 = 100_000_000;
const HANGS: &str = "did not end";

struct Check<'a> {
    bound: Bound<'a>,
    manner: Manner<'a>,
    side: Side,
    lab: Lab,
}

impl<'a> Check<'a> {
    fn new(suite: &'a Suite, probe: &'a Probe, property: &'a Property) -> Self {
        let manner = suite.manner(probe);
        let mut shape = Shape::new(probe, property.step, property.drawn.clone().collect(), &manner);
        let bound = Bound::new(probe, property, &mut shape);
        Self { bound, manner, side: Side::new(Begin::Imported, shape), lab: Lab::default() }
    }

    /// What is wrong, in words that a record may hold.
    fn fault(&self, input: &Input, answer: &Answer, reference: Option<&Answer>) -> Option<&'static str> {
        if answer.raising_step().is_some_and(|at| at < self.side.shape.step) {
            return Some("one of its `given` steps raised an exception");
        }
        // Any other step that raised is the first half of a round trip, and `breach` knows whether it may.
        let crashed = (answer.stance(&self.manner) == Stance::Crashed && !answer.never_began()).then_some(
            "raised an exception that no probe of this call expects; if that is how it rejects, name it in `raises`",
        );
        self.bound.breach(input, answer, &self.manner, reference).map(|it| it.said()).or(crashed)
    }

    /// Whether the property was put to the test by this answer. A call that refuses everything breaks none of these.
    fn is_tested_by(&self, answer: &Answer) -> bool {
        match self.bound.property.claim {
            Claim::AcceptsOnly => answer.stance(&self.manner) == Stance::Accepted,
            Claim::RoundTrip => !answer.never_began(),
            _ => true,
        }
    }

    /// Each input's answer, and the reference's.
    fn run(
        &mut self,
        host: &mut Host,
        inputs: &[Input],
        limit: u64,
    ) -> Result<Vec<(Tried, Option<Tried>)>, Stop> {
        let lots = |side: &Side| {
            inputs
                .chunks(BATCH)
                .map(|it| Lot { goes_on: false, ..Lot::new(side, it.to_vec(), limit) })
                .collect()
        };
        let own: Vec<Tried> =
            self.lab.try_all(host, lots(&self.side))?.into_iter().flat_map(|(_, tried)| tried).collect();
        let reference =
            self.bound.reference.as_ref().map(|side| Lab::default().try_all(host, lots(side))).transpose()?;
        let mut reference = reference.into_iter().flatten().flat_map(|(_, tried)| tried);
        Ok(own.into_iter().map(|tried| (tried, reference.next())).collect())
    }

    /// Matches, near misses, and changes to either that are made of the bundle's own constants.
    fn draw(&self, suite: &Suite, mut stock: Stock, random: &mut Random) -> Vec<Input> {
        let (bound, cases) = (&self.bound, self.bound.property.cases);
        let mut parents = bound.examples(suite);
        random.thin(&mut parents, 8);
        parents.extend((0..8).filter_map(|_| bound.draw(random, false)));
        parents.iter().for_each(|it| stock.add_example(it));
        stock.retypes |= bound.speaks_of_rejections();
        let mut near: Vec<Input> =
            parents.iter().rev().take(3).flat_map(|it| neighbours::of(it, &stock)).collect();
        random.thin(&mut near, cases / 3);
        let drawn = (0..4 * cases).filter_map(|turn| {
            let sample = bound.draw(random, turn % 4 == 1 && bound.speaks_of_rejections());
            let parent = sample.as_ref().filter(|_| turn % 4 != 3).or(random.pick(&parents))?;
            Some(if turn % 4 < 2 && sample.is_some() {
                parent.clone()
            } else {
                data::changed(parent, random.pick(&parents)?, &stock, random)
            })
        });
        let mut known = HashSet::new();
        let all = parents.iter().rev().cloned().chain(near).chain(drawn);
        all.filter(|it| bound.decides(it) && known.insert(fingerprint(it))).take(cases).collect()
    }
}

/// The constants of the module, and of those in which a probe has run something. The functions that ran come first.
pub fn stock(inputs: &Inputs, functions: &Functions, module: &str, verdicts: &[Verdict]) -> Stock {
    let ran: BTreeSet<usize> = verdicts.iter().flat_map(|it| it.called.iter().copied()).collect();
    let ran: Vec<_> = ran.into_iter().map(|it| &functions.all[it]).collect();
    let mut modules: Vec<_> =
        inputs.module(module).into_iter().chain(ran.iter().map(|it| it.module)).collect();
    let mut known = HashSet::new();
    modules.retain(|it| known.insert(std::ptr::from_ref(*it)));
    let (mut stock, mut others) = (Stock::default(), Vec::new());
    for module in modules.into_iter().take(MAX_MODULES) {
        for (start, constants) in constants::of(&module.tree().body) {
            match ran.iter().any(|it| std::ptr::eq(it.module, module) && Some(it.definition.start) == start) {
                true => stock.add_constants(&constants),
                false => others.push(constants),
            }
        }
    }
    others.iter().for_each(|it| stock.add_constants(it));
    stock
}

/// The module has just been imported. `stock` holds the bundle's constants.
pub fn check(
    host: &mut Host,
    context: &mut Context,
    suite: &Suite,
    probe: &Probe,
    stock: Stock,
    seed: &Seed,
    is_for_mutants: bool,
) -> Result<Verdict, Stop> {
    let property = probe.property.as_ref().expect("it is a property");
    let mut check = Check::new(suite, probe, property);
    check.bound.load_reference(host, &mut check.lab, &check.side.shape)?;
    let inputs = check.draw(suite, stock, &mut Random::new(seed, &probe.id));
    let (mut passed, mut cases): (Option<Verdict>, _) = (None, Vec::new());
    let (mut is_tested, mut is_incomparable) = (false, false);
    for inputs in inputs.chunks(8 * BATCH) {
        check.lab.overall = Some(Vec::new());
        let ran = check.run(host, inputs, STEP_LIMIT)?;
        let overall = check.lab.overall.take().unwrap_or_default();
        for (at, (input, (tried, reference))) in inputs.iter().zip(&ran).enumerate() {
            let reference = reference.as_ref().map(|it| &*it.answer);
            if reference.is_some_and(|it| !it.is_ordinary()) {
                return Ok(Verdict::unrun(
                    ProbeStatus::NotRun,
                    "the reference gave no answer for a drawn input",
                ));
            }
            let in_a_batch =
                check.fault(input, &tried.answer, reference).filter(|_| tried.answer.is_ordinary());
            let cut_off = tried.answer.is_costly().then(|| &inputs[at - at % BATCH..=at]);
            if (in_a_batch.is_some() || !tried.answer.is_ordinary())
                && let Some(verdict) = settle(host, context, &mut check, input, in_a_batch, cut_off)?
            {
                return Ok(verdict.of_drawn_inputs(passed));
            }
            is_incomparable |=
                reference.is_some_and(|it| Bound::is_incomparable(&tried.answer, &check.manner, it));
            is_tested |= check.is_tested_by(&tried.answer);
            if cases.len() < 4 * BATCH {
                cases.push((input.clone(), reference.cloned()));
            }
        }
        for evidence in &overall {
            let verdict = context.probe(host, probe, evidence)?.of_drawn_inputs(passed.take());
            if verdict.status != ProbeStatus::Pass {
                let when = if evidence.answer.is_empty() { ", though only after other calls" } else { "" };
                let mut verdict = verdict;
                verdict.reason.iter_mut().for_each(|reason| *reason += when);
                return Ok(verdict);
            }
            passed = Some(verdict);
        }
    }
    if !is_tested {
        // What it accepts may be too rare to be drawn.
        let examples = check.run(host, &check.bound.examples(suite), STEP_LIMIT)?;
        is_tested = examples.iter().any(|(it, _)| it.answer.is_ordinary() && check.is_tested_by(&it.answer));
    }
    if let Begin::Kept(slot) = check.bound.reference.as_ref().map_or(Begin::Imported, |it| it.from) {
        host.forget(slot)?;
    }
    if !is_tested && passed.is_some() {
        let why = "the call refused every input, so nothing was shown; add an example that it accepts";
        return Ok(Verdict::unrun(ProbeStatus::NotRun, why).of_drawn_inputs(passed));
    }
    if is_incomparable {
        let why = "its answer and the reference's are too large to compare, or share no public attribute; have the reference return True or False";
        return Ok(Verdict::unrun(ProbeStatus::NotRun, why).of_drawn_inputs(passed));
    }
    if is_for_mutants {
        let passed = in_one_run(host, probe, &check.side.shape, cases)?;
        property.passed.get_or_init(|| passed);
    }
    Ok(passed.unwrap_or_else(|| Verdict::unrun(ProbeStatus::NotRun, "no batch of its inputs could be run")))
}

/// As many of the cases as the bundle itself answers within the limits of one probe, which is all that a mutant gets.
fn in_one_run(
    host: &mut Host,
    probe: &Probe,
    shape: &Shape,
    mut cases: Vec<(Input, Option<Answer>)>,
) -> Result<Passed, Stop> {
    loop {
        let inputs = cases.iter().map(|(input, _)| input.clone()).collect();
        let request = Request::Batch(shape.batch(inputs, cases.len(), false));
        let ran = host.probes(vec![probe.order()], std::slice::from_ref(&request))?;
        if cases.is_empty() || replies_in(&ran[0]).is_some() {
            let cases = cases.into_iter().map(|(input, it)| (input, it.map(Answer::into_reply))).collect();
            return Ok(Passed { request, cases });
        }
        cases.truncate(cases.len() / 8);
    }
}

fn replies_in(evidence: &Evidence) -> Option<Replies> {
    lab::replies(&evidence.answer).filter(|_| evidence.witness.ending == Ending::Answered)
}

/// Makes the call as an ordinary probe. Nothing if there is no fault after all.
/// `cut_off` is the batch up to this input, if the call passed the limit there.
fn settle(
    host: &mut Host,
    context: &mut Context,
    check: &mut Check,
    input: &Input,
    in_a_batch: Option<&str>,
    cut_off: Option<&[Input]>,
) -> Result<Option<Verdict>, Stop> {
    let mut simplest = input.clone();
    if let Some(fault) = in_a_batch {
        let began = check.lab.effort;
        simplest = shrunk(simplest, |offers| {
            let Ok(ran) = check.run(host, offers, STEP_LIMIT / 20) else {
                return Err(std::io::ErrorKind::UnexpectedEof.into());
            };
            let shows_it = |(offer, (own, reference)): (&Input, &(Tried, Option<Tried>))| {
                own.answer.is_ordinary()
                    && check.bound.decides(offer)
                    && check.fault(offer, &own.answer, reference.as_ref().map(|it| &*it.answer))
                        == Some(fault)
            };
            Ok(Some(offers.iter().zip(&ran).position(shows_it))
                .filter(|_| check.lab.effort < began + STEP_LIMIT)
                .ok_or(()))
        })?;
    }
    let (mut last, mut cost) = (None, 0);
    for input in [&simplest].into_iter().chain((simplest != *input).then_some(input)) {
        let began = check.lab.effort;
        let (answer, verdict) =
            fresh::call(host, &mut check.lab, context, check.bound.probe, &check.side, input)?;
        cost = check.lab.effort - began;
        let Some(mut verdict) = verdict else {
            return Ok(Some(Verdict::unrun(ProbeStatus::NotRun, "it was cut short")));
        };
        let mut lines =
            vec![format!("{} {}", check.side.shape.shown(input), Shown::of(&answer, &check.manner).text)];
        let lot = |side| Lot::new(side, vec![input.clone()], STEP_LIMIT);
        let reference =
            check.bound.reference.as_ref().map(|side| check.lab.try_one(host, lot(side))).transpose()?;
        let reference = reference.as_ref().map(|it| &*it[0].answer);
        lines.extend(reference.map(|it| format!("the reference {}", Shown::of(it, &check.manner).text)));
        verdict.detail = if check.bound.probe.needs_state { Vec::new() } else { lines };
        match check.fault(input, &answer, reference) {
            _ if !answer.is_ordinary() && verdict.status != ProbeStatus::Pass => return Ok(Some(verdict)),
            Some(fault) => return Ok(Some(verdict.failed_as(fault))),
            None => last = Some(verdict),
        }
    }
    let fault = match cut_off {
        Some(_) if cost < STEP_LIMIT / 2 => Some(HANGS),
        // It is costly even alone, so it is given more room after the same calls.
        Some(batch @ [_, _, ..]) => {
            let ran = check.run(host, batch, STEP_LIMIT + 2 * cost)?;
            let (own, reference) = &ran[batch.len() - 1];
            match &own.answer {
                it if it.is_costly() => Some(HANGS),
                it if it.is_ordinary() => check.fault(input, it, reference.as_ref().map(|it| &*it.answer)),
                _ => {
                    let why = "a costly call gave an answer alone, and none after other calls";
                    return Ok(Some(Verdict::unrun(ProbeStatus::NotRun, why)));
                }
            }
        }
        _ => in_a_batch,
    };
    Ok(last
        .zip(fault)
        .map(|(verdict, fault)| verdict.failed_as(&format!("{fault}, though only after other calls"))))
}

/// Whether a mutant fails the inputs that the bundle passed. `evidence` is of [`Probe::request`].
pub fn catches(suite: &Suite, probe: &Probe, evidence: &Evidence) -> Option<bool> {
    let property = probe.property.as_ref()?;
    let (check, Passed { cases, .. }) = (Check::new(suite, probe, property), property.passed.get()?);
    let Some(said) = replies_in(evidence) else {
        return Some(!cases.is_empty());
    };
    let answers: Vec<Answer> = said.replies.into_iter().map(Into::into).collect();
    let is_wrong = |((input, reference), (answer, _)): (
        &(Input, Option<probate_protocol::subject::Reply>),
        &(u32, u32),
    )| {
        answers.get(*answer as usize).is_some_and(|answer| {
            check.fault(input, answer, reference.clone().map(Answer::from).as_ref()).is_some()
        })
    };
    Some(cases.iter().zip(&said.calls).any(is_wrong))
}
