//! Reads the folder that `--tests` names, and places it in the subject's tree.

use std::collections::{BTreeSet, HashSet};

use probate_common::{Stop, wording::shorten};
use probate_protocol::{
    Sha256,
    bundle::{Content, Kind, Mount, RelativePath, SealedFile, Sealing, Source},
    subject::{PlaceholderSite, Value},
};

use super::{
    defined::{Defined, Outline},
    lacking,
};
use crate::{
    encodings,
    folder::{Folder, is_litter, unusable},
    host::Host,
    inputs::{Inputs, TestsStart, location::seen_at},
    manifest::Bundle,
    records::result::{Framework, TestsOrigin, TestsRecord},
    suite::driver_call,
};

/// The folder above the tests, unless they are the bundle's.
const PROJECT: &str = "project";

pub struct TestFile {
    /// From the folder.
    pub path: RelativePath,
    /// Whether something is amiss if nothing is collected from it.
    pub must_give_tests: bool,
    pub defined: Vec<Defined>,
}

pub struct Tests {
    /// Where the subject finds the folder.
    pub place: String,
    mounts: Vec<Mount>,
    placeholders: Vec<(PlaceholderSite, Vec<String>)>,
    /// The files in which tests are looked for. Those that are named as tests come first.
    pub test_files: Vec<TestFile>,
    /// The names of the classes from which one in the folder derives.
    pub bases: HashSet<String>,
    /// The name of every function and class in the folder.
    pub words: HashSet<String>,
    /// The bundle's files that are tests, or serve them.
    pub in_bundle: BTreeSet<RelativePath>,
    pub origin: TestsOrigin,
    framework: Framework,
    pub digest: Sha256,
}

fn is_source(path: &RelativePath) -> bool {
    path.as_str().ends_with(".py") && path.names().all(|name| !name.starts_with('.'))
}

fn is_test_file(path: &RelativePath) -> bool {
    is_source(path) && (path.file_name().starts_with("test") || path.file_name().ends_with("_test.py"))
}

fn refuse<T>(why: impl std::fmt::Display) -> Result<T, Stop> {
    Err(Stop::Refused(format!("--tests: {why}")))
}

impl Tests {
    pub fn read(host: &mut Host, name: &str, inputs: &Inputs) -> Result<Self, Stop> {
        let folder = seal(host)?;
        let files: Vec<_> = folder.files().filter(|(path, _)| !is_litter(path)).collect();
        let (mut outlines, mut words, mut lacking) = (Vec::new(), HashSet::new(), Vec::new());
        let sources = files.iter().copied().filter(|(path, _)| is_source(path));
        host.read_each(sources, |host, path, bytes| {
            let module = encodings::parse(host, path, &bytes)?.ok();
            words.extend(module.iter().flat_map(|it| &it.definitions).map(|it| it.name.clone()));
            lacking.extend(module.iter().flat_map(|it| lacking::in_file(path, it)));
            outlines.push((path, module.as_ref().map(Outline::of)));
            Ok(())
        })?;
        let bases: HashSet<_> =
            outlines.iter().flat_map(|it| &it.1).flat_map(|it| it.bases.clone()).collect();
        let needs_pytest = outlines.iter().find_map(|(path, outline)| {
            let is_for_pytest =
                is_test_file(path) && outline.as_ref().is_some_and(|it| it.is_for_pytest(&bases));
            (is_for_pytest || path.file_name() == "conftest.py").then_some(*path)
        });
        let test_files = test_files(outlines, &bases);
        if test_files.is_empty() {
            return refuse(
                "the folder has no file called test*.py or *_test.py, and no other with a TestCase",
            );
        }
        let with = inputs.with.iter().flat_map(|folder| folder.entries.keys());
        let is_pytest = |path: &RelativePath| format!("/{path}").ends_with("/_pytest/__init__.py");
        if let Some(path) = needs_pytest.filter(|_| !with.chain(inputs.bundle.listed.keys()).any(is_pytest)) {
            let advice = "run `pip install --target DIR pytest`, and add --with DIR";
            return refuse(format!("{} is written for pytest; {advice}", shorten(path.as_str(), 200)));
        }

        // One is enough: the sender chooses which files to list, and which to leave beside the bundle.
        let sent: BTreeSet<_> =
            inputs.bundle.folder.iter().flat_map(Folder::files).map(|it| it.1.sha256).collect();
        let with_tests: BTreeSet<_> = test_files
            .iter()
            .filter(|it| it.must_give_tests || !it.defined.is_empty())
            .map(|it| &it.path)
            .collect();
        let is_sent =
            files.iter().any(|(path, file)| with_tests.contains(path) && sent.contains(&file.sha256));

        let mut tests = Self {
            place: String::new(),
            mounts: Vec::new(),
            placeholders: Vec::new(),
            test_files,
            bases,
            words,
            in_bundle: BTreeSet::new(),
            origin: if is_sent { TestsOrigin::Bundle } else { TestsOrigin::Operator },
            framework: if needs_pytest.is_some() { Framework::Pytest } else { Framework::Unittest },
            digest: folder.digest,
        };
        match within(&inputs.bundle, &files) {
            Some(prefix) => tests.leave_in_bundle(prefix, &files),
            None => tests.mount(name, &files)?,
        }
        tests.placeholders = lacking::sites(lacking, &tests.place, files.iter().map(|it| it.0), inputs);
        Ok(tests)
    }

