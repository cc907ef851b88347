//! Walks a module, and gives each function and each constant its edits.

use std::{collections::HashMap, mem, slice};

use ruff_python_ast::{
    CmpOp, Expr, ExprCall, ExprCompare, Number, Operator, Stmt, StmtFunctionDef, UnaryOp,
    visitor::{self, Visitor},
};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::{
    Part, Values,
    literal::Literal,
    pattern,
    pattern_uses::{Use, last_name},
    thin,
};
use crate::edits::{Edit, Kind, operator_between};

/// A table of a thousand entries would otherwise outweigh all the code.
const MAX_IN_A_TABLE: usize = 24;
const MAX_IN_A_PATTERN: usize = 64;

/// What is passed to these is wording, or is there for a type checker.
const HAS_NO_RULE: &str = "print warn debug info warning error exception critical log getLogger \
    TypeVar NewType ParamSpec namedtuple lru_cache";

const SWAPPED_CALLS: [(&str, &str); 9] = [
    ("all", "any"),
    ("any", "all"),
    ("max", "min"),
    ("min", "max"),
    ("startswith", "endswith"),
    ("endswith", "startswith"),
    ("fullmatch", "match"),
    ("strip", "lstrip"),
    ("isdigit", "isalnum"),
];

pub struct Finder<'a> {
    text: &'a str,
    patterns: HashMap<TextSize, Use>,
    /// Of the function or the constant that is being walked. Elsewhere nothing is edited.
    part: Option<Part>,
    classes: Vec<String>,
    is_in_a_table: bool,
    pub found: Values,
}

impl<'a> Finder<'a> {
    pub fn new(text: &'a str, patterns: HashMap<TextSize, Use>) -> Self {
        Self {
            text,
            patterns,
            part: None,
            classes: Vec::new(),
            is_in_a_table: false,
            found: Values::default(),
        }
    }

    fn add(&mut self, kind: Kind, range: TextRange, new: impl Into<String>) {
        if let Some(part) = &mut self.part {
            part.edits.push(Edit::text(kind, range, new.into()));
        }
    }

    /// Keeps at most `most` of the edits that `walk` makes.
    fn at_most(&mut self, most: usize, walk: impl FnOnce(&mut Self)) {
        let first = self.part.as_ref().map_or(0, |part| part.edits.len());
        walk(self);
        match &mut self.part {
            Some(part) if most == 0 => part.edits.truncate(first),
            Some(part) => thin(&mut part.edits, first, most),
            None => {}
        }
    }

    fn part_of(&mut self, walk: impl FnOnce(&mut Self)) -> Part {
        let outer = self.part.replace(Part::default());
        walk(self);
        mem::replace(&mut self.part, outer).unwrap_or_default()
    }

    fn function(&mut self, it: &StmtFunctionDef) {
        let defaults = it.parameters.iter_non_variadic_params().filter_map(|it| it.default.as_deref());
        let defaults = self.part_of(|this| defaults.for_each(|value| this.visit_expr(value)));
        let mut part = self.part_of(|this| this.visit_body(&it.body));
        part.of_defaults = defaults.edits;
        part.reads.extend(defaults.reads);
        self.found.functions.insert(it.start(), part);
    }

    fn constant(&mut self, targets: &[Expr], value: &Expr) {
        if let ([target], Some(values)) = (targets, elements(value))
            && let Some(targets) = elements(target).filter(|it| it.len() == values.len())
        {
            return targets.chunks(1).zip(values).for_each(|(target, value)| self.constant(target, value));
        }
        let mut names =
            targets.iter().flat_map(names_in).filter(|it| !(it.starts_with("__") && it.ends_with("__")));
        let Some(first) = names.next() else { return };
        let part = self.part_of(|this| this.visit_expr(value));
        // The value has its edits once, and whatever reads another of its names reads the first.
        let others = names.map(|name| (name, Part { reads: [first.to_owned()].into(), ..Part::default() }));
        for (name, part) in [(first, part)].into_iter().chain(others) {
            let names: Vec<_> = self.classes.iter().map(String::as_str).chain([name]).collect();
            self.found.constants.push((names.join("."), part));
        }
    }

