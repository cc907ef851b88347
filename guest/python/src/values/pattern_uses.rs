//! Which literals are regular expressions, or pieces of one, as far as the module itself shows.

use std::collections::HashMap;

use ruff_python_ast::{
    Expr, ExprAttribute, ExprCall, Operator, Stmt,
    visitor::{self, Visitor},
};
use ruff_text_size::{Ranged, TextSize};

use super::literal::Fields;
use crate::module::Module;

/// Those of `re` that take a pattern. All but the first are also the methods of one.
const FUNCTIONS: [&str; 9] =
    ["compile", "match", "fullmatch", "search", "findall", "finditer", "split", "sub", "subn"];

#[derive(Clone, Copy, Default)]
pub struct Use {
    pub is_verbose: bool,
    /// Only `match` and `fullmatch` are given it, so a `^` at its start changes nothing.
    pub starts_anchored: bool,
    /// Only `fullmatch` is.
    pub ends_anchored: bool,
    pub fields: Fields,
}

impl Use {
    fn by(function: &str) -> Self {
        let ends_anchored = function == "fullmatch";
        Self { starts_anchored: ends_anchored || function == "match", ends_anchored, ..Self::default() }
    }

    fn and(self, other: Self) -> Self {
        Self {
            is_verbose: self.is_verbose || other.is_verbose,
            starts_anchored: self.starts_anchored && other.starts_anchored,
            ends_anchored: self.ends_anchored && other.ends_anchored,
            ..self
        }
    }
}

/// `b`, of `b` and of `a.b`.
pub fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(it) => Some(it.id.as_str()),
        Expr::Attribute(it) => Some(it.attr.as_str()),
        _ => None,
    }
}

/// By where each literal begins.
pub fn of(module: &Module, body: &[Stmt]) -> HashMap<TextSize, Use> {
    let mut all = Contents::default();
    all.visit_body(body);

    // How each compiled pattern is used: by its name, or by where the call that makes it ends.
    let (mut by_name, mut by_call) = (HashMap::new(), HashMap::new());
    for it in all.attributes.iter().filter(|it| FUNCTIONS[1..].contains(&it.attr.as_str())) {
        match last_name(&it.value) {
            Some(name) => merge(&mut by_name, name, Use::by(&it.attr)),
            None => merge(&mut by_call, it.value.end(), Use::by(&it.attr)),
        }
    }
    by_call
        .extend(all.assignments.iter().filter_map(|(name, value)| Some((value.end(), *by_name.get(name)?))));

    let mut marks = Marks::default();
    for call in &all.calls {
        let Some(function) = function_of_re(module, call) else { continue };
        let Some(pattern) = call.arguments.find_argument_value("pattern", 0) else { continue };
        let used = by_call.get(&call.end()).copied().filter(|_| function == "compile");
        let mut flags = Contents::default();
        flags.visit_arguments(&call.arguments);
        let is_verbose = flags.names.iter().any(|name| matches!(*name, "X" | "VERBOSE"));
        marks.add(pattern, Use { is_verbose, ..used.unwrap_or(Use::by(function)) });
    }
    // A piece is defined before the pattern that it goes into.
    for (name, value) in all.assignments.iter().rev() {
        let says_so = value.is_string_literal_expr()
            && name.to_lowercase().split('_').any(|it| matches!(it, "re" | "regex" | "regexp" | "pattern"));
        if let Some(used) = marks.names.get(name).copied().or(says_so.then(Use::default)) {
            marks.add(value, used);
        }
    }
    let named: HashMap<_, _> =
        all.templates.iter().filter_map(|&(it, fields)| Some((last_name(it)?, fields))).collect();
    let assigned = all.assignments.iter().filter_map(|&(name, value)| Some((value, *named.get(name)?)));
    for (template, fields) in assigned.chain(all.templates.iter().copied()) {
        marks.literals.entry(template.start()).and_modify(|it| it.fields = fields);
    }
    marks.literals
}

fn merge<K: Eq + std::hash::Hash>(uses: &mut HashMap<K, Use>, key: K, used: Use) {
    uses.entry(key).and_modify(|it| *it = it.and(used)).or_insert(used);
}

fn function_of_re(module: &Module, call: &ExprCall) -> Option<&'static str> {
    let imports =
        || module.imports.iter().filter(|it| it.level == 0 && matches!(&*it.module, "re" | "regex"));
    let name = match &*call.func {
        Expr::Attribute(it) => {
            let holder = it.value.as_name_expr()?.id.as_str();
            imports().any(|it| it.binds.as_deref() == Some(holder)).then_some(it.attr.as_str())
        }
        Expr::Name(it) => imports()
            .flat_map(|it| &it.names)
            .find(|(_, bound)| it.id == *bound)
            .map(|(name, _)| name.as_str()),
        _ => None,
    }?;
    FUNCTIONS.into_iter().find(|it| *it == name)
}

#[derive(Default)]
struct Marks<'a> {
    literals: HashMap<TextSize, Use>,
    names: HashMap<&'a str, Use>,
}

impl<'a> Marks<'a> {
    fn add(&mut self, pattern: &'a Expr, used: Use) {
        let mut within = Contents::default();
        within.visit_expr(pattern);
        within.literals.into_iter().for_each(|start| merge(&mut self.literals, start, used));
        within.names.into_iter().for_each(|name| merge(&mut self.names, name, used));
    }
}

#[derive(Default)]
struct Contents<'a> {
    assignments: Vec<(&'a str, &'a Expr)>,
    calls: Vec<&'a ExprCall>,
    attributes: Vec<&'a ExprAttribute>,
    literals: Vec<TextSize>,
    /// What stands before `%` or `.format`.
    templates: Vec<(&'a Expr, Fields)>,
    names: Vec<&'a str>,
}

impl<'a> Visitor<'a> for Contents<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.assignments.extend(match statement {
            Stmt::Assign(it) => last_name(&it.targets[0]).zip(Some(&*it.value)),
            Stmt::AnnAssign(it) => last_name(&it.target).zip(it.value.as_deref()),
            _ => None,
        });
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.names.extend(last_name(expression));
        match expression {
            Expr::Call(it) => self.calls.push(it),
            Expr::Attribute(it) if matches!(it.attr.as_str(), "format" | "format_map") => {
                self.templates.push((&it.value, Fields::Braces))
            }
            Expr::Attribute(it) => self.attributes.push(it),
            Expr::BinOp(it) if it.op == Operator::Mod => self.templates.push((&it.left, Fields::Percent)),
            Expr::StringLiteral(_) | Expr::BytesLiteral(_) | Expr::FString(_) => {
                self.literals.push(expression.start())
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}
