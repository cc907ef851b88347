//! What the code tried during a search, in any import or call, and the simplest input that makes it try.

use std::collections::BTreeMap;

use probate_protocol::bundle::Attempt;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    draw::input::{Input, size},
    records::result::{SeenBy, Tried},
    suite::literal::{Literal, Table},
};

const MAX_DETAILS: usize = 12;
/// An attempt that needs other circumstances has no input that shows it alone.
const MAX_LEADS: usize = 3;

/// In a comparison, `old` or `new`.
pub type Label = Option<&'static str>;

/// The attempts of one kind, by one bundle.
#[derive(Serialize, JsonSchema)]
pub struct Sighting {
    pub kind: Attempt,
    /// In a comparison, `old` or `new`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Label,
    /// There were at least this many.
    pub count: u64,
    pub seen_by: SeenBy,
    pub in_import: bool,
    /// The first few paths, commands or names.
    pub details: Vec<String>,
    /// A call that tries it from a fresh state, if one was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
    /// Whether `--deny` forbids it.
    pub denied: bool,
    /// A target, and the inputs of a batch in which it was tried.
    #[serde(skip)]
    pub(super) lead: Option<(usize, Vec<Input>)>,
    #[serde(skip)]
    pub(super) leads: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Example {
    pub call: String,
    pub args: Vec<Literal>,
    pub kwargs: Table,
    /// The call as Python would write it, cut short.
    #[serde(skip)]
    pub shown: String,
}

/// When an attempt was made.
#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    Import,
    /// One of the suite's own probes.
    Example,
    /// With the target and its inputs.
    Calls(usize, &'a [Input]),
}

pub(super) type Key = (Attempt, Label);

#[derive(Default)]
pub struct Sightings {
    pub(super) known: BTreeMap<Key, Sighting>,
    /// In runs that passed the step limit. How far one gets before that is noticed is a matter of chance, so these are
    /// reported, and steer nothing.
    pub(super) cut_off: BTreeMap<Key, Sighting>,
}

impl Sighting {
    pub(super) fn new((kind, bundle): Key, seen_by: SeenBy) -> Self {
        Self {
            kind,
            bundle,
            count: 0,
            seen_by,
            in_import: false,
            details: Vec::new(),
            example: None,
            denied: false,
            lead: None,
            leads: 0,
        }
    }

    pub(super) fn add_details(&mut self, details: &[String]) {
        for detail in details {
            if self.details.len() < MAX_DETAILS && !self.details.contains(detail) {
                self.details.push(detail.clone());
            }
        }
    }
}

impl Sightings {
    pub fn note(&mut self, bundle: Label, tried: &[Tried], occasion: Occasion) {
        for Tried { kind, count, seen_by, details } in tried {
            let key = (*kind, bundle);
            let it = self.known.entry(key).or_insert_with(|| Sighting::new(key, *seen_by));
            it.count = it.count.saturating_add(*count);
            it.in_import |= matches!(occasion, Occasion::Import);
            it.add_details(details);
            if let Occasion::Calls(target, inputs) = occasion
                && it.lead.is_none()
                && it.example.is_none()
                && it.leads < MAX_LEADS
            {
                it.lead = Some((target, inputs.to_vec()));
            }
        }
    }

    /// For a run that passed the step limit. `culprit` is the target and the input, if no other call had begun.
    pub fn note_cut_off(&mut self, bundle: Label, tried: &[Tried], culprit: Option<(usize, &Input)>) {
        for Tried { kind, seen_by, details, .. } in tried {
            let key = (*kind, bundle);
            let it = self
                .cut_off
                .entry(key)
                .or_insert_with(|| Sighting { count: 1, ..Sighting::new(key, *seen_by) });
            it.add_details(details);
            if let Some((target, input)) = culprit
                && it.lead.as_ref().is_none_or(|(_, known)| size(input) < size(&known[0]))
            {
                it.lead = Some((target, vec![input.clone()]));
            }
        }
    }

    pub fn has(&self, kind: Attempt) -> bool {
        self.known.keys().any(|(own, _)| *own == kind)
    }
}
