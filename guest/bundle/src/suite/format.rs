//! A suite as it is written. The comments here become its JSON Schema.

use probate_python::edits::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use toml::Spanned;

use super::{
    literal::{Literal, Table},
    search_format::{Accepts, Diff, Hunt, Property},
};

/// What an operator asks of a bundle.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// Names the records: letters, digits, `_`, `-` and `.`.
    #[schemars(with = "String")]
    pub id: Spanned<String>,
    /// The module that probes call into, as it is imported.
    #[schemars(with = "String")]
    pub module: Spanned<String>,
    /// What a pass does not mean. It is added to Probate's own statement, in every record.
    pub anti_claim: Option<String>,
    /// Whose expectations these are.
    #[serde(default)]
    pub claims: Claims,
    #[serde(default)]
    pub requires: Requires,
    /// Values that probes share, through `{ "$value" = "name" }`.
    #[serde(default)]
    pub values: Table,
    /// Steps that run once, after the import. Every probe starts from what they leave, and can reach their results.
    #[serde(default)]
    #[schemars(with = "Vec<Given>")]
    pub setup: Vec<Spanned<Given>>,
    #[serde(default)]
    pub engine: Vec<Engine>,
    #[serde(default)]
    pub negative_case: Vec<NegativeCase>,
    #[serde(default)]
    pub coverage: Coverage,
    #[serde(default)]
    pub mutation: Mutation,
    /// For a `call`, when it accepts its input. The default is when it returns something truthy.
    #[serde(default)]
    #[schemars(with = "std::collections::BTreeMap<String, Accepts>")]
    pub accepts: std::collections::BTreeMap<String, Spanned<Accepts>>,
    #[serde(default)]
    pub hunt: Hunt,
    #[serde(default)]
    pub diff: Diff,
    /// `probate diff` takes only the calls, so an expectation may be missing or unfilled.
    #[serde(skip)]
    pub gives_only_calls: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Claims {
    #[default]
    Operator,
    /// Drafted from the bundle's own examples, or recorded from its answers: a pass shows only that the sender agrees with the sender.
    Sender,
}

/// What the input must be like, whatever its code does.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Requires {
    /// The manifest's `source_import_class`.
    pub import_class: Option<String>,
    /// A JSON object that the input must hold. In a fixture input, its `source_bundle_ref` names the bundle.
    pub exercise_manifest: Option<String>,
    /// Whether the input must hold a JSON object `<case id>.json` for each negative case.
    pub case_files: bool,
    /// Regular expressions that no file of the input may match.
    #[schemars(with = "Vec<String>")]
    pub forbidden: Vec<Spanned<String>>,
    /// Files that a `--state` folder must hold.
    #[schemars(with = "Vec<String>")]
    pub state_files: Vec<Spanned<String>>,
}

/// A named group of probes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Engine {
    #[schemars(with = "String")]
    pub id: Spanned<String>,
    /// The most that a pass of this engine shows.
    pub claim_ceiling: Option<String>,
    #[serde(default)]
    pub source: Vec<SourceCheck>,
    #[serde(default)]
    pub probe: Vec<Probe>,
    #[serde(default)]
    pub property: Vec<Property>,
    /// More keys for the engine's row in the result: constants, or `{ "$from" = "probe id" }`.
    #[schemars(with = "Option<Table>")]
    pub row: Option<Spanned<Table>>,
}

/// A check on the parsed source of the suite's module. It runs no code.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceCheck {
    #[schemars(with = "String")]
    pub id: Spanned<String>,
    /// Text that the module must hold. One that begins with `def` or `class` counts only at a definition.
    #[serde(default)]
    pub anchors: Vec<String>,
    /// Functions or classes that the module's own body must define.
    #[serde(default)]
    pub defines: Vec<String>,
    pub functions: Option<Functions>,
    /// How many rows the manifest must have.
    pub module_count: Option<usize>,
}

/// A least number of top-level functions.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Functions {
    /// `*` stands for any text.
    pub named: String,
    pub at_least: usize,
}

/// One call, and what must come of it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    #[schemars(with = "String")]
    pub id: Spanned<String>,
    /// In place of the suite's module. It may be one of `--with`, or a standard one.
    pub module: Option<String>,
    /// Steps that run first. If one raises, the probe fails.
    #[serde(default)]
    #[schemars(with = "Vec<Given>")]
    pub given: Vec<Spanned<Given>>,
    /// An attribute path in the module, or `$name.path` in the result of a given step.
    #[schemars(with = "Option<String>")]
    pub call: Option<Spanned<String>>,
    /// As `call`, but the attribute is read and not called.
    #[schemars(with = "Option<String>")]
    pub get: Option<Spanned<String>>,
    /// In place of `call`: `module`, run as by `python -m`, or an entry point as `module:function`. `args` are then
    /// its command line, and the result has `exit_code`, `stdout` and `stderr`.
    #[schemars(with = "Option<String>")]
    pub run: Option<Spanned<String>>,
    /// The standard input of `run`: a string, or bytes.
    pub stdin: Option<Literal>,
    /// The files in the current folder of `run`, as in a `$tree`.
    pub files: Option<Table>,
    #[schemars(with = "Option<Vec<Literal>>")]
    pub args: Option<Spanned<Vec<Literal>>>,
    #[schemars(with = "Option<Table>")]
    pub kwargs: Option<Spanned<Table>>,
    /// All of these must hold.
    #[serde(default)]
    #[schemars(with = "Vec<Expectation>")]
    pub expect: Vec<Spanned<Expectation>>,
    /// Fail if the result has to be awaited or drained: a coroutine or a generator is always truthy to a plain caller.
    #[serde(default)]
    pub direct: bool,
    /// Makes a probe of each row.
    #[serde(default)]
    #[schemars(with = "Vec<Row>")]
    pub rows: Vec<Spanned<Row>>,
    /// A JSON list of more rows, beside the suite.
    #[schemars(with = "Option<String>")]
    pub rows_file: Option<Spanned<String>>,
    /// Makes a probe of each row of data in these files. `{ "$field" = "name" }` gives a field of the row.
    #[schemars(with = "Option<Corpus>")]
    pub corpus: Option<Spanned<Corpus>>,
    /// It stands for a property's call.
    #[serde(skip)]
    pub needs_no_expectation: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Given {
    /// Later steps reach the result as `$name`, and arguments as `{ "$ref" = "name" }`.
    pub name: Option<String>,
    /// In place of the probe's module. It may be a standard one.
    pub module: Option<String>,
    pub call: Option<String>,
    pub get: Option<String>,
    #[serde(default)]
    pub args: Vec<Literal>,
    #[serde(default)]
    pub kwargs: Table,
}

