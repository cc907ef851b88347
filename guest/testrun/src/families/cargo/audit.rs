//! What Cargo and the harness pass over: tests that are never compiled or never run, and failures that no test sees.

use std::collections::{BTreeSet, HashSet};

use probate_common::wording::{count, some_of};

use super::{
    copies,
    outline::{Function, Outline, Place},
    workspace::{Target, Used, Workspace},
};
use crate::{
    families::excerpts::{self, folder_of, within},
    findings::{Findings, TestRef},
    formats::{libtest, rustc},
    problem::{Code, Suspicion},
    run::Run,
};

/// Beside those of [`excerpts::is_foreign`]: where programs lie that a test compiles, or that are no tests.
const PROGRAM_FOLDERS: &str = "ui compile-fail compile_fail compile-pass run-pass pass fail expand data cases inputs \
                               resources snapshots corpus examples benches";
/// A thread that outlives its test finds its channel closed.
const AFTER_THE_END: [&str; 4] = ["SendError", "RecvError", "Disconnected", "BrokenPipe"];
/// In the message of a panic that a test may cause to see a pool recover. A bare `panic!()` has the first.
const MEANT: [&str; 5] = ["explicit panic", "this panic", "intentional", "deliberate", "on purpose"];

pub struct Audit<'a> {
    run: &'a Run<'a>,
    pub workspace: Workspace,
    outline: Outline,
}

/// What the audit needs to know of a test binary.
pub struct Binary {
    /// The root of its crate, as the request would name it.
    pub source: String,
    pub has_debug_assertions: bool,
    pub has_harness: bool,
}

impl<'a> Audit<'a> {
    /// `metadata` is what `cargo metadata --no-deps` printed.
    pub fn new(run: &'a Run, metadata: &str, findings: &mut Findings) -> Self {
        let outline = Outline::of(&excerpts::printed(run, super::OUTLINE, findings).unwrap_or_default());
        Self { run, workspace: Workspace::read(metadata, findings), outline }
    }

    /// Whether the flags or a configuration give rustc a setting of which Cargo knows nothing.
    pub fn flags_disable_assertions(&self) -> bool {
        let variables =
            self.run.plan.request.environment.iter().filter(|(name, _)| name.ends_with("RUSTFLAGS"));
        let configured = self.outline.manifests.iter().filter(|(name, _)| !name.ends_with("Cargo.toml"));
        let mut texts = variables.map(|(_, value)| value).chain(configured.flat_map(|(_, lines)| lines));
        let is_off = |rest: &str| ["n", "off", "false"].iter().any(|word| rest.starts_with(word));
        texts.any(|text| {
            !text.starts_with("debug")
                && text.replace('_', "-").split("debug-assertions=").skip(1).any(is_off)
        })
    }

    /// What the root's manifests, or a variable, say of `debug-assertions` in the first of these profiles that has it.
    pub fn debug_assertions_in(&self, profiles: &[&str]) -> Option<bool> {
        profiles.iter().find_map(|profile| {
            let variable = format!("CARGO_PROFILE_{}_DEBUG_ASSERTIONS", profile.to_uppercase());
            let table = format!("[profile.{profile}]");
            let own = self
                .outline
                .manifests
                .iter()
                .filter(|(name, _)| *name == "Cargo.toml" || name.starts_with(".cargo/"));
            let mut tables =
                own.flat_map(|(_, lines)| lines.windows(2)).filter(|pair| pair[0].starts_with(&table));
            let written = tables.find_map(|pair| pair[1].strip_prefix("debug-assertions="));
            let value = self.run.plan.request.environment.get(&variable).map(String::as_str).or(written);
            value.map(|value| value.starts_with("true"))
        })
    }

    /// Locates a test. If it passed, `output` is what it printed.
    pub fn check_test(
        &self,
        binary: &Binary,
        name: &str,
        test: TestRef,
        output: Option<&str>,
        findings: &mut Findings,
    ) {
        let mut place = self.outline.find(self.run, &binary.source, name);
        if self.outline.files.is_empty() {
            // Without an outline, only a test in no module is known to be in the crate's root.
            place.file = if name.contains("::") { String::new() } else { place.file };
        } else {
            findings.loaded.insert(place.file.clone());
        }
        findings.locate(test, &place.file, place.function.map(|function| function.line));
        let Some(output) = output else { return };
        if let Some(line) =
            place.function.and_then(|it| it.debug_assertion).filter(|_| !binary.has_debug_assertions)
        {
            let detail = format!(
                "{name} checks with `debug_assert!`, which this build leaves out ({}:{line})",
                place.file
            );
            findings.problem(Code::AssertionsDisabled, detail);
        }
        for panic in libtest::panics(output) {
            self.check_panic(name, &place, &panic, findings);
        }
    }

