//! `--junit`, `--sarif` and `--markdown`, as independent readers see them.

use serde_json::{Value, json};

use crate::world::*;

pub const REPORTS: &str = "--junit r.xml --sarif r.sarif --markdown r.md";
const OWN_MARKUP: [&str; 8] = [
    "bullet_list_open",
    "code_inline",
    "heading_open",
    "inline",
    "list_item_open",
    "paragraph_open",
    "strong_open",
    "text",
];

/// Also holds all three to the same colour, to our own markup, and to metadata.
pub fn read(world: &World, is_green: bool) -> Value {
    let mut reader = world.command(tool("ci/bin/python"), "");
    let seen = Said::from(reader.arg(repository("tests/portable/read_reports.py")).output().unwrap())
        .is(0, "")
        .json();
    assert_eq!(seen["red"] == 0, is_green, "{seen}");
    assert_eq!(seen["sarif"] == json!([]), is_green, "{seen}");
    assert_eq!(seen["heading"].as_str().unwrap().contains('✅'), is_green, "{seen}");
    assert!(
        seen["markup"].as_array().unwrap().iter().all(|it| OWN_MARKUP.contains(&it.as_str().unwrap())),
        "{seen}"
    );
    for place in seen["sarif"].as_array().unwrap() {
        let path = place[0].as_str().unwrap().replace("%20", " ");
        assert!(path.contains('%') || world.path(&path).is_file(), "{path} is no file");
    }
    for text in ["r.xml", "r.sarif", "r.md"].map(|name| world.read(name)) {
        assert!(
            ["the failure text", "probate é ", "probate%20", "\u{1b}"].iter().all(|it| !text.contains(it)),
            "{text}"
        );
    }
    seen
}

#[test]
fn a_probe_is_green_only_if_it_ran_and_passed() {
    let raises = "def is_even(n):\n    raise ValueError('the failure text')\n";
    for (source, flags, is_green, three) in [
        (EVEN, "", true, "Passed"),
        (EVEN, "--skip three", true, "Skipped"),
        (EVEN, "--skip two --skip three", false, "Skipped"),
        (raises, "", false, "Failure"),
        (NEEDS_HELPER, "", false, "Error"),
    ] {
        let world = World::checked(source, &format!("{flags} {REPORTS}"));
        assert_eq!(read(&world, is_green)["junit"]["three"], three);
    }
}

#[test]
fn a_finding_has_its_file_and_line_and_no_host_path() {
    let world = World::new();
    world.bundle("a bundle", "\n\ndef (\n");
    let mut check = world.command(PROBATE, &format!("check --suite suite.toml {REPORTS}"));
    Said::from(check.arg(world.path("a bundle")).output().unwrap()).is(1, "");
    assert_eq!(read(&world, false)["sarif"][0], json!(["a%20bundle/source_modules/even.py", 3]));
}

#[test]
fn a_run_is_green_only_if_its_receipt_says_passed() {
    let drifts = "open('even.py', 'a').write('#')";
    for (body, code, test) in
        [(PASSES, 0, "Passed"), (FAILS, 1, "Failure"), (EXITS, 3, "Error"), (drifts, 3, "Passed")]
    {
        let world = World::new();
        world.project(body);
        world.test("unittest", REPORTS).is(code, "");
        assert_eq!(read(&world, code == 0)["junit"]["test_even.T.test_a"], test);
    }
}

#[test]
fn a_name_from_a_bundle_stays_text() {
    let world = World::new();
    world.bundle("bundle", EVEN);
    let name = "source_modules/``<img src=x>\"&]]> [a](b) | *c* \u{1b}[2J\n# d\u{ffff}";
    world.write(&format!("bundle/{name}"), "");
    world.probate(&format!("check bundle --suite suite.toml {REPORTS}")).is(1, "");
    let seen = read(&world, false);
    let shown = name.replace('\u{1b}', "\\u{1b}").replace('\n', "\\n");
    assert!(seen["code"].as_array().unwrap().contains(&shown.as_str().into()), "{seen}");
    assert_eq!(seen["junit"][shown.replace('\u{ffff}', "\\u{ffff}")], "Failure", "{seen}");
}

#[test]
fn a_report_replaces_no_input_and_an_old_one_never_outlives_a_refusal() {
    let world = World::checked(EVEN, REPORTS);
    world.write("rows.json", "[]");
    std::fs::hard_link(world.path("suite.toml"), world.path("linked")).unwrap();
    for path in [
        "suite.toml",
        "linked",
        "rows.json",
        "bundle/r.xml",
        "new/../bundle/r.xml",
        "records/even_board.json",
        "r.md --markdown r.md",
    ] {
        world.probate(&format!("check bundle --suite suite.toml --junit {path}")).is(2, "name another");
    }
    assert_eq!((world.read("suite.toml").as_str(), world.read("rows.json").as_str()), (SUITE, "[]"));
    world.probate("check bundle --suite suite.toml --skip nothing --junit r.xml").is(2, "--skip");
    assert_eq!(std::fs::read(world.path("r.xml")).unwrap_or_default(), b"");

    world.project(PASSES);
    for path in ["plan.json", "receipt.json", "project/even.py"] {
        world.test("unittest", &format!("--junit {path}")).is(2, "name another");
    }
}

#[test]
fn sarif_points_at_files_from_the_top_of_the_repository() {
    let (world, elsewhere) = (World::new(), World::checked(GUTTED, ""));
    world.write(".git/HEAD", "");
    world.write("ci/suite.toml", SUITE);
    world.bundle("vendor/gutted", GUTTED);
    world.bundle("vendor/hollow", EVEN);
    std::fs::remove_file(world.path("vendor/hollow/source_modules/even.py")).unwrap();
    for (bundle, path) in [
        (world.path("vendor/gutted"), "vendor/gutted/source_module_manifest.json"),
        (world.path("vendor/hollow"), "vendor/hollow/source_module_manifest.json"),
        (elsewhere.path("bundle"), "ci/suite.toml"),
    ] {
        for many in ["", "--shard 1/1"] {
            let mut check = world.command(PROBATE, &format!("check --suite suite.toml {many}"));
            check
                .args(REPORTS.replace(" r.", " ../r.").split(' '))
                .arg(&bundle)
                .current_dir(world.path("ci"));
            Said::from(check.output().unwrap()).is(1, "");
            assert_eq!(read(&world, false)["sarif"][0], json!([path, 1]));
        }
    }
    world.project(FAILS);
    world.test("unittest", REPORTS).is(1, "");
    assert_eq!(read(&world, false)["sarif"], json!([["project/test_even.py", 3]]));
}

#[test]
fn sarif_has_no_more_results_than_github_keeps() {
    let world = World::new();
    world.bundle("bundle", EVEN);
    (0..5100).for_each(|number| world.write(&format!("bundle/source_modules/{number}.py"), ""));
    world.probate("check bundle --suite suite.toml --sarif r.sarif").is(1, "");
    let sarif = world.json("r.sarif");
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[4999]["ruleId"]), (5000, &json!("PROBATE_MORE_RESULTS")));
}
