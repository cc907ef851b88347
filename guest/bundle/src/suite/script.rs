//! A probe that has `run`: a module or an entry point, run as a process would be.

use probate_protocol::subject::{Origin, Step, Target, Value};

use super::{
    expectation::{Expectation, Test},
    format,
    literal::Table,
    start::{Start, driver_call},
    values::{Context, attribute_path},
};

const EXIT_CODE: &str = "exit_code";
const RESULT_KEYS: [&str; 3] = [EXIT_CODE, "stdout", "stderr"];

/// `module`, or `module:function`.
pub fn parts(run: &str) -> (&str, Start) {
    run.split_once(':').map_or((run, Start::Main), |(module, _)| (module, Start::EntryPoint))
}

pub fn step<'a>(
    run: &str,
    written: &'a format::Probe,
    row: &'a format::Row,
    context: &mut Context<'a>,
) -> Result<Step, String> {
    let has_others = written.call.is_some() || written.get.is_some() || written.module.is_some();
    if has_others || written.kwargs.is_some() || !row.kwargs.0.is_empty() {
        return Err("`run` names its own module, and takes the place of `call`, `get` and `kwargs`".into());
    }
    let (module, _) = parts(run);
    let advice = |why| format!("{why}; `run` takes `module` or `module:function`");
    let program = attribute_path(module).map_err(advice)?.swap_remove(0);
    let entry = match run.split_once(':') {
        Some((_, function)) => {
            let path = attribute_path(function).map_err(advice)?;
            Value::Reference(Target { origin: Origin::Module(module.into()), path })
        }
        None if module.ends_with(".py") => return Err(advice(format!("`{module}` is a file's name"))),
        None => Value::None,
    };
    let mut arguments = context.list(written.args.as_ref().map_or(&[], |args| args.get_ref()))?;
    arguments.extend(context.list(&row.args)?);
    if !arguments
        .iter()
        .all(|it| matches!(it, Value::Str(_) | Value::Int(_) | Value::Path(_) | Value::Reference(_)))
    {
        return Err("a script's arguments are strings, integers or paths".into());
    }
    let stdin = written.stdin.as_ref().map_or(Ok(Value::Str(String::new())), |it| context.value(it))?;
    if !matches!(stdin, Value::Str(_) | Value::Bytes(_)) {
        return Err("`stdin` is a string, or bytes".into());
    }
    static NO_FILES: Table = Table(Vec::new());
    let folder = context.tree(written.files.as_ref().unwrap_or(&NO_FILES))?;
    Ok(driver_call("scripts", "run", vec![entry, Value::Str(program), Value::List(arguments), stdin, folder]))
}

/// A script that fails must not pass because its probe looked only at what it printed. So this is the expectation
/// that its exit code is 0, unless one of the probe's own speaks of that.
pub fn implied(expectations: &[Expectation]) -> Result<Option<Expectation>, String> {
    expectations.iter().try_for_each(check)?;
    let is_settled = expectations.iter().any(|it| it.can_accept_an_exception() || tests_the_exit_code(it));
    let tests = vec![Test::Equals(Value::Int("0".into()))];
    Ok((!is_settled).then(|| Expectation { at: vec![EXIT_CODE.into()], tests, ..Expectation::default() }))
}

fn within(expectation: &Expectation) -> impl Iterator<Item = &Expectation> {
    expectation.any_of.iter().chain(expectation.not.as_deref())
}

fn check(expectation: &Expectation) -> Result<(), String> {
    match expectation.at.first().filter(|_| expectation.raises.is_none()) {
        Some(key) if !RESULT_KEYS.contains(&key.as_str()) => {
            Err(format!("a script gives /exit_code, /stdout and /stderr, and no /{key}"))
        }
        _ => within(expectation).try_for_each(check),
    }
}

fn tests_the_exit_code(expectation: &Expectation) -> bool {
    let tests_it = |test: &Test| match (expectation.at.first(), test) {
        (Some(key), _) => key == EXIT_CODE,
        (None, Test::Equals(value) | Test::Contains(value)) => value.item(EXIT_CODE).is_some(),
        (None, _) => false,
    };
    expectation.tests.iter().any(tests_it) || within(expectation).any(tests_the_exit_code)
}
