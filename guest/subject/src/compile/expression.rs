//! Expressions of ours, for the rewrites to put into a module's tree.

use rustpython_vm::compiler::{
    ast::{
        self, Expr,
        visitor::transformer::{self, Transformer},
    },
    parser,
};

/// Parses an expression of ours, and makes it seem to stand where `model` does.
pub fn expression_at(source: &str, model: &ast::Identifier) -> Expr {
    let mut expression = parser::parse_expression(source).expect("our own expression parses").into_expr();
    ast::relocate::relocate_expr(&mut expression, model.range);
    // `relocate_expr` leaves the ranges of a call's parts alone.
    struct Calls<'a>(&'a ast::Identifier);
    impl Transformer for Calls<'_> {
        fn visit_arguments(&self, arguments: &mut ast::Arguments) {
            arguments.range = self.0.range;
            transformer::walk_arguments(self, arguments);
        }
    }
    Calls(model).visit_expr(&mut expression);
    expression
}
