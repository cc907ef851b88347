//! The flags that deny attempts and steer mutation.

use std::{collections::BTreeSet, str::FromStr};

use clap::{
    Args,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
    value_parser,
};
use probate_library::options::{self, Attempt, Mutants};

use super::shared::seconds;

pub const MUTATION: &str = "Mutation (each implies --mutate)";

#[derive(Args)]
pub struct Deny {
    /// Fail if the code tries one of these, even if it hides the error [with no KIND: all]
    #[arg(long, value_name = "KIND", num_args = 0..=1, default_missing_value = "all", value_delimiter = ',',
        value_parser = attempts())]
    deny: Vec<String>,
}

#[derive(Args)]
pub struct Mutation {
    /// Also edit these, as a suite's [mutation] also = [...] does
    #[arg(long, value_name = "KIND", help_heading = MUTATION, value_delimiter = ',',
        value_parser = ["all", "numbers", "strings", "operators", "patterns"])]
    mutate_also: Vec<String>,
    /// Edit only this function, class or constant; * stands for any text
    #[arg(long, value_name = "NAME", help_heading = MUTATION)]
    mutate_only: Vec<String>,
    /// Try only this many mutants, spread over the code, and the same ones each time
    #[arg(long, value_name = "N", help_heading = MUTATION, value_parser = value_parser!(u64).range(1..))]
    mutate_sample: Option<u64>,
    /// Stop mutating after this long, and report what is known by then
    #[arg(long, value_name = "SECONDS", help_heading = MUTATION, value_parser = seconds)]
    mutate_seconds: Option<f64>,
    /// Pass if this share of the mutants is caught [default: 100]
    #[arg(long, value_name = "PERCENT", help_heading = MUTATION, value_parser = percent)]
    min_score: Option<f64>,
}

/// People will also try the plural, and the word for the thing.
fn attempts() -> impl TypedValueParser<Value = String> {
    const NAMES: [(&str, &[&str]); 7] = [
        ("all", &[]),
        ("process", &["processes", "subprocess"]),
        ("socket", &["sockets", "network"]),
        ("path", &["paths"]),
        ("clock", &["time"]),
        ("environment", &["env"]),
        ("platform", &[]),
    ];
    let values = NAMES.map(|(name, aliases)| PossibleValue::new(name).aliases(aliases.iter().copied()));
    PossibleValuesParser::new(values).map(|given| {
        let known = NAMES.iter().find(|(_, aliases)| aliases.contains(&given.as_str()));
        known.map_or(given, |(name, _)| (*name).into())
    })
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.strip_suffix('%').unwrap_or(text).parse().ok();
    percent.filter(|it| (0.0..=100.0).contains(it)).ok_or("expected a percentage, from 0 to 100")
}

/// The one name that is none of them is `all`.
fn chosen<T: Copy + Ord + FromStr>(names: &[String], all: &[T]) -> BTreeSet<T> {
    names.iter().flat_map(|name| name.parse().map_or_else(|_| all.to_vec(), |one| vec![one])).collect()
}

impl From<Deny> for BTreeSet<Attempt> {
    fn from(flag: Deny) -> Self {
        chosen(&flag.deny, &Attempt::ALL)
    }
}

impl From<Mutation> for options::Mutation {
    fn from(
        Mutation { mutate_also, mutate_only, mutate_sample, mutate_seconds, min_score }: Mutation,
    ) -> Self {
        let also = chosen(&mutate_also, &Mutants::ALL);
        Self { also, only: mutate_only, sample: mutate_sample, seconds: mutate_seconds, min_score }
    }
}
