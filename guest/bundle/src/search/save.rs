//! Writes findings as probes, in an engine that can be added to the end of the suite.

use probate_common::json::quoted;
use probate_protocol::{
    Sha256,
    bundle::{Mount, SAVED_START, STATE_FOLDER},
    subject::{Call, Origin, Step, TEXTS, Target, Value},
    terminal::escape_controls,
};
use probate_python::is_identifier;

use super::{finding::Finding, likeness::Depth, shape::step_of, spelling::ascii};
use crate::{
    draw::tree,
    expect::observed::{attribute, truthiness},
    suite::{
        LAUNCH, Probe, Suite,
        literal::{Literal, Table},
    },
};

/// A probe's keys, but for its id and its expectation.
#[derive(Clone, PartialEq)]
pub struct Written {
    module: String,
    keys: Vec<(String, Literal)>,
}

/// The name of a `given` step. The one that is called keeps its own, since a suite tells its calls apart by that.
fn step_name(probe: &Probe, index: usize) -> String {
    let called = probe.property.as_ref().map_or(&probe.call.step, |it| step_of(&probe.call, it.step));
    let own = probe.target.strip_prefix('$').and_then(|it| it.split('.').next());
    match (own, format!("step{}", index + 1)) {
        (Some(own), _) if called.target.origin == Origin::Given(index) => own.into(),
        (Some(own), name) if own == name => format!("{name}_"),
        (_, name) => name,
    }
}

/// What follows the `$`, if it is the result of a `given` or set-up step.
fn reference(probe: &Probe, target: &Target) -> Option<String> {
    match &target.origin {
        Origin::Given(index) => Some([&[step_name(probe, *index)], &target.path[..]].concat().join(".")),
        Origin::Module(module) if module == LAUNCH => Some(target.path.get(1..)?.join(".")),
        _ => None,
    }
}

fn literal(probe: &Probe, value: &Value, mounts: &[Mount]) -> Literal {
    let all = |items: &[Value]| Literal::Array(items.iter().map(|it| literal(probe, it, mounts)).collect());
    Literal::of(value).unwrap_or_else(|| match value {
        Value::Path(path) if path[1..] == *STATE_FOLDER => Literal::tagged("$state", Literal::Bool(true)),
        Value::Path(path) => {
            let files = tree::written(&path[1..], mounts).into_iter();
            let files = files.map(|(name, text)| (name, Literal::Str(text))).collect();
            Literal::tagged("$tree", Literal::Table(Table(files)))
        }
        Value::Reference(target) => Literal::tagged(
            "$ref",
            Literal::Str(reference(probe, target).unwrap_or_else(|| target.path.join("."))),
        ),
        Value::List(items) => all(items),
        Value::Tuple(items) => Literal::tagged("$tuple", all(items)),
        Value::Set(items) => Literal::tagged("$set", all(items)),
        Value::Dict(entries) => Literal::tagged(
            "$dict",
            Literal::Array(entries.iter().map(|(key, it)| all(&[key.clone(), it.clone()])).collect()),
        ),
        _ => Literal::Null,
    })
}

pub fn arguments(probe: &Probe, step: &Step, mounts: &[Mount]) -> (Vec<Literal>, Table) {
    let positional = step.arguments.iter().flat_map(|it| &it.positional).map(|it| literal(probe, it, mounts));
    let named = step
        .arguments
        .iter()
        .flat_map(|it| &it.named)
        .map(|(name, it)| (name.clone(), literal(probe, it, mounts)));
    (positional.collect(), Table(named.collect()))
}

pub fn written(probe: &Probe, call: &Call, mounts: &[Mount]) -> Written {
    let module = &probe.module;
    let keys = |step: &Step| {
        let ((args, kwargs), mut keys) = (arguments(probe, step, mounts), Vec::new());
        let name = match (reference(probe, &step.target), &step.target.origin) {
            (Some(name), _) => format!("${name}"),
            (_, Origin::Module(own)) if own != module => {
                keys.push(("module".to_owned(), Literal::Str(own.clone())));
                step.target.path.join(".")
            }
            _ => step.target.path.join("."),
        };
        let verb = if step.arguments.is_some() { "call" } else { "get" };
        keys.push((verb.into(), Literal::Str(name)));
        keys.extend((!args.is_empty()).then(|| ("args".into(), Literal::Array(args))));
        keys.extend((!kwargs.0.is_empty()).then(|| ("kwargs".into(), Literal::Table(kwargs))));
        keys
    };
    let named = |(index, step): (usize, &Step)| {
        let name = ("name".to_owned(), Literal::Str(step_name(probe, index)));
        Literal::Table(Table([name].into_iter().chain(keys(step)).collect()))
    };
    let given = (!call.given.is_empty())
        .then(|| ("given".into(), Literal::Array(call.given.iter().enumerate().map(named).collect())));
    Written { module: module.into(), keys: given.into_iter().chain(keys(&call.step)).collect() }
}

