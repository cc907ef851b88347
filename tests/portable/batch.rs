//! Many bundles, shards and `probate merge`.

use serde_json::{Value, json};

use crate::{
    reports::{self, REPORTS},
    world::*,
};

fn column(summary: &Value, key: &str) -> Vec<String> {
    summary["bundles"].as_array().unwrap().iter().map(|row| row[key].as_str().unwrap().into()).collect()
}

/// Nine bundles in `list`, checked in three shards, whose `--out` folders are `s1` to `s3`.
fn sharded() -> World {
    let world = World::new();
    (0..9).for_each(|number| world.bundle(&format!("b{number}"), EVEN));
    world.write("list", (0..9).map(|number| format!("b{number}\tsuite.toml\n")).collect::<String>());
    (1..=3).for_each(|k| {
        drop(world.probate(&format!("check --list list --shard {k}/3 --out s{k}")).is(0, "of 9"))
    });
    world
}

#[test]
fn one_bad_bundle_does_not_stop_the_rest_and_the_worst_decides() {
    let world = World::new();
    for (name, source) in [("a", EVEN), ("b", NEEDS_HELPER), ("c", GUTTED), ("d", "while True: pass\n")] {
        world.bundle(name, source);
    }
    let check =
        |bundles: &str| world.probate(&format!("check {bundles} --suite suite.toml --timeout 2 {REPORTS}"));
    check("a b").is(3, "2 bundles: 1 passed, 0 blocked, 1 incomplete");
    reports::read(&world, false);
    check("a b c").is(1, "three: ");
    let summary = check("absent d c b a --json --out out -j 3").is(2, "the input folder absent").json();
    assert_eq!(column(&summary, "bundle"), ["a", "absent", "b", "c", "d"]);
    assert_eq!(column(&summary, "status"), ["pass", "refused", "incomplete", "blocked", "blocked"]);
    assert_eq!(summary, world.json("out/summary.json"));
    reports::read(&world, false);
    let sign_off = format!("out/{}/even_sign_off.json", column(&summary, "records")[0]);
    world.verify(&sign_off, "--bundle a --suite suite.toml --require-pass").is(0, "pass");
    check("a c --skip three").is(0, "2 probes excluded");
    reports::read(&world, true);
}

#[test]
fn a_list_pairs_each_bundle_with_its_suite_from_its_own_folder() {
    let world = World::new();
    world.bundle("ci/a b", EVEN);
    world.write("ci/wrong.toml", SUITE.replace("false", "true"));
    world.write("ci/list", "\u{feff}# pairs\r\n\r\na b\r\na b/\twrong.toml\r\n");
    let summary = world.probate("check --list ci/list --suite suite.toml --json").is(1, "").json();
    assert_eq!(column(&summary, "suite"), ["ci/wrong.toml", "suite.toml"]);
    assert_eq!(column(&summary, "status"), ["blocked", "pass"]);
    for (list, why) in
        [("# nothing\n", "names no bundle"), ("a b\n./a b/\n", "listed twice"), ("\na\tb\tc\n", "line 2")]
    {
        world.write("ci/list", list);
        world.probate("check --list ci/list").is(2, why);
    }
    for shard in ["0/2", "3/2", "1/0", "1"] {
        world.probate(&format!("check a --shard {shard}")).is(2, "K/N");
    }
}

#[test]
fn shards_merge_into_what_one_run_gives_however_the_list_is_ordered() {
    let world = sharded();
    let merged = world.probate(&format!("merge s3 s1 s2/summary.json --json {REPORTS}")).is(0, "").json();
    reports::read(&world, true);
    assert_eq!(merged, world.probate("check --list list --json").json());

    world.bundle("new", EVEN);
    let again =
        world.probate("check new b8 b7 b6 b5 b4 b3 b2 b1 b0 --suite suite.toml --shard 2/3 --json").json();
    let stayed: Vec<_> = column(&again, "bundle").into_iter().filter(|name| name != "new").collect();
    assert_eq!(stayed, column(&world.json("s2/summary.json"), "bundle"));
}

#[test]
fn a_merge_fails_if_a_shard_or_a_bundle_is_missing_or_doubled() {
    let world = sharded();
    world.probate(&format!("merge s1 s3 {REPORTS}")).is(1, "shards that are missing: 2/3");
    reports::read(&world, false);
    world.probate("merge s1 s2 s3 s2").is(1, "shard 2/3 is doubled");
    world.probate("check b0 b1 --suite suite.toml --shard 2/3 --out other").is(0, "");
    world.probate("merge s1 other s3").is(1, "another list");
    world.probate("merge s1 s2 s3 --out s1/summary.json").is(2, "name another");

    let row = world.json("s1/summary.json")["bundles"][0].clone();
    type Edit<'a> = &'a dyn Fn(&mut Value);
    let edits: [(Edit, &str); 4] = [
        (&|it| it["bundles"] = json!([]), "bundles that are missing"),
        (&|it| it["bundles"].as_array_mut().unwrap().push(row.clone()), "is doubled"),
        (&|it| it["bundles"][0]["bundle"] = "stranger".into(), "not those of the list"),
        (&|it| it["bundles"][0]["status"] = "blocked".into(), "was edited"),
    ];
    for (edit, named) in edits {
        world.with_changed("s1/summary.json", edit, || drop(world.probate("merge s1 s2 s3").is(1, named)));
    }
    world.write("s1/summary.json", &world.read("s1/summary.json")[..99]);
    world.probate("merge s1 s2 s3").is(1, "not a whole summary");
    world.probate("merge s1").is(1, "not a whole summary");
}

#[test]
fn a_merge_fails_if_the_shards_were_not_checked_alike() {
    let world = sharded();
    world.write("lib/helper.py", "");
    let again = |shard: u32, flags: &str| {
        world.probate(&format!("check --list list --shard {shard}/3 --out s{shard} {flags}"))
    };
    for (flags, named) in [
        ("--skip three", "--skip"),
        ("--mutate", "--mutate"),
        ("--without-state", "--without-state"),
        ("--with lib", "--with"),
        ("--timeout 60", "limits"),
    ] {
        again(2, flags).is(0, "");
        world.probate("merge s1 s2 s3").is(1, &format!("other flags than file 1 (summary.json): {named}"));
    }
    again(2, "--jobs 1 --cache cache --timeout 30").is(0, "");
    world.probate("merge s1 s2 s3").is(0, "9 passed");

    (1..=3).for_each(|shard| drop(again(shard, "--with lib").is(0, "")));
    world.probate("merge s1 s2 s3").is(0, "9 passed");
    world.write("lib/helper.py", "# another");
    world.write("suite.toml", SUITE.replace("equals = false", "truthy = false"));
    again(2, "--with lib").is(0, "");
    world
        .probate("merge s1 s2 s3")
        .is(1, "the suite suite.toml was not the same")
        .is(1, "--with folders were not");
}

#[test]
fn the_total_timeout_is_for_the_whole_list() {
    let world = World::new();
    ["a", "b", "c"].iter().for_each(|name| world.bundle(name, "while True: pass\n"));
    world
        .probate("check a b c --suite suite.toml --timeout 1 --total-timeout 1.5 -j 1 --out out")
        .is(3, "--total-timeout");
    assert!(!world.path("out/summary.json").exists());
}
