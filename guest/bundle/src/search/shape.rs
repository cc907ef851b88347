//! A call with holes for the arguments that vary, and a place in which to make it.

use std::{collections::BTreeMap, rc::Rc};

use probate_protocol::{
    bundle::{Begin, Mount, RelativePath, Run},
    subject::{Arguments, Batch, Call, Look, Request, Step, Value},
};

use super::{effects, sightings::Label, spelling::shown};
use crate::{
    draw::{
        input::{Input, fingerprint, nodes},
        tree,
    },
    suite::{Accepts, Claim, Manner, Probe, driver_call},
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
    /// Whether its answers are compared with those of other code, so that all they hold counts.
    pub is_compared: bool,
    /// Where the probes of this call look, in its result and in its arguments.
    pub looked_at: Rc<(Look, BTreeMap<usize, Look>)>,
    /// Each `$tree` that varies: where it stands in an input, and where a probe mounts it.
    pub trees: Vec<(usize, RelativePath)>,
    /// All but those.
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
    /// The target and the bundle to which its attempts are put down.
    pub owner: Option<(usize, Label)>,
}

pub fn step_of(call: &Call, step: usize) -> &Step {
    call.given.get(step).unwrap_or(&call.step)
}

/// In the order in which places count them.
pub fn arguments_of(call: &Call, step: usize) -> impl Iterator<Item = &Value> {
    let arguments = step_of(call, step).arguments.iter();
    arguments.flat_map(|it| it.positional.iter().chain(it.named.iter().map(|(_, value)| value)))
}

/// Whether it is data alone, with no path and no result of a step in it.
pub fn can_vary(value: &Value) -> bool {
    !nodes(std::slice::from_ref(value)).iter().any(|it| matches!(it, Value::Path(_) | Value::Reference(_)))
}

/// One path never has two contents, so code that remembers what it has read stays right.
pub fn root_in_a_batch(root: &RelativePath, files: &Value) -> RelativePath {
    format!("{root}-{:016x}", fingerprint(std::slice::from_ref(files))).try_into().expect("a relative path")
}

fn merge(look: &mut Look, other: &Look) {
    look.compared |= other.compared;
    look.items |= other.items;
    look.truth |= other.truth;
    other.named.iter().for_each(|(name, other)| merge(look.named.entry(name.clone()).or_default(), other));
    other.each.iter().for_each(|other| merge(look.each.get_or_insert_default(), other));
}

/// Adds the ways to the parts whose value `other` tests, and none of the tests. Gives whether there are any.
fn add_ways(look: &mut Look, other: &Look) -> bool {
    let mut is_tested = other.compared || other.items || other.truth;
    for (name, other) in other.named.iter().filter(|(name, _)| !name.starts_with("__")) {
        let mut own = look.named.get(name).cloned().unwrap_or_default();
        if add_ways(&mut own, other) {
            look.named.insert(name.clone(), own);
            is_tested = true;
        }
    }
    other.each.iter().for_each(|other| is_tested |= add_ways(look.each.get_or_insert_default(), other));
    is_tested
}

impl Shape {
    /// It asks only whether a result is truthy.
    pub fn blank(probe: &Probe, step: usize, places: Vec<usize>) -> Self {
        let result = Look { truth: true, ..Look::default() };
        let call = Call { arguments: Default::default(), result, ..probe.call.clone() };
        let (order, all) = (probe.order(), Vec::from_iter(arguments_of(&probe.call, step)));
        let root = |(at, place): (usize, &usize)| Some((at, tree::root(all[*place], &order.mounts)?));
        let trees: Vec<_> = places.iter().enumerate().filter_map(root).collect();
        let varies = |path: &RelativePath| {
            let is_within = |root: &RelativePath| tree::name_within(root.as_str(), path.as_str()).is_some();
            trees.iter().any(|(_, root)| root == path || is_within(root))
        };
        let mounts = order.mounts.into_iter().filter(|it| !varies(&it.path)).collect();
        Self {
            call,
            step,
            places,
            describes: false,
            is_compared: false,
            looked_at: Rc::default(),
            trees,
            mounts,
            needs_state: order.state,
        }
    }

