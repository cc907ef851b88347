//! `probate test request` without `--runner`, and what it says of a runner that is absent or unqualified.

use std::process::{Command, Output};

use serde_json::Value;

use crate::project::{PROBATE, Project, stderr, write};

fn draft(files: &[(&str, &str)], flags: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| write(&folder.path().join("root").join(name), text));
    let arguments = ["test", "request", "--root", "root", "--report-dir", "out"];
    Command::new(PROBATE).current_dir(&folder).env_clear().args(arguments).args(flags).output().unwrap()
}

#[test]
fn a_usual_project_shows_its_runner() {
    let package = |tool| format!("\u{feff}{{\r\n\"devDependencies\": {{\"{tool}\": \"1\"}}}}");
    let [jest, mocha, vitest] = ["jest", "mocha", "vitest"].map(package);
    let projects: &[(&str, &[(&str, &str)])] = &[
        ("pytest", &[("tests/conftest.py", ""), ("tests/test_a.py", "from unittest import mock")]),
        ("unittest", &[("tests/test_a.py", "import unittest")]),
        ("unittest", &[("tests/test_a.py", "import unittest"), ("tox.ini", "deps = pytest")]),
        ("pytest", &[("tests/test_a.py", "class TestA: pass"), ("tox.ini", "deps = pytest")]),
        ("node-test", &[("test/a.test.mjs", "import test from 'node:test'")]),
        ("cargo-test", &[("Cargo.toml", ""), ("src/deno_test.rs", "// Deno.test and bun:test")]),
        ("deno-test", &[("a_test.ts", "Deno.test('a', () => {})")]),
        ("nextest", &[("Cargo.toml", ""), (".config/nextest.toml", "")]),
        ("go-test", &[("go.mod", "")]),
        ("jest", &[("package.json", &jest)]),
        ("mocha", &[("package.json", &mocha)]),
        ("vitest", &[("package.json", &vitest)]),
        ("testcafe", &[("package.json", &package("testcafe"))]),
        ("webdriverio", &[("wdio.conf.ts", ""), ("package.json", &package("@wdio/mocha-framework"))]),
        ("ctest", &[("CMakeLists.txt", "enable_testing()"), ("test/a_test.cc", "#include <gtest/gtest.h>")]),
        ("googletest", &[("test/a_test.cc", "#include <gtest/gtest.h>")]),
        ("deno-test", &[("deno.json", "{}")]),
        ("bun-test", &[("package.json", r#"{"scripts": {"test": "bun test"}}"#)]),
        ("bats", &[("test/a.bats", "")]),
        ("rspec", &[(".rspec", "")]),
        ("minitest", &[("test/test_helper.rb", "require 'minitest/autorun'")]),
        ("rails-test", &[("test/test_helper.rb", "require 'rails/test_help'\nrequire 'minitest/mock'")]),
        ("test-unit", &[("test/test_a.rb", "class A < Test::Unit::TestCase")]),
        ("junit-platform", &[("src/ATest.java", "import org.junit.Test;")]),
        ("maven-surefire", &[("pom.xml", ""), ("src/test/java/ATest.java", "import org.junit.Test;")]),
        ("gradle-junit", &[("build.gradle.kts", ""), ("src/test/java/ATest.java", "import org.junit.Test;")]),
        ("testng", &[("src/ATest.java", "import org.testng.annotations.Test;")]),
        (
            "maven-surefire",
            &[("pom.xml", ""), ("src/test/java/ATest.java", "import org.testng.annotations.Test;")],
        ),
        ("ctest", &[("CMakeLists.txt", "enable_testing()"), ("test/a_test.c", "#include <cmocka.h>")]),
        ("rspec", &[(".rspec", ""), ("test/test_helper.rb", "require 'rails/test_help'")]),
        ("maven-surefire", &[("pom.xml", ""), ("build.gradle", "")]),
        ("catch2", &[("tests/a.cpp", "#include <catch2/catch.hpp>")]),
    ];
    for (runner, files) in projects {
        let output = draft(files, &[]);
        assert!(stderr(&output).contains(&format!("Runner: {runner}, from ")), "{}", stderr(&output));
    }
}

#[test]
fn in_doubt_the_candidates_are_listed_and_nothing_is_drafted() {
    let several = draft(&[("go.mod", ""), ("Cargo.toml", "")], &[]);
    let none = draft(&[("README.md", "")], &[]);
    for (output, words) in
        [(several, "cargo-test (from Cargo.toml), go-test (from go.mod)"), (none, "junit-xml")]
    {
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        assert!(stderr(&output).contains(words), "{}", stderr(&output));
    }
}

#[test]
fn a_draft_names_a_missing_runner_and_chooses_no_executable() {
    let output = draft(&[("go.mod", "")], &[]);
    assert!(stderr(&output).contains("the runner, go, was not found"), "{}", stderr(&output));
    let request: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&request["runner"], &request["executable"]), (&"go-test".into(), &Value::Null));
}

#[test]
fn an_unqualified_version_is_named() {
    let pretence = ("../site/sitecustomize.py", "import pytest\npytest.__version__ = '99.0.1'\n");
    let mut project = Project::new("pytest", [("test_x.py", "def test_a(): pass"), pretence]);
    project.draft();
    project.request["environment"]["PYTHONPATH"] = project.path("site").to_str().into();
    let summary = project.run().summary;
    assert!(summary.contains("version 99.0.1 is not qualified"), "{summary}");
}
