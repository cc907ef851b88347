//! RustPython refuses a class that defines `__eq__` and has a slot called `__hash__`, which CPython
//! accepts. Such a class is made without its `__eq__`, and is then given it back.

use rustpython_vm::compiler::ast::{
    self, Expr, Stmt, StmtClassDef,
    visitor::transformer::{self, Transformer},
};

use super::expression::expression_at;

pub struct HashSlots;

impl Transformer for HashSlots {
    fn visit_stmt(&self, statement: &mut Stmt) {
        transformer::walk_stmt(self, statement);
        if let Stmt::ClassDef(class) = statement
            && has_hash_slot(class)
        {
            let range = class.name.range;
            let value = Box::new(expression_at("__probate_hide_eq__(locals())", &class.name));
            class.body.push(Stmt::Expr(ast::StmtExpr { node_index: Default::default(), range, value }));
            let expression = expression_at("__probate_restore_eq__", &class.name);
            class.decorator_list.push(ast::Decorator { node_index: Default::default(), range, expression });
        }
    }

    fn visit_expr(&self, _: &mut Expr) {}
}

fn has_hash_slot(class: &StmtClassDef) -> bool {
    let is_slots = |target: &Expr| target.as_name_expr().is_some_and(|name| name.id == "__slots__");
    let is_hash =
        |slot: &Expr| slot.as_string_literal_expr().is_some_and(|text| text.value.to_str() == "__hash__");
    class.body.iter().filter_map(Stmt::as_assign_stmt).filter(|it| it.targets.iter().any(is_slots)).any(
        |it| match &*it.value {
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                elts.iter().any(is_hash)
            }
            other => is_hash(other),
        },
    )
}
