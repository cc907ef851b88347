//! What a draft needs in order to run in the copy: to stay there, to go on or to stop after a failure, and to run only
//! some tests. All of it is in the plan.

use std::collections::{BTreeMap, BTreeSet};

use probate_protocol::testrun::request::{Request, Shard};

use super::{
    host::{Host, beneath},
    pairing::{Name, is_javascript},
    seen::{Seen, Test},
    tree::Copy,
};
use crate::{catalogue, command::file_name, derivation::args};

/// Of all the names in one argument.
const MAX_NAME_BYTES: usize = 50_000;

pub fn stay_in_copy(host: &mut Host, request: &mut Request, copy: &Copy, head: &Seen) {
    request.expected_tests.clear();
    request.strict = false;
    keep_reports(host, request, copy);
    let Some(command) = &request.command else { return };
    let is_wrapped = command.typed.iter().any(|it| matches!(file_name(it), "poetry" | "pdm" | "pipenv"));
    let environment = &mut request.environment;
    if matches!(&*request.runner, "pytest" | "unittest") {
        let own = environment
            .remove("PYTHONPATH")
            .or_else(|| host.variable("PYTHONPATH").filter(|_| request.inherit));
        let rest = own.filter(|it| !it.is_empty()).map(|it| format!(":{it}")).unwrap_or_default();
        environment.insert("PYTHONPATH".into(), format!("{}{rest}", copy.python_hook));
        // These would make an environment for the copy, or install the copy in the checkout's.
        let installed = head.outside.iter().filter(|path| path.contains("/site-packages/"));
        let used = installed.filter_map(|path| Some(path.rsplit_once("/lib/")?.0.to_owned())).next();
        environment.insert("UV_NO_SYNC".into(), "1".into());
        environment.extend(used.filter(|_| is_wrapped).map(|it| ("VIRTUAL_ENV".into(), it)));
    }
    if let Some(builds) = copy.cargo_builds.as_ref().filter(|_| request.inherit) {
        environment
            .extend(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name.into(), builds.clone())));
        remove(request, &["--target-dir"], |_| true);
    }
    if copy.cargo_builds.is_some() {
        // A manifest with the other side's dependencies for tests needs another lock file.
        remove(request, &["--locked"], |_| false);
        request.arguments.iter_mut().filter(|it| *it == "--frozen").for_each(|it| *it = "--offline".into());
    }
}

/// A report that the operator asked for outside the checkout stays that of the change's own run.
fn keep_reports(host: &Host, request: &mut Request, copy: &Copy) {
    let Some(line) = catalogue::find(&request.runner).ok().and_then(|it| it.command.as_ref()) else { return };
    let written = line.flags.parse(&request.arguments).into_iter().filter(|it| it.is(line.flags.writing));
    for (number, value) in written.filter_map(|it| it.value).enumerate() {
        // Such as `xml:/tmp/coverage.xml`.
        let path = value.rsplit(':').next().unwrap_or_default();
        if path.starts_with('/') && !path.starts_with("/dev/") && beneath(&copy.top, path).is_none() {
            for word in &mut request.arguments {
                if let Some(start) =
                    word.strip_suffix(path).filter(|it| it.is_empty() || it.ends_with(['=', ':']))
                {
                    *word = format!("{start}{}/written-{number}-{}", host.order.scratch, file_name(path));
                }
            }
        }
    }
}

/// Takes these flags out, each with the next word if that is its value.
fn remove(request: &mut Request, flags: &[&str], is_value: impl Fn(&str) -> bool) {
    let mut may_be_value = false;
    request.arguments.retain(|word| {
        let is_its_value =
            std::mem::replace(&mut may_be_value, flags.contains(&word.as_str())) && is_value(word);
        !is_its_value && !flags.contains(&word.split('=').next().unwrap_or(word))
    });
}

/// Among the runner's own flags.
fn add(request: &mut Request, words: Vec<String>) {
    let arguments = &mut request.arguments;
    let at = match &*request.runner {
        "go-test" => {
            if arguments.first().is_some_and(|it| it == "-C") {
                arguments.len().min(2)
            } else {
                0
            }
        }
        "node-test" => 0,
        _ => arguments.iter().position(|it| it == "--").unwrap_or(arguments.len()),
    };
    arguments.splice(at..at, words);
}

