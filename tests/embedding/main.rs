//! Another program, with a `main` of its own, that uses Probate through its Rust API alone.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::Path, process, sync::Mutex};

use probate::{Answer, Cause, Code, Event, Exit, Probate, Work, options::*};

const SUITE: &str = r#"id = "even"
module = "even"
[[engine]]
id = "parity"
probe = [{ id = "three", call = "is_even", args = [3], expect = [{ equals = false }] }]
"#;

fn main() {
    for probate in [probate::embedded().unwrap(), Probate::at(env!("CARGO_BIN_EXE_probate"))] {
        let folder = tempfile::tempdir().unwrap();
        // A path need not be UTF-8.
        let name = if cfg!(target_os = "linux") { &b"caf\xe9"[..] } else { b"cafe" };
        let folder = folder.path().join(OsStr::from_bytes(name));
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("suite.toml"), SUITE).unwrap();
        verdicts_are_outcomes(&probate, &folder);
        refusals_have_codes(&probate, &folder);
        a_validator_can_be_used(&probate, &folder);
    }
    assert_eq!(Probate::at("true").run(TestRunners {}).unwrap_err().code, Code::Internal);
    assert!(process::Command::new("true").status().unwrap().success(), "the caller is not confined");
    println!("the Rust API works, embedded and with an installed program");
}

fn check(folder: &Path, bundle: &str) -> Check {
    Check { bundle: folder.join(bundle), suite: Some(folder.join("suite.toml")), ..Check::default() }
}

fn verdicts_are_outcomes(probate: &Probate, folder: &Path) {
    for (name, body, exit) in [("sound", "n % 2 == 0", Exit::Pass), ("gutted", "True", Exit::Blocked)] {
        fs::write(folder.join("even.py"), format!("def is_even(n):\n    return {body}\n")).unwrap();
        let pack = Pack { sources: vec![folder.join("even.py")], out: folder.join(name), ..Pack::default() };
        assert_eq!(probate.run(pack).unwrap().exit, Exit::Pass);

        let events = Mutex::new(Vec::new());
        let reports = Reports { junit: Some(folder.join("r.xml")), ..Reports::default() };
        let check = Check { out: Some(folder.join("records")), reports, ..check(folder, name) };
        let outcome = probate.run_observed(check, |event| events.lock().unwrap().push(event)).unwrap();
        assert_eq!(outcome.exit, exit);
        assert!(events.lock().unwrap().contains(&Event::Progress { of: Work::Probes, done: 1, total: 1 }));
        assert_eq!(outcome.record, fs::read_to_string(folder.join("records/even_result.json")).ok());
        assert_eq!(
            fs::read_to_string(folder.join("r.xml")).unwrap().contains("<failure"),
            exit != Exit::Pass
        );

        let (bundle, suite) = (Some(folder.join(name)), Some(folder.join("suite.toml")));
        let sources = Sources { bundle, suite, require_pass: true, ..Sources::default() };
        let files = vec![folder.join("records/even_sign_off.json")];
        assert_eq!(probate.run(Verify { files, sources, ..Verify::default() }).unwrap().exit, exit);
    }
}

fn refusals_have_codes(probate: &Probate, folder: &Path) {
    let sound = || check(folder, "sound");
    let within = |limits| Check { reading: Reading { limits, ..Reading::default() }, ..sound() };
    for (check, code) in [
        (check(folder, "absent"), Code::UnreadableInput),
        (Check { skip: vec!["unknown".into()], ..sound() }, Code::InvalidInput),
        (Check { out: Some(folder.join("sound/records")), ..sound() }, Code::UnwritableOutput),
        (within(Limits { timeout: Some(-1.0), ..Limits::default() }), Code::InvalidOption),
        (within(Limits { total_timeout: Some(1e-6), ..Limits::default() }), Code::OutOfTime),
    ] {
        assert_eq!(probate.run(check).unwrap_err().code, code);
    }
    fs::write(folder.join("summary.json"), r#"{"schema_version": "probate_summary_v9"}"#).unwrap();
    let merge = Merge { summaries: vec![folder.into()], ..Merge::default() };
    assert_eq!(probate.run(merge).unwrap_err().code, Code::UnknownFormat);
}

fn a_validator_can_be_used(probate: &Probate, folder: &Path) {
    let open = Open { bundle: folder.join("sound"), ..Open::default() };
    // The worker outlives the thread that started it.
    let mut sandbox = std::thread::scope(|it| it.spawn(|| probate.sandbox(&open)).join()).unwrap().unwrap();
    assert_eq!(sandbox.call("even:is_even", (u128::MAX - 1,)).unwrap().value(), Some(true));
    let raised = sandbox.call_with("even:is_even", [0; 0], serde_json::json!({ "n": null })).unwrap();
    assert!(matches!(&raised, Answer::Raised { class, .. } if class == "TypeError"), "{raised:?}");
    assert!(matches!(
        sandbox.call("even:is_even", 2).unwrap(),
        Answer::NotRun { cause: Cause::Malformed, .. }
    ));
    assert!(matches!(sandbox.call("even:is_even", ()).unwrap(), Answer::Raised { .. }));
    assert_eq!(sandbox.call("odd:is_odd", [1]).unwrap_err().code, Code::InvalidInput);
    let answers = sandbox.call_many("even:is_even", (0..1500).map(|number| [number])).unwrap();
    assert!(answers.iter().map(Answer::is_accepted).eq((0..1500).map(|number| number % 2 == 0)));

    let reading = Reading { expect_digest: Some(sandbox.digest()), ..Reading::default() };
    let other = Open { bundle: folder.join("gutted"), reading, ..Open::default() };
    assert_eq!(probate.sandbox(&other).err().map(|error| error.code), Some(Code::NotAsVetted));

    let (input, out) = (folder.join("in.jsonl"), folder.join("out.jsonl"));
    fs::write(&input, "3\n").unwrap();
    let apply = Apply { open, call: "even:is_even".into(), out: Some(out.clone()), ..Apply::default() };
    assert_eq!(probate.run(apply.clone()).unwrap_err().code, Code::InvalidOption);
    assert_eq!(probate.run(Apply { input: Some(input), ..apply }).unwrap().exit, Exit::Blocked);
    assert_eq!(fs::read_to_string(out).unwrap(), "{\"row\":1,\"value\":false}\n");
}
