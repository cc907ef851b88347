//! What Go passes over without a word: tests that it never sees, and source that another copy stands in for.

use std::collections::{BTreeMap, HashMap, HashSet};

use probate_common::wording::count;

use super::{
    names::is_test,
    outline::{self, File, Outline},
    packages::{Package, Settings},
};
use crate::{
    command::file_name,
    families::excerpts::{self, Digests, folder_of, within},
    findings::Findings,
    problem::{Code, Suspicion},
    run::Run,
};

/// How the name of a test may start by a slip of the hand, in lower case.
const SLIPS: [&str; 7] = ["tes", "tset", "tets", "tst", "teest", "ttest", "etst"];
/// Parts of a helper's name. One that nothing calls is only dead code.
const HELPERS: [&str; 5] = ["setup", "teardown", "helper", "cleanup", "skipif"];

pub fn check(
    run: &Run,
    packages: &[Package],
    settings: &Settings,
    outline: &Outline,
    findings: &mut Findings,
) {
    if outline.0.is_empty() {
        return;
    }
    let folders: HashSet<String> = packages.iter().map(|package| run.name_of(&package.dir)).collect();
    let is_whole = note_left_out(run, packages, &folders, outline, findings);
    let is_covered =
        |name: &str| folders.contains(folder_of(name)) || is_whole && is_in_module(name, outline);
    note_misnamed(run, packages, outline, is_covered, findings);
    if settings.cgo == "0" && !run.plan.request.environment.contains_key("CGO_ENABLED") {
        // A toolchain that was built without cgo names no compiler to look for.
        let lacks_compiler = !settings.compiler.starts_with('/');
        note_dropped_cgo(run, outline, is_covered, lacks_compiler, findings);
    }
    note_older_major_version(packages, findings);
    note_copies(run, packages, outline, findings);
}

/// Whether `./...` in the root leads to this file.
fn is_in_module(name: &str, outline: &Outline) -> bool {
    let mut folders = name.match_indices('/').map(|(end, _)| &name[..end]);
    !folders.any(|it| file_name(it).starts_with(['_', '.']) || outline.0.contains_key(&within(it, "go.mod")))
}

/// Returns whether no test was left out by the choice of packages.
fn note_left_out(
    run: &Run,
    packages: &[Package],
    folders: &HashSet<String>,
    outline: &Outline,
    findings: &mut Findings,
) -> bool {
    let test = run.plan.invocation.phase("test").map_or(&[][..], |phase| &phase.arguments);
    if test.iter().any(|word| word == "./...") && !test.iter().any(|word| word.starts_with("-C=")) {
        return true;
    }
    let built: HashSet<String> =
        packages.iter().flat_map(Package::test_files).map(|it| run.name_of(&it)).collect();
    let names_files = packages.iter().any(|package| package.import_path == "command-line-arguments");
    let is_left_out = |name: &String, file: &File| {
        let is_passed_over =
            if names_files { !built.contains(name) } else { !folders.contains(folder_of(name)) };
        let has_tests =
            name.ends_with("_test.go") && file.constraint.is_empty() && file.tests().next().is_some();
        is_passed_over && has_tests && is_in_module(name, outline)
    };
    let left_out: Vec<_> = outline.0.iter().filter(|(name, file)| is_left_out(name, file)).collect();
    if let Some((first, _)) = left_out.first() {
        findings
            .narrowed
            .insert(format!("{} with tests left out, such as {first}", count(left_out.len(), "file")));
    }
    left_out.is_empty()
}

fn note_misnamed(
    run: &Run,
    packages: &[Package],
    outline: &Outline,
    is_covered: impl Fn(&str) -> bool,
    findings: &mut Findings,
) {
    let mentions = String::from_utf8_lossy(run.report(outline::MENTIONS, findings).unwrap_or_default());
    let code = excerpts::lines(&mentions).filter_map(|(_, _, text)| text.split("//").next());
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for text in code {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words
            .skip(if text.starts_with("func ") { 2 } else { 0 })
            .for_each(|word| *uses.entry(word).or_default() += 1);
    }
    let ignored =
        packages.iter().flat_map(|it| it.ignored_go_files.iter().map(|name| run.name_of(&it.path_of(name))));
    let ignored: HashSet<String> = ignored.collect();
    for (name, file) in outline.0.iter().filter(|(name, _)| is_covered(name)) {
        let is_hidden = file_name(name).starts_with(['_', '.']);
        let is_test_file = name.ends_with("_test.go") && !is_hidden;
        if ignored.contains(name) || !is_test_file && !file.constraint.is_empty() && !is_hidden {
            continue;
        }
        let mut unused =
            file.functions.iter().filter(|it| it.has_test_signature && !uses.contains_key(&*it.name));
        if is_test_file {
            for function in unused.filter(|it| !is_test(&it.name) && is_meant_as_test(&it.name)) {
                findings.suspect(Suspicion::NotCollected, name, Some(function.line), &function.name);
            }
        } else if let Some(function) = unused.find(|it| is_test(&it.name)) {
            findings.suspect(Suspicion::FileWithoutTests, name, Some(function.line), "");
        }
    }
}