    /// For a run in which the harness captures nothing, so that a panic is known only by where it was.
    pub fn test_at(&self, panic: &libtest::Panic) -> Option<(String, &Function)> {
        let file = self.name_in_root(panic.file);
        let functions = &self.outline.files.get(&file)?.functions;
        let earlier = &functions[..functions.partition_point(|function| function.line <= panic.line)];
        Some((file, earlier.iter().rfind(|function| function.is_test && function.holds(panic.line))?))
    }

    /// A test passed, though this panic happened while it ran.
    pub fn check_panic(&self, name: &str, place: &Place, panic: &libtest::Panic, findings: &mut Findings) {
        let (function, file) = (place.function, self.name_in_root(panic.file));
        let is_in_body = file == place.file && function.is_some_and(|it| it.holds(panic.line));
        let is_assertion = panic.message.starts_with("assertion ");
        // On the test's own thread it was caught on purpose, unless a task was spawned there.
        let is_own_thread = panic.thread == name || panic.thread == "main";
        let is_caught = is_own_thread && !(is_in_body && function.is_some_and(|it| it.spawns));
        let is_expected = function.is_some_and(|it| it.should_panic || it.expects_failure)
            || !is_assertion && ["panic", "poison", "unwind"].iter().any(|word| name.contains(word))
            || AFTER_THE_END.iter().any(|word| panic.message.contains(word));
        if is_caught || is_expected || file.starts_with('/') {
            return;
        }
        let message = panic.message.to_lowercase();
        if is_assertion || is_in_body && !MEANT.iter().any(|word| message.contains(word)) {
            let detail =
                format!("{name} passed, and a thread or a task of it panicked at {file}:{}", panic.line);
            findings.failure(Code::AssertionLost, &detail, panic.message);
        } else if function.is_some() {
            findings.suspect(
                Suspicion::MissingAwait,
                &file,
                Some(panic.line),
                &format!("a thread of {name} panicked"),
            );
        }
    }

    /// Outside any test's body and thread, where nothing tells whose it was, or whether it was expected.
    pub fn check_stray_panic(&self, panic: &libtest::Panic, findings: &mut Findings) {
        let file = self.name_in_root(panic.file);
        if panic.message.starts_with("assertion ") && !file.starts_with('/') {
            findings.suspect(
                Suspicion::MissingAwait,
                &file,
                Some(panic.line),
                "an assertion failed in a thread",
            );
        }
    }

    /// rustc names a file from the root of the workspace.
    pub fn name_in_root(&self, path: &str) -> String {
        self.run.name_of(&if path.starts_with('/') {
            path.into()
        } else {
            within(&self.workspace.workspace_root, path)
        })
    }

    /// Cargo repeats rustc's warnings for a target that is already built.
    pub fn check_warnings(&self, build_output: &str, findings: &mut Findings) {
        for rustc::Warning { message, file, line } in rustc::warnings(build_output) {
            let name = self.name_in_root(file);
            let functions = self.outline.files.get(&name).map_or(&[][..], |file| &file.functions);
            let earlier = &functions[..functions.partition_point(|function| function.line <= line)];
            if message == "cannot test inner items" && self.run.plan.request.input_files.contains_key(&name) {
                findings
                    .problem(Code::DeclaredLate, format!("the test at {name}:{line} is inside a function"));
            } else if message.starts_with("unused implementer of `Future`") {
                if let Some(test) = earlier.iter().rfind(|it| it.is_test && it.holds(line)) {
                    findings.suspect(Suspicion::MissingAwait, &name, Some(line), &test.name);
                }
            } else if message.starts_with("unexpected `cfg` condition")
                && ["`tests`", "`test`"].iter().any(|it| message.ends_with(it))
            {
                let has_later_test = functions[earlier.len()..].iter().any(|it| it.is_test);
                if has_later_test || message.contains("name") {
                    findings.suspect(
                        Suspicion::NotCollected,
                        &name,
                        Some(line),
                        "the condition for tests is `cfg(test)`",
                    );
                }
            } else if let Some(unused) =
                earlier.last().filter(|it| it.line == line && it.is_plain && !it.is_test)
            {
                let is_among_tests =
                    functions.iter().any(|it| it.is_test) && name.split('/').any(|it| it.starts_with("test"));
                let is_meant_as_test =
                    unused.name.starts_with("test") || is_among_tests && !unused.name.contains("setup");
                if is_meant_as_test && message == format!("function `{}` is never used", unused.name) {
                    findings.suspect(Suspicion::NotCollected, &name, Some(line), &unused.name);
                }
            }
        }
    }

