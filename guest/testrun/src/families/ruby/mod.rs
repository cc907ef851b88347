//! What Ruby's runners share.

pub mod command;
pub mod launch;

use std::path::Path;

use crate::{
    derivation::{Derivation, revised},
    findings::Findings,
    profile::Drafting,
    run::Run,
};

/// An empty `HOME` hides the gems that a user or a version manager installed.
pub const DRAFTING: Drafting =
    Drafting { variables: &[("GEM_HOME", None), ("GEM_PATH", None)], ..Drafting::NONE };

/// Those of SimpleCov, Rails and RSpec's statuses.
pub const OUTPUTS: &[&str] =
    &["coverage/*", "log/*.log", "tmp/*", "spec/examples.txt", ".rspec_status", "test/reports/*"];

/// Folders whose tests are another project's, or only data.
const SAMPLES: [&str; 10] = [
    "fixtures",
    "fixture",
    "templates",
    "generators",
    "vendor",
    "examples",
    "example",
    "dummy",
    "benchmarks",
    "features",
];

/// Returns the path of the reporter.
pub fn reporter(derived: &mut Derivation, name: &str, content: &'static str) -> String {
    let request = derived.request;
    derived.file("probate_report.rb", revised!(derived, "probate_report.rb", 1));
    if derived.revision > 1 {
        derived.file("probate_checks.rb", include_str!("probate_checks.rb"));
        list(derived, "sources", request.input_files.keys().filter(|name| name.ends_with(".rb")));
    }
    derived.collect("reports", ".jsonl");
    // Without a locale, Ruby reads files and their names as ASCII.
    derived.suggest("LANG", "C.UTF-8");
    if request.command.is_some() {
        derived.file("typed", "");
        // Bundler writes a lock file where there is none.
        derived.invocation.watched_upwards.push("Gemfile".into());
        derived.watch([".bundle/config"]);
    } else {
        // Bundler would look above the root.
        derived.suggest("BUNDLE_GEMFILE", format!("{}/Gemfile", request.root));
        derived.watch(["Gemfile", "Gemfile.lock", ".bundle/config"]);
    }
    derived.file(name, content)
}

/// A file for `Probate.listed`.
pub fn list(derived: &mut Derivation, name: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) {
    let lines = lines.into_iter().filter(|line| !line.as_ref().contains('\n'));
    derived.file(name, lines.map(|line| format!("{}\n", line.as_ref())).collect::<String>());
}

/// Excuses what was required as any other source is, samples, and the tests of a project inside this one.
pub fn excuse(run: &Run, findings: &mut Findings) {
    let pins = |folder: &Path, name| {
        folder.join(name).to_str().is_some_and(|it| run.plan.request.input_files.contains_key(it))
    };
    let is_foreign = |folder: &Path| {
        // Feature specs are the project's own; Cucumber's folder is not.
        let is_sample = SAMPLES.iter().any(|it| folder.ends_with(it)) && !folder.ends_with("spec/features");
        is_sample
            || folder.parent().is_some()
                && ["Gemfile", ".rspec", "Rakefile"].iter().any(|name| pins(folder, name))
    };
    let marked =
        run.execution.marked.keys().filter(|name| Path::new(name).ancestors().skip(1).any(is_foreign));
    findings.excused.extend(marked.chain(&findings.sources).cloned());
}