fn is_meant_as_test(name: &str) -> bool {
    let name = name.to_lowercase();
    (name.contains("test") || SLIPS.iter().any(|slip| name.starts_with(slip)))
        && !HELPERS.iter().any(|part| name.contains(part))
}

/// Whether cgo is all that a `//go:build` line lacks on Linux.
fn needs_cgo(constraint: &str) -> bool {
    let holds = |tag: &str| {
        let tag = tag.trim_matches([' ', '(', ')']);
        matches!(tag, "cgo" | "linux" | "unix" | "gc" | "amd64" | "arm64")
            || tag.starts_with("go1.")
            || tag.strip_prefix('!').is_some_and(|other| !matches!(other, "linux" | "unix"))
    };
    let mut terms = constraint.split("&&");
    terms.clone().all(|term| term.split("||").any(holds)) && terms.any(|term| term.trim() == "cgo")
}

fn note_dropped_cgo(
    run: &Run,
    outline: &Outline,
    is_covered: impl Fn(&str) -> bool,
    lacks_compiler: bool,
    findings: &mut Findings,
) {
    let files =
        outline.0.iter().filter(|(name, file)| name.ends_with("_test.go") && needs_cgo(&file.constraint));
    for (name, file) in files {
        let Some(test) = file.tests().next().filter(|_| is_covered(name)) else { continue };
        // With the operator's own PATH, the bare command drops them too.
        if lacks_compiler && !run.plan.request.inherit {
            findings.problem(
                Code::DependencyMissing,
                format!("{name} needs cgo, and no C compiler is among the tools"),
            );
        } else {
            findings.suspect(
                Suspicion::FileWithoutTests,
                name,
                Some(test.line),
                "it needs cgo, which is off",
            );
        }
    }
}

/// A module's path gained a `/v2`, and its tests still import the release before.
fn note_older_major_version(packages: &[Package], findings: &mut Findings) {
    for package in packages {
        let Some(module) = &package.module else { continue };
        let Some((older, _)) =
            module.path.rsplit_once("/v").filter(|(_, major)| major.parse::<u32>().is_ok())
        else {
            continue;
        };
        let namesake = package.import_path.replacen(&module.path, older, 1);
        if package.x_test_imports.contains(&namesake)
            && !package.x_test_imports.contains(&package.import_path)
        {
            findings.problem(
                Code::OtherSource,
                format!("the tests of {} import {namesake}", package.import_path),
            );
        }
    }
}

/// A module that is pinned in the root was taken from the module cache, `vendor` or a `replace`.
fn note_copies(run: &Run, packages: &[Package], outline: &Outline, findings: &mut Findings) {
    if !run.plan.invocation.files.contains_key("profile/nested") {
        return;
    }
    let report = String::from_utf8_lossy(run.report(outline::COPIES, findings).unwrap_or_default());
    let used: HashMap<&str, &str> =
        report.lines().filter_map(|it| it.strip_prefix("module ")?.split_once(' ')).collect();
    let mut pinned: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (name, file) in outline.0.iter().filter(|(name, _)| !excerpts::is_foreign(name)) {
        file.module.iter().for_each(|module| pinned.entry(module).or_default().push(folder_of(name)));
    }
    let (digests, mut seen) = (Digests::of(&report), HashSet::new());
    for (package, import) in packages.iter().flat_map(|it| it.all_imports().map(move |import| (it, import))) {
        let mut starts = import.match_indices('/').map(|(end, _)| &import[..end]).chain([import.as_str()]);
        let Some((module, folders)) = starts.by_ref().rev().find_map(|start| pinned.get_key_value(start))
        else {
            continue;
        };
        let Some(copy) = used.get(module).filter(|_| seen.insert(import)) else { continue };
        let vendored = package.module.as_ref().map(|own| format!("{}/vendor/{module}", own.dir));
        let copy = if copy.is_empty() { vendored.unwrap_or_default() } else { copy.to_string() };
        let inner = within(import[module.len()..].trim_start_matches('/'), "");
        let is_source = |name: &str| {
            name.strip_prefix(&inner)
                .is_some_and(|it| it.ends_with(".go") && !it.ends_with("_test.go") && !it.contains('/'))
        };
        if !folders.iter().any(|own| digests.is_same(run, own, &copy, is_source)) {
            let (copy, own) = (run.name_of(&copy), within(folders[0], "go.mod"));
            findings.problem(
                Code::OtherSource,
                format!("{import} was built from {copy}, and not from the module of {own}"),
            );
        }
    }
}