    fn number(&mut self, number: &Number, range: TextRange) {
        let is_hex = self.text[range].starts_with("0x");
        let neighbours = match number {
            Number::Int(it) => it.as_u64().map(i128::from).map(|it| {
                [it + 1, it - 1].map(|it| if is_hex && it >= 0 { format!("{it:#x}") } else { it.to_string() })
            }),
            Number::Float(0.0) => Some(["1.0".into(), "-1.0".into()]),
            Number::Float(it) if (it * 2.0).is_finite() => {
                Some([it * 2.0, it / 2.0].map(|it| format!("{it:?}")))
            }
            _ => None,
        };
        neighbours.into_iter().flatten().for_each(|new| self.add(Kind::ChangeNumber, range, new));
    }

    fn string(&mut self, expression: &Expr) {
        let used = self.patterns.get(&expression.start()).copied();
        let fields = used.unwrap_or_default().fields;
        let Some(literal) = Literal::of(expression, self.text, fields).filter(|_| self.part.is_some()) else {
            return;
        };
        match used {
            Some(used) => self.at_most(MAX_IN_A_PATTERN, |this| {
                let edits = pattern::edits(&literal.characters, used);
                let written = edits.into_iter().filter_map(|(at, new)| literal.rewrite(at, &new));
                written.for_each(|(range, new)| this.add(Kind::ChangePattern, range, new));
            }),
            None => literal
                .changed()
                .into_iter()
                .for_each(|(range, new)| self.add(Kind::ChangeString, range, new)),
        }
    }

    fn arithmetic(&mut self, left: &Expr, operator: Operator, right: &Expr, suffix: &str) {
        let is_text =
            |it: &Expr| matches!(it, Expr::StringLiteral(_) | Expr::BytesLiteral(_) | Expr::FString(_));
        let new = match operator {
            // Any other operator on text only raises, which the weakest suite notices.
            _ if is_text(left) || is_text(right) => return,
            Operator::Add => "-",
            Operator::Sub => "+",
            Operator::Mult | Operator::Mod => "//",
            Operator::Div | Operator::FloorDiv | Operator::Pow => "*",
            Operator::BitAnd | Operator::BitXor => "|",
            Operator::BitOr => "&",
            Operator::LShift => ">>",
            Operator::RShift => "<<",
            Operator::MatMult => return,
        };
        if let Some(range) = operator_between(self.text, left, right) {
            self.add(Kind::SwapOperator, range, format!("{new}{suffix}"));
        }
    }

    /// A length that must be exact needs a probe on each side of it.
    fn equality(&mut self, it: &ExprCompare) {
        let ([operator], [right]) = (&*it.ops, &*it.comparators) else { return };
        let is_a_length = it.left.as_call_expr().is_some_and(|call| last_name(&call.func) == Some("len"));
        let others = match operator {
            _ if !is_a_length || &self.text[right.range()] == "0" => return,
            CmpOp::Eq => ["<=", ">="],
            CmpOp::NotEq => ["<", ">"],
            _ => return,
        };
        if let Some(range) = operator_between(self.text, &it.left, right) {
            others.into_iter().for_each(|new| self.add(Kind::WidenComparison, range, new));
        }
    }

    /// Whether its arguments are to be edited.
    fn call(&mut self, it: &ExprCall) -> bool {
        let Some(name) = last_name(&it.func) else { return true };
        if let Some((_, new)) = SWAPPED_CALLS.iter().find(|(old, _)| *old == name) {
            let range = it.func.as_attribute_expr().map_or(it.func.range(), |it| it.attr.range);
            self.add(Kind::SwapCall, range, *new);
        }
        let holder = it.func.as_attribute_expr().and_then(|it| last_name(&it.value));
        holder == Some("math") || !HAS_NO_RULE.split(' ').any(|it| it == name)
    }
}

