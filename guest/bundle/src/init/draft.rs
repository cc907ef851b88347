//! Writes a draft's text.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
};

use probate_common::json::quoted;
use ruff_python_ast::{Expr, ParameterWithDefault, Stmt, StmtClassDef, StmtFunctionDef};

use super::{
    doctest::{self, Example},
    exports::{self, Place},
    selection::Named,
    translate::Translator,
};
use crate::suite::literal::{Literal, Table};

const PREFACE: &str = "\
# A DRAFT, made from the bundle's own examples. These are the sender's own claims: a pass shows that
# the code agrees with its documentation, and not that either is right. Add what you need to be true,
# then remove the `claims` line.
";

const MUTATION: &str = "
# What `check --mutate` edits, besides conditions, statements and returns.
[mutation]
also = [\"numbers\", \"strings\", \"operators\", \"patterns\"]
";

const RECORDED_PREFACE: &str = "\
# RECORDED from the bundle's own answers. This is the sender's behaviour, right or wrong: a pass shows only that
# it has not changed. Correct what should be otherwise, add what you need to be true, then remove the `claims` line.
";

const BLANKS: &str = "
# The public functions that no example calls. While a `todo` is left, the suite is refused: fill each
# in, have `probate record` do so, or delete it. To start without any, delete from here to the end.
";

/// Holds the probes that have a `todo`.
pub const UNFILLED_ENGINE: &str = "unfilled";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    ToEdit,
    /// Examples give only their calls.
    ToRecord,
}

pub struct Draft<'a> {
    purpose: Purpose,
    main: &'a Named<'a>,
    modules: HashSet<String>,
    chosen: HashSet<&'a str>,
    public_places: HashMap<Place, Place>,
    ids: HashSet<String>,
    /// The last name of everything that an example calls.
    called: HashSet<String>,
    engines: String,
    /// Each with the names of its function: where that is defined, and where it is offered.
    pub blanks: Vec<([String; 2], String)>,
    pub probes: usize,
    pub left_out: usize,
}

fn last_name(dotted: &str) -> String {
    dotted.rsplit('.').next().unwrap_or(dotted).into()
}

fn unfilled() -> Table {
    Table::default().with("todo", "what must come of this call".into())
}

fn constructor(class: &StmtClassDef) -> Option<&StmtFunctionDef> {
    let mut functions = class.body.iter().filter_map(Stmt::as_function_def_stmt);
    functions.rfind(|it| ["__init__", "__new__"].contains(&it.name.as_str()))
}

/// A call of `target`, with a `$todo` for each argument that `function` requires. The first `bound` are not given.
fn blank_call(target: &str, function: Option<&StmtFunctionDef>, bound: usize, source: &str) -> Table {
    let step = Table::default().with("call", target.into());
    let Some(parameters) = function.map(|it| &it.parameters) else {
        return step.with("args", Literal::Array(Vec::new()));
    };
    let todo = |it: &ParameterWithDefault| {
        let with_annotation = Some(&source[it.parameter.range]).filter(|text| text.len() <= 100);
        Literal::tagged("$todo", with_annotation.unwrap_or(it.name()).into())
    };
    let is_required = |it: &&ParameterWithDefault| it.default.is_none();
    let args =
        parameters.posonlyargs.iter().chain(&parameters.args).skip(bound).filter(is_required).map(todo);
    let kwargs: Vec<_> = parameters
        .kwonlyargs
        .iter()
        .filter(is_required)
        .map(|it| (it.name().to_string(), todo(it)))
        .collect();
    let step = step.with("args", Literal::Array(args.collect()));
    if kwargs.is_empty() { step } else { step.with("kwargs", Literal::Table(Table(kwargs))) }
}

