//! Holds one answer to one property.

use probate_common::Stop;
use probate_protocol::{
    bundle::{Begin, Content, Mount, Run},
    subject::{self, Import, Observation, Origin, Request, Step, Target, Value},
};

use super::{
    answer::{Answer, Stance},
    lab::Lab,
    likeness::Likeness,
    shape::{Shape, Side, can_vary, step_of},
};
use crate::{
    draw::{
        input::{Input, is_like},
        random::Random,
    },
    expect::{compare::equals, observed::class_of},
    host::Host,
    suite::{Claim, Manner, Probe, Property, Suite},
};

const REFERENCE: &str = "probate_reference";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breach {
    Accepted,
    Rejected,
    Unmet,
    Disagreed,
    NotBack,
}

impl Breach {
    pub fn said(self) -> &'static str {
        match self {
            Self::Accepted => "accepts an input that it should reject",
            Self::Rejected => "rejects an input that it should accept",
            Self::Unmet => "gives an answer that is not the one expected",
            Self::Disagreed => "does not answer as the reference does",
            Self::NotBack => "does not come back from its round trip",
        }
    }
}

/// A property, as it bears on the inputs of one shape.
#[derive(Clone)]
pub struct Bound<'a> {
    pub probe: &'a Probe,
    pub property: &'a Property,
    /// Where its drawn arguments stand in an input.
    pub drawn: Vec<usize>,
    /// An input that has its other arguments.
    fixed: Input,
    pub reference: Option<Side>,
}

impl<'a> Bound<'a> {
    /// Has the shape look at what the property needs.
    pub fn new(probe: &'a Probe, property: &'a Property, shape: &mut Shape) -> Self {
        match property.claim {
            Claim::Expect(_) | Claim::RoundTrip => shape.also_look(&probe.call.result),
            Claim::Agrees { .. } => *shape = shape.compared(),
            Claim::AcceptsExactly | Claim::AcceptsOnly => {}
        }
        let drawn =
            (0..shape.places.len()).filter(|&at| property.drawn.contains(&shape.places[at])).collect();
        Self { probe, property, drawn, fixed: shape.input_of(probe), reference: None }
    }

    /// Imports the operator's own function, in an instance that has nothing of the bundle.
    pub fn load_reference(&mut self, host: &mut Host, lab: &mut Lab, shape: &Shape) -> Result<(), Stop> {
        let Claim::Agrees { source, path } = &self.property.claim else { return Ok(()) };
        let file = format!("reference/{REFERENCE}.py").try_into().expect("a relative path");
        let mounts = vec![Mount { path: file, content: Content::Text(source.clone()), watched: Vec::new() }];
        let target = Target { origin: Origin::Module(REFERENCE.into()), path: path.clone() };
        let after = vec![Step { target: target.clone(), arguments: None }];
        let import =
            Import { module: REFERENCE.into(), root: "/reference".into(), after, ..Import::default() };
        let (slot, request) =
            (host.new_slot(), serde_json::to_vec(&Request::Import(import)).expect("plain data"));
        let Some((_, answer)) =
            lab.run(host, Run { keep: Some(slot), mounts, ..Run::default() }, &vec![request])?
        else {
            return Ok(());
        };
        let why = match serde_json::from_slice::<Observation>(&answer).map(|it| it.outcome) {
            Ok(subject::Outcome::Returned(_)) => {
                let step = Step { target, arguments: step_of(&shape.call, shape.step).arguments.clone() };
                let call = subject::Call { given: Vec::new(), step, ..shape.call.clone() };
                self.reference = Some(Side::new(Begin::Kept(slot), Shape { call, step: 0, ..shape.clone() }));
                return Ok(());
            }
            Ok(subject::Outcome::Unprepared { .. }) => format!("has no `{}`", path.join(".")),
            Ok(subject::Outcome::Raised(raised)) => {
                format!(
                    "raised {} as it was imported; it can import only standard modules",
                    class_of(&raised.exception)
                )
            }
            _ => "could not be imported".into(),
        };
        Err(Stop::Refused(format!("property `{}`: the file of `agrees_with` {why}", self.probe.id)))
    }

    /// Whether the input lies within the property's inputs. Nothing if the property does not speak of it.
    fn includes(&self, input: &[Value]) -> Option<bool> {
        (0..input.len()).all(|at| self.drawn.contains(&at) || input[at] == self.fixed[at]).then_some(())?;
        let mut each =
            self.property.domains.iter().zip(&self.drawn).map(|(domain, &at)| domain.holds(&input[at]));
        each.try_fold(true, |all, holds| Some(all & holds?))
    }

