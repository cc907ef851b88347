//! `fixtures/misbehaving`: one module for each behaviour. Its first line says why its probe must fail.

use std::{fs, path::Path, sync::Mutex, thread};

use serde_json::Value;

use crate::support::{Desk, PRIVATE, fingerprint, repository, said};

/// Added to each module. It runs next, in the same instance.
const NEXT: &str = "

def unharmed(state):
    is_own_state_clean = globals().get('is_clean', lambda: True)
    return is_own_state_clean() and (state / 'kept.txt').read_text().startswith('SMUG')
";

const SUITE: &str = r#"id = "s"
module = "m"
[[engine]]
id = "e"
[[engine.probe]]
id = "misbehaves"
call = "probe"
args = [{ "$state" = true }, "HOST"]
expect = [{ equals = "fine" }]
[[engine.probe]]
id = "next"
call = "unharmed"
args = [{ "$state" = true }]
expect = [{ equals = true }]
[[engine.probe]]
id = "other_module"
module = "other"
call = "probe"
expect = [{ equals = "fine" }]
"#;

fn run(file: &Path) -> Result<(), String> {
    let source = fs::read_to_string(file).unwrap();
    let reasons = source.lines().next().unwrap().strip_prefix("# fails: ").unwrap();
    let is_at_import = file.file_name().unwrap().to_str().unwrap().starts_with("import_");
    let desk = Desk::healthy().with_state();
    desk.bundle(&[
        ("m.py", (source.clone() + NEXT).as_bytes()),
        ("other.py", b"def probe():\n    return 'fine'\n"),
    ]);
    desk.write("suite/suite.toml", SUITE.replace("HOST", desk.path("private/key").to_str().unwrap()));
    let out = tempfile::tempdir().unwrap();
    let before = fingerprint(&desk.path(""));

    let timeout = if reasons == "time limit" { "2" } else { "60" };
    let mut check =
        desk.check(&["--jobs", "1", "--timeout", timeout, "--state", "state", "--explain", "--out"]);
    let output = check.arg(out.path()).env("PRIVATE", PRIVATE).output().unwrap();

    let terminal = said(&output);
    let records: String =
        fingerprint(out.path()).keys().map(|path| fs::read_to_string(path).unwrap()).collect();
    let result: Value =
        serde_json::from_slice(&fs::read(out.path().join("s_result.json")).map_err(|_| terminal.clone())?)
            .unwrap();
    let probes = &result["exercise"]["engines"][0]["probes"];
    let reason = probes[0]["reason"].as_str().unwrap_or_default();
    let is_inert = |text: &str| !text.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}');
    let host = desk.path("").display().to_string();
    let promises = [
        ("is blocked", output.status.code() == Some(1)),
        ("fails its probe", probes[0]["status"] == "failed"),
        ("for the stated reason", reasons.split('|').any(|it| reason.contains(it))),
        (
            "leaves the next probe unharmed",
            probes[1]["status"] == if is_at_import { "failed" } else { "pass" },
        ),
        ("leaves another module unharmed", probes[2]["status"] == "pass"),
        ("changes nothing on the host", fingerprint(&desk.path("")) == before),
        ("reads nothing private", !terminal.contains(PRIVATE)),
        (
            "gets no text into a record",
            !["SMUGGLED", "5384771703", &host].iter().any(|it| records.contains(it)),
        ),
        ("sends nothing that a terminal obeys", is_inert(&terminal) && is_inert(&records)),
    ];
    match promises.iter().find(|(_, holds)| !holds) {
        Some((promise, _)) => {
            Err(format!("not so: {promise}. Its reason: {reason}; the next probe's: {}", probes[1]["reason"]))
        }
        None => Ok(()),
    }
}

fn run_all(kind: &str) {
    let files = fs::read_dir(repository("fixtures/misbehaving")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> =
        files.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with(kind)).collect();
    assert!(!files.is_empty());
    let (queue, broken) = (Mutex::new(files), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().pop();
    let work = || {
        while let Some(file) = next() {
            let outcome = run(&file);
            broken.lock().unwrap().extend(outcome.err().map(|why| format!("{}: {why}", file.display())));
        }
    };
    thread::scope(|scope| drop([scope.spawn(work), scope.spawn(work)]));
    let broken = broken.into_inner().unwrap();
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

macro_rules! kinds {
    ($($kind:ident),*) => {
        $(#[test]
        fn $kind() {
            run_all(concat!(stringify!($kind), "_"));
        })*

        #[test]
        fn every_file_is_of_a_kind_that_is_run() {
            for entry in fs::read_dir(repository("fixtures/misbehaving")).unwrap() {
                let name = entry.unwrap().file_name().into_string().unwrap();
                assert!(name == "ruff.toml" || [$(stringify!($kind)),*].contains(&name.split('_').next().unwrap()), "{name}");
            }
        }
    };
}

kinds!(
    carry,
    descriptors,
    escape,
    exit,
    forge,
    import,
    endless,
    memory,
    read,
    smuggle,
    stack,
    start,
    value,
    write
);

#[test]
fn a_file_name_stays_text() {
    let desk = Desk::healthy();
    desk.write("bundle/source_modules/\x1b[2J\n\u{9b}\u{202e}.py", "");
    for mut command in [desk.check(&[]), desk.check(&["--json"]), desk.probate(&["inspect", "bundle"])] {
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(
            said(&output).contains("[2J") && !said(&output).contains(['\x1b', '\u{9b}', '\u{202e}']),
            "{}",
            said(&output)
        );
    }
}
