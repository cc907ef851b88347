//! The GitHub Action's script is run here, and the workflows are linted. Neither service is.

use std::fs;

use crate::world::*;

fn action(world: &World, inputs: &[(&str, &str)]) -> Said {
    let mut command = world.command(repository("action/run"), "");
    command.env("GITHUB_OUTPUT", world.path("output")).env("GITHUB_STEP_SUMMARY", world.path("page"));
    command.env("RUNNER_TEMP", world.path("")).env("INPUT_PROBATE", PROBATE).env("INPUT_SUITE", "suite.toml");
    command.envs(inputs.iter().map(|(name, value)| (format!("INPUT_{name}"), value)));
    command.output().unwrap().into()
}

#[test]
fn the_script_checks_shards_and_merges_them_and_an_input_stays_text() {
    let world = World::new();
    let names = ["--help", "$(touch ran) *", "plain"];
    names.iter().for_each(|name| world.bundle(name, EVEN));
    let shard = |k: u8| {
        action(
            &world,
            &[
                ("BUNDLES", &names.join("\r\n\n")),
                ("SHARD", &format!("{k}/2")),
                ("OUT", &format!("shards/{k}")),
            ],
        )
    };
    shard(1).is(0, "::stop-commands::");
    action(&world, &[("MERGE", "shards")]).is(1, "shards that are missing: 2/2");
    shard(2).is(0, "");
    action(&world, &[("MERGE", "shards")]).is(0, "3 bundles: 3 passed");
    action(&world, &[("MERGE", "nowhere")]).is(2, "no summary.json");
    assert_eq!(
        world.read("output"),
        "status=pass\nstatus=blocked\nstatus=pass\nstatus=pass\nstatus=refused\n"
    );
    assert!(world.read("page").contains("3 bundles: 3 passed") && !world.path("ran").exists());
}

#[test]
fn the_script_runs_tests_in_shards_and_merges_them() {
    let world = World::new();
    let tests = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n    def test_b(self): pass\n";
    world.write("project/test_x.py", tests);
    let shard = |k: u8| {
        let (part, out) = (format!("{k}/2"), format!("shards/{k}"));
        let command = "python3 -m unittest discover -p 'test_*.py' -k '*T.*' -k '$(touch ran)'";
        action(&world, &[("COMMAND", command), ("ROOT", "project"), ("SHARD", &part), ("OUT", &out)])
    };
    shard(1).is(0, "PASSED: 1 passed");
    action(&world, &[("MERGE", "shards")]).is(1, "shards that are missing: 2/2");
    shard(2).is(0, "PASSED: 1 passed");
    action(&world, &[("MERGE", "shards")]).is(0, "PASSED: 2 passed");
    action(&world, &[("COMMAND", "pytest 'open")]).is(2, "not closed");
    assert!(world.read("page").contains("2 passed") && !world.path("project/ran").exists());
}

#[test]
fn the_script_proves_a_change_and_takes_acceptances() {
    let world = World::new();
    let tests = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n";
    world.write("project/test_x.py", format!("{tests}    def test_b(self): pass\n"));
    for words in ["init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm base"] {
        assert!(world.command("git", &format!("-C project {words}")).status().unwrap().success());
    }
    world.write("project/test_x.py", tests);
    let inputs = [
        ("COMMAND", "python3 -m unittest"),
        ("ROOT", "project"),
        ("AGAINST", "HEAD"),
        ("BASE_RECEIPT", "missed"),
    ];
    action(&world, &inputs).is(1, "REMOVED test_x.T.test_b");
    assert!(world.read("page").contains("### Lost (1)"));
    action(&world, &[&inputs[..], &[("ACCEPT", "test_x.T.test_b\r\n"), ("HUNKS", "true")]].concat())
        .is(0, "1 accepted");
}

#[test]
fn a_build_from_source_takes_its_own_toolchain() {
    let world = World::new();
    world.write("rust-toolchain.toml", "[toolchain]\nchannel = '1.60'\n");
    for program in ["rustup", "cargo"] {
        world.write(
            &format!("bin/{program}"),
            "#!/bin/sh\necho \"$RUSTUP_TOOLCHAIN in $PWD\"\n[ $1 = toolchain ]\n",
        );
    }
    assert!(world.command("chmod", "+x bin/rustup bin/cargo").status().unwrap().success());
    let mut command = world.command(repository("action/run"), "");
    command.env("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display())).env("INPUT_BUNDLES", "b");
    let said: Said = command.env("RUNNER_TEMP", "/tmp").output().unwrap().into();
    said.is(2, &format!("{} in /tmp/probate.", env!("CARGO_PKG_RUST_VERSION")));
}

#[test]
fn the_script_uses_an_archive_only_if_it_has_its_digest() {
    let world = World::new();
    world.bundle("bundle", GUTTED);
    fs::create_dir_all(world.path("release/bin")).unwrap();
    std::os::unix::fs::symlink(PROBATE, world.path("release/bin/probate")).unwrap();
    assert!(world.command("tar", "-czf release.tar.gz release").status().unwrap().success());
    let run = |digest: &str| {
        action(
            &world,
            &[
                ("PROBATE", ""),
                ("ARCHIVE", "release.tar.gz"),
                ("ARCHIVE_SHA256", digest),
                ("BUNDLES", "bundle"),
            ],
        )
    };
    run("").is(2, "needs archive-sha256");
    run(&sha256("other")).is(2, "does not have");
    run(&sha256(fs::read(world.path("release.tar.gz")).unwrap()).to_uppercase()).is(1, "blocked");
}

#[test]
fn the_action_and_the_examples_pass_their_linters() {
    let world = World::new();
    let text = |name| fs::read_to_string(repository(name)).unwrap();
    let metadata = text("action.yml");
    assert!(
        metadata
            .lines()
            .filter(|line| line.contains("${{ inputs"))
            .all(|line| line.trim().starts_with("INPUT_"))
    );
    world.write("probate/action.yml", metadata);
    world.write("probate/action/run", text("action/run"));
    world.write("gitlab.yml", text("examples/ci/gitlab.yml"));
    // As a local action, its inputs are checked too.
    let workflow = text("examples/ci/github.yml").replace("OWNER/probate@COMMIT", "./probate");
    fs::create_dir(world.path(".git")).unwrap();
    world.write(".github/workflows/probate.yml", &workflow);
    let change = text("examples/ci/pull-request.yml").replace("OWNER/probate@COMMIT", "./probate");
    world.write(".github/workflows/change.yml", change);
    world.outside("actionlint", "").is(0, "");
    world.write(".github/workflows/probate.yml", workflow.replace("  list:", "  lists:"));
    world.outside("actionlint", "").is(1, "lists");
    world.outside("shellcheck", "probate/action/run").is(0, "");
    world
        .outside("python", "-m check_jsonschema --builtin-schema vendor.github-actions probate/action.yml")
        .is(0, "ok");
    world
        .outside(
            "python",
            "-m check_jsonschema --builtin-schema vendor.gitlab-ci --data-transform gitlab-ci gitlab.yml",
        )
        .is(0, "ok");
}
