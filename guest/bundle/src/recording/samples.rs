//! Stock arguments, for a probe whose own are still `{ "$todo" = "name: annotation" }`.

use crate::suite::literal::{Literal, Table};

/// How many sets of them are tried.
pub const COUNT: usize = 4;

/// `literal`, with the `index`th sample in the place of each `$todo`.
pub fn filled(literal: &Literal, index: usize) -> Literal {
    match literal {
        _ if let Some(parameter) = todo(literal) => sample(parameter, index),
        Literal::Array(items) => Literal::Array(items.iter().map(|item| filled(item, index)).collect()),
        Literal::Table(table) => Literal::Table(filled_table(table, index)),
        _ => literal.clone(),
    }
}

pub fn filled_table(Table(entries): &Table, index: usize) -> Table {
    Table(entries.iter().map(|(key, item)| (key.clone(), filled(item, index))).collect())
}

pub fn todo(literal: &Literal) -> Option<&str> {
    match literal {
        Literal::Table(Table(entries))
            if let [(key, text)] = entries.as_slice()
                && key == "$todo" =>
        {
            Some(text.as_str().unwrap_or_default())
        }
        _ => None,
    }
}

pub fn are_needed(literal: &Literal) -> bool {
    match literal {
        Literal::Array(items) => items.iter().any(are_needed),
        Literal::Table(Table(entries)) => {
            todo(literal).is_some() || entries.iter().any(|it| are_needed(&it.1))
        }
        _ => false,
    }
}

fn sample(parameter: &str, index: usize) -> Literal {
    let text = ["a", "1", "", "a"][index];
    let annotation = parameter.split_once(':').map_or("", |(_, it)| it).to_lowercase();
    let by_type = annotation.split(|c: char| !c.is_alphanumeric()).find_map(|word| {
        Some(match word {
            "str" => text.into(),
            "bytes" | "bytearray" => Literal::tagged("$bytes", hex::encode(text).as_str().into()),
            "int" => Literal::Int([1, 0, -1, 2][index]),
            "float" => Literal::Float([1.5, 0.0, -1.5, 2.0][index]),
            "bool" => Literal::Bool(index == 0),
            "list" | "sequence" | "iterable" => {
                Literal::Array(Vec::from_iter((index < 2).then(|| text.into())))
            }
            "dict" | "mapping" => Literal::Table(Table::default()),
            _ => return None,
        })
    });
    by_type.unwrap_or_else(|| if index + 1 == COUNT { Literal::Int(1) } else { text.into() })
}
