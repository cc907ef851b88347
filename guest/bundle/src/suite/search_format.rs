//! The parts of a suite that concern drawn inputs, as they are written. The comments here become JSON Schema.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{
    format::{Expectation, Given},
    literal::{Literal, Table},
};

/// A probe whose inputs are drawn afresh for each check. It has one of `accepts_exactly`, `accepts_only`, `expect`,
/// `agrees_with` and `round_trip`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Property {
    #[schemars(with = "String")]
    pub id: Spanned<String>,
    /// In place of the suite's module.
    pub module: Option<String>,
    /// Steps that run before each call.
    #[serde(default)]
    #[schemars(with = "Vec<Given>")]
    pub given: Vec<Spanned<Given>>,
    #[schemars(with = "String")]
    pub call: Spanned<String>,
    /// The arguments that are not drawn.
    #[serde(default)]
    pub args: Vec<Literal>,
    #[schemars(with = "Option<Table>")]
    pub kwargs: Option<Spanned<Table>>,
    /// Where the drawn arguments stand among `args`, counting from 0.
    #[serde(default)]
    pub arg: usize,
    /// The call accepts these inputs, and no others. They are written as `inputs` are.
    pub accepts_exactly: Option<Literal>,
    /// The call accepts no other inputs.
    pub accepts_only: Option<Literal>,
    /// What to draw from: a regular expression for the whole text, or a table with `pattern` (and perhaps
    /// `bytes = true`), `range`, `schema` or `schema_file`. An array has one of those for each argument.
    pub inputs: Option<Literal>,
    /// These hold for every one of `inputs`.
    #[serde(default)]
    #[schemars(with = "Vec<Expectation>")]
    pub expect: Vec<Spanned<Expectation>>,
    pub agrees_with: Option<Reference>,
    /// The call that turns the result back into the input.
    pub round_trip: Option<String>,
    /// The exceptions by which the call rejects an input, besides those that its probes expect.
    #[serde(default)]
    pub raises: Vec<String>,
    /// How many inputs a check draws. The default is 2000.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub cases: Option<usize>,
}

/// A function of your own, which runs in another instance and is given the same arguments.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reference {
    /// A Python file beside the suite.
    pub file: String,
    /// The default is the property's own `call`.
    pub call: Option<String>,
}

/// When a call accepts its input.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "\"truthy\", \"falsy\", \"returns\", or an array of expectations")]
pub enum Accepts {
    When(When),
    /// When all of these hold.
    Expectations(Vec<Expectation>),
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum When {
    Truthy,
    /// As a list of errors does.
    Falsy,
    /// It does not raise.
    Returns,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Hunt {
    /// What an answer may depend on, without that being a finding.
    pub allow: BTreeSet<Circumstance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Circumstance {
    Date,
    Platform,
    /// Its variables.
    Environment,
    /// Of random numbers.
    Seed,
    /// The calls that came before.
    History,
}

/// The names in the second bundle of `probate diff`, where they differ.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Diff {
    /// In place of the suite's module.
    pub module: Option<String>,
    /// For a `call` of the suite, the name to call in its place.
    pub calls: BTreeMap<String, String>,
}
