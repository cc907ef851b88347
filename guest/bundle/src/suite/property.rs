//! Turns a property as it is written into a probe whose arguments are still to be drawn.

use std::{cell::OnceCell, collections::HashMap, ops::Range};

use probate_common::json;
use probate_protocol::subject::{Request, Value};
use toml::Spanned;

use super::{
    format,
    literal::{Literal, Table},
    mistake::Mistake,
    probe::Probe,
    search_format,
    values::attribute_path,
};
use crate::draw::{domain::Domain, input::Input, random::Random};

const USUAL_CASES: usize = 2000;
const MAX_CASES: usize = 1_000_000;

pub struct Property {
    /// The step whose arguments are drawn: one of `given`, or else the call itself.
    pub step: usize,
    /// Which of its positional arguments.
    pub drawn: Range<usize>,
    /// One for each of those. There are none where the inputs come from changing the suite's examples.
    pub domains: Vec<Domain>,
    pub claim: Claim,
    pub raises: Vec<String>,
    pub cases: usize,
    /// What a check drew and the bundle passed, to be put to each mutant.
    pub passed: OnceCell<Passed>,
}

pub struct Passed {
    pub request: Request,
    /// Each with the reference's reply, if there is one.
    pub cases: Vec<(Input, Option<probate_protocol::subject::Reply>)>,
}

pub enum Claim {
    AcceptsExactly,
    AcceptsOnly,
    /// The probe holds the expectations.
    Expect(Box<Probe>),
    Agrees {
        source: String,
        path: Vec<String>,
    },
    RoundTrip,
}

/// The bytes of each file beside the suite that a property names.
pub type Files = HashMap<String, Vec<u8>>;

impl search_format::Property {
    pub fn files(&self) -> Vec<&str> {
        let written =
            [&self.accepts_exactly, &self.accepts_only, &self.inputs].into_iter().flatten().flat_map(each);
        let schemas = written.filter_map(|it| {
            if let Literal::Table(it) = it { it.get("schema_file")?.as_str() } else { None }
        });
        schemas.chain(self.agrees_with.iter().map(|it| it.file.as_str())).collect()
    }
}

fn each(written: &Literal) -> &[Literal] {
    if let Literal::Array(all) = written { all } else { std::slice::from_ref(written) }
}

/// A call with no expectation.
pub fn bare_probe(id: &Spanned<String>, call: Spanned<String>) -> format::Probe {
    format::Probe {
        id: id.clone(),
        module: None,
        given: Vec::new(),
        call: Some(call),
        get: None,
        args: None,
        kwargs: None,
        expect: Vec::new(),
        direct: false,
        rows: Vec::new(),
        rows_file: None,
        run: None,
        stdin: None,
        files: None,
        corpus: None,
        needs_no_expectation: true,
    }
}

