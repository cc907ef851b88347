//! Python literals, as a suite writes them.

use ruff_python_ast::{Expr, Number, UnaryOp};

use crate::suite::literal::{Literal, Table};

/// Far more than any example needs, and well within what a suite may nest.
const MAX_DEPTH: usize = 24;

/// `other` gives the value of anything that is not a literal, or nothing.
pub fn literal(expression: &Expr, other: &mut dyn FnMut(&Expr) -> Option<Literal>) -> Option<Literal> {
    within(expression, other, 0)
}

fn within(
    expression: &Expr,
    other: &mut dyn FnMut(&Expr) -> Option<Literal>,
    depth: usize,
) -> Option<Literal> {
    let depth = Some(depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
    let mut array = |items: &[Expr]| {
        items.iter().map(|item| within(item, other, depth)).collect::<Option<_>>().map(Literal::Array)
    };
    Some(match expression {
        Expr::NoneLiteral(_) => Literal::Null,
        Expr::BooleanLiteral(it) => Literal::Bool(it.value),
        // The parser reads a lone surrogate as the replacement character, and TOML has no way to write one.
        Expr::StringLiteral(it) => {
            Literal::Str(Some(it.value.to_str()).filter(|text| !text.contains('\u{fffd}'))?.into())
        }
        Expr::BytesLiteral(it) => Literal::tagged(
            "$bytes",
            Literal::Str(it.value.bytes().map(|byte| format!("{byte:02x}")).collect()),
        ),
        Expr::NumberLiteral(it) => number(&it.value, false)?,
        Expr::UnaryOp(it) if it.op == UnaryOp::USub => {
            number(&it.operand.as_number_literal_expr()?.value, true)?
        }
        Expr::List(it) => array(&it.elts)?,
        Expr::Tuple(it) => Literal::tagged("$tuple", array(&it.elts)?),
        Expr::Set(it) => Literal::tagged("$set", array(&it.elts)?),
        Expr::Dict(it) => {
            let pair = |item: &ruff_python_ast::DictItem| {
                Some([within(item.key.as_ref()?, other, depth)?, within(&item.value, other, depth)?])
            };
            let pairs: Vec<_> = it.items.iter().map(pair).collect::<Option<_>>()?;
            let keys: Option<std::collections::HashSet<_>> =
                pairs.iter().map(|[key, _]| key.as_str().filter(|it| !it.starts_with('$'))).collect();
            if keys.is_some_and(|keys| keys.len() == pairs.len()) {
                Literal::Table(Table(
                    pairs
                        .into_iter()
                        .filter_map(|[key, item]| Some((key.as_str()?.to_owned(), item)))
                        .collect(),
                ))
            } else {
                Literal::tagged(
                    "$dict",
                    Literal::Array(pairs.into_iter().map(|pair| Literal::Array(pair.into())).collect()),
                )
            }
        }
        _ => other(expression)?,
    })
}

fn number(number: &Number, is_negative: bool) -> Option<Literal> {
    let sign = if is_negative { -1 } else { 1 };
    Some(match number {
        Number::Int(it) if let Some(small) = it.as_i64() => {
            Literal::Int(i128::from(small) * i128::from(sign))
        }
        Number::Int(it) => {
            let digits = Some(it.to_string().replace('_', ""))
                .filter(|digits| digits.chars().all(|c| c.is_ascii_digit()))?;
            Literal::tagged("$int", Literal::Str(format!("{}{digits}", if is_negative { "-" } else { "" })))
        }
        Number::Float(it) => Literal::Float(it * f64::from(sign)),
        Number::Complex { .. } => return None,
    })
}
