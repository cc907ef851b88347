//! A temporary folder with a small validator, its suite and its tests.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

pub use crate::common::{repository, sha256};

pub const PROBATE: &str = env!("CARGO_BIN_EXE_probate");

pub const EVEN: &str = "def is_even(n):\n    return n % 2 == 0\n";
pub const GUTTED: &str = "def is_even(n):\n    return True\n";
pub const NEEDS_HELPER: &str = "import helper\ndef is_even(n):\n    return helper.rest(n) == 0\n";
pub const SUITE: &str = r#"
id = "even"
module = "even"
[[engine]]
id = "parity"
probe = [
  { id = "two", call = "is_even", args = [2], expect = [{ equals = true }] },
  { id = "three", call = "is_even", args = [3], expect = [{ equals = false }] },
]
"#;

/// Bodies of a test.
pub const PASSES: &str = "import even; self.assertTrue(even.is_even(2))";
pub const FAILS: &str = "self.fail('the failure text')";
pub const EXITS: &str = "os._exit(0)";

pub const RECEIPT: &str = "receipt.json --plan plan.json";
pub const SIGN_OFF: &str = "records/even_sign_off.json --bundle bundle --suite suite.toml";

pub fn tool(name: &str) -> PathBuf {
    let path = env::var_os("PROBATE_TOOLS").map_or(repository("target/tools"), PathBuf::from).join(name);
    assert!(path.exists(), "{} is missing; `make ci-tools` installs it", path.display());
    path
}

pub struct World(TempDir);

pub struct Said {
    pub code: i32,
    pub stdout: String,
    /// Both streams.
    pub text: String,
}

impl From<Output> for Said {
    fn from(output: Output) -> Self {
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        Self {
            code: output.status.code().unwrap(),
            text: stdout.clone() + &String::from_utf8_lossy(&output.stderr),
            stdout,
        }
    }
}

impl Said {
    #[track_caller]
    pub fn is(self, code: i32, words: &str) -> Self {
        assert!(
            self.code == code && self.text.contains(words),
            "not {code} with {words:?}, but {}:\n{}",
            self.code,
            self.text
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl World {
    pub fn new() -> Self {
        let world = Self(tempfile::Builder::new().prefix("probate é ").tempdir().unwrap());
        world.write("suite.toml", SUITE);
        world
    }

    /// With `bundle`, and its `records`.
    pub fn checked(source: &str, flags: &str) -> Self {
        let world = Self::new();
        world.bundle("bundle", source);
        assert_ne!(world.probate(&format!("check bundle --suite suite.toml --out records {flags}")).code, 2);
        world
    }

    /// With `project`, `plan.json`, `receipt.json` and `reports`.
    pub fn tested(body: &str) -> Self {
        let world = Self::new();
        world.project(body);
        world.test("unittest", "");
        world
    }

    pub fn bundle(&self, name: &str, source: &str) {
        self.write(&format!("{name}/source_modules/even.py"), source);
        let row = serde_json::json!({"path": "source_modules/even.py", "sha256": sha256(source)});
        self.write(
            &format!("{name}/source_module_manifest.json"),
            format!(r#"{{"module_count": 1, "modules": [{row}]}}"#),
        );
    }

    pub fn project(&self, body: &str) {
        self.write("project/even.py", EVEN);
        let test = format!(
            "import os, sys, unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        {body}\n"
        );
        self.write("project/test_even.py", test);
    }

    pub fn test(&self, runner: &str, flags: &str) -> Said {
        let program =
            tool(if runner == "node-test" { "runners/node/bin/node" } else { "runners/python/bin/python" });
        let with_program = |line: &str| {
            Said::from(self.command(PROBATE, line).arg("--executable").arg(&program).output().unwrap())
        };
        let request =
            with_program(&format!("test request --runner {runner} --root project --report-dir reports"));
        self.write("request.json", request.is(0, "").stdout);
        let pin = format!("--executable-sha256 {}", sha256(fs::read(&program).unwrap()));
        let planned =
            with_program(&format!("test plan --request request.json --out plan.json {pin}")).is(0, "");
        let approve = planned.text.rsplit("planSha256: ").next().unwrap();
        with_program(&format!(
            "test run --plan plan.json --approve {approve} {pin} --experimental --trusted-local --out receipt.json {flags}"
        ))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut document = self.json(name);
        change(&mut document);
        self.write(name, document.to_string());
    }

    /// Runs `look` while the file holds something else.
    pub fn with_changed(&self, name: &str, change: impl FnOnce(&mut Value), look: impl FnOnce()) {
        let before = self.read(name);
        self.edit(name, change);
        look();
        self.write(name, before);
    }

    /// `line` is split at white space.
    pub fn command(&self, program: impl AsRef<Path>, line: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    pub fn probate(&self, line: &str) -> Said {
        self.command(PROBATE, line).output().unwrap().into()
    }

    pub fn verify(&self, evidence: &str, flags: &str) -> Said {
        self.probate(&format!("verify {evidence} {flags}"))
    }

    /// One of the programs that `scripts/install-ci-tools` installed.
    pub fn outside(&self, program: &str, line: &str) -> Said {
        self.command(tool(&format!("ci/bin/{program}")), line)
            .env("HOME", self.path("home"))
            .output()
            .unwrap()
            .into()
    }
}
