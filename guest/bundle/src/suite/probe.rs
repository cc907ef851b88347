//! Turns a probe as it is written, with one of its rows, into a call and its expectations.

use std::{collections::BTreeMap, ops::Range};

use probate_protocol::{
    bundle::{Mount, ProbeSpec},
    subject::{Arguments, Call, Look, Origin, Request, Step, Target, Value},
};
use toml::Spanned;

use super::{
    corpus,
    expectation::{Expectation, beneath, look_at},
    format,
    literal::{Literal, Table},
    mistake::Mistake,
    property::Property,
    row::Copy,
    script,
    start::Start,
    values::{Context, attribute_path},
};

pub struct Probe {
    pub id: String,
    /// The id as it is written, which all its rows share.
    pub family: String,
    pub module: String,
    pub start: Start,
    /// What `call`, `get` or `run` says.
    pub target: String,
    pub call: Call,
    pub expectations: Vec<Expectation>,
    /// Whether it fails if its result has to be awaited or drained.
    pub direct: bool,
    pub needs_state: bool,
    /// Whether what it gave is still wanted once it has been judged.
    pub keeps_answer: bool,
    /// Whether it is a row of a corpus, whose arguments the suite does not show.
    pub is_of_corpus: bool,
    /// Where its arguments are drawn. It then has no expectations of its own.
    pub property: Option<Property>,
    pub mounts: Vec<Mount>,
}

impl Probe {
    /// `place` is where a mistake in the row is reported.
    pub(super) fn read(
        suite: &format::Suite,
        written: &format::Probe,
        id: String,
        row: &format::Row,
        place: &Range<usize>,
    ) -> Result<Self, Mistake> {
        Self::read_with(suite, written, id, row, None, place)
    }

    /// `data` is a row of its corpus.
    pub(super) fn read_with(
        suite: &format::Suite,
        written: &format::Probe,
        id: String,
        row: &format::Row,
        data: Option<&corpus::Row>,
        place: &Range<usize>,
    ) -> Result<Self, Mistake> {
        let at = |span: Range<usize>| {
            let id = &id;
            move |message: String| Mistake::at(span, format!("probe `{id}`: {message}"))
        };
        let module = written.module.as_ref().unwrap_or(suite.module.get_ref());
        let run = written.run.as_ref();
        let (started, start) =
            run.map_or((module.as_str(), Start::Import), |run| script::parts(run.get_ref()));
        let mut context = Context::new([&row.values, &suite.values]);
        context.row = data;
        context.kept = suite.setup.iter().filter_map(|step| step.get_ref().name.as_deref()).collect();
        let mut given = Vec::new();
        for step in &written.given {
            given.push(given_step(step.get_ref(), module, &mut context).map_err(at(step.span()))?);
        }

        let (call, get) = (written.call.as_ref(), written.get.as_ref());
        let target_place = call.or(get).or(run).map_or(written.id.span(), Spanned::span);
        let step = if let Some(run) = run {
            script::step(run.get_ref(), written, row, &mut context).map_err(at(target_place))?
        } else if written.stdin.is_some() || written.files.is_some() {
            return Err(at(target_place)("`stdin` and `files` go only with `run`".into()));
        } else {
            let mut step = target(call.map(Spanned::get_ref), get.map(Spanned::get_ref), module, &context)
                .map_err(at(target_place))?;
            if let Some(args) = &written.args {
                add_arguments(&mut step, args.get_ref(), &[], &mut context).map_err(at(args.span()))?;
            }
            if let Some(kwargs) = &written.kwargs {
                add_arguments(&mut step, &[], &kwargs.get_ref().0, &mut context)
                    .map_err(at(kwargs.span()))?;
            }
            let Table(row_kwargs) = &row.kwargs;
            add_arguments(&mut step, &row.args, row_kwargs, &mut context).map_err(at(place.clone()))?;
            step
        };

        context.is_expectation = true;
        let count = step
            .arguments
            .as_ref()
            .filter(|_| run.is_none())
            .map_or(0, |arguments| arguments.positional.len());
        let is_for_another_row = |it: &format::Expectation| {
            data.zip(it.when.as_ref()).is_some_and(|(data, when)| data.meets(when) == Ok(false))
        };
        let own = written
            .expect
            .iter()
            .map(|it| (it.get_ref(), it.span()))
            .filter(|(it, _)| !is_for_another_row(it));
        let expectations = own.chain(row.expect.iter().map(|it| (it, place.clone())));
        let expectations =
            expectations.map(|(it, span)| Expectation::read(it, &mut context, count).map_err(at(span)));
        let expectations = expectations.filter(|it| it.is_ok() || !suite.gives_only_calls);
        let mut expectations = expectations.collect::<Result<Vec<_>, _>>()?;
        if expectations.is_empty() && !written.needs_no_expectation && !suite.gives_only_calls {
            return Err(at(place.clone())("it has no expectation".into()));
        }
        if run.is_some() {
            script::imply_success(&mut expectations).map_err(at(place.clone()))?;
        }

        let mut asked =
            Call { given, step, arguments: BTreeMap::new(), result: Look::default(), explain: false };
        expectations.iter().for_each(|it| it.add_looks(&mut asked));
        Ok(Self {
            id,
            family: written.id.get_ref().clone(),
            module: started.into(),
            start,
            target: call.or(get).or(run).map(|target| target.get_ref().clone()).unwrap_or_default(),
            call: asked,
            direct: written.direct,
            expectations,
            needs_state: context.needs_state,
            keeps_answer: false,
            is_of_corpus: data.is_some(),
            property: None,
            mounts: context.mounts,
        })
    }

