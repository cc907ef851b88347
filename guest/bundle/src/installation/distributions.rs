//! What `pack` writes in the manifest about the distributions that it took by name.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The manifest's key for a list of them.
pub const KEY: &str = "distributions";

#[derive(Serialize, Deserialize)]
pub struct Distribution {
    pub name: String,
    pub version: String,
    /// Whether the operator named it. Any other is a dependency.
    pub requested: bool,
    /// Its top-level modules and packages.
    pub top_level: BTreeSet<String>,
}
