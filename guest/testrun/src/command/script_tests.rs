//! Commands and package scripts, in a project that exists only as answers to the judge's questions.

use probate_protocol::testrun::{
    Answer,
    command::{Question, Understood},
};
use serde_json::{Value, json};

use super::{Surroundings, shell::plain_words, understand::understand};

const FILES: [&str; 4] = ["test/b.js", "test/a.js", "test/.hidden.js", "test/deep/c.js"];

fn in_project(typed: &str, texts: &[(&str, &str)]) -> Answer<Understood> {
    part_in_project(typed, None, texts)
}

fn part_in_project(typed: &str, part: Option<u32>, texts: &[(&str, &str)]) -> Answer<Understood> {
    let paths = || FILES.into_iter().chain(texts.iter().map(|(name, _)| *name));
    let ask = |question| match question {
        Question::Program { name, .. } => vec![format!("/bin/{name}")],
        Question::Text(path) => {
            texts.iter().filter(|(name, _)| *name == path).map(|(_, text)| text.to_string()).collect()
        }
        Question::Target(path) => paths().filter(|name| *name == path).map(String::from).collect(),
        Question::Names(folder) => {
            paths().filter_map(|name| Some(name.strip_prefix(&folder)?.split('/').next()?.into())).collect()
        }
        Question::Variable(name) => {
            ["NODE_PATH", "TOKEN"].contains(&&*name).then(|| "a b".into()).into_iter().collect()
        }
    };
    understand(
        plain_words(typed).unwrap(),
        true,
        part,
        &mut Surroundings::new("/project".into(), Box::new(ask)),
    )
}

fn with_scripts(typed: &str, scripts: Value) -> Answer<Understood> {
    in_project(typed, &[("package.json", &json!({"scripts": scripts}).to_string())])
}

fn arguments(typed: &str, script: &str) -> String {
    with_scripts(typed, json!({"test": script})).unwrap().arguments.join("|")
}

#[test]
fn each_runner_is_found_however_it_is_started() {
    for (typed, runner, start) in [
        ("node --import tsx --test a.js", "node-test", "/bin/node"),
        ("npx --no-install jest", "jest", "/bin/jest"),
        ("npm exec -- vitest run", "vitest", "/bin/vitest"),
        ("pnpm vitest", "vitest", "/bin/vitest"),
        ("yarn run _mocha", "mocha", "/bin/_mocha"),
        ("c8 -r lcov --100 node --test", "node-test", "/bin/c8 -r lcov --100 /bin/node"),
        ("nyc --all npm t", "mocha", "/bin/nyc --all /bin/mocha"),
    ] {
        let found = with_scripts(typed, json!({"test": "mocha", "//": ["a comment"]})).unwrap();
        let words = [vec![found.executable], found.command.leading].concat().join(" ");
        assert_eq!((found.runner.as_str(), words.as_str()), (runner, start), "{typed}");
    }
}

#[test]
fn each_step_of_a_script_with_many_runners_belongs_to_one_of_them() {
    let scripts =
        json!({"scripts": {"test": "lint && A=1 npm run two && report", "two": "jest -i && tsc && mocha"}});
    let part = |index| part_in_project("npm test", Some(index), &[("package.json", &scripts.to_string())]);
    let [first, second] = [1, 2].map(|index| part(index).unwrap());
    assert_eq!((&*first.runner, &*second.runner), ("jest", "mocha"));
    assert_eq!([first.command.before, first.command.after], [&["lint"][..], &[]]);
    assert_eq!([second.command.before, second.command.after], [["export A=1; tsc"], ["report"]]);
    assert_eq!(second.environment["A"], "1");
    assert_eq!(second.command.part.map(|it| (it.index, it.count)), Some((2, 2)));
    assert!(part(3).is_err());
}

