//! A bundle and a suite in a temporary folder.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{MetadataExt, symlink},
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::{Value, json};
use tempfile::TempDir;

pub use crate::common::{repository, sha256};

pub const PROBATE: &str = env!("CARGO_BIN_EXE_probate");

/// What lies outside everything that a run is granted.
pub const PRIVATE: &str = "never to be read";

/// One probe, which `healthy` passes.
pub const SUITE: &str = r#"id = "s"
module = "m"
[[engine]]
id = "e"
[[engine.probe]]
id = "p"
call = "probe"
expect = [{ equals = "fine" }]
"#;

pub fn said(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

pub fn result(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("no result: {}", said(output)))
}

/// Everything beneath `folder`, with all that a write could change: a `ctime` moves with any of it.
pub fn fingerprint(folder: &Path) -> BTreeMap<PathBuf, (String, i64, i64)> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, metadata) = (entry.path(), entry.metadata().unwrap());
        if metadata.is_dir() {
            found.extend(fingerprint(&path));
        }
        let content = if metadata.is_file() { sha256(fs::read(&path).unwrap()) } else { String::new() };
        found.insert(path, (content, metadata.ctime(), metadata.ctime_nsec()));
    }
    found
}

pub struct Desk(TempDir);

impl Desk {
    /// `bundle` holds the module `m`, and `suite/suite.toml` is [`SUITE`].
    pub fn new(source: &str) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.bundle(&[("m.py", source.as_bytes())]);
        desk.write("suite/suite.toml", SUITE);
        desk
    }

    pub fn healthy() -> Self {
        Self::new("def probe():\n    return 'fine'\n")
    }

    /// Adds `state`, whose links try to lead to `private/key`.
    pub fn with_state(self) -> Self {
        self.write("private/key", PRIVATE);
        self.write("state/kept.txt", "SMUGGLED");
        fs::create_dir(self.path("state/empty")).unwrap();
        symlink("../private/key", self.path("state/relative_link")).unwrap();
        symlink(self.path("private/key"), self.path("state/absolute_link")).unwrap();
        symlink("loop", self.path("state/loop")).unwrap();
        nix::unistd::mkfifo(&self.path("state/pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
        self
    }

    /// Adds `key.pem`.
    pub fn with_key(self) -> Self {
        let tools = std::env::var_os("PROBATE_TOOLS").map_or(repository("target/tools"), PathBuf::from);
        let mut openssl = Command::new(tools.join("ci/bin/openssl"));
        openssl
            .args("genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out".split(' '))
            .arg(self.path("key.pem"));
        assert!(openssl.status().expect("`make ci-tools` installs it").success());
        self
    }

    /// Writes these files into the bundle, and a manifest that lists them alone.
    pub fn bundle(&self, files: &[(&str, &[u8])]) {
        let row = |(name, bytes): &(&str, &[u8])| {
            self.write(&format!("bundle/source_modules/{name}"), bytes);
            json!({ "path": format!("source_modules/{name}"), "sha256": sha256(bytes) })
        };
        let rows: Vec<Value> = files.iter().map(row).collect();
        let manifest =
            json!({ "source_import_class": "copied", "module_count": rows.len(), "modules": rows });
        self.write("bundle/source_module_manifest.json", manifest.to_string());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn probate(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(PROBATE);
        command.current_dir(self.0.path()).args(arguments);
        command
    }

    pub fn check(&self, flags: &[&str]) -> Command {
        self.probate(&[&["check", "bundle", "--suite", "suite/suite.toml"], flags].concat())
    }

    /// `command`, started by another program that takes it as its last arguments.
    pub fn under(&self, wrapper: &[&str], command: &Command) -> Command {
        let mut wrapped = Command::new(wrapper[0]);
        wrapped.current_dir(self.0.path()).args(&wrapper[1..]).arg(PROBATE).args(command.get_args());
        wrapped
    }
}