    /// There their relative imports work.
    fn leave_in_bundle(&mut self, prefix: &str, files: &[(&RelativePath, SealedFile)]) {
        (self.place, self.origin) = (seen_at(prefix).trim_end_matches('/').into(), TestsOrigin::Bundle);
        let paths =
            files.iter().filter_map(|(path, _)| RelativePath::try_from(format!("{prefix}{path}")).ok());
        let serves_tests = |path: &RelativePath| {
            is_test_file(path)
                || path.names().any(|name| ["test", "tests", "testing", "conftest.py"].contains(&name))
        };
        self.in_bundle = paths.filter(serves_tests).collect();
    }

    fn mount(&mut self, name: &str, files: &[(&RelativePath, SealedFile)]) -> Result<(), Stop> {
        let folder = RelativePath::try_from(format!("{PROJECT}/{name}")).or_else(refuse)?;
        let mount = |(path, file): &(&RelativePath, SealedFile)| Mount {
            path: folder.join(path),
            content: Content::Sealed(file.id),
            watched: Vec::new(),
        };
        (self.place, self.mounts) = (format!("/{folder}"), files.iter().map(mount).collect());
        Ok(())
    }

    pub fn start(&self) -> TestsStart {
        let files = self.test_files.iter().map(|it| Value::Str(format!("{}/{}", self.place, it.path)));
        let uses_pytest = Value::Bool(self.framework == Framework::Pytest);
        let preparation = driver_call(
            "testing",
            "prepare",
            vec![uses_pytest, Value::Str(self.place.clone()), Value::List(files.collect())],
        );
        TestsStart { preparation, mounts: self.mounts.clone(), placeholders: self.placeholders.clone() }
    }

    pub fn record(&self) -> TestsRecord {
        TestsRecord {
            reported_by: "subject",
            origin: self.origin,
            framework: self.framework,
            passed_in_order: 0,
            called_nothing: false,
        }
    }
}

/// A file that cannot be read, or a link that may lead to a folder, could hold tests that would never run.
fn seal(host: &mut Host) -> Result<Folder, Stop> {
    let limits = host.job.limits;
    match host.seal_folder(Source::Tests, None)? {
        Sealing::Sealed(entries) => {
            let lost =
                entries.iter().filter(|it| !is_litter(&it.path) && !it.path.file_name().starts_with(".#"));
            let mut lost = lost
                .filter(|it| it.kind != Kind::Special)
                .filter_map(|it| unusable(&it.path, it.kind, &limits));
            match lost.next() {
                Some(finding) => refuse(format!("{} {}", finding.subject_id, finding.message)),
                None => Ok(Folder::new(entries)),
            }
        }
        Sealing::Exceeds(limit) => refuse(format!("the folder exceeds {}", limits.describe(limit))),
        Sealing::Absent => refuse("the folder cannot be read"),
    }
}

/// A file with no outline does not parse, and may well hold tests.
fn test_files(outlines: Vec<(&RelativePath, Option<Outline>)>, bases: &HashSet<String>) -> Vec<TestFile> {
    let mut files = Vec::new();
    for (path, outline) in outlines {
        let is_named = is_test_file(path);
        let must_give_tests = is_named && outline.as_ref().is_none_or(|it| it.has_own_tests(bases));
        let outline = outline.unwrap_or_default();
        if is_named || outline.is_worth_loading(path.file_name() == "__init__.py", bases) {
            let defined = outline.tests.into_iter().filter(|it| is_named || !it.class.is_empty()).collect();
            files.push(TestFile { path: path.clone(), must_give_tests, defined });
        }
    }
    files.sort_by_key(|it| !is_test_file(&it.path));
    files
}

/// The folder of the bundle that has these very files, if one has. It is empty, or ends in a slash.
fn within<'a>(bundle: &'a Bundle, files: &[(&RelativePath, SealedFile)]) -> Option<&'a str> {
    let (sample, sealed) = files.iter().find(|(path, _)| is_test_file(path))?;
    let alike = bundle.listed.iter().filter(|(_, file)| file.sha256 == sealed.sha256);
    let mut prefixes = alike.filter_map(|(path, _)| path.as_str().strip_suffix(sample.as_str()));
    prefixes.find(|prefix| {
        let is_there = |(path, file): &(&RelativePath, SealedFile)| {
            bundle.listed.get(format!("{prefix}{path}").as_str()).is_some_and(|it| it.sha256 == file.sha256)
        };
        (prefix.is_empty() || prefix.ends_with('/')) && files.iter().all(is_there)
    })
}
