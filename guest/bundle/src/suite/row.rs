//! The keys that a suite adds to an engine's row: constants, and copies of what its probes observed.

use probate_common::pointer;

use super::literal::{Literal, Table};

/// The keys that the judge fills in, and a suite cannot.
const RESERVED: [&str; 8] = [
    "engine_id",
    "status",
    "claim_ceiling",
    "probes",
    "source_checks",
    "reason",
    "public_runtime_source_only",
    "macro_state_available",
];

pub enum Template {
    Constant(serde_json::Value),
    List(Vec<Template>),
    Table(Vec<(String, Template)>),
    Copy(Copy),
    /// `{ "$from" = [ids] }`: whether all of these passed.
    AllPassed(Vec<Copy>),
}

/// `{ "$from" = id, arg = N, at = pointer, each = pointer, take = "len" }`.
pub struct Copy {
    /// A probe or a source check of the same engine.
    pub from: String,
    pub arg: Option<usize>,
    pub at: Vec<String>,
    /// Copy this part of each item, without repeats.
    pub each: Option<Vec<String>>,
    pub takes_len: bool,
}

impl Template {
    pub fn read_row(row: &Table) -> Result<Vec<(String, Self)>, String> {
        match row.0.iter().find(|(key, _)| RESERVED.contains(&key.as_str())) {
            Some((key, _)) => Err(format!("`{key}` is Probate's own key in an engine's row")),
            None => Self::entries(row),
        }
    }

    fn entries(table: &Table) -> Result<Vec<(String, Self)>, String> {
        table.0.iter().map(|(key, value)| Ok((key.clone(), Self::read(value)?))).collect()
    }

    fn read(literal: &Literal) -> Result<Self, String> {
        Ok(match literal {
            Literal::Table(Table(entries))
                if let [(key, Literal::Array(ids))] = entries.as_slice()
                    && key == "$from" =>
            {
                let copy = |id: &Literal| Copy::read(&Table(vec![(key.clone(), id.clone())]));
                Self::AllPassed(ids.iter().map(copy).collect::<Result<_, _>>()?)
            }
            Literal::Table(table) if table.get("$from").is_some() => Self::Copy(Copy::read(table)?),
            Literal::Table(table) => Self::Table(Self::entries(table)?),
            Literal::Array(items) => Self::List(items.iter().map(Self::read).collect::<Result<_, _>>()?),
            Literal::Str(text) => Self::Constant(text.as_str().into()),
            scalar => Self::Constant(
                serde_json::from_str(&scalar.to_string())
                    .map_err(|_| format!("JSON cannot hold {scalar}"))?,
            ),
        })
    }

    pub fn copies(&self) -> Vec<&Copy> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::List(items) => items.iter().flat_map(Self::copies).collect(),
            Self::Table(entries) => entries.iter().flat_map(|(_, item)| item.copies()).collect(),
            Self::Copy(copy) => vec![copy],
            Self::AllPassed(copies) => copies.iter().collect(),
        }
    }
}

impl Copy {
    fn read(table: &Table) -> Result<Self, String> {
        let mut copy = Self { from: String::new(), arg: None, at: Vec::new(), each: None, takes_len: false };
        for (key, value) in &table.0 {
            match (key.as_str(), value) {
                ("$from", Literal::Str(id)) => copy.from.clone_from(id),
                ("arg", Literal::Int(index)) => {
                    copy.arg = Some(usize::try_from(*index).map_err(|_| "`arg` counts from 0")?)
                }
                ("at", Literal::Str(at)) => copy.at = pointer::parse(at)?,
                ("each", Literal::Str(at)) => copy.each = Some(pointer::parse(at)?),
                ("take", Literal::Str(what)) if what == "len" => copy.takes_len = true,
                _ => {
                    return Err(format!(
                        "`{key} = {value}` cannot stand beside `$from`, which takes arg, at, each and take = \"len\""
                    ));
                }
            }
        }
        Ok(copy)
    }
}
