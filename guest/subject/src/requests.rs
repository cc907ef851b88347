//! Answers each kind of request.

use std::collections::BTreeMap;

use probate_protocol::subject::{
    Call, Import, Missing, Observation, Outcome, Patch, Patched, Raised, Request, Step, Unobservable, Value,
};
use rustpython_vm::{
    AsObject, PyObjectRef, PyResult,
    builtins::{PyBaseExceptionRef, PyCode},
    convert::ToPyObject,
    function::FuncArgs,
    protocol::{PyIter, PyIterReturn},
};

use crate::{
    arguments::Scope,
    code, compile,
    describe::{Describer, MAX_ITEMS},
    interpreter::Python,
};

pub fn answer(request: Request, python: Python) -> Vec<u8> {
    match request {
        Request::Import(request) => serde_json::to_vec(&import(request, python)),
        Request::Call(request) => serde_json::to_vec(&call(&request, python)),
        Request::Patch(request) => serde_json::to_vec(&patch(&request, python)),
        Request::Compile(request) => return compile::from_file(&request, python).unwrap_or_default(),
    }
    .expect("an answer is plain data")
}

fn import(request: Import, python: Python) -> Observation {
    let vm = python.vm;
    let list = |names: Vec<String>| vm.ctx.new_list(names.into_iter().map(|n| n.to_pyobject(vm)).collect());
    let sites = request.placeholders.into_iter();
    let sites = vm.ctx.new_list(sites.map(|s| (s.path, s.line, list(s.modules)).to_pyobject(vm)).collect());
    code::expect_calls(request.targets);
    let arguments = (request.module, request.root, list(request.shadows), sites, request.patchable);
    let outcome = match python.drive("start", arguments) {
        Ok(_) => Ok(Outcome::Returned(Value::None)),
        Err(error) => {
            ended_by(error, Outcome::Raised, &mut Describer::new(python, &[]), request.explain, python)
        }
    };
    // Room that every probe will need. Growing the memory would cost each of them a new instance.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
    observation(outcome.map(|outcome| (outcome, BTreeMap::new())), python)
}

fn call(request: &Call, python: Python) -> Observation {
    observation(observe(request, python), python)
}

type Seen = Result<(Outcome, BTreeMap<usize, Value>), Unobservable>;

fn observe(request: &Call, python: Python) -> Seen {
    let mut describer = Describer::new(python, &request.attributes);
    let mut scope = Scope { python, given: Vec::new() };
    let mut unprepared = |given, error| {
        let outcome = |raised| Outcome::Unprepared { given, raised };
        Ok((ended_by(error, outcome, &mut describer, request.explain, python)?, BTreeMap::new()))
    };
    for (index, step) in request.given.iter().enumerate() {
        match prepare(step, &scope).and_then(|prepared| prepared.run(python)) {
            Ok(result) => scope.given.push(result),
            Err(error) => return unprepared(Some(index), error),
        }
    }
    let prepared = match prepare(&request.step, &scope) {
        Ok(prepared) => prepared,
        Err(error) => return unprepared(None, error),
    };
    let positional = prepared.arguments.as_ref().map(|arguments| arguments.args.clone()).unwrap_or_default();
    let outcome = match prepared.run(python).and_then(|result| drain(result, python)) {
        Ok(result) => Outcome::Returned(describer.value(&result, 0)?),
        Err(error) => ended_by(error, Outcome::Raised, &mut describer, request.explain, python)?,
    };
    let arguments =
        request.arguments.iter().map(|&index| Ok((index, describer.value(&positional[index], 0)?)));
    Ok((outcome, arguments.collect::<Result<_, _>>()?))
}

struct Prepared {
    target: PyObjectRef,
    arguments: Option<FuncArgs>,
}

fn prepare(step: &Step, scope: &Scope) -> PyResult<Prepared> {
    let target = scope.find(&step.target)?;
    if step.arguments.is_some() && !target.is_callable() {
        // Calling it would raise TypeError, which a probe may be waiting for.
        return Err(scope.python.vm.new_type_error("the probe's target is not callable"));
    }
    Ok(Prepared {
        target,
        arguments: step.arguments.as_ref().map(|given| scope.arguments(given)).transpose()?,
    })
}

impl Prepared {
    fn run(self, python: Python) -> PyResult {
        let Some(arguments) = self.arguments else { return Ok(self.target) };
        let result = self.target.call(arguments, python.vm)?;
        let types = &python.vm.ctx.types;
        if result.class().is(types.coroutine_type) || result.class().is(types.async_generator) {
            return python.drive("await_result", (result, MAX_ITEMS));
        }
        Ok(result)
    }
}

/// A generator has checked nothing until it is read, so reading it is part of the call.
fn drain(result: PyObjectRef, python: Python) -> PyResult {
    if !PyIter::check(&result) {
        return Ok(result);
    }
    let (iterator, mut items) = (PyIter::new(result), Vec::new());
    while items.len() <= MAX_ITEMS
        && let PyIterReturn::Return(item) = iterator.next(python.vm)?
    {
        items.push(item);
    }
    Ok(python.vm.ctx.new_list(items).into())
}

fn ended_by(
    error: PyBaseExceptionRef,
    outcome: impl FnOnce(Raised) -> Outcome,
    describer: &mut Describer,
    explain: bool,
    python: Python,
) -> Result<Outcome, Unobservable> {
    if error.fast_isinstance(python.vm.ctx.exceptions.system_exit) {
        return Ok(Outcome::Exited);
    }
    let error = PyObjectRef::from(error);
    let ask = |question| text(python.drive(question, (error.clone(),)), python);
    Ok(outcome(Raised {
        missing: ask("missing_module")
            .map(Missing::Module)
            .or_else(|| ask("missing_attribute").map(Missing::Attribute)),
        traceback: explain.then(|| ask("traceback_of")).flatten(),
        exception: describer.object(&error, 0)?,
    }))
}

fn observation(seen: Seen, python: Python) -> Observation {
    let (outcome, arguments) = seen.unwrap_or_else(|why| (Outcome::Unobservable(why), BTreeMap::new()));
    Observation {
        outcome,
        arguments,
        placeholder: text(python.drive("finish", ()), python),
        called: code::newly_called(),
    }
}

fn text(answer: PyResult, python: Python) -> Option<String> {
    answer.and_then(|answer| answer.try_into_value(python.vm)).ok().flatten()
}

fn patch(request: &Patch, python: Python) -> Patched {
    let vm = python.vm;
    let Some(module) = compile::from_text(&request.path, &request.source, &request.watched, vm) else {
        return Patched::DoesNotCompile;
    };
    let mut functions = code::functions(&PyCode::new_ref_from_bytecode(vm, module)).into_iter();
    let swapped = functions
        .find(|function| code::first_line(function) == request.line)
        .and_then(|function| python.drive("swap", (function,)).ok());
    if swapped.is_some_and(|done| done.is(&vm.ctx.true_value)) { Patched::Done } else { Patched::NeedsImport }
}
