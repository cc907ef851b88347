//! The texts and numbers that stand in a module, from which a search draws.

use std::collections::BTreeMap;

use ruff_python_ast::{
    Expr, ExprAttribute, ExprName, Identifier, Number, Pattern, Stmt,
    visitor::{self, Visitor},
};
use ruff_text_size::{Ranged, TextSize};

/// In one function, or outside all of them. A table of data has more, and a comparison reports what matters of it.
const MAX_OF_A_KIND: usize = 400;
const MAX_TEXT_BYTES: usize = 80;

#[derive(Default)]
pub struct Constants {
    /// A byte stands as the character of its number.
    pub texts: Vec<String>,
    pub integers: Vec<i128>,
    pub floats: Vec<f64>,
    /// Those of the texts that stand in a comparison.
    pub compared: Vec<String>,
    /// Whether it asks what type a value has.
    pub tests_types: bool,
    /// Whether it names `environ` or `getenv`.
    pub reads_variables: bool,
}

/// By where each function begins, and under `None` those outside any.
pub fn of(body: &[Stmt]) -> BTreeMap<Option<TextSize>, Constants> {
    let mut finder = Finder::default();
    finder.visit_body(body);
    finder.found
}

#[derive(Default)]
struct Finder {
    function: Option<TextSize>,
    comparisons: usize,
    found: BTreeMap<Option<TextSize>, Constants>,
}

fn add<T: PartialEq>(known: &mut Vec<T>, item: T) {
    if known.len() < MAX_OF_A_KIND && !known.contains(&item) {
        known.push(item);
    }
}

impl Finder {
    fn here(&mut self) -> &mut Constants {
        self.found.entry(self.function).or_default()
    }

    fn text(&mut self, text: String) {
        if (1..=MAX_TEXT_BYTES).contains(&text.len()) {
            if self.comparisons > 0 {
                add(&mut self.here().compared, text.clone());
            }
            add(&mut self.here().texts, text);
        }
    }
}

impl<'a> Visitor<'a> for Finder {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(_) => {
                let outer = self.function.replace(statement.start());
                visitor::walk_stmt(self, statement);
                self.function = outer;
            }
            // Documentation and messages.
            Stmt::Expr(it) if it.value.is_literal_expr() => {}
            Stmt::Raise(_) => {}
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::StringLiteral(it) => self.text(it.value.to_str().into()),
            Expr::BytesLiteral(it) => self.text(it.value.bytes().map(char::from).collect()),
            Expr::NumberLiteral(it) => match &it.value {
                Number::Int(number) => {
                    number.to_string().parse().into_iter().for_each(|it| add(&mut self.here().integers, it));
                }
                Number::Float(number) => add(&mut self.here().floats, *number),
                Number::Complex { .. } => {}
            },
            Expr::Name(name) if matches!(name.id.as_str(), "isinstance" | "type") => {
                self.here().tests_types = true
            }
            Expr::Name(ExprName { id, .. })
            | Expr::Attribute(ExprAttribute { attr: Identifier { id, .. }, .. })
                if matches!(id.as_str(), "environ" | "getenv") =>
            {
                self.here().reads_variables = true
            }
            _ => {}
        }
        self.comparisons += usize::from(expression.is_compare_expr());
        visitor::walk_expr(self, expression);
        self.comparisons -= usize::from(expression.is_compare_expr());
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        self.here().tests_types |= pattern.is_match_class();
        visitor::walk_pattern(self, pattern);
    }

    fn visit_annotation(&mut self, _: &'a Expr) {}
}
