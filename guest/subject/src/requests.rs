//! Answers each kind of request.

use std::collections::BTreeMap;

use probate_protocol::subject::{
    Call, Driven, Import, Look, Observation, Outcome, Patch, Patched, Raised, Request, Step, Unobservable,
    Value,
};
use rustpython_vm::{
    AsObject, PyObjectRef, PyResult,
    builtins::{PyBaseExceptionRef, PyCode},
    convert::ToPyObject,
    function::FuncArgs,
};

use crate::{
    arguments::Scope,
    batch, code, compile,
    describe::{Describer, MAX_ITEMS},
    driver::Python,
};

pub fn answer(request: Request, python: Python) -> Vec<u8> {
    match request {
        Request::Import(request) => serde_json::to_vec(&import(request, python)),
        Request::Call(request) => serde_json::to_vec(&call(&request, python)),
        Request::Batch(request) => serde_json::to_vec(&batch::run(request, python)),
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
    let (shadows, compiled) = (list(request.shadows), list(request.compiled));
    let arguments = (request.module, request.root, shadows, compiled, sites, request.patchable);
    let prepared = run_steps(&request.before, python).map_err(|(_, error)| error);
    let started = prepared.and_then(|_| python.drive("start", arguments));
    let describer = &mut Describer::new(python);
    let outcome = match started.map(|_| run_steps(&request.after, python)) {
        Ok(Ok(_)) => Ok(Outcome::Returned(Value::None)),
        Ok(Err((index, error))) => {
            let outcome = |raised| Outcome::Unprepared { given: Some(index), raised };
            ended_by(error, outcome, describer, request.explain, python)
        }
        Err(error) => ended_by(error, Outcome::Raised, describer, request.explain, python),
    };
    // Room that every probe will need. Growing the memory would cost each of them a new instance.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
    observation(outcome.map(|outcome| (outcome, BTreeMap::new())), Driven::default(), python)
}

fn call(request: &Call, python: Python) -> Observation {
    let mut describer = Describer::new(python);
    observation(observe(request, &mut describer, python), describer.driven, python)
}

type Seen = Result<(Outcome, BTreeMap<usize, Value>), Unobservable>;

fn observe(request: &Call, describer: &mut Describer, python: Python) -> Seen {
    let mut unprepared = |given, error| {
        let outcome = |raised| Outcome::Unprepared { given, raised };
        Ok((ended_by(error, outcome, describer, request.explain, python)?, BTreeMap::new()))
    };
    let scope = match run_steps(&request.given, python) {
        Ok(scope) => scope,
        Err((index, error)) => return unprepared(Some(index), error),
    };
    let prepared = match prepare(&request.step, &scope) {
        Ok(prepared) => prepared,
        Err(error) => return unprepared(None, error),
    };
    let positional = prepared.arguments.as_ref().map(|arguments| arguments.args.clone()).unwrap_or_default();
    let returned = match prepared.run(&mut describer.driven, python) {
        Ok(result) => describer.result(&result, &request.result)?,
        Err(error) => Err(error),
    };
    let outcome = match returned {
        Ok(value) => Outcome::Returned(value),
        Err(error) => Outcome::Raised(raised(error, &request.result, describer, request.explain, python)?),
    };
    let arguments = request
        .arguments
        .iter()
        .map(|(&index, look)| Ok((index, describer.argument(&positional[index], look)?)));
    Ok((outcome, arguments.collect::<Result<_, _>>()?))
}

/// Their results, or the index of the one that raised.
pub fn run_steps<'a>(steps: &[Step], python: Python<'a>) -> Result<Scope<'a>, (usize, PyBaseExceptionRef)> {
    let mut scope = Scope { python, given: Vec::new() };
    for (index, step) in steps.iter().enumerate() {
        let result = prepare(step, &scope).and_then(|prepared| prepared.run_given(python));
        scope.given.push(result.map_err(|error| (index, error))?);
    }
    Ok(scope)
}

pub struct Prepared {
    target: PyObjectRef,
    arguments: Option<FuncArgs>,
}

pub fn prepare(step: &Step, scope: &Scope) -> PyResult<Prepared> {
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
    /// An asynchronous generator is read, and stays the result.
    pub fn run(self, driven: &mut Driven, python: Python) -> PyResult {
        let Some(arguments) = self.arguments else { return Ok(self.target) };
        let result = self.target.call(arguments, python.vm)?;
        let types = &python.vm.ctx.types;
        driven.drained = result.class().is(types.async_generator);
        driven.awaited = driven.drained || result.class().is(types.coroutine_type);
        if driven.awaited { python.drive("await_result", (result, MAX_ITEMS)) } else { Ok(result) }
    }

    /// Later steps get the items of an asynchronous generator, which they could not read themselves.
    fn run_given(self, python: Python) -> PyResult {
        let mut driven = Driven::default();
        let result = self.run(&mut driven, python)?;
        if driven.drained { python.drive("items_read", (result,)) } else { Ok(result) }
    }
}

/// For what ends an import, or keeps a call from beginning.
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
    raised(error, &Look::default(), describer, explain, python).map(outcome)
}

fn raised(
    error: PyBaseExceptionRef,
    look: &Look,
    describer: &mut Describer,
    explain: bool,
    python: Python,
) -> Result<Raised, Unobservable> {
    let error = PyObjectRef::from(error);
    let _ = python.drive("note_uncaught", (error.clone(),));
    let ask = |question| text(python.drive(question, (error.clone(),)), python);
    Ok(Raised {
        missing: ask("missing_module"),
        traceback: explain.then(|| ask("traceback_of")).flatten(),
        exception: describer.exception(&error, look)?,
    })
}

pub fn observation(seen: Seen, driven: Driven, python: Python) -> Observation {
    let (outcome, arguments) = seen.unwrap_or_else(|why| (Outcome::Unobservable(why), BTreeMap::new()));
    Observation {
        outcome,
        arguments,
        driven,
        placeholder: text(python.drive("finish", ()), python),
        gaps: python.drive("gaps_met", ()).and_then(|met| met.try_into_value(python.vm)).unwrap_or_default(),
        tried: python.drive("tried", ()).and_then(|all| all.try_into_value(python.vm)).unwrap_or_default(),
        called: code::newly_called(),
    }
}

pub fn text(answer: PyResult, python: Python) -> Option<String> {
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
