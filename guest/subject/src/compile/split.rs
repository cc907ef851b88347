//! RustPython's code generator takes time in the square of the number of constants and names in one
//! scope. So a long module is compiled in parts, which run one after another in its namespace.

use rustpython_vm::compiler::ast::{
    Stmt,
    statement_visitor::{self, StatementVisitor},
};

const PART_STATEMENTS: usize = 128;

/// There is always at least one part.
pub fn parts(body: impl IntoIterator<Item = Stmt>, future_annotations: bool) -> Vec<Vec<Stmt>> {
    let body: Vec<Stmt> = body.into_iter().collect();
    // A module has one `__annotate__`, so its annotations have to be compiled together.
    let annotated = |statement: &Stmt| {
        let mut found = Annotated(false);
        found.visit_stmt(statement);
        found.0 && !future_annotations
    };
    let together = body.iter().position(annotated).zip(body.iter().rposition(annotated));
    let mut parts = vec![Vec::new()];
    for (index, statement) in body.into_iter().enumerate() {
        // A string that opened a part would become the docstring, and a late `__future__` import would pass.
        let can_open = !matches!(statement, Stmt::Expr(_) | Stmt::ImportFrom(_))
            && !together.is_some_and(|(first, last)| first < index && index <= last);
        match parts.last_mut() {
            Some(part) if part.len() < PART_STATEMENTS || !can_open => part.push(statement),
            _ => parts.push(vec![statement]),
        }
    }
    parts
}

struct Annotated(bool);

impl StatementVisitor<'_> for Annotated {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::AnnAssign(_) => self.0 = true,
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
            _ => statement_visitor::walk_stmt(self, statement),
        }
    }
}