pub fn expecting(value: &Value) -> Option<String> {
    let by_text = attribute(value, TEXTS[0]).and_then(Value::as_step).filter(|it| !it.contains(" at 0x"));
    let equal = Literal::of(value.plain()).map(|it| format!("equals = {it}"));
    let test = equal
        .or(by_text.map(|it| format!("str = {}", quoted(it))))
        .or(truthiness(value).map(|it| format!("truthy = {it}")));
    Some(format!("{{ {} }}", test?))
}

/// The same, and what an object holds, and what the positional ones of these arguments do.
pub fn expecting_all(value: &Value, arguments: &[(Value, Value)]) -> Option<String> {
    let mut all = Vec::from_iter(expecting(value));
    if Literal::of(value.plain()).is_none() || matches!(value, Value::Object(it) if !it.attributes.is_empty())
    {
        expect_parts("", "", &Depth::All.outline(value), &mut all);
    }
    for (key, outline) in arguments {
        if let Value::Int(index) = key {
            expect_at(&format!("arg = {index}, "), "", outline, &mut all);
        }
    }
    (!all.is_empty()).then(|| all.join(", "))
}

fn expect_at(arg: &str, at: &str, outline: &Value, all: &mut Vec<String>) {
    let place = if at.is_empty() { arg.into() } else { format!("{arg}at = {}, ", quoted(at)) };
    match (outline, Literal::of(outline)) {
        // So an outline names an object that shows nothing.
        (Value::Str(text), _) if text.starts_with('<') && text.ends_with('>') => {}
        (_, Some(literal)) => all.push(format!("{{ {place}equals = {literal} }}")),
        (Value::List(items) | Value::Tuple(items), _) => {
            all.push(format!("{{ {place}len = {} }}", items.len()));
            expect_parts(arg, at, outline, all);
        }
        _ => expect_parts(arg, at, outline, all),
    }
}

fn expect_parts(arg: &str, at: &str, outline: &Value, all: &mut Vec<String>) {
    const MOST: usize = 32;
    let parts: Vec<(String, &Value)> = match outline {
        Value::List(items) | Value::Tuple(items) => {
            items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        Value::Dict(entries) => {
            entries.iter().filter_map(|(key, it)| Some((key.as_step()?.into(), it))).collect()
        }
        Value::Object(object) => {
            let public = object
                .fields
                .iter()
                .flatten()
                .filter(|(name, _)| is_identifier(name) && !name.starts_with('_'));
            public.map(|(name, it)| (name.clone(), it)).collect()
        }
        _ => Vec::new(),
    };
    for (name, part) in parts {
        if all.len() < MOST {
            expect_at(arg, &format!("{at}/{}", name.replace('~', "~0").replace('/', "~1")), part, all);
        }
    }
}

pub fn raising(class: &str) -> Option<String> {
    class.split('.').all(is_identifier).then(|| format!("{{ raises = {} }}", quoted(class)))
}

pub fn probes(suite: &Suite, findings: &[Finding]) -> String {
    engine(suite, findings, "Fill in each `todo`")
}

/// Those that catch mutants.
pub fn offers(suite: &Suite, findings: &[Finding]) -> String {
    engine(suite, findings, "Each answer is the bundle's own. Check that it is right")
}

/// Ids come from what the probes say, so that those of several searches can stand in one suite.
fn engine(suite: &Suite, findings: &[Finding], advice: &str) -> String {
    let mut text = String::new();
    let id = |word: &str, content: &str, is_taken: &dyn Fn(&str) -> bool| {
        let ids = (0..).map(|turn| {
            format!("{word}_{:.8}", Sha256::of(format!("{turn}{content}").as_bytes()).to_string())
        });
        { ids }.find(|id| !is_taken(id)).expect("the ids never end")
    };
    for Finding { kind, message, written, expect, .. } in findings {
        let mut body = if written.module == suite.module {
            String::new()
        } else {
            format!("module = {}\n", quoted(&written.module))
        };
        body.extend(written.keys.iter().map(|(key, value)| format!("{key} = {value}\n")));
        let todo = || "{ todo = \"what should this call give?\" }".into();
        body += &format!("expect = [{}]\n", expect.clone().unwrap_or_else(todo));
        let is_taken = |id: &str| text.contains(id) || suite.probes.iter().any(|it| it.is_named(id));
        let id = id(&format!("{kind:?}").to_lowercase(), &body, &is_taken);
        text +=
            &format!("\n# {}\n[[engine.probe]]\nid = \"{id}\"\n{}", escape_controls(message), ascii(&body));
    }
    if text.is_empty() {
        return format!("{SAVED_START}# There was nothing.\n");
    }
    let engine = id("found", &text, &|id| suite.engines.iter().any(|it| it.id == id));
    format!(
        "{SAVED_START}# {advice}, and add this file to the end of the suite.\n\n[[engine]]\nid = \"{engine}\"\n{text}"
    )
}