pub fn after_a_failure(request: &mut Request, stop: bool) {
    let (typed, to_go_on, to_stop): (&[&str], &[&str], &[&str]) = match &*request.runner {
        "pytest" => (&[], &["--maxfail=0", "--continue-on-collection-errors"], &["--maxfail=1"]),
        "unittest" => (&["-f", "--failfast"], &[], &["--failfast"]),
        "jest" | "vitest" => (&["--bail", "-b"], &[], &["--bail=1"]),
        "mocha" => (&["--bail", "-b"], &[], &["--bail"]),
        "go-test" => (&["-failfast"], &[], &["-failfast"]),
        "cargo-test" => (&["--no-fail-fast"], &["--no-fail-fast"], &[]),
        "nextest" => (
            &["--no-fail-fast", "--nff", "--fail-fast", "--ff", "--max-fail"],
            &["--no-fail-fast"],
            &["--fail-fast"],
        ),
        "gradle-junit" => (&["--continue"], &["--continue"], &[]),
        "maven-surefire" => (&["-fae", "--fail-at-end", "-ff", "--fail-fast"], &["--fail-at-end"], &[]),
        _ => return,
    };
    remove(request, typed, |word| word.parse::<u32>().is_ok());
    add(request, if stop { to_stop } else { to_go_on }.iter().map(|it| it.to_string()).collect());
}

/// Keeps the run to `chosen` of the tests of `head`, or to as few more as the runner allows.
pub fn select(request: &mut Request, head: &Seen, chosen: &BTreeSet<usize>) {
    let runner = &*head.runner;
    let tests = || chosen.iter().map(|at| &head.tests()[*at]);
    let unit =
        catalogue::find(runner).ok().and_then(|it| Some(it.command.as_ref()?.sharding.as_ref()?.unit_of));
    let unit = |test: &'_ Test| unit.map_or(String::new(), |of| of(&test.id, &test.file).to_owned());
    let units: BTreeSet<String> = tests().map(unit).collect();
    let any_of = |names: BTreeSet<String>| names.iter().map(|it| pattern(it)).collect::<Vec<_>>().join("|");
    // A second filter would widen the operator's own, or take its place.
    let can_filter =
        head.observation.deselected == 0 && tests().map(|it| it.id.len()).sum::<usize>() < MAX_NAME_BYTES;
    let has =
        |flags: &[&str]| request.arguments.iter().any(|word| flags.iter().any(|it| word.starts_with(it)));
    match runner {
        "go-test" if can_filter && !has(&["-run"]) => {
            add(request, vec![format!("-run=^({})$", any_of(units))])
        }
        "cargo-test" if can_filter && tests().all(|it| !it.id.contains(" - ")) => {
            let start = if request.arguments.iter().any(|it| it == "--") { Vec::new() } else { args(["--"]) };
            let exact = (!has(&["--exact"])).then(|| "--exact".into());
            request.arguments.extend(start.into_iter().chain(exact).chain(units));
        }
        "nextest" if can_filter => add(request, args(["-E", &format!("test(/(^|::)({})$/)", any_of(units))])),
        "maven-surefire" if can_filter && !has(&["-Dtest"]) => {
            let classes: BTreeSet<_> =
                tests().filter_map(|it| it.id.split(['#', '$']).next()?.rsplit('.').next()).collect();
            let named = format!("-Dtest={}", Vec::from_iter(classes).join(","));
            add(request, args([&named, "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]));
        }
        "pytest" | "unittest" | "jest" | "vitest" | "mocha" | "node-test"
            if !has(&["--test-isolation", "--experimental-test-iso"]) =>
        {
            let part = |unit: String| (unit.clone(), if units.contains(&unit) { 1 } else { 2 });
            let assigned: BTreeMap<_, _> = head.tests().iter().map(unit).map(part).collect();
            request.shard = Some(Shard { index: 1, count: 2, assigned, listing: false });
            if is_javascript(runner) && can_filter && head.observation.narrowed.is_empty() {
                // Node runs a subtest only within a test that fits too.
                let titles = |test: &Test| {
                    let name = Name::of(runner, &test.id);
                    if runner == "node-test" { name.title } else { name.own }
                        .split(" > ")
                        .map(String::from)
                        .collect::<Vec<_>>()
                };
                let flag = match runner {
                    "node-test" => "--test-name-pattern",
                    "mocha" => "--grep",
                    _ => "--testNamePattern",
                };
                add(request, vec![format!("{flag}=({})", any_of(tests().flat_map(titles).collect()))]);
            }
        }
        _ => {}
    }
}

/// It fits `name` in every runner's dialect, and perhaps a little more.
fn pattern(name: &str) -> String {
    name.replace("<root>", "\0")
        .chars()
        .map(|it| match it {
            '\0' => ".*".into(),
            _ if it.is_ascii_alphanumeric() || it == '_' || it == ' ' => it.to_string(),
            _ if it.len_utf16() > 1 => ".+".into(),
            _ => ".".into(),
        })
        .collect::<String>()
}
