//! What traced source reports as it runs. Outside a batch it is dropped.

use std::cell::RefCell;

use probate_protocol::subject::{BRANCH, OPERAND, SIGNS, Value};
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine, builtins::PyInt, function::FuncArgs};

use super::operands;

/// No bundle within the limits has more.
const MAX_BRANCHES: u32 = 1 << 22;
/// Of one call: in all, and at one comparison.
const MAX_OPERANDS: usize = 192;
const MAX_REPEATS: usize = 24;
/// Left operands wait here while the right ones are worked out, which may compare other things.
const WAITING: usize = 64;

type Compared = (u32, Value, Value);

#[derive(Default)]
struct Trace {
    is_on: bool,
    call: u32,
    /// How often this call has taken each branch.
    counts: Vec<u32>,
    taken: Vec<u32>,
    last: Option<u32>,
    waiting: Vec<Option<(u32, PyObjectRef)>>,
    /// A bit for each sign. It outlives the batch, so a state that was kept reports only what is new to it.
    seen: Vec<u64>,
    signs: Vec<(u32, u32)>,
    operands: Option<Vec<Compared>>,
    /// The comparison behind each of the operands that this call added.
    compared: Vec<u32>,
}

thread_local! {
    static TRACE: RefCell<Trace> = RefCell::default();
}

pub fn export(vm: &VirtualMachine) -> PyResult<()> {
    vm.builtins.set_attr(BRANCH, vm.new_function(BRANCH, branch), vm)?;
    vm.builtins.set_attr(OPERAND, vm.new_function(OPERAND, operand), vm)
}

pub fn start(reports_operands: bool) {
    TRACE.with_borrow_mut(|trace| {
        (trace.is_on, trace.call, trace.operands) = (true, 0, reports_operands.then(Vec::new));
        trace.waiting.resize(WAITING, None);
        trace.seen.resize(SIGNS as usize / 64, 0);
    });
}

/// The path of the call that has just ended.
pub fn end_call() -> Vec<u32> {
    TRACE.with_borrow_mut(|trace| {
        let mut path = std::mem::take(&mut trace.taken);
        for &branch in &path {
            // Each of the first counts is a sign of its own, and then each doubling.
            match std::mem::take(&mut trace.counts[branch as usize]) {
                1 => {}
                count @ ..=16 => trace.sign(branch, count),
                count => trace.sign(branch, 16 + count.ilog2()),
            }
        }
        path.sort_unstable();
        path.extend(trace.last.take());
        trace.compared.clear();
        trace.call += 1;
        path
    })
}

pub fn finish() -> (Vec<(u32, u32)>, Vec<Compared>) {
    TRACE.with_borrow_mut(|trace| {
        trace.is_on = false;
        (std::mem::take(&mut trace.signs), trace.operands.take().unwrap_or_default())
    })
}

impl Trace {
    fn sign(&mut self, place: u32, degree: u32) {
        let sign = (place << 8 | degree).wrapping_mul(0x9e37_79b1) >> (32 - SIGNS.ilog2());
        let (word, bit) = (&mut self.seen[sign as usize / 64], 1 << (sign % 64));
        if *word & bit == 0 {
            *word |= bit;
            self.signs.push((self.call, sign));
        }
    }

    fn compare(&mut self, place: u32, left: &PyObjectRef, right: &PyObjectRef) {
        if let Some(distance) = operands::distance(left, right) {
            self.sign(place, 64 + distance);
        }
        let Some(all) = self.operands.as_mut().filter(|_| self.compared.len() < MAX_OPERANDS) else { return };
        if self.compared.iter().filter(|it| **it == place).count() < MAX_REPEATS {
            let compared = (self.call, operands::sketch(left), operands::sketch(right));
            let is_blank = compared.1 == Value::None && compared.2 == Value::None;
            if !is_blank && !all[all.len() - self.compared.len()..].contains(&compared) {
                all.push(compared);
                self.compared.push(place);
            }
        }
    }
}

fn number_and_value(arguments: FuncArgs, vm: &VirtualMachine) -> PyResult<(u32, PyObjectRef)> {
    let read = |[number, value]: [PyObjectRef; 2]| {
        Some((number.downcast_ref::<PyInt>()?.as_u32_mask() % MAX_BRANCHES, value))
    };
    arguments.args.try_into().ok().and_then(read).ok_or_else(|| vm.new_type_error("a number and a value"))
}

fn branch(arguments: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let (number, value) = number_and_value(arguments, vm)?;
    // It may run bundle code, so nothing is borrowed yet. What it raises, it will raise again for the caller.
    let Ok(truth) = value.try_to_bool(vm) else { return Ok(value) };
    let branch = 2 * number + u32::from(truth);
    TRACE.with_borrow_mut(|trace| {
        if trace.is_on {
            if trace.counts.len() <= branch as usize {
                trace.counts.resize(branch as usize + 256, 0);
            }
            let count = &mut trace.counts[branch as usize];
            if *count == 0 {
                trace.taken.push(branch);
            }
            *count = count.saturating_add(1);
            trace.last = Some(branch);
        }
    });
    Ok(value)
}

fn operand(arguments: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let (number, value) = number_and_value(arguments, vm)?;
    let place = number / 2;
    // Dropping an object may run bundle code too, so that waits until the borrow has ended.
    let _released = TRACE.with_borrow_mut(|trace| {
        let waiting = trace.waiting.get_mut(place as usize % WAITING).filter(|_| trace.is_on)?;
        if number % 2 == 0 {
            return waiting.replace((place, value.clone()));
        }
        let released = waiting.take();
        if let Some((_, left)) = released.as_ref().filter(|(at, _)| *at == place) {
            trace.compare(place, left, &value);
        }
        released
    });
    Ok(value)
}