    /// True unless the pinned manifest says `harness = false` of this target.
    pub fn has_harness(&self, manifest: &str, target: &Target) -> bool {
        let Some(lines) = self.outline.manifests.get(&self.run.name_of(manifest)) else { return true };
        let name = format!("name=\"{}\"", target.name);
        !lines.chunk_by(|_, next| !next.starts_with('[')).any(|table| {
            let has = |start: &str| table.iter().any(|line| line.replace('\'', "\"").starts_with(start));
            let is_of_kind = |kind: &String| {
                has(&format!("[[{kind}]]")) && has(&name) || kind.ends_with("lib") && has("[lib]")
            };
            has("harness=false") && target.kind.iter().any(is_of_kind)
        })
    }

    /// With `harness = false`, rustc drops every `#[test]`.
    pub fn check_harnessless(&self, source: &str, findings: &mut Findings) {
        if let Some(test) = self.outline.files.get(source).and_then(|file| file.first_test()) {
            findings.suspect(Suspicion::NotCollected, source, Some(test.line), "its target has no harness");
        }
    }

    /// `tested` has the manifest of each package of which a target was run. `used` is all that was built.
    pub fn check_whole(&self, tested: &BTreeSet<String>, used: &[Used], findings: &mut Findings) {
        let (run, members) = (self.run, &self.workspace.packages);
        let folder = |manifest: &str| run.name_of(folder_of(manifest));
        // A command that is typed in a member's folder is about that member.
        let beneath = members.iter().filter(|it| !folder(&it.manifest_path).starts_with('/'));
        let testable = beneath.filter(|it| it.targets.iter().any(Target::is_tested_by_default));
        let left_out: Vec<_> =
            testable.filter(|it| !tested.contains(&it.manifest_path)).map(|it| it.name.clone()).collect();
        if !left_out.is_empty() && !tested.is_empty() {
            findings.narrowed.insert(format!(
                "{} left out: {}",
                count(left_out.len(), "package"),
                some_of(&left_out, 5)
            ));
        }
        copies::check(run, &self.workspace, &self.outline, tested, used, findings);

        let pins = &run.plan.request.input_files;
        let package_of = |name: &str| {
            let mut folders = name.rmatch_indices('/').map(|(end, _)| &name[..end]);
            folders.find(|it| pins.contains_key(&within(it, "Cargo.toml"))).unwrap_or_default().to_owned()
        };
        let targets =
            members.iter().flat_map(|member| &member.targets).map(|target| run.name_of(&target.src_path));
        let mut reached = self.outline.reached_from(run, targets.collect(), package_of);
        reached.extend(findings.loaded.iter().map(|path| run.name_of(path)));
        let mut searched: HashSet<String> = tested.iter().map(|manifest| folder(manifest)).collect();
        // The `tests` folder of a workspace that is no package belongs to nothing.
        searched.extend(
            (left_out.is_empty() && !members.is_empty()).then(|| run.name_of(&self.workspace.workspace_root)),
        );
        for (name, file) in
            self.outline.files.iter().filter(|(name, _)| !members.is_empty() && !reached.contains(*name))
        {
            let package = package_of(name);
            let Some(test) = file.first_test().filter(|_| searched.contains(&package)) else { continue };
            let inner = &name[package.len()..].trim_start_matches('/');
            let is_in_programs = !inner.starts_with("src/")
                && inner.rsplit('/').skip(1).any(|it| PROGRAM_FOLDERS.split(' ').any(|folder| folder == it));
            let has_expected_output = pins.contains_key(&format!("{}.stderr", name.trim_end_matches(".rs")));
            let is_program = is_in_programs || has_expected_output || file.has_function("main");
            if !is_program && !excerpts::is_foreign(inner) {
                findings.suspect(
                    Suspicion::FileWithoutTests,
                    name,
                    Some(test.line),
                    "no `mod` or target leads to it",
                );
            }
        }
    }
}
