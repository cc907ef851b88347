//! Looks into each suspect input: shrinks it, confirms it from a fresh state, and reports it if its cause is new.

use std::io;

use probate_protocol::subject::{Call, Value};

use super::{
    Search,
    answer::{Answer, Outcome},
    claim::Breach,
    finding::{Finding, Kind, Place, Shown},
    fresh,
    lab::{Lot, Tried},
    save,
    shape::Side,
    suspicion::{Change, Class, Suspicion},
    target::MAX_FINDINGS,
};
use crate::{
    draw::{characters, input::Input, shrink},
    host::Host,
    inputs::location::seen_at,
    suite::{Accepts, Claim, Manner, search_format::When},
};

const MAX_SHRINKS: usize = 200;
/// The simplest offers are tried first, and the rest only if none of them will do.
const OFFERS: usize = 96;
/// Shrinking one input stops after about this many times the steps that one call may take.
const SHRINKING_EFFORT: u64 = 20;

/// `first_that_holds` is given simpler inputs, and says which of them still shows the fault; or gives up, with `Err`.
pub fn shrunk(
    mut input: Input,
    mut first_that_holds: impl FnMut(&[Input]) -> io::Result<Result<Option<usize>, ()>>,
) -> io::Result<Input> {
    'shrinking: for _ in 0..MAX_SHRINKS {
        for offers in shrink::simpler(&input).chunks(OFFERS) {
            match first_that_holds(offers)? {
                Ok(Some(at)) => {
                    input = offers[at].clone();
                    continue 'shrinking;
                }
                Ok(None) => {}
                Err(()) => break,
            }
        }
        break;
    }
    Ok(input)
}