    /// It asks what shows whether the call accepts.
    pub fn new(probe: &Probe, step: usize, places: Vec<usize>, manner: &Manner) -> Self {
        let mut shape = Self::blank(probe, step, places);
        // The call that ends a round trip is another one, with other arguments.
        let is_own = !probe.property.as_ref().is_some_and(|it| matches!(it.claim, Claim::RoundTrip));
        if let Accepts::Like(probe) = manner.accepts {
            shape.also_look(&probe.call.result);
            shape.call.arguments.extend(probe.call.arguments.clone().into_iter().filter(|_| is_own));
        }
        let (mut result, mut arguments) = (Look::default(), BTreeMap::<usize, Look>::new());
        for call in manner.calls.iter().filter(|_| is_own) {
            add_ways(&mut result, &call.result);
            call.arguments
                .iter()
                .for_each(|(at, look)| _ = add_ways(arguments.entry(*at).or_default(), look));
        }
        shape.looked_at = Rc::new((result, arguments));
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
        let (result, arguments) = &*self.looked_at;
        merge(&mut whole.call.result, result);
        arguments.iter().for_each(|(at, look)| merge(whole.call.arguments.entry(*at).or_default(), look));
        whole
    }

    pub fn compared(&self) -> Self {
        Self { is_compared: true, ..self.whole() }
    }

    pub fn input_of(&self, probe: &Probe) -> Input {
        let all: Vec<&Value> = arguments_of(&probe.call, self.step).collect();
        let input: Input = self.places.iter().map(|&place| all[place].clone()).collect();
        self.with_trees(&input, |root, _| tree::of(root, &probe.mounts))
    }

    /// `new` is given each tree's root, and the tree.
    pub fn with_trees(&self, input: &[Value], mut new: impl FnMut(&RelativePath, &Value) -> Value) -> Input {
        let mut changed = input.to_vec();
        self.trees.iter().for_each(|(at, root)| changed[*at] = new(root, &input[*at]));
        changed
    }

    /// As a probe makes it, with [`Shape::mounts_with`].
    pub fn call_with(&self, input: &[Value]) -> Call {
        self.filled(&self.with_trees(input, |root, _| Value::Path(format!("/{root}"))))
    }

    pub fn mounts_with(&self, input: &[Value]) -> Vec<Mount> {
        let trees = self.trees.iter().flat_map(|(at, root)| tree::mounts(root, &input[*at]));
        self.mounts.iter().cloned().chain(trees).collect()
    }

    /// The inputs as a batch takes them, and their trees.
    pub fn mounted(&self, inputs: &[Input]) -> (Vec<Input>, Vec<Mount>) {
        let mut mounts = Vec::new();
        let mut mount = |root: &RelativePath, files: &Value| {
            let root = root_in_a_batch(root, files);
            mounts.extend(tree::mounts(&root, files));
            Value::Path(format!("/{root}"))
        };
        (inputs.iter().map(|it| self.with_trees(it, &mut mount)).collect(), mounts)
    }

    /// As Python would write the call, but that a tree shows its files.
    pub fn shown(&self, input: &[Value]) -> String {
        let files = |root: &RelativePath, files: &Value| {
            Value::Dict(vec![(Value::Str("$tree".into()), tree::of(root, &tree::mounts(root, files)))])
        };
        shown(step_of(&self.filled(&self.with_trees(input, files)), self.step))
    }

    fn filled(&self, input: &[Value]) -> Call {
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

    /// Has the driver report what a description would leave out. Gives whether it then makes the call itself.
    fn observe(&self, call: &mut Call, inputs: &[Input]) -> bool {
        let can_change =
            |it: &Value| matches!(it, Value::List(_) | Value::Dict(_) | Value::Set(_) | Value::Tuple(_));
        let sees_all =
            self.is_compared && arguments_of(call, usize::MAX).chain(inputs.iter().flatten()).any(can_change);
        call.given.extend(self.is_compared.then(|| driver_call("portraits", "begin", Vec::new())));
        effects::watch(call, sees_all)
    }

    /// One call, which is observed as those of a batch are.
    pub fn request_with(&self, input: &[Value]) -> Call {
        let mut call = self.call_with(input);
        self.observe(&mut call, &[]);
        call
    }

    pub fn batch(&self, inputs: Vec<Input>, calls: usize, reports_operands: bool) -> Batch {
        let Self { mut call, mut step, mut places, describes, .. } = self.clone();
        let is_the_call = step == call.given.len();
        if self.observe(&mut call, &inputs) && is_the_call {
            places.iter_mut().for_each(|it| *it += effects::LEADING);
        }
        step = if is_the_call { call.given.len() } else { step };
        Batch { call, step, places, inputs, calls, describes, reports_operands }
    }
}

impl Side {
    pub fn new(from: Begin, shape: Shape) -> Self {
        Self { from, shape: Rc::new(shape), patch: None, clock: None, owner: None }
    }

    pub fn at(&self, from: Begin) -> Self {
        Self { from, ..self.clone() }
    }

    pub fn whole(&self) -> Self {
        Self { shape: Rc::new(self.shape.whole()), ..self.clone() }
    }

    pub fn compared(&self) -> Self {
        Self { shape: Rc::new(self.shape.compared()), ..self.clone() }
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