#[test]
fn added_words_reach_the_runner_as_each_manager_hands_them_on() {
    assert_eq!(arguments("npm test -s x.js -- -g 'a b'", "mocha -b"), "-b|x.js|-g|a b");
    assert_eq!(arguments("yarn test -- -g a", "mocha"), "-g|a");
    assert_eq!(arguments("pnpm test -g a", "mocha"), "-g|a");
    assert_eq!(arguments("node --run test -- -b", "mocha"), "-b");
    assert_eq!(arguments("npm exec mocha -- -b", ""), "-b");
}

#[test]
fn a_script_is_expanded_as_sh_would() {
    assert_eq!(arguments("npm test", "mocha test/*.js"), "test/a.js|test/b.js");
    assert_eq!(arguments("npm test", "mocha test/**/*.js"), "test/deep/c.js");
    assert_eq!(arguments("npm test", r#"mocha "test/*.js" test/*.ts # no more"#), "test/*.js|test/*.ts");
    assert_eq!(
        arguments("npm test", r#"mocha $NODE_PATH "${NODE_PATH}" '$A' $UNSET a\ b"#),
        "a|b|a b|$A|a b"
    );
    assert_eq!(arguments("npm test", "mocha $PWD/x # && jest"), "/project/x");
    assert_eq!(arguments("npm test", r#"mocha -j${UNSET:-2} "${NODE_PATH:-x}""#), "-j2|a b");
}

#[test]
fn a_variable_of_the_package_reaches_the_commands_after_it() {
    let scripts = json!({
        "test": "lint && export A=$NODE_PATH && jest --clearCache && B=x npm run unit",
        "unit": "C=$A mocha $B $npm_package_config_files",
    });
    let text = json!({"scripts": scripts, "config": {"files": "y z"}}).to_string();
    let found = in_project("npm test", &[("package.json", &text)]).unwrap();
    assert_eq!(found.arguments, ["x", "y", "z"]);
    assert_eq!([&found.environment["A"], &found.environment["C"]], ["a b", "a b"]);
    assert_eq!(found.command.before, ["lint", "export A=$NODE_PATH; jest --clearCache"]);
}

#[test]
fn a_file_that_node_runs_is_a_suite_if_it_declares_tests() {
    let runner = |text| in_project("node a.js", &[("a.js", text)]).map(|found| found.runner).ok();
    assert_eq!(runner("import { it } from 'node:test';").as_deref(), Some("node-test"));
    assert_eq!(runner("import { run } from 'node:test';"), None);
    assert_eq!(runner("import 'node:assert';"), None);
}

#[test]
fn a_manifest_is_read_as_npm_reads_it() {
    let text = "\u{feff}{\"version\": 1, \"scripts\": {\"test\": \"mocha\", \"test\": \"jest\"}}";
    assert_eq!(in_project("npm test", &[("package.json", text)]).unwrap().runner, "jest");
}

#[test]
fn the_other_commands_become_steps_in_their_order() {
    let scripts = json!({
        "pretest": "cd x; make", "test": "pnpm -r build && cross-env A='1 2' npm run unit && tsc", "posttest": "lint",
        "preunit": "prepare", "unit": "jest",
    });
    let found = with_scripts("npm test", scripts).unwrap();
    assert_eq!(found.command.before, ["cd x; make", "pnpm -r build", "export A='1 2'; prepare"]);
    assert_eq!(found.command.after, ["tsc", "lint"]);
    assert_eq!(found.environment["A"], "1 2");
}

#[test]
fn a_pattern_names_scripts_as_they_are_written() {
    let text = r#"{"scripts": {"test": "run-s test:*", "test:z": "build", "test:unit": "jest", "test:unit:x": "no", "test:a": "tsc"}}"#;
    let command = in_project("npm test", &[("package.json", text)]).unwrap().command;
    assert_eq!([command.before, command.after], [["build"], ["tsc"]]);
}

#[test]
fn hooks_run_only_where_the_manager_runs_them() {
    let package = ("package.json", r#"{"scripts": {"pretest": "build", "test": "jest"}}"#);
    for (typed, setting, steps) in [
        ("npm test", (".npmrc", "package-lock=false"), 1),
        ("npm test", (".npmrc", "ignore-scripts = true\r\n"), 0),
        ("npm test --ignore-scripts", (".npmrc", ""), 0),
        ("yarn test", (".yarnrc", ""), 1),
        ("yarn test", (".yarnrc.yml", ""), 0),
        ("node --run test", (".npmrc", ""), 0),
    ] {
        assert_eq!(
            in_project(typed, &[package, setting]).unwrap().command.before.len(),
            steps,
            "{typed}, {setting:?}"
        );
    }
}

#[test]
fn the_node_options_of_npmrc_reach_the_runner() {
    let options = |typed, script: &str, settings| {
        let manifest = json!({"scripts": {"test": script}}).to_string();
        let found = in_project(typed, &[("package.json", &manifest), (".npmrc", settings)]);
        found.map(|mut found| found.environment.remove("NODE_OPTIONS").unwrap_or_default())
    };
    assert_eq!(options("npm test", "jest", "node-options = -r ./a.js ; why\r\n").unwrap(), "-r ./a.js");
    assert_eq!(options("npx jest", "", "node-options=\"--a=b\"").unwrap(), "--a=b");
    assert_eq!(
        options("pnpm test", "NODE_OPTIONS=\"$NODE_OPTIONS --b\" jest", "node-options=--a").unwrap(),
        "--a --b"
    );
    assert_eq!(options("jest", "", "node-options=--a").unwrap(), "");
    assert_eq!(options("npm test", "jest", "; node-options=--a").unwrap(), "");
    assert!(options("npm test", "jest", "node-options=${A}").is_err());
}

#[test]
fn what_cannot_be_run_as_it_is_written_is_refused() {
    for (typed, script, words) in [
        ("npm test", "jest || true", "`||`"),
        ("npm test", "jest; echo done", "`;`"),
        ("npm test", "jest | tee log", "needs a shell"),
        ("npm test", "jest $(cat files)", "needs a shell"),
        ("npm test", "jest $npm_package_config_files", "needs a shell"),
        ("npm test", "KEY=$TOKEN jest", "needs a shell"),
        ("npm test", "KEY=${TOKEN:-none} jest", "needs a shell"),
        ("npm test", "jest ${UNSET:-$(cat files)}", "needs a shell"),
        ("npm test", "export KEY=$TOKEN && jest", "changes the shell"),
        ("npm test", "jest && mocha", "starts 2 runners"),
        ("npm test", "cd web && jest", "changes the shell"),
        ("npm test", "npm test", "circle"),
        ("npm test", "run-s 'unit -- --ci'", "does not lead to a runner"),
        ("npm test", "vitest watch", "vitest run"),
        ("npm test", "jest --watchAll", "never end"),
        ("npm test --coverage", "jest", "would go to npm"),
        ("npm run tset", "jest", "the scripts are: test"),
        ("npm exec", "jest", "does not lead to a runner"),
    ] {
        let refusal = with_scripts(typed, json!({"test": script})).err().unwrap_or_default();
        assert!(refusal.contains(words), "{typed}, {script}: {refusal}");
    }
}

#[test]
fn a_runners_command_that_runs_no_test_is_a_step() {
    for step in ["./gradlew assemble", "gradle :api:generateApi", "ginkgo version"] {
        let found = with_scripts("npm test", json!({"pretest": step, "test": "jest"})).unwrap();
        assert_eq!((&*found.runner, found.command.before), ("jest", vec![step.to_owned()]));
    }
    assert_eq!(with_scripts("npm test", json!({"test": "gradle :api:test"})).unwrap().runner, "gradle-junit");
}

#[test]
fn a_request_takes_only_those_flags_of_a_script_that_it_can_hold() {
    let taken = |script: &str| {
        with_scripts("npm test", json!({"test": script})).and_then(super::understand::fit_for_request)
    };
    assert!(taken("deno test -A").err().unwrap().contains("`-- npm test`"));
    assert_eq!(taken("deno test").unwrap().runner, "deno-test");
    assert_eq!(taken("bun test --coverage").unwrap().arguments, ["--coverage"]);
}
