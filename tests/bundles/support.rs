//! A scratch folder in which to build bundles and run `probate`.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};

pub use crate::common::{repository, sha256};

pub const MANIFEST: &str = "bundle/source_module_manifest.json";
pub const VALIDATOR: &str = "bundle/source_modules/idea_microcosm/validators.py";

pub struct Scratch(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The environment that `make tools` installs.
pub fn checkers() -> PathBuf {
    let tools = env::var_os("PROBATE_TOOLS").map_or_else(|| repository("target/tools"), Into::into);
    assert!(tools.join("checkers/installed.txt").exists(), "run `make tools` first");
    tools.join("checkers")
}

/// The version of CPython that the subject implements.
pub fn cpython() -> PathBuf {
    checkers().with_file_name("runners/cpython314/bin/python")
}

/// A suite for the module `m`, with one engine. Each probe is its TOML, less its header and its id.
pub fn suite(probes: &[impl AsRef<str>]) -> String {
    let probe = |(index, body): (usize, &_)| {
        format!("[[engine.probe]]\nid = \"p{index}\"\n{}\n", AsRef::<str>::as_ref(body))
    };
    format!(
        "id = \"s\"\nmodule = \"m\"\n[[engine]]\nid = \"e\"\n{}",
        probes.iter().enumerate().map(probe).collect::<String>()
    )
}

pub fn returns_true(function: &str) -> String {
    format!("call = \"{function}\"\nexpect = [{{ equals = true }}]")
}

/// Checks the module `m`, made of `source`.
pub fn check(source: &str, probes: &[impl AsRef<str>], flags: &str) -> Ran {
    Scratch::with(&[("m.py", source)], probes).check(flags)
}

/// `entries` is Python that adds to the open zip file `z`.
pub fn wheel(entries: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.python(&format!(
        "import zipfile\nwith zipfile.ZipFile('m-1-py3-none-any.whl', 'w', zipfile.ZIP_DEFLATED) as z:\n    \
         z.writestr('m/__init__.py', 'def ok(): return True')\n    {entries}"
    ));
    scratch.write("suite.toml", suite(&[returns_true("ok")]));
    scratch
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// `bundle`, with these files beneath `source_modules`, and `suite.toml`.
    pub fn with(files: &[(&str, &str)], probes: &[impl AsRef<str>]) -> Self {
        let scratch = Self::new();
        files.iter().for_each(|(name, text)| scratch.write(&format!("bundle/source_modules/{name}"), text));
        scratch.list_files();
        scratch.write("suite.toml", suite(probes));
        scratch
    }

    /// A copy of the sample: `bundle`, `input` and `state`.
    pub fn library() -> Self {
        let scratch = Self::new();
        let from = repository("fixtures/library");
        files_beneath(&from).iter().for_each(|name| scratch.write(name, fs::read(from.join(name)).unwrap()));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} lacks {old}");
        self.write(name, self.read(name).replacen(old, new, 1));
    }

    pub fn edit_manifest(&self, edit: impl FnOnce(&mut Value)) {
        let mut manifest = self.json(MANIFEST);
        edit(&mut manifest);
        self.write(MANIFEST, manifest.to_string());
    }

    /// Writes a manifest that is true of whatever is beneath `source_modules` now.
    pub fn list_files(&self) {
        let row = |name: String| {
            let path = format!("source_modules/{name}");
            json!({ "sha256": sha256(fs::read(self.path("bundle").join(&path)).unwrap()), "path": path })
        };
        let rows: Vec<_> = files_beneath(&self.path("bundle/source_modules")).into_iter().map(row).collect();
        let manifest = json!({ "source_import_class": "copied_non_secret_macro_body", "module_count": rows.len(), "modules": rows });
        self.write(MANIFEST, manifest.to_string());
    }

    pub fn files(&self, folder: &str) -> Vec<String> {
        files_beneath(&self.path(folder))
    }

    /// `line` is split at spaces.
    pub fn probate(&self, line: &str) -> Ran {
        self.run(Command::new(env!("CARGO_BIN_EXE_probate")).args(line.split_whitespace()))
    }

    pub fn check(&self, flags: &str) -> Ran {
        self.probate(&format!("check bundle --suite suite.toml --json {flags}"))
    }

    pub fn python(&self, program: &str) -> Ran {
        self.run(Command::new(checkers().join("bin/python")).args(["-B", "-c", program])).exits(0)
    }

    pub fn run(&self, command: &mut Command) -> Ran {
        let output =
            command.current_dir(self.0.path()).env("SOURCE_DATE_EPOCH", "1700000000").output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

fn files_beneath(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        match entry.file_type().unwrap().is_dir() {
            true => names.extend(files_beneath(&entry.path()).iter().map(|below| format!("{name}/{below}"))),
            false => names.push(name),
        }
    }
    names.sort();
    names
}

pub fn strings(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap()).collect()
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let findings =
            serde_json::from_str::<Value>(&self.stdout).map(|result| result["findings"].to_string());
        assert_eq!(
            self.code,
            code,
            "{:.6000}\n{:.6000}",
            findings.as_ref().unwrap_or(&self.stdout),
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in {:.6000}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} was printed");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("not JSON: {}{}", self.stdout, self.stderr))
    }

    pub fn probes(&self) -> Vec<Value> {
        let result = self.json();
        result["exercise"]["engines"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it["probes"].as_array().unwrap().clone())
            .collect()
    }

    /// `expected` has each probe's status, separated by spaces.
    #[track_caller]
    pub fn gives(self, expected: &str) -> Self {
        let probes = self.probes();
        let statuses: Vec<_> = probes.iter().map(|probe| probe["status"].as_str().unwrap()).collect();
        let reasons: Vec<_> =
            probes.iter().map(|probe| format!("{}: {}", probe["id"], probe["reason"])).collect();
        assert_eq!(statuses.join(" "), expected, "{reasons:#?}\n{:.4000}", self.stderr);
        self
    }

    #[track_caller]
    pub fn finds(self, code: &str) -> Self {
        let result = self.json();
        assert!(
            result["findings"].as_array().unwrap().iter().any(|it| it["error_code"] == code),
            "no {code} in {}",
            result["findings"]
        );
        self.exits(1)
    }
}
