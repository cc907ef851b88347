//! Reads the folder that `--tests` names, and places it in the subject's tree.

use std::collections::{BTreeSet, HashSet};

use probate_common::{Stop, wording::shorten};
use probate_protocol::{
    Sha256,
    bundle::{Content, Kind, Mount, RelativePath, SealedFile, Sealing, Source},
    subject::{Step, Value},
};
use probate_python::{Definition, Module};

use crate::{
    encodings,
    folder::{Folder, is_litter, unusable},
    host::Host,
    inputs::{Inputs, location::seen_at},
    manifest::Bundle,
    records::result::{Framework, TestsOrigin, TestsRecord},
    suite::driver_call,
};

/// The folder above the tests, unless they are the bundle's.
const PROJECT: &str = "project";

pub struct Tests {
    /// Where the subject finds the folder.
    pub place: String,
    pub mounts: Vec<Mount>,
    /// The files in which tests are looked for, from the folder. With each comes whether it defines any.
    pub test_files: Vec<(RelativePath, bool)>,
    /// The name of every function and class in the folder.
    pub words: HashSet<String>,
    /// The bundle's files that are tests, or serve them.
    pub in_bundle: BTreeSet<RelativePath>,
    pub origin: TestsOrigin,
    framework: Framework,
    pub digest: Sha256,
}

fn is_test_file(path: &RelativePath) -> bool {
    let stem =
        path.file_name().strip_suffix(".py").filter(|_| path.names().all(|name| !name.starts_with('.')));
    stem.is_some_and(|stem| stem.starts_with("test") || stem.ends_with("_test"))
}

fn is_a_test(definition: &Definition) -> bool {
    !definition.is_class && definition.name.starts_with("test")
}

fn refuse<T>(why: impl std::fmt::Display) -> Result<T, Stop> {
    Err(Stop::Refused(format!("--tests: {why}")))
}

impl Tests {
    pub fn read(host: &mut Host, name: &str, inputs: &Inputs) -> Result<Self, Stop> {
        let folder = seal(host)?;
        let files: Vec<_> = folder.files().filter(|(path, _)| !is_litter(path)).collect();
        let (mut test_files, mut words, mut needs_pytest) = (Vec::new(), HashSet::new(), None);
        let sources = files.iter().copied().filter(|(path, _)| path.as_str().ends_with(".py"));
        host.read_each(sources, |host, path, bytes| {
            let module = encodings::parse(host, path, &bytes)?.ok();
            words.extend(module.iter().flat_map(|it| &it.definitions).map(|it| it.name.clone()));
            if is_test_file(path) {
                // One that does not parse may well hold tests.
                let has_tests = module.as_ref().is_none_or(|it| it.definitions.iter().any(is_a_test));
                test_files.push((path.clone(), has_tests));
            }
            if path.file_name() == "conftest.py"
                || is_test_file(path) && module.as_ref().is_some_and(is_for_pytest)
            {
                needs_pytest.get_or_insert(path);
            }
            Ok(())
        })?;
        if test_files.is_empty() {
            return refuse("the folder has no file called test*.py or *_test.py");
        }
        let with = inputs.with.iter().flat_map(|folder| folder.entries.keys());
        let is_pytest = |path: &RelativePath| format!("/{path}").ends_with("/_pytest/__init__.py");
        if let Some(path) = needs_pytest.filter(|_| !with.chain(inputs.bundle.listed.keys()).any(is_pytest)) {
            let advice = "run `pip install --target DIR pytest`, and add --with DIR";
            return refuse(format!("{} is written for pytest; {advice}", shorten(path.as_str(), 200)));
        }

        let mut tests = Self {
            place: String::new(),
            mounts: Vec::new(),
            test_files,
            words,
            in_bundle: BTreeSet::new(),
            origin: TestsOrigin::Operator,
            framework: if needs_pytest.is_some() { Framework::Pytest } else { Framework::Unittest },
            digest: folder.digest,
        };
        match within(&inputs.bundle, &files) {
            Some(prefix) => tests.leave_in_bundle(prefix, &files),
            None => tests.mount(name, &files)?,
        }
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

    pub fn preparation(&self) -> Step {
        let files = self.test_files.iter().map(|(path, _)| Value::Str(format!("{}/{path}", self.place)));
        let uses_pytest = Value::Bool(self.framework == Framework::Pytest);
        driver_call(
            "testing",
            "prepare",
            vec![uses_pytest, Value::Str(self.place.clone()), Value::List(files.collect())],
        )
    }

    pub fn record(&self) -> TestsRecord {
        TestsRecord { reported_by: "subject", origin: self.origin, framework: self.framework }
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

/// unittest would pass over a test that is a plain function, or is in a class that derives from none.
fn is_for_pytest(module: &Module) -> bool {
    let is_plain_class = |class: &Definition| {
        let after_name =
            module.text[class.keyword.to_usize()..].split_once(&class.name).map_or("", |it| it.1);
        class.is_class
            && class.name.starts_with("Test")
            && [":", "():", "(object):"].iter().any(|it| after_name.starts_with(it))
    };
    let is_plain_test = |it: &Definition| match it.parent {
        None => is_a_test(it) && it.name != "test_suite",
        Some(parent) => is_a_test(it) && is_plain_class(&module.definitions[parent]),
    };
    module.imports.iter().any(|it| it.module == "pytest") || module.definitions.iter().any(is_plain_test)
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
