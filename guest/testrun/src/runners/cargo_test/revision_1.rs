//! Plans of the first revision: two listings, then the run, each read one test binary at a time.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args},
    families::cargo::{self, workspace::Message},
    findings::{Findings, State, TestRef},
    formats::libtest,
    problem::Code,
    run::Run,
};

pub fn derive(derived: &mut Derivation) -> Answer<()> {
    let mut build = [args(["test", "--no-fail-fast"]), cargo::build_arguments(derived)?].concat();
    build.extend(cargo::target_arguments(derived.request)?);
    build.extend(cargo::config_argument(derived));
    let mut filters = derived.request.selectors.clone();
    if !filters.is_empty() && !filters.iter().any(|selector| selector.ends_with("::")) {
        filters.push("--exact".into());
    }
    for (name, middle) in [
        ("list", args(["--message-format=json", "--", "--list"])),
        ("list-ignored", args(["--", "--list", "--ignored"])),
        ("test", args(["--", "--format=pretty", "--color=never"])),
    ] {
        derived.phase(name, Output::MergedReport, [&build[..], &middle, &filters].concat());
    }
    Ok(())
}

pub fn read(run: &Run, findings: &mut Findings) {
    let [list, ignored, ran] = ["list", "list-ignored", "test"]
        .map(|phase| String::from_utf8_lossy(run.stream(phase).unwrap_or_default()));
    let binaries = read_build(run, &list, findings);
    let is_header = |line: &str| line.starts_with("     Running ") || line.starts_with("   Doc-tests ");
    let headers: Vec<&str> = list.lines().filter(|line| is_header(line)).collect();
    let [list, ignored, ran] = [&list, &ignored, &ran].map(|text| sections(text, &headers));
    let listings: Vec<_> = list.into_iter().map(libtest::listing).collect();
    let mut uses: HashMap<&str, usize> = HashMap::new();
    listings.iter().flatten().flatten().for_each(|name| *uses.entry(name).or_default() += 1);

    for (index, header) in headers.iter().enumerate() {
        let is_doc = header.starts_with("   Doc-tests ");
        let place = match binaries.get(file_name(header.trim_end_matches(')'))) {
            Some((binary, message)) if !is_doc => {
                let package = Path::new(&message.manifest_path).parent().unwrap_or(Path::new("/"));
                cargo::note_sources(run, binary, package, findings);
                findings.loaded.insert(message.target.src_path.clone());
                run.name_of(&message.target.src_path)
            }
            _ => header.trim().into(),
        };
        let Some(names) = &listings[index] else {
            findings.problem(Code::NoInventory, format!("{place} did not list its tests"));
            continue;
        };
        let mut announce = |name| {
            let test = findings.announce(name);
            if uses[name] > 1 {
                findings.qualify(test, &place);
            }
            (name, test)
        };
        let tests: Vec<(&str, TestRef)> = names.iter().copied().map(&mut announce).collect();
        let ignored = libtest::listing(ignored[index]).unwrap_or_default().into_iter().collect();
        if let Err((code, why)) = read_binary(&tests, &ignored, ran[index], is_doc, findings) {
            findings.problem(code, format!("{place} {why}"));
        }
    }
    for selector in &run.plan.request.selectors {
        let is_module = selector.ends_with("::") && uses.keys().any(|name| name.contains(selector));
        if !is_module && !uses.contains_key(selector.as_str()) {
            findings.problem(Code::SelectorUnmatched, selector);
        }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Returns the binaries that were built, by file name.
fn read_build(run: &Run, list: &str, findings: &mut Findings) -> HashMap<String, (String, Message)> {
    let mut binaries = HashMap::new();
    for mut message in list.lines().filter_map(|line| serde_json::from_str::<Message>(line).ok()) {
        if let Some(error) = message.message.as_ref().filter(|diagnostic| diagnostic.level == "error") {
            findings.failure(Code::BuildFailed, &run.name_of(&message.target.src_path), &error.rendered);
        }
        // A build script or a library with doctests decides as much as a test binary does.
        if message.package_id.starts_with("path+") && !run.name_of(&message.manifest_path).starts_with('/') {
            findings.loaded.extend([message.manifest_path.clone(), message.target.src_path.clone()]);
        }
        if let Some(binary) = message.executable.take() {
            binaries.insert(file_name(&binary).into(), (binary, message));
        }
    }
    binaries
}

/// What follows each of `headers` in `text`. Only the next header that is due counts, so a test that
/// runs Cargo itself does not split its binary's output.
fn sections<'a>(mut text: &'a str, headers: &[&str]) -> Vec<&'a str> {
    let mut parts = Vec::new();
    for header in headers {
        let (before, after) = text.split_once(&format!("{header}\n")).unwrap_or((text, ""));
        parts.push(before);
        text = after;
    }
    parts.push(text);
    parts.split_off(1)
}

fn read_binary(
    tests: &[(&str, TestRef)],
    ignored: &HashSet<&str>,
    text: &str,
    is_doc: bool,
    findings: &mut Findings,
) -> Result<(), (Code, &'static str)> {
    let results = libtest::results(text, &tests.iter().map(|(name, _)| *name).collect(), is_doc);
    let on_its_line = |name: &str| results.mentioned.get(name).copied().flatten();
    let by_summary = |name: &str| {
        results.mentioned.contains_key(name).then(|| match on_its_line(name) {
            _ if results.failures.contains(name) => State::Failed,
            // Rustdoc captures all output, so its lines are whole; its listing of ignored tests is not.
            Some(state) if is_doc => state,
            _ if ignored.contains(name) => State::Skipped,
            _ => State::Passed,
        })
    };
    let count = |state| tests.iter().filter(|(name, _)| by_summary(name) == Some(state)).count() as u64;
    let counts = [State::Passed, State::Failed, State::Skipped].map(count);
    let outcome = match results.summary {
        None => Err((Code::Unfinished, "stopped before its summary")),
        Some(summary) if counts != [summary.passed, summary.failed, summary.ignored] => {
            Err((Code::ReportContradictory, "has a summary that does not fit its listing"))
        }
        Some(summary) => {
            findings.deselected = findings.deselected.saturating_add(summary.filtered as usize);
            Ok(())
        }
    };
    for &(name, test) in tests {
        if let Some(state) = if outcome.is_ok() { by_summary(name) } else { on_its_line(name) } {
            findings.attempt(test, state);
        }
        if let Some(lines) = results.texts.get(name) {
            findings.explain(test, &lines.join("\n"));
        }
    }
    outcome
}