impl<'a> Draft<'a> {
    /// The first of `chosen` is the main module.
    pub fn new(all: &[Named], chosen: &[&'a Named<'a>], purpose: Purpose) -> Self {
        Self {
            purpose,
            main: chosen[0],
            modules: all.iter().map(|it| it.name.clone()).collect(),
            chosen: chosen.iter().map(|it| it.name.as_str()).collect(),
            public_places: exports::public_places(all, chosen),
            ids: HashSet::from([UNFILLED_ENGINE.into()]),
            called: HashSet::new(),
            engines: String::new(),
            blanks: Vec::new(),
            probes: 0,
            left_out: 0,
        }
    }

    pub fn module(&mut self, own: &Named) {
        let mut text = String::new();
        self.body(&own.module.tree().body, own, None, &mut text);
        self.engine(&format!("{}.examples", own.name), &text);
    }

    /// A distribution's metadata ends in its README. Only the examples that call a chosen module count.
    pub fn description(&mut self, metadata: &str) {
        let mut text = String::new();
        for examples in doctest::paragraphs(metadata) {
            self.examples(&examples, self.main, None, &mut text);
        }
        self.engine("readme.examples", &text);
    }

    fn engine(&mut self, label: &str, probes: &str) {
        if !probes.is_empty() {
            let id = self.id(label);
            let _ = write!(self.engines, "\n[[engine]]\nid = {id}\n{probes}");
        }
    }

    /// That of a module, or of a class with its dotted name.
    fn body(&mut self, body: &[Stmt], own: &Named, class: Option<(&str, &StmtClassDef)>, text: &mut String) {
        self.docstring(body, own, class.map_or(&own.name, |(path, _)| path), text);
        let within = |name: &str| class.map_or_else(|| name.to_owned(), |(path, _)| format!("{path}.{name}"));
        for statement in body {
            match statement {
                Stmt::ClassDef(inner) => {
                    let path = within(&inner.name);
                    let is_an_error =
                        ["Error", "Exception", "Warning"].iter().any(|it| inner.name.ends_with(it));
                    if let Some(function) = constructor(inner).filter(|_| !is_an_error) {
                        self.blank(own, &path, function, 1, None);
                    }
                    self.body(&inner.body, own, Some((&path, inner)), text);
                }
                Stmt::FunctionDef(function) => {
                    let dotted = within(&function.name);
                    self.docstring(&function.body, own, &dotted, text);
                    let mut marks =
                        function.decorator_list.iter().filter_map(|it| it.expression.as_name_expr());
                    let mark = marks
                        .find(|it| ["overload", "staticmethod", "classmethod"].contains(&it.id.as_str()));
                    match (mark.map(|it| it.id.as_str()), class) {
                        (Some("overload"), _) => {}
                        (Some("staticmethod"), _) | (_, None) => self.blank(own, &dotted, function, 0, None),
                        (Some(_), _) => self.blank(own, &dotted, function, 1, None),
                        (None, Some((_, class))) if function.decorator_list.is_empty() => {
                            self.blank(own, &dotted, function, 1, Some(class))
                        }
                        (None, Some(_)) => {}
                    }
                }
                _ => {}
            }
        }
    }

    fn docstring(&mut self, body: &[Stmt], own: &Named, label: &str, text: &mut String) {
        if let Some(Expr::StringLiteral(docstring)) =
            body.first().and_then(Stmt::as_expr_stmt).map(|it| &*it.value)
        {
            self.examples(&doctest::examples(docstring.value.to_str()), own, Some(label), text);
        }
    }

    /// Those of a README have no `label`.
    fn examples(&mut self, examples: &[Example], own: &Named, label: Option<&str>, text: &mut String) {
        let (probes, left_out) = Translator::new(&self.modules, (&own.name, own.module)).translate(examples);
        self.left_out += label.map_or(0, |_| left_out);
        for probe in probes {
            let steps = || probe.given.iter().chain([&probe.step]);
            let modules = steps()
                .filter_map(|step| step.get("module")?.as_str())
                .filter(|it| self.modules.contains(*it));
            let modules: Vec<_> = modules.collect();
            if label.is_none() && (modules.is_empty() || !modules.iter().all(|it| self.chosen.contains(it))) {
                continue;
            }
            self.probes += 1;
            self.called.extend(steps().filter_map(|step| step.get("call")?.as_str()).map(last_name));
            let module = probe.step.get("module").and_then(Literal::as_str).unwrap_or(&own.name);
            let expect = if self.purpose == Purpose::ToRecord { unfilled() } else { probe.expect };
            *text += &self.probe(label.unwrap_or("readme"), module, &probe.given, &probe.step, expect);
        }
    }

