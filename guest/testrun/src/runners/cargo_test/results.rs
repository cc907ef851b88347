//! Turns what the binaries printed into tests.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::Path,
};

use super::{
    arguments::{Arguments, has_listing},
    build::{Printed, Section},
    doctests,
    runner::AS_TYPED,
    shard::DOCTESTS,
};
use crate::{
    families::cargo::{
        self,
        audit::{Audit, Binary},
        outline::Place,
        workspace::Message,
    },
    findings::{Findings, State},
    formats::{
        libtest,
        libtest_shown::{self, Fault, Shown},
        rustc::uncoloured,
    },
    problem::Code,
    run::Run,
};

const WITHOUT_LISTING: &str = "a closing summary from each binary that was built, whose counts must equal the tests that it announced and named";

/// One binary, or the doctests of one library.
struct Suite<'a> {
    message: &'a Message,
    is_doc: bool,
    /// The root of its crate.
    source: String,
    /// Its tests that are to run here, if there is a listing.
    listed: Option<Vec<&'a str>>,
    /// What it printed as it ran, if it did.
    ran: Option<&'a str>,
    shown: Shown<'a>,
}

pub fn read(run: &Run, findings: &mut Findings) {
    let request = &run.plan.request;
    let texts = ["workspace", "list", "test"]
        .map(|phase| String::from_utf8_lossy(run.stream(phase).unwrap_or_default()));
    let [workspace, list, test] = [0, 1, 2].map(|phase| uncoloured(&texts[phase]));
    let (list, test) = (Printed::of(&list), Printed::of(&test));
    let first = if has_listing(request) { &list } else { &test };
    cargo::note_version(run, findings);
    first.note_build(run, findings);
    findings.rests_on = (!has_listing(request)).then_some(WITHOUT_LISTING);
    let audit = Audit::new(run, &workspace, findings);
    let suites = suites(run, &list, &test, findings);

    let mut uses: HashMap<&str, usize> = HashMap::new();
    suites.iter().flat_map(Suite::tests).for_each(|(name, _)| *uses.entry(name).or_default() += 1);
    let captures = Arguments::of(request).is_ok_and(|typed| typed.captures);
    let flags_keep_assertions = !audit.flags_disable_assertions();
    for suite in &suites {
        let has_debug_assertions = flags_keep_assertions && suite.message.profile.debug_assertions;
        let has_harness = audit.has_harness(&suite.message.manifest_path, &suite.message.target);
        let binary = Binary { source: suite.source.clone(), has_debug_assertions, has_harness };
        for (name, state) in suite.tests() {
            let test = if suite.is_doc {
                doctests::announce(name, &audit, findings)
            } else {
                findings.announce(name)
            };
            if uses[name] > 1 && !suite.is_doc {
                findings.qualify(test, &suite.source);
            }
            let text = suite.shown.texts.get(name).copied().unwrap_or_default();
            state.into_iter().for_each(|state| findings.attempt(test, state));
            findings.explain(test, if state == Some(State::Passed) { "" } else { text });
            if !suite.is_doc {
                audit.check_test(
                    &binary,
                    name,
                    test,
                    (state == Some(State::Passed)).then_some(text),
                    findings,
                );
            }
        }
        suite.check_end(run, &binary, &audit, findings);
        if !captures && !suite.is_doc {
            suite.check_loose_panics(&audit, findings);
        }
    }
    check_all_ran(&test, &suites, findings);
    doctests::check_exits(run, findings);
    for selector in request.selectors.iter().filter(|_| request.shard.is_none()) {
        let is_module = selector.ends_with("::") && uses.keys().any(|name| name.contains(selector));
        let is_identity = || findings.tests.iter().any(|test| test.id == *selector);
        if !is_module && !uses.contains_key(selector.as_str()) && !is_identity() {
            findings.problem(Code::SelectorUnmatched, selector);
        }
    }
    audit.check_warnings(test.build, findings);
    let tested: BTreeSet<_> = suites
        .iter()
        .map(|suite| &suite.message.manifest_path)
        .chain(first.binaries().map(|(_, it)| &it.manifest_path))
        .cloned()
        .collect();
    if run.stream("test").is_some() && !findings.has(Code::BuildFailed) {
        audit.check_whole(&tested, &test.used(), findings);
    }
}

fn suites<'a>(run: &Run, list: &'a Printed, test: &'a Printed, findings: &mut Findings) -> Vec<Suite<'a>> {
    let key = |printed: &'a Printed, section: &Section| {
        let target = &printed.messages[section.message].target;
        (section.is_doc, &target.src_path, &target.kind, &target.name)
    };
    let ran: HashMap<_, _> = test.sections.iter().map(|section| (key(test, section), section.text)).collect();
    let first = if has_listing(&run.plan.request) { list } else { test };
    let suite = |section: &Section<'a>| {
        let (message, is_doc) = (&first.messages[section.message], section.is_doc);
        let (source, ran) = (run.name_of(&message.target.src_path), ran.get(&key(first, section)).copied());
        if let Some(binary) = message.executable.as_ref().filter(|_| !is_doc) {
            let package = Path::new(&message.manifest_path).parent().unwrap_or(Path::new("/"));
            cargo::note_sources(run, binary, package, findings);
            findings.loaded.insert(message.target.src_path.clone());
        }
        let listed = has_listing(&run.plan.request).then(|| {
            let mut names = libtest::listing(section.text).unwrap_or_else(|| {
                findings.problem(Code::NoInventory, format!("{source} did not list its tests"));
                Vec::new()
            });
            names.retain(|name| findings.list_unit(&run.plan.request, if is_doc { DOCTESTS } else { name }));
            names
        });
        let shown = libtest_shown::read(ran.unwrap_or_default(), is_doc);
        Suite { message, is_doc, source, listed, ran, shown }
    };
    first.sections.iter().map(suite).collect()
}

