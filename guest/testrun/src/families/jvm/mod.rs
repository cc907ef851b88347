//! What the runners on the JVM share.

use std::collections::HashSet;

use probate_protocol::testrun::Answer;

use crate::{
    derivation::Derivation,
    findings::{Findings, State},
    problem::Code,
    refusal,
    request::tidy,
    run::Run,
};

/// What makes a selector one of Surefire's patterns.
const PATTERN: [char; 7] = ['*', '?', '!', '%', ',', '+', '/'];
/// No package is nested deeper, and a report must not choose how often its names are hashed.
const PACKAGE_DEPTH: usize = 32;

/// Adds what each reporter needs, and returns its path. The reporters are compiled into `classes`.
pub fn reporter(derived: &mut Derivation) -> Answer<String> {
    if derived.request.report_dir.contains(':') {
        return Err(refusal("reportDir", "holds a colon, which a class path cannot"));
    }
    // Without a locale, Java cannot open a file whose name is not ASCII.
    derived.suggest("LANG", "C.UTF-8");
    derived.invocation.folders.push("classes".into());
    derived.collect("reports", ".jsonl");
    Ok(derived.file("Report.java", include_str!("revision_1/Report.java")))
}

/// Java heeds neither `HOME` nor `TMPDIR`.
pub fn options(derived: &Derivation) -> Vec<String> {
    vec![
        format!("-Duser.home={}", derived.path("home")),
        format!("-Djava.io.tmpdir={}", derived.path("tmp")),
        "-XX:-UsePerfData".into(),
        // A crash would leave its log in the root.
        format!("-XX:ErrorFile={}", derived.path("crash-%p.log")),
    ]
}

/// A path as `inputFiles` would spell it. The root itself is `""`.
pub fn relative(derived: &Derivation, path: &str) -> String {
    let path = tidy(path);
    match path.strip_prefix(&derived.request.root) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => rest.trim_start_matches('/').into(),
        _ => path,
    }
}

/// The runners pass over a selector that matches nothing, so long as another one matches. This checks those that
/// name a package as `name.*`, a class with or without its package, or a `class#method`.
pub fn check_selectors(run: &Run, findings: &mut Findings) {
    let selectors = &run.plan.request.selectors;
    // A failure can keep the tests that a selector names from being reported.
    if selectors.is_empty() || findings.count(State::Failed) > 0 || findings.has(Code::SuiteFailed) {
        return;
    }
    let mut named = HashSet::new();
    for test in &findings.tests {
        let (class, method) = split(&test.id);
        let simple = class.rsplit('.').next().unwrap_or(class);
        for class in [class, simple] {
            named.extend([(class, method), (class, ""), (class.split('$').next().unwrap_or(class), "")]);
        }
        named.extend(class.match_indices('.').take(PACKAGE_DEPTH).map(|(end, _)| (&class[..end], "*")));
    }
    let is_unmatched = |selector: &&String| {
        let selector = selector.trim_end_matches(".java");
        let (class, method) = selector.strip_suffix(".*").map_or(split(selector), |package| (package, "*"));
        let is_pattern =
            selector.trim_end_matches(".*").split('(').next().unwrap_or_default().contains(PATTERN);
        !is_pattern && !named.contains(&(class, method))
    };
    let unmatched: Vec<&String> = selectors.iter().filter(is_unmatched).collect();
    for selector in unmatched {
        findings.problem(Code::SelectorUnmatched, selector);
    }
}

/// The class, and the method without its parameters or its number.
fn split(id: &str) -> (&str, &str) {
    let (class, rest) = id.split_once('#').unwrap_or((id, ""));
    (class, rest.split(['(', '{', '[', ' ']).next().unwrap_or(rest))
}
