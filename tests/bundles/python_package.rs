//! The Python package, `python/probate`. Its own tests are in `python/test_sandbox.py`.

use std::{fs, process::Command};

use crate::{
    applying::bundle,
    support::{Scratch, checkers, repository},
};

#[test]
fn the_python_package_works() {
    let mut python = Command::new(checkers().join("bin/python"));
    python.args(["-B", "-X", "dev", "-W", "error"]).arg(repository("python/test_sandbox.py"));
    bundle().run(python.env("PROBATE_PROGRAM", env!("CARGO_BIN_EXE_probate"))).exits(0).omits("Warning");
}

#[test]
fn the_python_in_the_manual_runs_as_written() {
    let page = fs::read_to_string(repository("docs/apply.md")).unwrap();
    let between = |start: &str, end: &str| page.split(start).nth(1).unwrap().split(end).next().unwrap();
    let scratch = Scratch::new();
    scratch.write("slugs.py", between("<<'END'\n", "END"));
    scratch.probate("pack slugs.py --out bundle").exits(0);
    let program = format!("program={:?}, timeout", env!("CARGO_BIN_EXE_probate"));
    let example = between("```python\n", "```").replace("timeout", &program);
    scratch.python(&format!("import sys\nsys.path.insert(0, {:?})\n{example}", repository("python")));
}