/// `examples` are the suite's ordinary probes.
pub fn read<'a>(
    suite: &format::Suite,
    written: search_format::Property,
    examples: impl Iterator<Item = &'a Probe>,
    files: &Files,
) -> Result<Probe, Mistake> {
    let search_format::Property { id, module, given, call, mut args, kwargs, arg, expect, .. } = written;
    let (place, name) = (id.span(), call.get_ref().clone());
    let mistake = |why: &str| Mistake::at(place.clone(), format!("property `{id}`: {why}"));
    let accepted = written.accepts_exactly.as_ref().or(written.accepts_only.as_ref());
    let claims = [&written.accepts_exactly, &written.accepts_only].map(Option::is_some).into_iter();
    let claims =
        claims.chain([!expect.is_empty(), written.agrees_with.is_some(), written.round_trip.is_some()]);
    if claims.filter(|is_made| *is_made).count() != 1 {
        return Err(mistake(
            "it needs exactly one of accepts_exactly, accepts_only, expect, agrees_with and round_trip",
        ));
    }
    if accepted.is_some() && written.inputs.is_some() {
        return Err(mistake("what it accepts is also what it draws from, so it takes no `inputs`"));
    }
    let own_module = module.as_ref().unwrap_or(suite.module.get_ref());
    let examples =
        examples.filter(|it| it.target == name && it.module == *own_module && it.property.is_none());
    let examples: Vec<&[Value]> =
        examples.filter_map(|it| Some(&*it.call.step.arguments.as_ref()?.positional)).collect();
    let domain = |(index, written): (usize, &Literal)| {
        let has = |test: fn(&Value) -> bool| examples.iter().any(|it| it.get(arg + index).is_some_and(test));
        domain(
            written,
            has(|it| matches!(it, Value::Bytes(_))) && !has(|it| matches!(it, Value::Str(_))),
            files,
        )
    };
    let domains = accepted.or(written.inputs.as_ref()).map_or(&[][..], each).iter().enumerate().map(domain);
    let domains = domains.collect::<Result<Vec<_>, _>>().map_err(|why| mistake(&why))?;
    let count = match examples.iter().map(|it| it.len()).max().and_then(|most| most.checked_sub(args.len())) {
        _ if !domains.is_empty() => domains.len(),
        Some(count @ 1..) if accepted.is_none() && expect.is_empty() => count,
        _ => return Err(mistake("it needs `inputs` to draw from; named arguments are never drawn")),
    };
    let cases = written.cases.unwrap_or(USUAL_CASES);
    if arg > args.len() || !(1..=MAX_CASES).contains(&cases) {
        return Err(mistake("`arg` is at most the number of `args`, and `cases` goes from 1 to 1000000"));
    }
    if written.round_trip.is_some() && count != 1 || expect.iter().any(|it| it.get_ref().arg.is_some()) {
        return Err(mistake("a round trip draws one argument, and an expectation here looks at no `arg`"));
    }
    written
        .raises
        .iter()
        .try_for_each(|class| attribute_path(class).map(drop))
        .map_err(|why| mistake(&why))?;

    args.splice(arg..arg, vec![Literal::Null; count]);
    let mut as_probe = format::Probe { module, given, kwargs, ..bare_probe(&id, call) };
    let step = as_probe.given.len();
    if let Some(back) = &written.round_trip {
        let kwargs = as_probe.kwargs.take().map(Spanned::into_inner).unwrap_or_default();
        let (result, args) = ("_result".to_owned(), std::mem::take(&mut args));
        let there = format::Given {
            name: Some(result),
            module: None,
            call: Some(name.clone()),
            get: None,
            args,
            kwargs,
        };
        as_probe.given.push(Spanned::new(place.clone(), there));
        as_probe.call = Some(Spanned::new(place.clone(), back.clone()));
    }
    args.extend(written.round_trip.iter().map(|_| Literal::tagged("$ref", Literal::Str("_result".into()))));
    as_probe.args = Some(Spanned::new(place.clone(), args));
    let read =
        |it: &format::Probe| Probe::read(suite, it, id.get_ref().clone(), &format::Row::default(), &place);
    let mut probe = read(&as_probe)?;
    probe.target.clone_from(&name);
    let claim = if let Some(reference) = written.agrees_with {
        let source = probate_python::Module::parse(&files[&reference.file]);
        let source = source.map_err(|_| mistake(&format!("{} is not valid Python", reference.file)))?;
        let path = attribute_path(reference.call.as_ref().unwrap_or(&name)).map_err(|why| mistake(&why))?;
        Claim::Agrees { source: probate_python::text::without_coding_line(source.text), path }
    } else if !expect.is_empty() {
        let expecting = read(&format::Probe { expect, ..as_probe })?;
        probe.call.clone_from(&expecting.call);
        Claim::Expect(Box::new(expecting))
    } else if written.round_trip.is_some() {
        probe.call.result.compared = true;
        Claim::RoundTrip
    } else if written.accepts_only.is_some() {
        Claim::AcceptsOnly
    } else {
        Claim::AcceptsExactly
    };
    let (drawn, raises, passed) = (arg..arg + count, written.raises, OnceCell::new());
    probe.property = Some(Property { step, drawn, domains, claim, raises, cases, passed });
    Ok(probe)
}

fn domain(written: &Literal, is_bytes: bool, files: &Files) -> Result<Domain, String> {
    let entries = if let Literal::Table(Table(entries)) = written { entries.as_slice() } else { &[] };
    let mut entries: Vec<(&str, &Literal)> = entries.iter().map(|(key, item)| (key.as_str(), item)).collect();
    entries.sort_by_key(|(key, _)| *key);
    let domain = match (written, entries.as_slice()) {
        (Literal::Str(pattern), _) | (_, &[("pattern", Literal::Str(pattern))]) => Domain::pattern(pattern, is_bytes),
        (_, [("bytes", Literal::Bool(is_bytes)), ("pattern", Literal::Str(pattern))]) => Domain::pattern(pattern, *is_bytes),
        (_, [("range", Literal::Array(ends))]) if let [low, high] = ends.as_slice() => Domain::range(data(low), data(high)),
        (_, [("schema", schema)]) => Domain::schema(&data(schema)),
        (_, [("schema_file", Literal::Str(name))]) => {
            Domain::schema(&data(&json::parse(&files[name]).map_err(|error| format!("{name}: {error}"))?))
        }
        _ => Err("inputs are a pattern, or a table with one of pattern, range = [low, high], schema and schema_file".into()),
    }?;
    match domain.sample(&mut Random::new(&"0".parse()?, "")) {
        Some(_) => Ok(domain),
        None => Err("nothing could be drawn that lies within its inputs; loosen them".into()),
    }
}

/// In a schema a key that begins with `$` is only a key, but for the `$none` that TOML needs.
fn data(literal: &Literal) -> Value {
    match literal {
        Literal::Table(table) if table.get("$none").is_some() => Value::None,
        Literal::Table(Table(entries)) => {
            Value::Dict(entries.iter().map(|(key, item)| (Value::Str(key.clone()), data(item))).collect())
        }
        Literal::Array(items) => Value::List(items.iter().map(data).collect()),
        Literal::Moment(moment) => Value::Str(moment.to_string()),
        scalar => super::values::Context::new([&Table::default(); 2]).value(scalar).unwrap_or(Value::None),
    }
}
