//! What a search found. The comments here become JSON Schema.

use probate_common::wording::shorten;
use probate_protocol::subject::{Reply, TEXTS, Value};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    answer::{Answer, Outcome, Stance},
    atlas::Way,
    likeness::{Depth, flattened},
    save::{self, Written},
    shape::Shape,
    suspicion::Change,
};
use crate::{
    expect::{disclose::python, observed::class_of},
    suite::{
        Manner, Probe,
        literal::{Literal, Table},
        search_format::Circumstance,
    },
};

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Crash,
    Property,
    Slow,
    Environment,
    Difference,
    Surprise,
}

/// One cause, with the simplest input that was found to show it.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Finding {
    pub kind: Kind,
    /// As the suite names it.
    pub call: String,
    pub module: String,
    /// As in a rows file. Where the call has none that vary, these are those of the `given` step that does.
    pub args: Vec<Literal>,
    #[serde(skip_serializing_if = "is_empty")]
    pub kwargs: Table,
    pub message: String,
    /// What the call gave. Absent in a difference, and for a slow call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Shown>,
    /// The id of the property that is broken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub property: Option<String>,
    /// Where the exception was raised, or where the new branch is, as the subject reports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// What the answer depends on. The suite can allow it by this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depends_on: Option<Circumstance>,
    /// What it gave in those other circumstances, or what the reference gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<Shown>,
    /// Cost against size, as the host counted it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub growth: Vec<Point>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Shown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<Shown>,
    /// The call as Python would write it, cut short.
    #[serde(skip)]
    pub shown: String,
    #[serde(skip)]
    pub written: Written,
    /// The saved probe's expectation, in TOML. Absent where only the operator knows it.
    #[serde(skip)]
    pub expect: Option<String>,
}

fn is_empty(table: &Table) -> bool {
    table.0.is_empty()
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Place {
    /// In the bundle.
    pub path: String,
    pub line: u32,
}

impl From<&Way> for Place {
    fn from(way: &Way) -> Self {
        Self { path: way.path.clone(), line: way.line }
    }
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Point {
    /// Characters, bytes and items.
    pub size: usize,
    pub steps: u64,
    /// Whether the call was stopped here, and would have taken more.
    pub is_cut_off: bool,
}

/// One answer.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Shown {
    pub accepted: bool,
    /// What it returned. An object stands as its fields, or as its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Literal>,
    /// The class of what it raised.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// For people: "returns True", "raises ValueError: ...".
    pub text: String,
    /// Expectations in TOML that this answer meets.
    #[serde(skip)]
    pub expect: Option<String>,
}

impl Shown {
    pub fn of(answer: &Answer, manner: &Manner) -> Self {
        let accepted = answer.stance(manner) == Stance::Accepted;
        let (value, error, text, expect) = match &answer.outcome {
            Outcome::Replied(Reply::Returned(value)) => {
                let plain = flattened(&Depth::All.outline(value));
                let arguments = answer.effects.outlines(Depth::All, true);
                let shown = if let (Value::Object(_), Value::Str(text)) = (value, &plain) {
                    shorten(text, 120)
                } else {
                    python(&plain, 120)
                };
                let left = |(key, it): &(Value, Value)| {
                    format!(", and leaves {} in argument {}", python(&flattened(it), 120), python(key, 40))
                };
                let text =
                    format!("returns {shown}{}", String::from_iter(arguments.iter().take(4).map(left)));
                (Literal::of(&plain), None, text, save::expecting_all(value, &arguments))
            }
            Outcome::Replied(Reply::Raised { exception, given, .. }) => {
                let class = shorten(class_of(exception), 100);
                let said = exception
                    .attributes
                    .iter()
                    .find_map(|(name, it)| it.as_step().filter(|it| name == TEXTS[0] && !it.is_empty()));
                let text = format!(
                    "raises {class}{}",
                    said.map(|it| format!(": {}", shorten(it, 120))).unwrap_or_default()
                );
                (None, Some(class.clone()), text, save::raising(&class).filter(|_| given.is_none()))
            }
            Outcome::Stopped(_, reason) => (None, None, reason.clone(), None),
            Outcome::Costly | Outcome::Replied(Reply::Unobserved) => {
                (None, None, "gives no answer".into(), None)
            }
        };
        Self { accepted, value, error, text, expect }
    }
}

impl Finding {
    pub fn new(kind: Kind, probe: &Probe, shape: &Shape, input: &[Value], message: String) -> Self {
        let (call, mounts) = (shape.call_with(input), shape.mounts_with(input));
        let (args, kwargs) = save::arguments(probe, super::shape::step_of(&call, shape.step), &mounts);
        Self {
            kind,
            call: probe.target.clone(),
            module: probe.module.clone(),
            args,
            kwargs,
            message,
            answer: None,
            property: None,
            place: None,
            depends_on: None,
            other: None,
            growth: Vec::new(),
            change: None,
            old: None,
            new: None,
            shown: shape.shown(input),
            written: save::written(probe, &call, &mounts),
            expect: None,
        }
    }
}
