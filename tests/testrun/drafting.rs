//! The way from an ordinary project to a receipt, without writing JSON or hashing.

use std::{env, os::unix::fs::symlink, path::Path, process::Command};

use crate::project::{PROBATE, Project, installed, read_json, stderr};

#[test]
fn each_step_prints_the_next_and_a_shell_can_run_it() {
    let project = Project::new("pytest", [("test_x.py", "def test_a(): pass")]);
    symlink(installed("python"), project.root.join(".venv")).unwrap();
    let folders = format!("{}:{}", Path::new(PROBATE).parent().unwrap().display(), env::var("PATH").unwrap());
    let mut line =
        r#"probate test request --runner pytest --root . --report-dir "../it's \$(x)" > request.json"#
            .to_owned();
    for _ in 0..3 {
        let output = Command::new("sh")
            .args(["-c", &line])
            .env("PATH", &folders)
            .current_dir(&project.root)
            .output()
            .unwrap();
        assert!(output.status.success(), "{line}: {}", stderr(&output));
        line = stderr(&output)
            .lines()
            .find(|line| line.starts_with("  probate test"))
            .unwrap_or_default()
            .into();
    }
    assert_eq!(read_json(&project.path("it's $(x).receipt.json"))["verdict"], "PASSED");
}

#[test]
fn a_draft_honours_gitignore_but_pins_configuration() {
    let names = [
        "test_x.py",
        ".hidden",
        "a.log",
        "build/b",
        "deep/conftest.py",
        "env/pyvenv.cfg",
        "node_modules/c",
        ".git/d",
    ];
    let files = names
        .map(|name| (name, ""))
        .into_iter()
        .chain([(".gitignore", "*.log\r\nbuild/\r\nconftest.py\r\n")]);
    let mut project = Project::new("pytest", files);
    symlink("absent", project.root.join("broken")).unwrap();
    symlink(".", project.root.join("circle")).unwrap();
    project.draft();
    let pinned: Vec<&String> = project.request["inputFiles"].as_object().unwrap().keys().collect();
    assert_eq!(pinned, [".gitignore", ".hidden", "deep/conftest.py", "test_x.py"]);
}

#[test]
fn a_test_file_may_be_a_link() {
    let mut project = Project::new("node-test", [("../real.js", "require('node:test')('a', () => {});")]);
    symlink("../real.js", project.root.join("a.test.js")).unwrap();
    project.draft();
    assert_eq!(project.run().verdict(), "PASSED");
}
