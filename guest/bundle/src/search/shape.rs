//! A call with holes for the arguments that vary, and a place in which to make it.

use std::rc::Rc;

use probate_protocol::{
    bundle::{Begin, Mount, Run},
    subject::{Arguments, Batch, Call, Look, Request, Step, Value},
};

use crate::{
    draw::input::{Input, nodes},
    suite::{Accepts, Manner, Probe},
};

#[derive(Clone)]
pub struct Shape {
    pub call: Call,
    /// The step whose arguments vary: one of `given`, or else the call itself.
    pub step: usize,
    /// The positional arguments are counted first, and then the named ones.
    pub places: Vec<usize>,
    /// Whether a batch must describe its results, and not only say which are truthy.
    pub describes: bool,
    pub mounts: Vec<Mount>,
    pub needs_state: bool,
}

/// A state of the subject, and how the call is made there.
#[derive(Clone)]
pub struct Side {
    pub from: Begin,
    pub shape: Rc<Shape>,
    /// A mutant's, as its request.
    pub patch: Option<Rc<Request>>,
    /// Another time of day.
    pub clock: Option<u64>,
}

pub fn step_of(call: &Call, step: usize) -> &Step {
    call.given.get(step).unwrap_or(&call.step)
}

/// In the order in which places count them.
pub fn arguments_of(call: &Call, step: usize) -> impl Iterator<Item = &Value> {
    let arguments = step_of(call, step).arguments.iter();
    arguments.flat_map(|it| it.positional.iter().chain(it.named.iter().map(|(_, value)| value)))
}

/// A path or the result of a step stays as the suite gave it.
pub fn can_vary(value: &Value) -> bool {
    !nodes(std::slice::from_ref(value)).iter().any(|it| matches!(it, Value::Path(_) | Value::Reference(_)))
}

fn merge(look: &mut Look, other: &Look) {
    look.compared |= other.compared;
    look.items |= other.items;
    look.truth |= other.truth;
    other.named.iter().for_each(|(name, other)| merge(look.named.entry(name.clone()).or_default(), other));
    other.each.iter().for_each(|other| merge(look.each.get_or_insert_default(), other));
}

impl Shape {
    /// It asks only whether a result is truthy.
    pub fn blank(probe: &Probe, step: usize, places: Vec<usize>) -> Self {
        let result = Look { truth: true, ..Look::default() };
        let call = Call { arguments: Default::default(), result, ..probe.call.clone() };
        let order = probe.order();
        Self { call, step, places, describes: false, mounts: order.mounts, needs_state: order.state }
    }

    /// It asks what shows whether the call accepts.
    pub fn new(probe: &Probe, step: usize, places: Vec<usize>, manner: &Manner) -> Self {
        let mut shape = Self::blank(probe, step, places);
        if let Accepts::Like(probe) = manner.accepts {
            shape.also_look(&probe.call.result);
        }
        shape
    }

    pub fn also_look(&mut self, look: &Look) {
        merge(&mut self.call.result, look);
        self.describes = true;
    }

    /// The same, for results that will be compared or shown.
    pub fn whole(&self) -> Self {
        let mut whole = Self { describes: true, ..self.clone() };
        whole.call.result.whole = true;
        whole
    }

    pub fn input_of(&self, call: &Call) -> Input {
        let all: Vec<&Value> = arguments_of(call, self.step).collect();
        self.places.iter().map(|&place| all[place].clone()).collect()
    }

    pub fn call_with(&self, input: &[Value]) -> Call {
        let mut call = self.call.clone();
        if let Some(Arguments { positional, named }) =
            &mut call.given.get_mut(self.step).unwrap_or(&mut call.step).arguments
        {
            let mut all: Vec<&mut Value> =
                positional.iter_mut().chain(named.iter_mut().map(|(_, it)| it)).collect();
            self.places.iter().zip(input).for_each(|(&place, value)| all[place].clone_from(value));
        }
        call
    }

    pub fn batch(&self, inputs: Vec<Input>, calls: usize, reports_operands: bool) -> Batch {
        let Self { call, step, places, describes, .. } = self.clone();
        Batch { call, step, places, inputs, calls, describes, reports_operands }
    }
}

impl Side {
    pub fn new(from: Begin, shape: Shape) -> Self {
        Self { from, shape: Rc::new(shape), patch: None, clock: None }
    }

    pub fn at(&self, from: Begin) -> Self {
        Self { from, ..self.clone() }
    }

    pub fn whole(&self) -> Self {
        Self { shape: Rc::new(self.shape.whole()), ..self.clone() }
    }

    /// The run for `request`, with its blobs.
    pub fn run(&self, request: &Request) -> (Run, Vec<Vec<u8>>) {
        let requests = self.patch.as_deref().into_iter().chain([request]);
        let run = Run {
            from: self.from,
            mounts: self.shape.mounts.clone(),
            state: self.shape.needs_state,
            patched: self.patch.is_some(),
            clock: self.clock,
            ..Run::default()
        };
        (run, requests.map(|it| serde_json::to_vec(it).expect("a request is plain data")).collect())
    }
}
