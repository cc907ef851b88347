//! The small breaking edits that can be made in a function. Each keeps every line where it was.

use std::{collections::HashMap, fmt};

use ruff_python_ast::{
    BoolOp, CmpOp, Comprehension, Expr, ExprBoolOp, ExprCompare, Stmt, UnaryOp,
    visitor::{self, Visitor},
};
use ruff_text_size::{Ranged, TextRange, TextSize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::module::Module;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NegateCondition,
    ReturnTrue,
    ReturnFalse,
    ReturnNone,
    DropStatement,
    /// `<` for `<=`, `>` for `>=`, and back.
    ShiftComparison,
    /// `==` for `!=`, `in` for `not in`, `is` for `is not`, and back.
    FlipComparison,
    SwapAndOr,
    /// One more or one less; a float is doubled or halved.
    ChangeNumber,
    FlipBoolean,
    ChangeString,
    SwapOperator,
    /// `<=` or `>=` where a length must be exact.
    WidenComparison,
    /// `any` for `all`, `match` for `fullmatch`, and the like.
    SwapCall,
    /// One part of a regular expression.
    ChangePattern,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub struct Edit {
    pub kind: Kind,
    pub range: TextRange,
    change: Change,
}

/// Made only when its mutant runs, so that edits take no more memory than the source.
enum Change {
    Negate,
    Expression(&'static str),
    Text(String),
}

impl Edit {
    pub(crate) fn text(kind: Kind, range: TextRange, new: String) -> Self {
        Self { kind, range, change: Change::Text(new) }
    }

    /// Nothing where the kind says all that there is to say.
    pub fn new_text(&self) -> Option<&str> {
        if let Change::Text(new) = &self.change { Some(new) } else { None }
    }

    pub fn replacement(&self, text: &str) -> String {
        let old = &text[self.range];
        match &self.change {
            Change::Negate => format!("(not ({old}))"),
            Change::Expression(new) => format!("({new}{})", "\n".repeat(old.matches('\n').count())),
            Change::Text(new) => new.clone(),
        }
    }
}

/// By where each function's definition begins. A nested function has its own edits.
pub fn of(module: &Module) -> HashMap<TextSize, Vec<Edit>> {
    let mut finder = Finder { text: &module.text, function: None, negated: None, edits: HashMap::new() };
    finder.visit_body(&module.tree().body);
    finder.edits
}

/// Nothing if a comment or a line end is in the way.
pub(crate) fn operator_between(text: &str, left: &Expr, right: &Expr) -> Option<TextRange> {
    let gap = &text[TextRange::new(left.end(), right.start())];
    let is_filler = |c: char| c.is_whitespace() || "()\\".contains(c);
    let operator = gap.trim_matches(is_filler);
    let start = right.start() - TextSize::of(gap.trim_start_matches(is_filler));
    (!operator.contains(['#', '\n'])).then(|| TextRange::at(start, TextSize::of(operator)))
}

struct Finder<'a> {
    text: &'a str,
    /// Where the enclosing function begins, and whether it says that it returns a `bool`.
    function: Option<(TextSize, bool)>,
    negated: Option<TextRange>,
    edits: HashMap<TextSize, Vec<Edit>>,
}

impl Finder<'_> {
    fn add(&mut self, kind: Kind, range: TextRange, change: Change) {
        if let Some((start, _)) = self.function {
            self.edits.entry(start).or_default().push(Edit { kind, range, change });
        }
    }

    fn condition(&mut self, test: &Expr) {
        self.add(Kind::NegateCondition, test.range(), Change::Negate);
        self.negated = Some(test.range());
    }

    fn returned(&mut self, value: &Expr) {
        let is_bool = self.function.is_some_and(|(_, is_bool)| is_bool);
        let kinds: &[Kind] = match value {
            Expr::BooleanLiteral(it) if it.value => &[Kind::ReturnFalse],
            Expr::BooleanLiteral(_) | Expr::NoneLiteral(_) => &[Kind::ReturnTrue],
            Expr::Compare(_) => &[Kind::ReturnTrue, Kind::ReturnFalse],
            Expr::UnaryOp(it) if it.op == UnaryOp::Not => &[Kind::ReturnTrue, Kind::ReturnFalse],
            _ if is_bool => &[Kind::ReturnTrue, Kind::ReturnFalse],
            _ => &[Kind::ReturnTrue, Kind::ReturnNone],
        };
        for &kind in kinds {
            let constant = match kind {
                Kind::ReturnTrue => "True",
                Kind::ReturnFalse => "False",
                _ => "None",
            };
            self.add(kind, value.range(), Change::Expression(constant));
        }
    }

    fn operator(&mut self, kind: Kind, left: &Expr, right: &Expr, new: &str) {
        if let Some(range) = operator_between(self.text, left, right) {
            self.add(kind, range, Change::Text(new.into()));
        }
    }

    fn comparison(&mut self, it: &ExprCompare) {
        let lefts = [&*it.left].into_iter().chain(&it.comparators);
        for ((left, operator), right) in lefts.zip(&it.ops).zip(&it.comparators) {
            let (kind, new) = match operator {
                CmpOp::Lt => (Kind::ShiftComparison, "<="),
                CmpOp::LtE => (Kind::ShiftComparison, "<"),
                CmpOp::Gt => (Kind::ShiftComparison, ">="),
                CmpOp::GtE => (Kind::ShiftComparison, ">"),
                // Flipping a whole condition is negating it, which is a mutant already.
                _ if it.ops.len() == 1 && self.negated == Some(it.range) => continue,
                other => (Kind::FlipComparison, other.negate().as_str()),
            };
            self.operator(kind, left, right, new);
        }
    }

    fn logic(&mut self, it: &ExprBoolOp) {
        for pair in it.values.windows(2) {
            self.operator(
                Kind::SwapAndOr,
                &pair[0],
                &pair[1],
                if it.op == BoolOp::And { "or" } else { "and" },
            );
        }
    }
}

