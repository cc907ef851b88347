//! A project in a temporary folder, and the steps that take it to a receipt.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::Mutex,
};

use serde_json::Value;
use tempfile::TempDir;

pub use crate::{
    case::{Receipt, Setup},
    common::{repository, sha256},
};

pub const PROBATE: &str = env!("CARGO_BIN_EXE_probate");

/// Of each project's folder. With its space, and those of the root, every test tries such names.
pub const PREFIX: &str = "probate test ";

/// `PROBATE_BINARY` names another release's, to see a new case fail there.
pub fn binary() -> PathBuf {
    env::var_os("PROBATE_BINARY").map_or(PROBATE.into(), PathBuf::from)
}

fn tools() -> PathBuf {
    env::var_os("PROBATE_TOOLS").map_or(repository("target/tools"), PathBuf::from)
}

/// Something that `scripts/install-runners` installed.
pub fn installed(name: &str) -> PathBuf {
    let path = tools().join("runners").join(name);
    assert!(path.exists(), "{} is missing; `make test-runners` installs it", path.display());
    path
}

pub fn install(recipes: &[String]) {
    let mut script = Command::new(repository("scripts/install-runners"));
    assert!(recipes.is_empty() || script.arg(tools()).args(recipes).status().unwrap().success());
}

/// Some runners are over 100 MiB, so each is hashed once.
pub fn digest_of(program: &Path) -> String {
    static KNOWN: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());
    KNOWN.lock().unwrap().entry(program.into()).or_insert_with(|| sha256(fs::read(program).unwrap())).clone()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Every file and folder beneath `folder`.
pub fn tree(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        paths.push(entry.path());
        if entry.file_type().unwrap().is_dir() {
            paths.extend(tree(&entry.path()));
        }
    }
    paths.sort();
    paths
}

