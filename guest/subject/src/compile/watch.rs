//! A placeholder cannot notice `x is None`, or being handed on. So in a module that may hold one,
//! reading such a global in a function, or comparing it anywhere, goes through `__probate_use__`.

use std::cell::Cell;

use rustpython_vm::compiler::ast::{
    Expr, Identifier, ModModule, Pattern, Stmt,
    visitor::transformer::{self, Transformer},
};

use super::expression::expression_at;

pub fn watch_globals(module: &mut ModModule, names: &[String]) {
    if !names.is_empty() {
        Watcher { names, watching: Cell::new(false) }.visit_body(&mut module.body);
    }
}

struct Watcher<'a> {
    names: &'a [String],
    watching: Cell<bool>,
}

impl Watcher<'_> {
    fn with(&self, watching: bool, visit: impl FnOnce()) {
        let outer = self.watching.replace(watching);
        visit();
        self.watching.set(outer);
    }
}

impl Transformer for Watcher<'_> {
    fn visit_stmt(&self, statement: &mut Stmt) {
        match statement {
            Stmt::FunctionDef(function) if !self.watching.get() => {
                self.with(true, || self.visit_body(&mut function.body));
            }
            _ => transformer::walk_stmt(self, statement),
        }
    }

    // Annotations may be read back as text, and a pattern has no room for a call.
    fn visit_annotation(&self, _: &mut Expr) {}
    fn visit_pattern(&self, _: &mut Pattern) {}

    fn visit_expr(&self, expression: &mut Expr) {
        match expression {
            Expr::Name(name) if self.watching.get() && name.ctx.is_load() => {
                if self.names.iter().any(|watched| watched == name.id.as_str()) {
                    let place = Identifier::new(name.id.clone(), name.range);
                    *expression = expression_at(&format!("__probate_use__({})", name.id), &place);
                }
            }
            Expr::Compare(_) | Expr::Lambda(_) => {
                self.with(true, || transformer::walk_expr(self, expression))
            }
            _ => transformer::walk_expr(self, expression),
        }
    }
}