fn elements(expression: &Expr) -> Option<&[Expr]> {
    match expression {
        Expr::Tuple(it) => Some(&it.elts),
        Expr::List(it) => Some(&it.elts),
        _ => None,
    }
}

/// Those that an assignment to `target` binds, or changes a part of.
fn names_in(target: &Expr) -> Vec<&str> {
    match (target, elements(target)) {
        (_, Some(all)) => all.iter().flat_map(names_in).collect(),
        (Expr::Subscript(it), _) => names_in(&it.value),
        (Expr::Starred(it), _) => names_in(&it.value),
        _ => Vec::from_iter(last_name(target)),
    }
}

impl<'a> Visitor<'a> for Finder<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let is_outside = self.part.is_none();
        match statement {
            Stmt::FunctionDef(it) => self.function(it),
            Stmt::ClassDef(it) => {
                self.classes.push(it.name.to_string());
                self.visit_body(&it.body);
                self.classes.pop();
            }
            Stmt::Assign(it) if is_outside => self.constant(&it.targets, &it.value),
            Stmt::AugAssign(it) if is_outside => self.constant(slice::from_ref(&it.target), &it.value),
            Stmt::AnnAssign(it) if is_outside => {
                it.value.iter().for_each(|value| self.constant(slice::from_ref(&it.target), value))
            }
            Stmt::AugAssign(it) => {
                self.arithmetic(&it.target, it.op, &it.value, "=");
                visitor::walk_stmt(self, statement);
            }
            Stmt::Assert(it) => self.visit_expr(&it.test),
            // An exception's arguments are wording, and so is a docstring.
            Stmt::Raise(_) | Stmt::TypeAlias(_) => {}
            Stmt::Expr(it) if it.value.is_literal_expr() => {}
            // Other edits change what is returned.
            Stmt::Return(it) if it.value.as_deref().is_some_and(Expr::is_boolean_literal_expr) => {}
            // The library's walk visits the test of an `elif` twice.
            Stmt::If(it) => {
                self.visit_expr(&it.test);
                self.visit_body(&it.body);
                it.elif_else_clauses.iter().for_each(|it| visitor::walk_elif_else_clause(self, it));
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(_) | Expr::Attribute(_) => {
                let reads = self.part.as_mut().map(|part| &mut part.reads).zip(last_name(expression));
                reads.into_iter().for_each(|(reads, name)| _ = reads.insert(name.into()));
            }
            Expr::NumberLiteral(it) => self.number(&it.value, it.range),
            Expr::BooleanLiteral(it) => {
                self.add(Kind::FlipBoolean, it.range, if it.value { "False" } else { "True" })
            }
            Expr::StringLiteral(_) | Expr::BytesLiteral(_) => self.string(expression),
            Expr::BinOp(it) => self.arithmetic(&it.left, it.op, &it.right, ""),
            Expr::UnaryOp(it) if it.op == UnaryOp::USub => {
                self.add(Kind::SwapOperator, TextRange::at(it.start(), 1.into()), "+");
            }
            Expr::Compare(it) => self.equality(it),
            Expr::Call(it) if last_name(&it.func) == Some("cast") => {
                self.visit_expr(&it.func);
                return it.arguments.args.iter().skip(1).for_each(|it| self.visit_expr(it));
            }
            Expr::Call(it) if !self.call(it) => return self.visit_expr(&it.func),
            Expr::FString(_) | Expr::TString(_) => {
                if self.patterns.contains_key(&expression.start()) {
                    self.string(expression);
                }
                return self.at_most(0, |this| visitor::walk_expr(this, expression));
            }
            Expr::List(_) | Expr::Tuple(_) | Expr::Set(_) | Expr::Dict(_) if !self.is_in_a_table => {
                self.is_in_a_table = true;
                self.at_most(MAX_IN_A_TABLE, |this| visitor::walk_expr(this, expression));
                self.is_in_a_table = false;
                return;
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }

    fn visit_annotation(&mut self, _: &'a Expr) {}
}