impl<'a> Visitor<'a> for Finder<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let is_droppable = match statement {
            Stmt::FunctionDef(it) => {
                let is_bool =
                    it.returns.as_deref().and_then(Expr::as_name_expr).is_some_and(|name| name.id == "bool");
                let outer = self.function.replace((statement.start(), is_bool));
                self.visit_body(&it.body);
                self.function = outer;
                return;
            }
            Stmt::Expr(it) => !it.value.is_literal_expr(),
            Stmt::AnnAssign(it) => it.value.is_some(),
            Stmt::Return(it) => it.value.is_none(),
            _ => matches!(
                statement,
                Stmt::Assign(_)
                    | Stmt::AugAssign(_)
                    | Stmt::Raise(_)
                    | Stmt::Assert(_)
                    | Stmt::Delete(_)
                    | Stmt::Break(_)
                    | Stmt::Continue(_)
            ),
        };
        if is_droppable {
            self.add(Kind::DropStatement, statement.range(), Change::Expression("None"));
        }
        match statement {
            Stmt::If(it) => self.condition(&it.test),
            Stmt::While(it) => self.condition(&it.test),
            Stmt::Assert(it) => self.condition(&it.test),
            Stmt::Return(it) => it.value.iter().for_each(|value| self.returned(value)),
            _ => {}
        }
        if let Stmt::If(it) = statement {
            self.visit_expr(&it.test);
            self.visit_body(&it.body);
            for clause in &it.elif_else_clauses {
                clause.test.iter().for_each(|test| self.condition(test));
                visitor::walk_elif_else_clause(self, clause);
            }
        } else {
            visitor::walk_stmt(self, statement);
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::If(it) => self.condition(&it.test),
            Expr::Compare(it) => self.comparison(it),
            Expr::BoolOp(it) => self.logic(it),
            // What is computed within a message is wording.
            Expr::FString(_) | Expr::TString(_) => return,
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }

    fn visit_comprehension(&mut self, clause: &'a Comprehension) {
        self.visit_expr(&clause.iter);
        for test in &clause.ifs {
            self.condition(test);
            self.visit_expr(test);
        }
    }

    fn visit_annotation(&mut self, _: &'a Expr) {}
}

#[cfg(test)]
mod tests {
    use crate::module::Module;

    fn mutants(source: &str) -> Vec<String> {
        let module = Module::parse(source.as_bytes()).unwrap();
        let edits = super::of(&module).into_values().flatten();
        let apply = |edit: super::Edit| {
            let text = [
                &source[..edit.range.start().into()],
                &edit.replacement(source),
                &source[edit.range.end().into()..],
            ]
            .concat();
            assert!(
                Module::parse(text.as_bytes()).is_ok() && text.lines().count() == source.lines().count(),
                "{text}"
            );
            format!("{} {}", edit.kind, edit.replacement(source))
        };
        edits.map(apply).collect()
    }

    #[test]
    fn each_kind_of_edit_parses_and_keeps_its_lines() {
        let source = "def f(a):\n 'doc'\n if (a) <(3) and a not in b:\n  g(1,\n2); return\n elif a == 1: pass\n return a\n";
        let expected = [
            "negate_condition (not ((a) <(3) and a not in b))",
            "swap_and_or or",
            "shift_comparison <=",
            "flip_comparison in",
            "drop_statement (None\n)",
            "drop_statement (None)",
            "negate_condition (not (a == 1))",
            "return_true (True)",
            "return_none (None)",
        ];
        assert_eq!(mutants(source), expected);
    }

    #[test]
    fn nothing_outside_a_function_is_edited() {
        assert!(mutants("x = 1\nif x < 2: y = 3\ndef f(a=1 < 2): pass\n").is_empty());
    }
}