/// Cargo stops at the first binary that fails. Otherwise each that it built must have run.
fn check_all_ran(test: &Printed, suites: &[Suite], findings: &mut Findings) {
    let started: HashSet<usize> = test.sections.iter().filter(|it| !it.is_doc).map(|it| it.message).collect();
    let built =
        test.binaries().filter(|(index, _)| !started.contains(index)).map(|(_, it)| it.target.name.as_str());
    let listed = suites.iter().filter(|suite| suite.ran.is_none() && !test.build.is_empty());
    if findings.count(State::Failed) == 0
        && !findings.has(Code::BuildFailed)
        && !findings.has(Code::Unfinished)
    {
        for name in built.chain(listed.map(|suite| suite.message.target.name.as_str())) {
            findings.problem(Code::Unfinished, format!("the tests of {name} were not started"));
        }
    }
}

impl<'a> Suite<'a> {
    /// Doctests of one item are numbered, so they come in the order of their lines.
    fn tests(&self) -> Vec<(&'a str, Option<State>)> {
        let mut names =
            self.listed.clone().unwrap_or_else(|| self.shown.results().map(|(name, _)| name).collect());
        if self.is_doc {
            names.sort_by_key(|name| doctests::place(name));
        }
        let mut states: HashMap<_, _> =
            self.shown.states.iter().map(|(name, all)| (*name, all.iter())).collect();
        names.into_iter().map(|name| (name, states.get_mut(name).and_then(Iterator::next).copied())).collect()
    }

    fn check_end(&self, run: &Run, binary: &Binary, audit: &Audit, findings: &mut Findings) {
        let Some(text) = self.ran else { return };
        let place =
            if self.is_doc { format!("the doctests of {}", self.source) } else { self.source.clone() };
        let has_other_tests =
            self.listed.as_ref().is_some_and(|listed| listed.len() != self.shown.results().count());
        let is_program = self.listed.is_none() && !self.is_doc && !binary.has_harness;
        match self.shown.fault {
            Some(Fault::NoStart) if is_program => self.read_harnessless(run, text, audit, findings),
            // It starts as the harness does, and ends with a summary of its own.
            Some(Fault::NoSummary) if is_program && text.contains("\ntest result: ok") => {
                self.read_harnessless(run, text, audit, findings);
            }
            Some(Fault::NoStart | Fault::NoSummary) => {
                findings.problem(Code::Unfinished, format!("{place} stopped before its summary"));
            }
            None if !has_other_tests => {
                // In a shard, the harness counts the other shards' tests too.
                let filtered =
                    if run.plan.request.shard.is_none() { self.shown.filtered as usize } else { 0 };
                findings.deselected = findings.deselected.saturating_add(filtered);
            }
            _ => findings.problem(
                Code::ReportContradictory,
                format!("{place} has a summary that does not fit its tests"),
            ),
        }
    }

    /// The whole program is one test, and Cargo says if it failed.
    fn read_harnessless(&self, run: &Run, text: &str, audit: &Audit, findings: &mut Findings) {
        let test = findings.announce(&self.source);
        findings.locate(test, &self.source, None);
        audit.check_harnessless(&self.source, findings);
        if !text.contains(AS_TYPED) && !Arguments::of(&run.plan.request).is_ok_and(|typed| typed.shows_output)
        {
            let why = "has no harness, and was handed `--show-output`; if it does not mind, type that flag yourself";
            findings.problem(Code::NoInventory, format!("{} {why}", self.source));
        } else if text.contains("error: test failed, to rerun pass ") {
            findings.attempt(test, State::Failed);
            findings.explain(test, text.split_once(AS_TYPED).map_or(text, |(_, own)| own.trim_start()));
        } else if run.execution.phases.iter().all(|phase| phase.exit_code.is_some() && !phase.timed_out) {
            findings.attempt(test, State::Passed);
        }
    }

    fn check_loose_panics(&self, audit: &Audit, findings: &mut Findings) {
        let passed = self.shown.results().filter(|(_, state)| *state == State::Passed);
        let passed: BTreeMap<&str, &str> =
            passed.map(|(name, _)| (name.rsplit(':').next().unwrap_or(name), name)).collect();
        let is_elsewhere =
            |it: &libtest::Panic| it.thread != "main" && !self.shown.states.contains_key(it.thread);
        for panic in libtest::panics(self.ran.unwrap_or_default()) {
            match audit.test_at(&panic) {
                Some((file, function)) => {
                    let Some(name) = passed.get(&*function.name) else { continue };
                    audit.check_panic(name, &Place { file, function: Some(function) }, &panic, findings);
                }
                None if is_elsewhere(&panic) => audit.check_stray_panic(&panic, findings),
                None => {}
            }
        }
    }
}
