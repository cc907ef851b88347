//! No earlier green outlives a run that reached no verdict.

use std::{fs, process::Stdio, thread, time::Duration};

use crate::{reports::REPORTS, world::*};

const FILES: [&str; 3] = ["r.xml", "r.sarif", "r.md"];

/// Puts back what a green run left, before each refusal.
#[track_caller]
fn assert_withdrawn<T: Copy + std::fmt::Debug>(
    world: &World,
    files: &[&str],
    cases: &[T],
    run: impl Fn(T) -> Said,
) {
    let green: Vec<_> = files.iter().map(|name| world.read(name)).collect();
    for case in cases {
        files.iter().zip(&green).for_each(|(name, text)| world.write(name, text));
        run(*case).is(2, "");
        let left: Vec<_> = files.iter().filter(|name| world.path(name).exists()).collect();
        assert!(left.is_empty(), "{case:?} leaves {left:?}");
    }
}

#[test]
fn a_refused_check_leaves_no_report() {
    let world = World::checked(EVEN, REPORTS);
    let cases = [
        "absent --suite suite.toml",
        "bundle --suite absent.toml",
        "bundle --suite suite.toml --skip unknown",
        "bundle --suite suite.toml --out bundle/records",
        "bundle --timeout 0",
        "bundle --unknown-flag",
        "bundle --state . --without-state",
        "--suite suite.toml",
    ];
    assert_withdrawn(&world, &FILES, &cases, |case| world.probate(&format!("check {case} {REPORTS}")));
    world.probate(&format!("check bundle --suite suite.toml {REPORTS}")).is(0, "");
    assert_withdrawn(&world, &FILES[1..], &["suite.toml", "bundle/r.xml"], |junit| {
        world.probate(&format!(
            "check bundle --suite suite.toml --junit {junit} --sarif=r.sarif --markdown r.md"
        ))
    });
}

#[test]
fn a_refused_shard_leaves_no_summary_to_merge() {
    let world = World::new();
    world.bundle("a", EVEN);
    for (name, list) in [("list", "a\n"), ("empty", ""), ("twice", "a\na\n")] {
        world.write(name, list);
    }
    let shard = |flags| world.probate(&format!("check {flags} --suite suite.toml --out shard {REPORTS}"));
    shard("--list list --shard 1/1").is(0, "");
    world.probate("merge shard").is(0, "");
    let cases = [
        "--list absent",
        "--list empty",
        "--list twice",
        "--list list --explain",
        "--list list --shard 2/1",
        "--list list --jobs 0",
    ];
    assert_withdrawn(&world, &[&FILES[..], &["shard/summary.json"]].concat(), &cases, shard);
    world.probate("merge shard").is(2, "summary.json");
}

#[test]
fn a_refused_merge_leaves_no_summary_and_keeps_its_inputs() {
    let world = World::new();
    world.bundle("a", EVEN);
    world.probate("check a --shard 1/1 --suite suite.toml --out shard").is(0, "");
    world.write("future.json", r#"{"schema_version": "probate_summary_v9"}"#);
    let merge = |inputs| world.probate(&format!("merge {inputs} --out merged.json {REPORTS}"));
    merge("shard").is(0, "");
    assert_withdrawn(
        &world,
        &[&FILES[..], &["merged.json"]].concat(),
        &["absent", "future.json", "", "shard -x"],
        merge,
    );
    for flags in ["", "--unknown-flag"] {
        world.probate(&format!("merge shard --out shard/summary.json {flags}")).is(2, "");
        assert!(world.path("shard/summary.json").exists());
    }
}

#[test]
fn a_refused_test_run_leaves_no_report() {
    let world = World::new();
    world.project(PASSES);
    world.test("unittest", REPORTS).is(0, "");
    let (python, zeros) = (tool("runners/python/bin/python"), "0".repeat(64));
    let approved = world.json("receipt.json")["planSha256"].as_str().unwrap().to_owned();
    let pin = sha256(fs::read(&python).unwrap());
    let cases: [(&str, &str, &str); 5] = [
        ("absent.json", &approved, "new.json"),
        ("plan.json", &zeros, "new.json"),
        ("plan.json", "unreadable", "new.json"),
        ("plan.json", &approved, "receipt.json"),
        ("plan.json", &approved, "new.json"),
    ];
    assert_withdrawn(&world, &FILES, &cases, |(plan, approve, out)| {
        let flags =
            format!("--plan {plan} --approve {approve} --out {out} --executable-sha256 {pin} {REPORTS}");
        let mut run = world.command(PROBATE, &format!("test run {flags} --experimental --trusted-local"));
        run.arg("--executable").arg(&python).output().unwrap().into()
    });
}

#[test]
fn a_report_can_still_be_a_stream_or_lie_behind_a_link() {
    let world = World::new();
    world.bundle("bundle", EVEN);
    world.write("real/r.xml", "older");
    std::os::unix::fs::symlink("real/r.xml", world.path("link.xml")).unwrap();
    let flags = "--markdown /dev/stdout --sarif /dev/null --junit link.xml";
    world.probate(&format!("check bundle --suite suite.toml {flags}")).is(0, "## ✅ Probate: pass");
    assert!(world.path("link.xml").is_symlink() && world.read("real/r.xml").contains("<testsuites"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_workers_of_a_killed_batch_die_with_it() {
    let world = World::new();
    ["a", "b"].iter().for_each(|name| world.bundle(name, "while True: pass\n"));
    let mut batch = world.command(PROBATE, "check a b --suite suite.toml --timeout 600 --jobs 2 --out out");
    let mut batch = batch.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let stat = |id: &str| fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
    let field =
        |id: &str, index| stat(id).rsplit(") ").next().unwrap().split(' ').nth(index).map(String::from);
    let pauses = || (0..3000).map(|_| thread::sleep(Duration::from_millis(10)));
    let busy_children = |()| {
        let ids = fs::read_dir("/proc").unwrap().flatten().filter_map(|it| it.file_name().into_string().ok());
        let has_threads = |id: &str| field(id, 17).is_some_and(|threads| threads != "1");
        ids.filter(|id| field(id, 1) == Some(batch.id().to_string()) && has_threads(id)).collect::<Vec<_>>()
    };
    let workers = pauses().map(busy_children).find(|workers| workers.len() == 2).unwrap();
    batch.kill().unwrap();
    batch.wait().unwrap();
    let have_gone = || workers.iter().all(|id| field(id, 0).is_none_or(|state| ["", "Z"].contains(&&*state)));
    assert!(pauses().any(|()| have_gone()));
    assert!(!world.path("out/summary.json").exists());
}

#[test]
fn a_check_of_one_bundle_takes_away_the_summary_of_many() {
    let world = World::new();
    world.bundle("a", EVEN);
    world.bundle("b", EVEN);
    world.probate("check a b --suite suite.toml --out out").is(0, "");
    world.probate("merge out").is(0, "");
    world.bundle("a", GUTTED);
    world.probate("check a --suite suite.toml --out out").is(1, "");
    world.probate("merge out").is(2, "summary.json");
}
