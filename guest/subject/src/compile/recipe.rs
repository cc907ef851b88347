//! RustPython's code generator takes time in the square of the number of constants in one scope, and is slow even
//! on few. So it never sees a long table: that becomes a call of [`BUILDER`], with two constants that describe it.

use std::collections::HashMap;

use rustpython_vm::compiler::{
    ast::{
        self, ConstantValue, Expr, ExprContext, Identifier, ModModule, Number, Stmt, UnaryOp,
        visitor::transformer::{self, Transformer},
    },
    codegen::{compile::ruff_int_to_bigint, string_literal_value},
    core::SourceFile,
};

use super::expression::expression_at;
use crate::table::{BUILDER, step};

/// A shorter table is left as it is.
const LEAST_ITEMS: usize = 257;

pub fn replace_tables(module: &mut ModModule, file: &SourceFile) {
    for statement in &mut module.body {
        if let Stmt::Assign(ast::StmtAssign { value, .. })
        | Stmt::AnnAssign(ast::StmtAnnAssign { value: Some(value), .. }) = statement
        {
            replace(value, file, true);
        }
    }
    Literals(file).visit_body(&mut module.body);
}

/// A table of literals means the same in any scope.
struct Literals<'a>(&'a SourceFile);

impl Transformer for Literals<'_> {
    fn visit_annotation(&self, _: &mut Expr) {}

    fn visit_expr(&self, expression: &mut Expr) {
        // The code generator makes one constant of a set that is only searched.
        if !expression.is_set_expr() {
            replace(expression, self.0, false);
        }
        transformer::walk_expr(self, expression);
    }
}

fn replace(table: &mut Expr, file: &SourceFile, names_are_global: bool) {
    let (len, range) = match table {
        Expr::Dict(it) => (it.items.len(), it.range),
        Expr::Set(ast::ExprSet { elts, range, .. })
        | Expr::List(ast::ExprList { elts, range, ctx: ExprContext::Load, .. })
        | Expr::Tuple(ast::ExprTuple { elts, range, ctx: ExprContext::Load, .. }) => (elts.len(), *range),
        _ => return,
    };
    if len < LEAST_ITEMS {
        return;
    }
    let mut recipe =
        Recipe { file, names_are_global, steps: Vec::new(), constants: Vec::new(), strings: HashMap::new() };
    if recipe.add(table).is_none() {
        return;
    }
    let arguments = [ConstantValue::Bytes(recipe.steps.into()), ConstantValue::Tuple(recipe.constants)];
    *table = expression_at(&format!("{BUILDER}()"), &Identifier::new("", range));
    let constant = |value| {
        Expr::Constant(ast::ExprConstant {
            node_index: Default::default(),
            range,
            value,
            kind: None,
            invalid_type: None,
        })
    };
    table.as_call_expr_mut().expect("our own expression").arguments.args = arguments.map(constant).into();
}

struct Recipe<'a> {
    file: &'a SourceFile,
    names_are_global: bool,
    steps: Vec<u8>,
    constants: Vec<ConstantValue>,
    /// Where each stands among the constants, so that equal ones are one object.
    strings: HashMap<&'a str, usize>,
}

impl<'a> Recipe<'a> {
    /// Nothing if there is no step for some part of it.
    fn add(&mut self, expression: &'a Expr) -> Option<()> {
        match expression {
            Expr::NoneLiteral(_) => self.constant(ConstantValue::None),
            Expr::BooleanLiteral(it) => self.constant(ConstantValue::Boolean(it.value)),
            Expr::EllipsisLiteral(_) => self.constant(ConstantValue::Ellipsis),
            // The parser puts that in the place of a lone surrogate.
            Expr::StringLiteral(it) if it.value.to_str().contains(char::REPLACEMENT_CHARACTER) => {
                self.constant(ConstantValue::Bytes(
                    string_literal_value(self.file, &it.value).into_bytes().into(),
                ));
                self.step(step::STRING, 1)
            }
            Expr::StringLiteral(it) => self.string(it.value.to_str()),
            Expr::BytesLiteral(it) => self.constant(ConstantValue::Bytes(it.value.bytes().collect())),
            Expr::NumberLiteral(it) => self.constant(match it.value {
                Number::Int(ref number) => {
                    ConstantValue::Integer(ruff_int_to_bigint(number).ok()?.to_string().into())
                }
                Number::Float(number) => ConstantValue::Float(number),
                Number::Complex { real, imag } => ConstantValue::Complex { real, imag },
            }),
            Expr::UnaryOp(it) if it.op == UnaryOp::USub => self.join(step::NEGATIVE, [Some(&*it.operand)])?,
            Expr::UnaryOp(it) if it.op == UnaryOp::UAdd && it.operand.is_number_literal_expr() => {
                self.add(&it.operand)?
            }
            Expr::List(it) => self.join(step::LIST, it.elts.iter().map(Some))?,
            Expr::Tuple(it) => self.join(step::TUPLE, it.elts.iter().map(Some))?,
            Expr::Set(it) => self.join(step::SET, it.elts.iter().map(Some))?,
            Expr::Dict(it) => {
                self.join(step::DICT, it.items.iter().flat_map(|it| [it.key.as_ref(), Some(&it.value)]))?
            }
            Expr::Name(name) if self.names_are_global => {
                self.string(name.id.as_str());
                self.step(step::GLOBAL, 1)
            }
            Expr::Call(it) if it.arguments.keywords.is_empty() => {
                self.join(step::CALL, [&*it.func].into_iter().chain(&it.arguments.args).map(Some))?
            }
            _ => return None,
        }
        Some(())
    }

    fn join(&mut self, kind: u8, parts: impl IntoIterator<Item = Option<&'a Expr>>) -> Option<()> {
        let count = parts.into_iter().try_fold(0, |count, part| self.add(part?).map(|()| count + 1))?;
        self.step(kind, count);
        Some(())
    }

    fn string(&mut self, text: &'a str) {
        match *self.strings.entry(text).or_insert(self.constants.len()) {
            new if new == self.constants.len() => self.constant(ConstantValue::Str(text.into())),
            known => self.step(step::CONSTANT, known),
        }
    }

    fn constant(&mut self, value: ConstantValue) {
        self.step(step::CONSTANT, self.constants.len());
        self.constants.push(value);
    }

    fn step(&mut self, kind: u8, number: usize) {
        self.steps.push(kind);
        self.steps.extend((number as u32).to_le_bytes());
    }
}