    /// One that no suite wrote. It has no id yet.
    pub fn of_the_driver(module: &str, start: Start, call: Call, expectations: Vec<Expectation>) -> Self {
        Self {
            id: String::new(),
            family: String::new(),
            module: module.into(),
            start,
            target: call.step.target.path.join("."),
            call,
            expectations,
            direct: false,
            needs_state: false,
            keeps_answer: false,
            is_of_corpus: false,
            property: None,
            mounts: Vec::new(),
        }
    }

    /// Makes the subject describe what an engine's row copies, even if no expectation looks at it.
    pub(super) fn also_observe(&mut self, copy: &Copy) -> Result<(), String> {
        let count = self.call.step.arguments.as_ref().map_or(0, |arguments| arguments.positional.len());
        if copy.arg.is_some_and(|index| index >= count) {
            return Err(format!("the probe `{}` has only {count} positional arguments", self.id));
        }
        (self.keeps_answer, self.call.result.items) = (true, true);
        let look = look_at(&mut self.call, copy.arg, &copy.at);
        if let Some(each) = &copy.each {
            beneath(look.each.get_or_insert_default(), each);
        }
        Ok(())
    }

    pub fn is_named(&self, name: &str) -> bool {
        // A test also goes by the name of its file, and of its class.
        self.id == name
            || self.family.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
    }

    /// For a property that has passed, the batch that it passed.
    pub fn request(&self) -> Request {
        let passed = self.property.as_ref().and_then(|it| it.passed.get());
        passed.map_or_else(|| Request::Call(self.call.clone()), |it| it.request.clone())
    }

    pub fn order(&self) -> ProbeSpec {
        ProbeSpec {
            mounts: self.mounts.clone(),
            state: self.needs_state,
            patched: false,
            budget_micros: None,
        }
    }

    /// What it calls itself. A script's entry point is handed to the driver.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        let first = self.call.step.arguments.as_ref().and_then(|it| it.positional.first());
        let entry = match first {
            Some(Value::Reference(entry)) if self.start == Start::EntryPoint => Some(entry),
            _ => None,
        };
        self.steps().map(|step| &step.target).chain(entry)
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.call.given.iter().chain([&self.call.step])
    }
}

/// `module` is the one that it calls into, unless it names another.
pub(super) fn given_step<'a>(
    written: &'a format::Given,
    module: &str,
    context: &mut Context<'a>,
) -> Result<Step, String> {
    let module = written.module.as_deref().unwrap_or(module);
    let mut step = target(written.call.as_ref(), written.get.as_ref(), module, context)?;
    add_arguments(&mut step, &written.args, &written.kwargs.0, context)?;
    context.given.push(written.name.as_deref());
    Ok(step)
}

fn target(
    call: Option<&String>,
    get: Option<&String>,
    module: &str,
    context: &Context,
) -> Result<Step, String> {
    let (written, arguments) = match (call, get) {
        (Some(call), None) => (call, Some(Arguments::default())),
        (None, Some(get)) => (get, None),
        _ => return Err("it needs either `call` or `get`".into()),
    };
    attribute_path(module)?;
    let target = match written.strip_prefix('$') {
        Some(reference) => context.reference(reference)?,
        None => Target { origin: Origin::Module(module.into()), path: attribute_path(written)? },
    };
    Ok(Step { target, arguments })
}

fn add_arguments<'a>(
    step: &mut Step,
    args: &'a [Literal],
    kwargs: &'a [(String, Literal)],
    context: &mut Context<'a>,
) -> Result<(), String> {
    let Some(arguments) = &mut step.arguments else {
        return if args.is_empty() && kwargs.is_empty() {
            Ok(())
        } else {
            Err("`get` takes no arguments".into())
        };
    };
    arguments.positional.extend(context.list(args)?);
    for (name, literal) in kwargs {
        arguments.named.retain(|(earlier, _)| earlier != name);
        arguments.named.push((name.clone(), context.value(literal)?));
    }
    Ok(())
}