impl Search<'_> {
    pub(super) fn inquire(&mut self, host: &mut Host) -> io::Result<()> {
        for target in 0..self.targets.len() {
            while let Some((suspicion, input)) = self.targets[target].docket.next() {
                match suspicion.class {
                    _ if self.targets[target].findings >= MAX_FINDINGS => {}
                    Class::Costly if self.targets[target].rival.is_some() => {
                        self.compare_at_length(host, target, &input)?
                    }
                    Class::Costly => self.look_into_cost(host, target, input)?,
                    _ => self.look_into(host, target, suspicion, input)?,
                }
            }
        }
        Ok(())
    }

    pub(super) fn report(&mut self, target: usize, finding: Finding) {
        self.targets[target].findings += 1;
        self.findings.push(finding);
    }

    /// Nothing bore the suspicion out. After a halt, that may only be because nothing could run.
    pub(super) fn doubt(&mut self, target: usize, suspicion: Suspicion) {
        self.is_undecided |= self.lab.halt.is_some();
        self.targets[target].docket.doubt(suspicion);
    }

    /// The call as a probe makes it, in that stage's bundle.
    pub(super) fn afresh(
        &mut self,
        host: &mut Host,
        target: usize,
        stage: usize,
        side: &Side,
        input: &[Value],
    ) -> io::Result<Answer> {
        let mut context = self.stages[stage].context(host);
        Ok(fresh::call(host, &mut self.lab, &mut context, self.targets[target].probe, side, input)?.0)
    }

    fn look_into(
        &mut self,
        host: &mut Host,
        index: usize,
        suspicion: Suspicion,
        original: Input,
    ) -> io::Result<()> {
        let Self { targets, lab, .. } = self;
        let (target, mut cause) = (&targets[index], suspicion.clone());
        let ends = lab.effort + SHRINKING_EFFORT * target.step_limit;
        let input = shrunk(original.clone(), |offers| {
            if lab.halt.is_some() || lab.effort > ends {
                return Ok(Err(()));
            }
            // Each call that stops the subject costs a run, and the first is all that is wanted.
            let goes_on = !matches!(cause.class, Class::Stopped(_));
            let lots =
                target.lots(offers.to_vec(), target.step_limit).into_iter().map(|lot| Lot { goes_on, ..lot });
            let ran = lab.try_all(host, lots.collect())?;
            let shows_it = |(at, offer): (usize, &Input)| {
                let row: Vec<&Tried> = ran.iter().map(|(_, tried)| &tried[at]).collect();
                let is_the_same = |it: &Suspicion| match it.class {
                    Class::Surprise => it.is_within(&cause) && !target.docket.is_reported(it),
                    // It must not slip into another fault that has marks of its own.
                    _ => {
                        it.class == cause.class
                            && it.kinds & !cause.kinds & !PLAIN_KINDS == 0
                            && (cause.ways.is_empty() || it.ways.iter().any(|way| cause.ways.contains(way)))
                    }
                };
                Some((at, target.suspicions(offer, &row).into_iter().find(is_the_same)?))
            };
            Ok(Ok(offers.iter().enumerate().find_map(shows_it).map(|(at, now)| {
                cause = now;
                at
            })))
        })?;
        // An input that there was no time to shrink may well have a cause that is known.
        if target.docket.is_reported(&cause) || lab.halt.is_some() && target.docket.has_reported(&cause.class)
        {
            self.targets[index].docket.dismiss(suspicion);
            return Ok(());
        }
        // What a batch showed may have come of the calls before it.
        let is_shrunk = input != original;
        for (cause, input) in
            [(cause, input)].into_iter().chain(is_shrunk.then(|| (suspicion.clone(), original)))
        {
            if let Some(finding) = self.confirm(host, index, &cause, &input)? {
                self.targets[index].docket.report(cause);
                self.report(index, finding);
                return Ok(());
            }
        }
        self.doubt(index, suspicion);
        Ok(())
    }

    fn confirm(
        &mut self,
        host: &mut Host,
        index: usize,
        cause: &Suspicion,
        input: &Input,
    ) -> io::Result<Option<Finding>> {
        let target = &self.targets[index];
        let seats: Vec<_> =
            [&target.own].into_iter().chain(&target.rival).map(|it| (it.stage, it.plain.clone())).collect();
        let mut tried = Vec::new();
        for (stage, side) in &seats {
            tried.push(Tried::only(self.afresh(host, index, *stage, side, input)?, 0));
        }
        let target = &self.targets[index];
        for (_, side) in target.references() {
            tried.extend(
                self.lab.try_one(host, Lot::new(side, vec![input.clone()], 100 * target.step_limit))?,
            );
        }
        let (row, manner): (Vec<&Tried>, _) = (tried.iter().collect(), &target.manner);
        let is_stopped = matches!(row[0].answer.outcome, Outcome::Stopped(..));
        let is_borne_out = match &cause.class {
            Class::Surprise => row[0].answer.stance(manner) == super::answer::Stance::Accepted,
            Class::Stopped(_) | Class::Crash(..) if is_stopped => true,
            // A probe says which exception it was, and not where.
            Class::Crash(class, _) => target
                .suspicions(input, &row)
                .iter()
                .any(|it| matches!(&it.class, Class::Crash(now, _) if now == class)),
            class => target.suspicions(input, &row).iter().any(|it| it.class == *class),
        };
        if !is_borne_out {
            return Ok(None);
        }
        let shown = |at: usize| Shown::of(&row[at].answer, manner);
        let new = |kind, message| Finding::new(kind, target.probe, &target.own.plain.shape, input, message);
        let way = cause.ways.iter().map(|way| self.atlas.way(*way)).max_by_key(|it| it.outcome == "true");
        let novelty = match &way {
            Some(way) => Some(format!("where {}", way.said("is"))),
            None => (cause.kinds != 0).then(|| format!("with {}", characters::named(cause.kinds))),
        };
        let (place, answer) = (way.as_ref().map(Place::from), Some(shown(0)));
        Ok(Some(match &cause.class {
            class @ (Class::Crash(..) | Class::Stopped(_)) => {
                let place = if let Class::Crash(_, place) = class { place.as_ref() } else { None };
                let place = place.and_then(|(path, line)| {
                    let path = path
                        .strip_prefix(&seen_at(""))
                        .filter(|it| self.stages[target.own.stage].layout.mounts.contains_key(*it))?;
                    Some(Place { path: path.into(), line: *line })
                });
                let rest = if is_stopped { "" } else { ", which no probe of this call expects" };
                let text = shown(0).error.map_or(shown(0).text, |class| format!("raises {class}"));
                let expect = target
                    .properties
                    .iter()
                    .find_map(|it| it.should_accept(input))
                    .map(|it| accepting(manner, it));
                let mut finding = new(Kind::Crash, format!("{text}{rest}"));
                // No probe can expect an exception of its `given` step, so that step is saved as the call.
                let mut call = target.own.plain.shape.call_with(input);
                if let Some(at) = row[0].answer.raising_step().filter(|at| *at < call.given.len()) {
                    let step = call.given.split_off(at).swap_remove(0);
                    let mounts = target.own.plain.shape.mounts_with(input);
                    finding.written = save::written(target.probe, &Call { step, ..call }, &mounts);
                }
                Finding { place, answer, expect: expect.flatten(), ..finding }
            }
            Class::Broken(at, breach) => {
                let bound = &target.properties[*at];
                let other = target.references().position(|(own, _)| own == *at).map(|at| shown(1 + at));
                let (expect, detail) = match (&bound.property.claim, breach) {
                    (Claim::Expect(expecting), _) => (None, row[0].answer.meets(expecting).err()),
                    (Claim::RoundTrip, _) => (save::expecting(&input[bound.drawn[0]]), None),
                    (Claim::Agrees { .. }, _) => match other.as_ref().map(|it| (&it.value, &it.expect)) {
                        Some((Some(crate::suite::literal::Literal::Bool(accepts)), _)) => {
                            (accepting(manner, *accepts), None)
                        }
                        Some((Some(_), expect)) => (expect.clone(), None),
                        _ => (accepting(manner, false), None),
                    },
                    _ => (
                        accepting(manner, *breach == Breach::Rejected),
                        novelty.filter(|_| *breach == Breach::Accepted),
                    ),
                };
                let message = format!(
                    "breaks `{}`: it {}{}",
                    bound.probe.id,
                    breach.said(),
                    detail.map(|it| format!(", {it}")).unwrap_or_default()
                );
                Finding {
                    property: Some(bound.probe.id.clone()),
                    place,
                    answer,
                    other,
                    expect,
                    ..new(Kind::Property, message)
                }
            }
            Class::Differs(change) => {
                let (mut old, mut now) = (shown(0), shown(1));
                old.accepted = matches!(change, Change::NewlyRejected | Change::OtherValue);
                now.accepted = matches!(change, Change::NewlyAccepted | Change::OtherValue);
                let message = format!("{}: the old {}, and the new {}", change.said(), old.text, now.text);
                Finding {
                    change: Some(*change),
                    old: Some(old),
                    new: Some(now),
                    ..new(Kind::Difference, message)
                }
            }
            Class::Surprise | Class::Costly => {
                let message =
                    format!("is accepted {}, as no accepted example is", novelty.unwrap_or_default());
                Finding { place, answer, ..new(Kind::Surprise, message) }
            }
        }))
    }
}

/// Letters and digits of ASCII, which shrinking puts in the place of others.
const PLAIN_KINDS: characters::Kinds = 0b111;

/// The expectation that the call accepts, or that it does not. Nothing where the suite's own words would be needed.
fn accepting(manner: &Manner, accepts: bool) -> Option<String> {
    let by_value = match manner.accepts {
        Accepts::When(When::Returns) => accepts.then(|| "{ type = \"object\" }".to_owned()),
        Accepts::When(when) => Some(format!("{{ truthy = {} }}", accepts == (*when == When::Truthy))),
        Accepts::Like(_) => return None,
    };
    let by_raising = manner.raises.iter().filter(|_| !accepts).filter_map(|class| save::raising(class));
    let ways: Vec<String> = by_value.into_iter().chain(by_raising).collect();
    if ways.len() > 1 {
        Some(format!("{{ any_of = [{}] }}", ways.join(", ")))
    } else {
        ways.into_iter().next()
    }
}