type Places = [(&'static str, PathBuf); 3];

fn fill(places: &Places, text: &str) -> String {
    places.iter().fold(text.into(), |text: String, (name, path)| {
        text.replace(&format!("{{{name}}}"), path.components().as_path().to_str().unwrap())
    })
}

pub struct Project {
    pub folder: TempDir,
    /// Its name has a space and a letter outside ASCII, so that every test tries those.
    pub root: PathBuf,
    pub runner: String,
    pub executable: PathBuf,
    pub executable_sha256: String,
    flags: Vec<String>,
    search_path: Vec<String>,
    places: Places,
    pub request: Value,
    pub approve: String,
}

impl Project {
    pub fn new<'a>(runner: &str, files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self::with_setup(runner, files, Setup::default())
    }

    pub fn with_setup<'a>(
        runner: &str,
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
        setup: Setup,
    ) -> Self {
        Self::lay_out(tempfile::Builder::new().prefix(PREFIX).tempdir().unwrap(), runner, files, setup)
    }

    /// For a stored plan, which names its folder.
    pub fn in_folder<'a>(
        path: &Path,
        runner: &str,
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
        setup: Setup,
    ) -> Self {
        let _ = fs::remove_dir_all(path);
        let mut builder = tempfile::Builder::new();
        let folder =
            builder.prefix(path.file_name().unwrap()).rand_bytes(0).tempdir_in(path.parent().unwrap());
        Self::lay_out(folder.unwrap(), runner, files, setup)
    }

    fn lay_out<'a>(
        folder: TempDir,
        runner: &str,
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
        setup: Setup,
    ) -> Self {
        let root = folder.path().join("é project");
        fs::create_dir(&root).unwrap();
        files.into_iter().for_each(|(name, text)| write(&root.join(name), text));
        let setup = setup.or_that_of(runner);
        let places = [("tools", installed(".")), ("root", root.clone()), ("folder", folder.path().into())];
        let fill = |text: String| fill(&places, &text);
        if let Some(script) = setup.prepare {
            let output = Command::new("sh")
                .args(["-ec", &script])
                .envs(places.clone())
                .current_dir(&root)
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{script}: {}{}",
                String::from_utf8_lossy(&output.stdout),
                stderr(&output)
            );
        }
        let name = fill(setup.executable.unwrap());
        let executable = env::split_paths(&env::var_os("PATH").unwrap())
            .map(|folder| folder.join(&name))
            .find(|path| path.is_file())
            .unwrap_or_else(|| panic!("{name} is missing; `make test-runners` installs it"));
        Self {
            flags: setup.flags.unwrap_or_default().into_iter().map(fill).collect(),
            search_path: setup.path.unwrap_or_default().into_iter().map(fill).collect(),
            places,
            executable_sha256: digest_of(&executable),
            executable,
            folder,
            root,
            runner: crate::table::runner_of(runner).into(),
            request: Value::Null,
            approve: String::new(),
        }
    }

    /// One unittest test with this body, drafted.
    pub fn with_test(body: &str) -> Self {
        let body: String = body.lines().map(|line| format!("        {line}\n")).collect();
        let text = format!(
            "import atexit, os, shutil, signal, subprocess, sys, time, unittest\n\
             OUT = os.path.dirname(os.environ['HOME'])\nREPORT = OUT + '/reports/main.jsonl'\n\
             class T(unittest.TestCase):\n    def test_a(self):\n{body}"
        );
        let mut project = Self::new("unittest", [("test_x.py", text.as_str()), ("data/value.txt", "1")]);
        project.draft();
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn fill(&self, text: &str) -> String {
        fill(&self.places, text)
    }

    /// Runs `probate` in the root. Returns its exit code, and all that it printed.
    pub fn says(&self, words: &str) -> (i32, String) {
        let mut command = self.in_root();
        let output = command.args(words.split(' ')).output().unwrap();
        (
            output.status.code().unwrap(),
            format!("{}{}", String::from_utf8_lossy(&output.stdout), stderr(&output)),
        )
    }

    #[track_caller]
    pub fn expect(&self, words: &str, code: i32, text: &str) {
        let (found, said) = self.says(words);
        assert!(found == code && said.contains(text), "`{words}` exited {found}: {said}");
    }

    pub fn git(&self, words: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(&self.root).args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        let output = git.args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// `probate test`, typed in the root with the runner on `PATH`.
    pub fn typed(&self) -> Command {
        let mut command = self.in_root();
        command.arg("test");
        command
    }

    fn in_root(&self) -> Command {
        let folders = [&self.search_path[..], &[env::var("PATH").unwrap()]].concat();
        let mut command = Command::new(binary());
        // What Cargo tells a test is not meant for the project's own Cargo.
        for (name, _) in env::vars().filter(|(name, _)| name.starts_with("CARGO") && name != "CARGO_HOME") {
            command.env_remove(name);
        }
        command.current_dir(&self.root).env("PATH", folders.join(":")).env("TMPDIR", self.folder.path());
        command.env_remove("LD_LIBRARY_PATH").env_remove("CI");
        command
    }

    pub fn probate(&self, subcommand: &str) -> Command {
        let mut command = Command::new(binary());
        command.current_dir(self.folder.path()).args(["test", subcommand]);
        command
    }

    pub fn draft(&mut self) {
        let mut command = self.probate("request");
        command
            .args(["--runner", &self.runner, "--report-dir", "out", "--timeout", "300", "--root"])
            .arg(&self.root);
        command.arg("--executable").arg(&self.executable).args(&self.flags);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        self.request = serde_json::from_slice(&output.stdout).unwrap();
    }

    fn with_programs(&self, subcommand: &str) -> Command {
        let mut command = self.probate(subcommand);
        command
            .arg("--executable")
            .arg(&self.executable)
            .args(["--executable-sha256", &self.executable_sha256]);
        if self.path("tools.json").exists() {
            command.args(["--tools", "tools.json"]);
        }
        command
    }

    pub fn plan_command(&self) -> Command {
        write(&self.path("request.json"), &self.request.to_string());
        if let Some(tools) = self.request.get("tools") {
            write(&self.path("tools.json"), &tools.to_string());
        }
        let mut command = self.with_programs("plan");
        command.args(["--request", "request.json", "--out", "plan.json"]);
        command
    }

    pub fn plan(&mut self) {
        let output = self.plan_command().output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        self.approve = stderr(&output).lines().last().unwrap().strip_prefix("planSha256: ").unwrap().into();
    }

    /// Without the admission flags and the receipt.
    pub fn bare_run_command(&self) -> Command {
        let mut command = self.with_programs("run");
        command.args(["--plan", "plan.json", "--approve", &self.approve]);
        command
    }

    pub fn run_command(&self) -> Command {
        let mut command = self.bare_run_command();
        command.args(["--experimental", "--trusted-local", "--out", "receipt.json"]);
        command
    }

    /// Plans and runs.
    pub fn run(&mut self) -> Receipt {
        self.plan();
        self.receipt(&self.run_command().output().unwrap())
    }

    pub fn receipt(&self, output: &Output) -> Receipt {
        let receipt = Self::receipt_at(&self.path("receipt.json"), output);
        assert_eq!(receipt.json["planSha256"], self.approve);
        receipt
    }

    /// The receipt, once it is seen to agree with the exit code.
    pub fn receipt_at(path: &Path, output: &Output) -> Receipt {
        assert!(path.exists(), "{}", stderr(output));
        let json = read_json(path);
        let receipt = Receipt { json, summary: String::from_utf8_lossy(&output.stdout).into() };
        let code = match receipt.verdict() {
            "PASSED" => 0,
            "FAILED" | "FLAKY" => 1,
            _ => 3,
        };
        assert_eq!(output.status.code(), Some(code), "{}", stderr(output));
        receipt
    }
}
