//! Makes one call with many inputs, and says briefly what came of each.

mod operands;
pub mod trace;

use std::collections::HashMap;

use probate_protocol::subject::{Batch, Call, Driven, Look, Object, Outcome, Replies, Reply, Step, Value};
use rustpython_vm::{
    AsObject, PyObjectRef, PyResult,
    builtins::{PyBaseExceptionRef, PyList},
    protocol::PyIter,
};

use crate::{
    describe::Describer,
    driver::Python,
    requests::{observation, prepare, run_steps, text},
};

#[link(wasm_import_module = "probate")]
unsafe extern "C" {
    /// Tells the host that one call has ended and the next begins, so that it counts their steps apart.
    safe fn lap();
}

/// Each distinct item once, in the order of first sight.
struct Table<K, T> {
    places: HashMap<K, u32>,
    items: Vec<T>,
}

impl<K: std::hash::Hash + Eq, T> Table<K, T> {
    fn new() -> Self {
        Self { places: HashMap::new(), items: Vec::new() }
    }

    fn place(&mut self, key: K, item: impl FnOnce(&K) -> T) -> u32 {
        *self.places.entry(key).or_insert_with_key(|key| {
            self.items.push(item(key));
            self.items.len() as u32 - 1
        })
    }
}

pub fn run(batch: Batch, python: Python) -> Replies {
    let Batch { mut call, step, places, mut inputs, calls: count, describes, reports_operands } = batch;
    let (mut replies, mut paths, mut calls) = (Table::new(), Table::new(), Vec::with_capacity(count));
    let mut caller = Caller { python, describes, driven: Driven::default(), classes: HashMap::new() };
    let lacks: Vec<PyObjectRef> =
        python.drive("lacks", ()).and_then(|lists| lists.try_into_value(python.vm)).unwrap_or_default();
    let (mut gaps, mut placeholder) = (Vec::<String>::new(), None);
    trace::start(reports_operands);
    for index in 0..count {
        let turn = index % inputs.len();
        exchange(&mut call, step, &places, &mut inputs[turn]);
        lap();
        let mut reply = caller.reply(&call);
        let path = trace::end_call();
        exchange(&mut call, step, &places, &mut inputs[turn]);
        if lacks.iter().filter_map(|it| it.downcast_ref::<PyList>()).any(|it| !it.borrow_vec().is_empty()) {
            reply = Reply::Unobserved;
            placeholder = placeholder.or(text(python.drive("finish", ()), python));
            let met = python.drive("forget_lacks", ()).and_then(|met| met.try_into_value(python.vm));
            gaps.extend::<Vec<String>>(met.unwrap_or_default());
            gaps.sort();
            gaps.dedup();
        }
        let key = serde_json::to_vec(&reply).expect("a reply is plain data");
        calls.push((replies.place(key, |_| reply), paths.place(path, Vec::clone)));
    }
    lap();
    let (signs, operands) = trace::finish();
    let nothing = Ok((Outcome::Returned(Value::None), Default::default()));
    let mut overall = observation(nothing, caller.driven, python);
    overall.gaps.append(&mut gaps);
    overall.placeholder = placeholder.or(overall.placeholder);
    Replies { calls, replies: replies.items, paths: paths.items, signs, operands, overall }
}

/// Swaps the input with the arguments that it stands in for.
fn exchange(call: &mut Call, step: usize, places: &[usize], input: &mut [Value]) {
    let Step { arguments: Some(arguments), .. } = call.given.get_mut(step).unwrap_or(&mut call.step) else {
        return;
    };
    for (&place, value) in places.iter().zip(input) {
        match place.checked_sub(arguments.positional.len()) {
            Some(index) => std::mem::swap(&mut arguments.named[index].1, value),
            None => std::mem::swap(&mut arguments.positional[place], value),
        }
    }
}

struct Caller<'a> {
    python: Python<'a>,
    describes: bool,
    driven: Driven,
    /// The description of the first exception of each class, which is kept alive so that its address stays its own.
    classes: HashMap<usize, (PyObjectRef, Object)>,
}

impl Caller<'_> {
    fn reply(&mut self, call: &Call) -> Reply {
        let scope = match run_steps(&call.given, self.python) {
            Ok(scope) => scope,
            Err((index, error)) => return self.raised(error, &Look::default(), Some(index)),
        };
        let Ok(prepared) = prepare(&call.step, &scope) else { return Reply::Unobserved };
        let mut describer = Describer::new(self.python);
        let returned = match prepared.run(&mut describer.driven, self.python) {
            Ok(result) => self.returned(&result, &call.result, &mut describer),
            Err(error) => Some(Err(error)),
        };
        self.driven.awaited |= describer.driven.awaited;
        self.driven.drained |= describer.driven.drained;
        match returned {
            Some(Ok(value)) => Reply::Returned(value),
            Some(Err(error)) => self.raised(error, &call.result, None),
            None => Reply::Unobserved,
        }
    }

    fn returned(
        &self,
        result: &PyObjectRef,
        look: &Look,
        describer: &mut Describer,
    ) -> Option<PyResult<Value>> {
        let vm = self.python.vm;
        let is_simple = vm.is_none(result) || result.class().is(vm.ctx.types.bool_type);
        if self.describes || is_simple || describer.driven.drained || PyIter::check(result) {
            return describer.result(result, look).ok();
        }
        let truthy = result.try_to_bool(vm).ok();
        Some(Ok(Value::Object(Box::new(Object { truthy, ..Object::default() }))))
    }

    fn raised(&mut self, error: PyBaseExceptionRef, look: &Look, given: Option<usize>) -> Reply {
        let place = error.traceback().and_then(|traceback| {
            let places = traceback.iter().map(|it| (it.frame.f_code(), it.lineno.get() as u32));
            let (code, line) =
                places.filter(|(code, _)| code.source_path().as_str().starts_with('/')).last()?;
            Some((code.source_path().as_str().to_owned(), line))
        });
        let (class, error) = (error.class().get_id(), PyObjectRef::from(error));
        let describe = |look: &Look| Describer::new(self.python).exception(&error, look).ok();
        let exception = match self.classes.get(&class) {
            _ if self.describes && !look.named.is_empty() && !look.whole => describe(look),
            Some((_, known)) => Some(known.clone()),
            None => describe(&Look::default()).inspect(|described| {
                self.classes.insert(class, (error.clone(), described.clone()));
            }),
        };
        exception.map_or(Reply::Unobserved, |exception| Reply::Raised { exception, place, given })
    }
}
