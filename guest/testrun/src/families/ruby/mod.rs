//! What RSpec and Minitest share.

use crate::{derivation::Derivation, profile::Drafting};

/// An empty `HOME` hides the gems that a user or a version manager installed.
pub const DRAFTING: Drafting =
    Drafting { variables: &[("GEM_HOME", None), ("GEM_PATH", None)], ..Drafting::NONE };

/// Returns the path of the reporter.
pub fn reporter(derived: &mut Derivation, name: &str, content: &'static str) -> String {
    derived.file("probate_report.rb", include_str!("revision_1/probate_report.rb"));
    derived.collect("reports", ".jsonl");
    // Without a locale, Ruby reads files and their names as ASCII.
    derived.suggest("LANG", "C.UTF-8");
    // Bundler would look above the root.
    derived.suggest("BUNDLE_GEMFILE", format!("{}/Gemfile", derived.request.root));
    derived.watch(["Gemfile", "Gemfile.lock", ".bundle/config"]);
    derived.file(name, content)
}
