//! Each default limit of the bundle commands, at its value and just above it. The kernel caps every run
//! at 3 GiB of data and two minutes of processor time.

use std::{fs::File, process::Output};

use crate::support::{Desk, SUITE, said};

const MIB: u64 = 1 << 20;

fn capped(desk: &Desk, flags: &[&str]) -> Output {
    let wrapper = ["sh", "-c", r#"ulimit -d 3145728 && ulimit -t 120 && exec "$@""#, "sh"];
    desk.under(&wrapper, &desk.check(flags)).output().unwrap()
}

#[track_caller]
fn assert_passes(desk: &Desk, flags: &[&str]) {
    let output = capped(desk, flags);
    assert_eq!(output.status.code(), Some(0), "{}", said(&output));
}

#[track_caller]
fn assert_stops(desk: &Desk, flags: &[&str], code: i32, naming: &str) {
    let output = capped(desk, flags);
    assert!(output.status.code() == Some(code) && said(&output).contains(naming), "{}", said(&output));
}

fn zeros(desk: &Desk, name: &str, len: u64) {
    File::create(desk.path(&format!("bundle/{name}"))).unwrap().set_len(len).unwrap();
}

#[test]
fn a_file() {
    let desk = Desk::healthy();
    zeros(&desk, "data", 32 * MIB);
    assert_passes(&desk, &[]);
    zeros(&desk, "data", 32 * MIB + 1);
    assert_stops(&desk, &[], 1, "32 MiB for a file (--max-file-mib)");
    assert_passes(&desk, &["--max-file-mib", "33"]);
}

#[test]
fn a_bundle() {
    let desk = Desk::healthy();
    let len = |name| desk.path(name).metadata().unwrap().len();
    let last = 32 * MIB - len("bundle/source_modules/m.py") - len("bundle/source_module_manifest.json");
    (1..8).for_each(|index| zeros(&desk, &index.to_string(), 32 * MIB));
    zeros(&desk, "last", last);
    assert_passes(&desk, &[]);
    zeros(&desk, "last", last + 1);
    assert_stops(&desk, &[], 1, "256 MiB (--max-bundle-mib)");
}

#[test]
fn the_number_of_files() {
    let desk = Desk::healthy();
    (2..20_000).for_each(|index| zeros(&desk, &index.to_string(), 0));
    assert_passes(&desk, &[]);
    zeros(&desk, "one more", 0);
    assert_stops(&desk, &[], 1, "20000 files (--max-files)");
}

#[test]
fn the_size_of_a_document() {
    let desk = Desk::healthy();
    let manifest = std::fs::read_to_string(desk.path("bundle/source_module_manifest.json")).unwrap();
    for (name, text, code) in
        [("suite/suite.toml", SUITE, 2), ("bundle/source_module_manifest.json", &manifest, 1)]
    {
        let padded = |len: u64| text.to_owned() + &" ".repeat(len as usize - text.len());
        desk.write(name, padded(16 * MIB));
        assert_passes(&desk, &[]);
        desk.write(name, padded(16 * MIB + 1));
        assert_stops(&desk, &[], code, "16 MiB");
        desk.write(name, text);
    }
}

#[test]
fn the_depth_of_a_document() {
    let desk = Desk::healthy();
    let manifest = std::fs::read_to_string(desk.path("bundle/source_module_manifest.json")).unwrap();
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let deep = |depth: usize| format!(r#"{{"extra": {}, {}"#, nested(depth - 1), &manifest[1..]);
    desk.write("bundle/source_module_manifest.json", deep(128));
    assert_passes(&desk, &[]);
    for depth in [129, 4_000_000] {
        desk.write("bundle/source_module_manifest.json", deep(depth));
        assert_stops(&desk, &[], 1, "128 levels");
    }
    desk.write("suite/suite.toml", format!("{SUITE}args = {}\n", nested(4_000_000)));
    assert_stops(&desk, &[], 2, "128 levels");
}

#[test]
fn the_memory_of_a_probe() {
    let holding =
        |mib| Desk::new(&format!("def probe():\n    held = bytearray({mib} << 20)\n    return 'fine'\n"));
    // The interpreter's own memory counts too.
    assert_passes(&holding(400), &[]);
    assert_stops(&holding(512), &[], 1, "512 MiB (--max-memory-mib)");
    assert_passes(&holding(512), &["--max-memory-mib", "700"]);
}

#[test]
fn the_time_of_a_probe() {
    assert_stops(
        &Desk::new("def probe():\n    while True: pass\n"),
        &["--timeout", "1.5"],
        1,
        "1.5 s (--timeout)",
    );
}

#[test]
fn an_observation() {
    let returning = |len: u64| {
        let desk = Desk::new(&format!("def probe():\n    return 'x' * {len}\n"));
        desk.write("suite/suite.toml", SUITE.replace(r#"equals = "fine""#, "truthy = true"));
        desk
    };
    // The value's wrapping counts too.
    assert_passes(&returning(4 * MIB - 1024), &[]);
    assert_stops(&returning(4 * MIB), &[], 1, "observation limit of 4 MiB");
}

#[test]
fn a_file_that_stalls_or_swells_the_judge_is_a_finding_that_names_the_limit() {
    let parameters: String = (0..100_000).map(|number| format!("T{number},")).collect();
    for (source, flag) in [
        (format!("def f[{parameters}](): pass\n"), ["--timeout", "1"]),
        (format!("x = [{}]\n", "1,".repeat(2 << 20)), ["--max-memory-mib", "128"]),
    ] {
        let output = Desk::new(&source).check(&flag).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{}", said(&output));
        assert!(said(&output).contains(&format!("{} allows more", flag[0])), "{}", said(&output));
    }
}

#[test]
fn a_large_healthy_file_is_within_the_tightest_limits_of_the_judge() {
    let desk = Desk::healthy();
    let function = |number| format!("def f{number}(a, b=1):\n    return [a + b for _ in range({number})]\n");
    let large: String = (0..30_000).map(function).collect();
    desk.bundle(&[("m.py", large.as_bytes())]);
    let output = desk
        .probate(&["inspect", "bundle", "--timeout", "0.01", "--max-memory-mib", "128"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(0), "{}", said(&output));
}

/// Under `--mutate`, a probe that is cut short would otherwise count as a mutant that was caught.
#[test]
fn a_run_that_is_out_of_time_has_no_verdict_and_no_record() {
    let desk = Desk::new("def probe():\n    while True: pass\n");
    let output = desk.check(&["--total-timeout", "1", "--out", "out", "--junit", "r.xml"]).output().unwrap();
    assert!(
        output.status.code() == Some(3) && said(&output).contains("--total-timeout"),
        "{}",
        said(&output)
    );
    assert!(!desk.path("out").exists() && !desk.path("r.xml").exists());
    assert!(Desk::healthy().check(&["--total-timeout", "600"]).output().unwrap().status.success());
}
