//! RustPython's code generator takes time in the square of the number of constants and names in one
//! scope. So a long module is compiled in parts, which run one after another in its namespace, and a
//! long table of literals is built from pieces, each in a scope of its own.

use rustpython_vm::compiler::ast::{
    self, DictItem, Expr, ExprContext, Identifier, Stmt,
    statement_visitor::{self, StatementVisitor},
    visitor::transformer::{self, Transformer},
};

use super::expression::expression_at;

const PART_STATEMENTS: usize = 128;
const PIECE_ITEMS: usize = 128;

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

pub struct Tables;

impl Transformer for Tables {
    fn visit_annotation(&self, _: &mut Expr) {}

    fn visit_expr(&self, expression: &mut Expr) {
        let is_long = |len: usize| len > 2 * PIECE_ITEMS;
        match expression {
            Expr::Dict(it) if is_long(it.items.len()) && it.items.iter().all(is_literal_item) => {
                let place = Identifier::new("", it.range);
                let piece = |items: &[DictItem]| {
                    let mut dict = expression_at("{}", &place);
                    dict.as_dict_expr_mut().into_iter().for_each(|dict| dict.items = items.to_vec());
                    DictItem { key: None, value: in_own_scope(dict, &place) }
                };
                it.items = it.items.chunks(PIECE_ITEMS).map(piece).collect();
            }
            Expr::List(ast::ExprList { elts, range, ctx: ExprContext::Load, .. })
            | Expr::Tuple(ast::ExprTuple { elts, range, ctx: ExprContext::Load, .. })
                if is_long(elts.len()) && elts.iter().all(is_literal) =>
            {
                let place = Identifier::new("", *range);
                let piece = |items: &[Expr]| {
                    let (mut list, mut spread) = (expression_at("[]", &place), expression_at("[*_]", &place));
                    list.as_list_expr_mut().into_iter().for_each(|list| list.elts = items.to_vec());
                    let mut spread = spread.as_list_expr_mut()?.elts.pop()?;
                    *spread.as_starred_expr_mut()?.value = in_own_scope(list, &place);
                    Some(spread)
                };
                *elts =
                    elts.chunks(PIECE_ITEMS).map(|items| piece(items).expect("our own expression")).collect();
            }
            _ => transformer::walk_expr(self, expression),
        }
    }
}

/// It reads no name, so it means the same in any scope.
fn is_literal(expression: &Expr) -> bool {
    match expression {
        Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
            elts.iter().all(is_literal)
        }
        Expr::Dict(it) => it.items.iter().all(is_literal_item),
        Expr::UnaryOp(it) => it.operand.is_number_literal_expr(),
        _ => expression.is_literal_expr(),
    }
}

fn is_literal_item(item: &DictItem) -> bool {
    item.key.as_ref().is_some_and(is_literal) && is_literal(&item.value)
}

fn in_own_scope(body: Expr, place: &Identifier) -> Expr {
    let mut call = expression_at("(lambda: 0)()", place);
    let lambda = call.as_call_expr_mut().and_then(|call| call.func.as_lambda_expr_mut());
    *lambda.expect("our own expression").body = body;
    call
}