    pub fn speaks_of_rejections(&self) -> bool {
        matches!(self.property.claim, Claim::AcceptsExactly | Claim::AcceptsOnly)
    }

    /// Whether it says what the answer to this input must be.
    pub fn decides(&self, input: &[Value]) -> bool {
        self.includes(input).is_some_and(|is_within| is_within || self.speaks_of_rejections())
    }

    /// Whether the input must be accepted or rejected, if the property says.
    pub fn should_accept(&self, input: &[Value]) -> Option<bool> {
        let is_within = self.includes(input).filter(|_| self.speaks_of_rejections())?;
        Some(is_within).filter(|_| !is_within || matches!(self.property.claim, Claim::AcceptsExactly))
    }

    /// The suite's own inputs for this call, with the other arguments as the property has them.
    pub fn examples(&self, suite: &Suite) -> Vec<Input> {
        let is_example = |it: &&Probe| {
            it.property.is_none() && it.target == self.probe.target && it.module == self.probe.module
        };
        let fitted = |example: &Probe| {
            let (mut input, given) = (self.fixed.clone(), &example.call.step.arguments.as_ref()?.positional);
            for (&at, place) in self.drawn.iter().zip(self.property.drawn.clone()) {
                input[at] = given.get(place).filter(|it| can_vary(it))?.clone();
            }
            Some(input)
        };
        suite.probes.iter().filter(is_example).filter_map(fitted).collect()
    }

    /// Nothing if it has no domains. A near miss is of the type that the others have.
    pub fn draw(&self, random: &mut Random, is_near_miss: bool) -> Option<Input> {
        let (mut input, odd_one) = (self.fixed.clone(), random.pick(&self.property.domains)?);
        for (domain, &at) in self.property.domains.iter().zip(&self.drawn) {
            input[at] = domain.sample(random)?;
            if is_near_miss && std::ptr::eq(domain, odd_one) {
                let missed = Some(domain.near_miss(random)).filter(|it| is_like(it, &input[at]));
                missed.into_iter().for_each(|missed| input[at] = missed);
            }
        }
        Some(input)
    }

    /// Whether the reference's answer and the call's have too little in common to be compared.
    pub fn is_incomparable(answer: &Answer, manner: &Manner, reference: &Answer) -> bool {
        answer.is_ordinary()
            && reference.returned().is_some_and(|it| !matches!(it, Value::Bool(_)))
            && answer.likeness(reference, manner, true) == Likeness::Unknown
    }

    /// A crash is no breach here: it is a fault of its own.
    pub fn breach(
        &self,
        input: &[Value],
        answer: &Answer,
        manner: &Manner,
        reference: Option<&Answer>,
    ) -> Option<Breach> {
        let stance = answer.stance(manner);
        if !answer.is_ordinary()
            || stance == Stance::Crashed && !matches!(self.property.claim, Claim::RoundTrip)
        {
            return None;
        }
        match (&self.property.claim, stance) {
            (Claim::AcceptsExactly | Claim::AcceptsOnly, Stance::Accepted) => {
                (!self.includes(input)?).then_some(Breach::Accepted)
            }
            (Claim::AcceptsOnly, _) => None,
            _ if !self.includes(input)? => None,
            (Claim::AcceptsExactly, _) => Some(Breach::Rejected),
            (Claim::Expect(expecting), _) => {
                (answer.never_began() || answer.meets(expecting).is_err()).then_some(Breach::Unmet)
            }
            (Claim::RoundTrip, _) => match answer.returned() {
                Some(value) => (!equals(&input[self.drawn[0]], value)).then_some(Breach::NotBack),
                // With no inputs named, the call is free to refuse one.
                None => {
                    (!answer.never_began() || !self.property.domains.is_empty()).then_some(Breach::NotBack)
                }
            },
            (Claim::Agrees { .. }, _) => {
                let reference = reference.filter(|it| it.is_ordinary())?;
                let agrees = match (reference.returned(), answer.returned()) {
                    (Some(Value::Bool(accepts)), _) => *accepts == (stance == Stance::Accepted),
                    (Some(_), _) => answer.likeness(reference, manner, true) != Likeness::Different,
                    (None, returned) => returned.is_none_or(|it| {
                        stance != Stance::Accepted && matches!(it, Value::None | Value::Bool(_))
                    }),
                };
                (!agrees).then_some(Breach::Disagreed)
            }
        }
    }
}