/// Files of cases, in the suite's folder or beneath it. It has one of the first four keys: a path, in which `*`, `?`
/// and `**` are as in a shell.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Corpus {
    /// The header names the fields.
    pub csv: Option<String>,
    /// Each line is a row.
    pub jsonl: Option<String>,
    /// `rows` says where the rows are.
    pub json: Option<String>,
    /// Each file is a row, with the fields text, bytes, path, name, folder and answer.
    pub files: Option<String>,
    /// A JSON Pointer in which `*` stands for each item. The default is `/*`.
    pub rows: Option<String>,
    /// The CSV's separator, where that cannot be told from the header.
    pub delimiter: Option<char>,
    /// The ending of the file beside each, such as `.json`, whose text is the field `answer`.
    pub answers: Option<String>,
    /// Files to pass over.
    pub exclude: Vec<String>,
    /// A file with a path on each line, from its own folder. Only those files are taken.
    pub list: Option<String>,
    /// The field that names each row. The default is its file and its number.
    pub id: Option<String>,
}

/// One set of arguments and expectations for a probe's call.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Row {
    /// The probe is called `probe[id]`. The default is the row's number, from 1.
    pub id: Option<String>,
    /// These follow the probe's own.
    pub args: Vec<Literal>,
    /// These are added to the probe's own, and win.
    pub kwargs: Table,
    /// These are added to the suite's, and win.
    pub values: Table,
    /// These are added to the probe's own.
    pub expect: Vec<Expectation>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Expectation {
    /// It applies only to the rows of the probe's corpus that have these fields, with these values.
    pub when: Option<Table>,
    /// Look at this positional argument after the call, counting from 0, and not at the result.
    pub arg: Option<usize>,
    /// A JSON Pointer into the value. It also leads through the attributes of objects, and never to a method.
    pub at: Option<String>,
    #[serde(deserialize_with = "present")]
    pub equals: Option<Literal>,
    /// A substring, a key, or an item; a table matches an item that has these keys and values.
    #[serde(deserialize_with = "present")]
    pub contains: Option<Literal>,
    /// A regular expression that is found in the string, the bytes or the exception's message.
    pub matches: Option<String>,
    /// This and the next three take a number, a string, bytes, a date or a time.
    pub less_than: Option<Literal>,
    pub at_most: Option<Literal>,
    pub greater_than: Option<Literal>,
    pub at_least: Option<Literal>,
    pub truthy: Option<bool>,
    pub len: Option<u64>,
    pub min_len: Option<u64>,
    /// A class or a base class, by name.
    pub r#type: Option<String>,
    /// What `str()` of the value gives.
    pub str: Option<String>,
    /// What `repr()` of the value gives.
    pub repr: Option<String>,
    /// The call raises this class or a subclass. The other keys then look at the exception.
    pub raises: Option<String>,
    /// At least one of these must hold.
    pub any_of: Option<Vec<Expectation>>,
    /// This applies to the value, and does not hold.
    pub not: Option<Box<Expectation>>,
    /// Marks an expectation that is still to be written, or recorded. A suite that has one is refused.
    pub todo: Option<String>,
}

/// A way for the validator to be bad, and what rules it out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NegativeCase {
    #[schemars(with = "String")]
    pub id: Spanned<String>,
    /// Emitted in `error_codes` when the case is observed.
    pub code: String,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub probes: Vec<Spanned<String>>,
    /// Stands for every probe and source check of this engine.
    #[schemars(with = "Option<String>")]
    pub engine: Option<Spanned<String>>,
}

/// Below a minimum, the verdict is `incomplete`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Coverage {
    /// The least share of the bundle's functions that must be called.
    #[schemars(with = "Option<f64>", range(min = 0, max = 100))]
    pub min_percent: Option<Spanned<f64>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Mutation {
    /// What `--mutate` edits besides conditions, statements and returns.
    pub also: std::collections::BTreeSet<probate_protocol::bundle::Mutants>,
    /// The least share of the mutants that must be caught. The default is all of them.
    #[schemars(with = "Option<f64>", range(min = 0, max = 100))]
    pub min_score: Option<Spanned<f64>>,
    pub excuse: Vec<Excuse>,
}

/// Accepts a surviving mutant, named as `check --mutate` names it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Excuse {
    pub function: String,
    pub line: u32,
    pub kind: Kind,
    /// Tells apart mutants of one kind on one line.
    pub column: Option<u32>,
    #[schemars(with = "String")]
    pub reason: Spanned<String>,
}

/// JSON's `null` is a value to expect, and not an absent key.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Literal>, D::Error> {
    Literal::deserialize(deserializer).map(Some)
}
