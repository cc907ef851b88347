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

/// A script that fails must not pass because its probe looked only at what it printed. So its exit code must be 0,
/// unless what holds of the probe's own expectations speaks of that.
pub fn imply_success(expectations: &mut Vec<Expectation>) -> Result<(), String> {
    expectations.iter().try_for_each(check)?;
    if !expectations.iter().any(may_settle) {
        expectations.push(success(Vec::new()));
    } else if !expectations.iter().any(settles) {
        expectations.iter_mut().filter(|it| may_settle(it)).for_each(settle);
    }
    Ok(())
}

fn success(any_of: Vec<Expectation>) -> Expectation {
    let tests = vec![Test::Equals(Value::Int("0".into()))];
    Expectation { at: vec![EXIT_CODE.into()], tests, any_of, ..Expectation::default() }
}

/// Asks for success in each alternative that says nothing of how the script ended.
fn settle(expectation: &mut Expectation) {
    if !may_settle(expectation) {
        *expectation = success(vec![std::mem::take(expectation)]);
    } else if !settles(expectation) {
        expectation.any_of.iter_mut().for_each(settle);
    }
}

fn may_settle(expectation: &Expectation) -> bool {
    settles(expectation) || expectation.any_of.iter().any(may_settle)
}

/// Whether it speaks of how the script ended, whichever alternative holds.
fn settles(expectation: &Expectation) -> bool {
    let Expectation { raises, any_of, not, .. } = expectation;
    raises.is_some()
        || tests_the_exit_code(expectation)
        || not.as_deref().is_some_and(denies_a_code)
        || !any_of.is_empty() && any_of.iter().all(settles)
}

fn denies_a_code(denied: &Expectation) -> bool {
    tests_the_exit_code(denied) || within(denied).any(denies_a_code)
}

fn within(expectation: &Expectation) -> impl Iterator<Item = &Expectation> {
    expectation.any_of.iter().chain(expectation.not.as_deref())
}

fn check(expectation: &Expectation) -> Result<(), String> {
    match expectation.at.first().filter(|_| expectation.raises.is_none()) {
        Some(key) if !RESULT_KEYS.contains(&key.as_str()) => {
            Err(format!("a script gives /exit_code, /stdout and /stderr, and no /{key}"))
        }
        None if expectation.raises.is_none()
            && expectation.tests.iter().any(|it| matches!(it, Test::Contains(Value::Str(_)))) =>
        {
            Err("`contains` would search the names of a script's results; add `at = \"/stdout\"` or `/stderr`".into())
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
    expectation.tests.iter().any(tests_it)
}
