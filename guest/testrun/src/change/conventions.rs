//! What a file's name says of it.

use probate_protocol::testrun::{command::SUITES_FILE, plan::fits};

use super::{
    host::{beneath, parent, upwards},
    source::{Language, extension},
};
use crate::command::file_name;

const TEST_FOLDERS: &str = "test tests __tests__ __test__ testdata test_data test-data testsuite __mocks__ __snapshots__ \
                            __fixtures__ testFixtures";
const TEST_FILES: &str = "test_*.py *_test.py *_tests.py tests.py test.py *_test.go *.test.* *.spec.* *.test-d.ts *-test.*js \
                          *_test.*js *-test.*ts *_test.*ts *-spec.*js *_spec.* test-*.*js test.*js test.*ts tests.*js *.snap \
                          *.ambr *.golden *.approved.* *Test.java *Tests.java *IT.java setupTests.* test-setup.* testSetup.*";
/// A runner, or its interpreter, loads these by their names alone.
const HOOKS: &str = "conftest.py sitecustomize.py usercustomize.py *.pth pytest.ini .pytest.ini pytest.toml .pytest.toml \
                     tox.ini .coveragerc __mocks__ jest.* jest-*.json vitest.* .mocharc* mocha.opts .nycrc* .c8rc* \
                     node.config.json nextest.toml junit-platform.properties testng*.xml org.junit.* org.testng.*";
/// They configure tests too, but people keep their own in a checkout, where git ignores them.
const LOCAL_HOOKS: &str = ".npmrc .env.test .env.test.*";
/// With `python -m`, one of these in the root stands in for the runner or a part of it.
const SHADOWS: &str = "pytest.py unittest.py doctest.py pytest unittest _pytest pluggy pluggy.py";
const SETTINGS: &str = "babel.config.* .babelrc* .swcrc tsconfig*.json jsconfig.json vite.config.* .env maven.config jvm.config \
                        extensions.xml";
const DEPENDENCIES: &str = "*.lock *-lock.json *-lock.yaml npm-shrinkwrap.json go.mod go.sum go.work go.work.sum \
                            requirements*.txt constraints*.txt setup.py MANIFEST.in Pipfile rust-toolchain* modules.txt";
const DOCUMENTS: &str = "*.md *.mdx *.markdown *.rst *.adoc README* CHANGE* HISTORY* NEWS* LICEN?E* LICENSE* LICENCE* COPYING* \
                         AUTHORS* CONTRIBUTORS* NOTICE* CODEOWNERS";
const TOOLING: &str =
    "Makefile Dockerfile* justfile noxfile.py *.config.*js *.config.*ts *.d.ts *.pyi py.typed mkdocs.yml";
/// In the name of a file or a folder that may be there for tests, and in that of one that hardly is there for anything else.
const MAY_HELP: [&str; 12] = [
    "helper", "support", "util", "common", "check", "verif", "setup", "assert", "matcher", "factor", "spec",
    "e2e",
];
const HELPS: [&str; 10] =
    ["test", "fixture", "mock", "fake", "stub", "expected", "golden", "snapshot", "cassette", "harness"];

fn is_among(patterns: &str, name: &str) -> bool {
    patterns.split(' ').any(|pattern| fits(pattern, name))
}

pub fn is_hook(path: &str) -> bool {
    is_among(HOOKS, file_name(path))
}

/// A path from where it parts from the suite's folder.
pub fn name_from<'a>(folder: &str, path: &'a str) -> &'a str {
    upwards(folder).find_map(|folder| beneath(folder, path)).unwrap_or(path)
}

/// `path` starts at the suite's folder, whose own name says nothing.
pub fn is_test(path: &str) -> bool {
    let (name, is_main) = (file_name(path), format!("/{path}").contains("/src/main/"));
    is_hook(path)
        || name == SUITES_FILE
        || is_among(LOCAL_HOOKS, name)
        || name == "entry_points.txt" && parent(path).ends_with("-info")
        || !is_main
            && (is_among(TEST_FILES, name) || parent(path).split('/').any(|it| is_among(TEST_FOLDERS, it)))
}

pub fn shadows_runner(path: &str) -> bool {
    let first = path.trim_start_matches("src/").split('/').next().unwrap_or(path);
    extension(path) == "py" && is_among(SHADOWS, first)
}

pub fn is_cargo_config(path: &str) -> bool {
    file_name(parent(path)) == ".cargo" && file_name(path).starts_with("config")
}

pub fn is_setting(path: &str) -> bool {
    is_among(SETTINGS, file_name(path)) || is_cargo_config(path)
}

pub fn names_dependencies(path: &str) -> bool {
    is_among(DEPENDENCIES, file_name(path))
}

pub fn is_tooling(path: &str) -> bool {
    is_among(TOOLING, file_name(path))
}

pub fn is_document(path: &str) -> bool {
    let is_in_docs = parent(path).split('/').any(|it| matches!(it, "docs" | "doc")) && !path.contains("src/");
    is_in_docs || is_among(DOCUMENTS, file_name(path)) && !Language::of(path).is_program()
}

/// Whether it is neither the product nor a test of it.
pub fn is_beside_the_code(path: &str) -> bool {
    is_document(path)
        || names_dependencies(path)
        || is_tooling(path)
        || path.split('/').any(|part| part.starts_with('.'))
        || path
            .split_once('/')
            .is_some_and(|(first, _)| matches!(first, "examples" | "benches" | "benchmark" | "benchmarks"))
}

/// Whether one of the name's words, in any case, starts with one of these. `backtest` is no test.
fn has_start(name: &str, starts: &[&str]) -> bool {
    let is_boundary = |(at, letter): &(usize, char)| {
        name[..*at]
            .chars()
            .next_back()
            .is_none_or(|last| !last.is_alphabetic() || last.is_lowercase() && letter.is_uppercase())
    };
    let mut rests = name.char_indices().filter(is_boundary).map(|(at, _)| name[at..].to_lowercase());
    rests.any(|rest| starts.iter().any(|it| rest.starts_with(it)))
}

pub fn helps_tests(name: &str) -> bool {
    has_start(name, &HELPS) || name == "cases"
}

pub fn may_help_tests(name: &str) -> bool {
    helps_tests(name) || has_start(name, &MAY_HELP)
}

/// Of a script, or of a file that one starts.
pub fn names_a_check(name: &str) -> bool {
    has_start(name, &["test", "check", "smoke", "verif", "valid", "spec", "e2e", "integration"])
}

/// Source of this name serves tests as often as not, even if it asserts nothing.
pub fn often_helps_tests(name: &str) -> bool {
    has_start(name, &["helper", "support", "oracle"])
}

/// Of a folder that holds tests: whether all the rest of it is likely to be for them. `utils` is not.
pub fn names_a_suite(name: &str) -> bool {
    is_among("spec specs e2e checks", name) || has_start(name, &["test"])
}

/// A program, in a language that need not be known here.
pub fn is_source(path: &str) -> bool {
    Language::of(path).is_program() || matches!(extension(path), "vue" | "svelte" | "astro" | "rb" | "php")
}

pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.split('.').find(|part| !part.is_empty()).unwrap_or(name)
}
