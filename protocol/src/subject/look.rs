//! Where a probe's expectations look in a value, so that the subject reads there and nowhere else.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The names under which an object's `str()` and `repr()` are asked for and described.
pub const TEXTS: [&str; 2] = ["__str__", "__repr__"];

/// One place in a value. A look only ever adds to a description, so no expectation changes what another sees.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Look {
    /// It will be compared, with all that it holds. The subject is not told with what.
    pub compared: bool,
    /// Its items matter, so an iterator has to be read.
    pub items: bool,
    pub truth: bool,
    /// It will be shown, with all that it holds: each iterator is read, and an object that shows nothing else
    /// gives its `str()`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole: bool,
    /// By key, index or attribute.
    pub named: BTreeMap<String, Look>,
    /// In each of its items.
    pub each: Option<Box<Look>>,
}
