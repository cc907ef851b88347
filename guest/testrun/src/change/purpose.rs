//! Each run's plan holds the digest of what the run is for, so a record that is edited no longer fits its runs.

use probate_common::json;
use probate_protocol::{
    Sha256,
    testrun::comparison::{Asked, File, Shared, Side, Suite, Tree},
};

/// Which run of a suite is meant.
#[derive(Clone, serde::Serialize)]
pub struct Aim {
    pub of: Tree,
    pub hunk: Option<usize>,
    pub selection: Option<usize>,
    pub swapped: Option<String>,
}

impl From<Tree> for Aim {
    fn from(of: Tree) -> Self {
        Self { of, hunk: None, selection: None, swapped: None }
    }
}

/// What is settled before anything runs. `scripts` are the suites of both sides, each with the side that alone has it.
pub fn of_comparison(
    commit: &str,
    asked: &Asked,
    scripts: &[(&str, Option<Side>)],
    shared: Option<&Shared>,
) -> Sha256 {
    Sha256::of(json::pretty(&(commit, asked, scripts, shared)).as_bytes())
}

/// With all that is known of the suite by the time of such a run. `at` is its place among the suite's runs.
/// The `changed` files are known before the base runs, and their roles only after it.
pub fn of_run<'a>(
    comparison: Sha256,
    suite: &Suite,
    changed: impl Iterator<Item = &'a File>,
    at: usize,
    aim: &Aim,
) -> Sha256 {
    let changed: Option<Vec<_>> =
        (aim.of == Tree::Base).then(|| changed.map(|it| (&it.path, it.change, it.base, it.head)).collect());
    let is_sorted = !matches!(aim.of, Tree::Head | Tree::Base);
    let files = is_sorted.then_some((&suite.files, &suite.renamed, &suite.edited_checks));
    let places = || suite.hunks.iter().map(|it| (&it.file, it.line, it.lines)).collect::<Vec<_>>();
    let hunks = aim.hunk.map(|_| (places(), &suite.without_hunks));
    Sha256::of(
        json::pretty(&(comparison, &suite.name, &suite.folder, at, aim, changed, files, hunks)).as_bytes(),
    )
}