    /// `dotted` is its name where it is defined. A method is called on an instance of its `class`.
    fn blank(
        &mut self,
        own: &Named,
        dotted: &str,
        function: &StmtFunctionDef,
        bound: usize,
        class: Option<&StmtClassDef>,
    ) {
        let (top, rest) = dotted.split_at(dotted.find('.').unwrap_or(dotted.len()));
        let place = self.public_places.get(&(own.name.clone(), top.into())).filter(|_| !rest.contains("._"));
        let Some((module, offered)) = place.map(|(module, name)| (module.clone(), format!("{name}{rest}")))
        else {
            return;
        };
        let source = &own.module.text;
        let (given, target) = match (class, offered.rsplit_once('.')) {
            (Some(class), Some((path, name))) => {
                let Table(call) = blank_call(path, constructor(class), 1, source);
                (Some(Table([vec![("name".into(), "it".into())], call].concat())), format!("$it.{name}"))
            }
            _ => (None, offered.clone()),
        };
        let step = blank_call(&target, Some(function), bound, source);
        let probe = self.probe(&offered, &module, given.as_slice(), &step, unfilled());
        self.blanks.push(([last_name(dotted), last_name(&offered)], probe));
    }

    fn probe(&mut self, label: &str, module: &str, given: &[Table], step: &Table, expect: Table) -> String {
        let mut text = format!("\n[[engine.probe]]\nid = {}\n", self.id(label));
        text.extend((module != self.main.name).then(|| format!("module = {}\n", quoted(module))));
        let own_keys = |step: &Table| {
            step.0
                .iter()
                .filter(|(key, value)| key != "module" || value.as_str() != Some(module))
                .cloned()
                .collect::<Vec<_>>()
        };
        if !given.is_empty() {
            let steps: String =
                given.iter().map(|step| format!("  {},\n", Literal::Table(Table(own_keys(step))))).collect();
            text += &format!("given = [\n{steps}]\n");
        }
        text.extend(own_keys(step).iter().map(|(key, value)| format!("{key} = {value}\n")));
        text + &format!("expect = [{}]\n", Literal::Table(expect))
    }

    /// Quoted, and not yet taken.
    fn id(&mut self, label: &str) -> String {
        let label: String = label
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' })
            .take(140)
            .collect();
        let numbered =
            (1..).map(|number| if number == 1 { label.clone() } else { format!("{label}-{number}") });
        quoted(&numbered.into_iter().find(|id| self.ids.insert(id.clone())).unwrap_or_default())
    }

    /// Nothing if there is no probe.
    pub fn finish(&mut self) -> Option<String> {
        self.blanks.retain(|(names, _)| !names.iter().any(|name| self.called.contains(name)));
        (self.probes + self.blanks.len() > 0).then_some(())?;
        self.ids.clear();
        let (preface, note) = match self.purpose {
            Purpose::ToEdit => (PREFACE, BLANKS),
            Purpose::ToRecord => (RECORDED_PREFACE, "\n"),
        };
        let (id, module) = (self.id(&self.main.name), quoted(&self.main.name));
        let mut text = format!(
            "{preface}\nid = {id}\nmodule = {module}\nclaims = \"sender\"\n{MUTATION}{}",
            self.engines
        );
        text.extend(self.blanks.first().map(|_| format!("{note}[[engine]]\nid = \"{UNFILLED_ENGINE}\"\n")));
        text.extend(self.blanks.iter().map(|(_, probe)| probe.as_str()));
        Some(text)
    }
}
