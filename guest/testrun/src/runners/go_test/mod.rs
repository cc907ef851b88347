//! `go test`: the packages' files, an inventory of their tests, then the run, all as JSON.

mod arguments;
mod audit;
mod command;
mod echo;
mod events;
mod filter;
mod names;
mod outline;
mod packages;

use std::collections::BTreeSet;

use arguments::Arguments;
use events::Results;
use filter::Filter;
use names::{is_test, top_level};
use outline::Outline;
use packages::Settings;
use probate_protocol::testrun::{
    Answer,
    plan::Output,
    request::{Request, Shard},
};

use crate::{
    derivation::{Derivation, args},
    findings::Findings,
    problem::Code,
    profile::{Drafting, Field, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "go-test",
    revisions: &[1, 2],
    versions: Versions {
        of: "Go",
        passed: &["1.21.13", "1.23.12", "1.26.3"],
        beside: "",
        refused: &[("0".."1.19", "its `go list -json` takes no names of fields")],
    },
    rests_on: "a listing phase, a result for each test that was listed or started, and each package's closing line",
    unobserved: &[],
    fields: &[Field::Project],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["go"],
        variables: &[("GOMODCACHE", Some("go/pkg/mod")), ("GOCACHE", Some(".cache/go-build"))],
        signs: &[("go.mod", ""), ("go.work", "")],
        ..Drafting::NONE
    },
    command: Some(command::COMMAND),
    derive,
    read,
};

const WITHOUT_LISTING: &str =
    "a result for each test that the source declares or that started, and each package's closing line";
const MODULE_FILES: [&str; 5] = ["go.mod", "go.sum", "go.work", "go.work.sum", "vendor/modules.txt"];
/// Linux takes no longer argument.
const MAX_ARGUMENT: usize = (128 << 10) - 1;

fn derive(derived: &mut Derivation) -> Answer<()> {
    let (request, is_first) = (derived.request, derived.revision == 1);
    let arguments = Arguments::of(request);
    let Selection { packages, tests } = Selection::of(request, &arguments);
    set_surroundings(derived);
    let start = |subcommand: &str| [args([subcommand]), arguments.folder()].concat();

    let mut files = [start("list"), args(["-e"]), arguments.for_go_list()].concat();
    files.push(format!("-json={}{}", packages::FIELDS, if is_first { "" } else { packages::LATER_FIELDS }));
    let mut test = [start("test"), args(["-json"])].concat();
    // Any count keeps a cached result from being used.
    test.extend((is_first || arguments.value("-count").is_none()).then(|| "-count=1".into()));
    test.extend(arguments.for_go_test());
    let list = [test.clone(), args(["-list=."])].concat();
    if !tests.is_empty() {
        let exactly = |name: &str| {
            name.split('/').map(|part| format!("^{}$", regex::escape(part))).collect::<Vec<_>>().join("/")
        };
        test.push(format!("-run={}", tests.iter().map(|name| exactly(name)).collect::<Vec<_>>().join("|")));
    }
    if !is_first {
        arguments.check()?;
        derived.phase("settings", Output::Report, [start("env"), args(packages::SETTINGS)].concat());
        test.push(outline::exec_flag(derived, arguments.value("-exec"))?);
    }
    if let Some(shard) = request.shard.as_ref().filter(|shard| !shard.listing) {
        test.push(shard_flag(shard, &arguments, !tests.is_empty())?);
    }

    let packages: Vec<String> = packages.into_iter().map(Into::into).collect();
    derived.phase("files", Output::Report, [files, packages.clone()].concat());
    let passed_on = if arguments.passed_on.is_empty() { Vec::new() } else { args(["-args"]) };
    let end = [packages, passed_on, arguments.passed_on.clone()].concat();
    if has_listing(request) {
        derived.phase("list", Output::Report, [list, end.clone()].concat());
    }
    if !request.shard.as_ref().is_some_and(|shard| shard.listing) {
        derived.phase("test", Output::Report, [test, end].concat());
    }
    Ok(())
}

/// A listing links each test binary a second time, which a typed command has no time for.
fn has_listing(request: &Request) -> bool {
    request.command.is_none() || request.shard.is_some()
}

fn set_surroundings(derived: &mut Derivation) {
    let request = derived.request;
    derived.suggest("GOPROXY", "off");
    if request.command.is_some() {
        derived.invocation.watched_upwards.extend(args(MODULE_FILES));
        derived.invocation.writes_in_root.push("go.work.sum".into());
        derived.watch(request.environment.get("GOWORK").filter(|path| path.starts_with('/')));
    } else {
        derived.watch(MODULE_FILES);
        let workspace = derived.pins("go.work").then(|| format!("{}/go.work", request.root));
        derived.set("GOWORK", workspace.unwrap_or("off".into()));
        derived.set("GOENV", "off");
        derived.set("GOTOOLCHAIN", "local");
        // The request's timeout governs, and not Go's own ten minutes.
        derived.suggest("GOFLAGS", "-timeout=0");
    }
    // The operator's cache cannot be written from a confined run, and Go does not work without one.
    if request.confine && derived.revision > 1 {
        derived.set("GOCACHE", derived.path("tmp/go-build"));
        derived.extended.push("GOCACHE");
    }
    // Go turns cgo off, and drops its tests without a word, if it finds no C compiler on PATH.
    if derived.revision > 1 && request.environment.get("CGO_ENABLED").is_none_or(|it| it != "0") {
        derived.add_system_path();
    }
}

/// Names this shard's tests, or else the others, so as to leave the operator's own `-run` as it is.
fn shard_flag(shard: &Shard, arguments: &Arguments, has_selectors: bool) -> Answer<String> {
    let names = |is_here: bool| {
        let chosen = shard.assigned.iter().filter(|(_, part)| (**part == shard.index) == is_here);
        format!("^({})$", chosen.map(|(name, _)| regex::escape(name)).collect::<Vec<_>>().join("|"))
    };
    let flag = match arguments.value("-skip").filter(|it| !it.is_empty()) {
        _ if !has_selectors && arguments.value("-run").is_none() => format!("-run={}", names(true)),
        Some(own) => format!("-skip={}|{own}", names(false)),
        None => format!("-skip={}", names(false)),
    };
    if flag.len() > MAX_ARGUMENT {
        return Err(refusal(
            "shard",
            "has more names than one argument can hold; use more shards, or fewer packages",
        ));
    }
    Ok(flag)
}

/// A selector is a package pattern, a test's name, or `package::name`.
struct Selection<'a> {
    packages: Vec<&'a str>,
    tests: BTreeSet<&'a str>,
}

impl<'a> Selection<'a> {
    fn of(request: &'a Request, arguments: &'a Arguments) -> Self {
        let (mut packages, mut tests) = (BTreeSet::new(), BTreeSet::new());
        for selector in &request.selectors {
            match selector.split_once("::") {
                Some((package, name)) => {
                    packages.insert(package);
                    tests.insert(name)
                }
                None if is_test(top_level(selector)) => tests.insert(selector.as_str()),
                None => packages.insert(selector),
            };
        }
        let mut packages: Vec<&str> = arguments.packages.iter().map(String::as_str).chain(packages).collect();
        if packages.is_empty() {
            packages.extend(request.project.as_deref().or(request.command.is_none().then_some("./...")));
        }
        Self { packages, tests }
    }
}

fn read(run: &Run, findings: &mut Findings) {
    let (request, is_first) = (&run.plan.request, run.plan.revision == 1);
    let (packages, settings) = (packages::read(run, findings), Settings::read(run, findings));
    let mut arguments = Arguments::of(request);
    arguments.take_defaults(&settings.flags);
    let outline = Outline::read(run);
    let mut results = Results::new(run, &packages);

    let wanted = Selection::of(request, &arguments).tests;
    let wanted_tops: BTreeSet<&str> = wanted.iter().map(|name| top_level(name)).collect();
    let filter = Filter::of(&arguments);
    let mut owe = |package: &str, name: &str, findings: &mut Findings| {
        let is_selected = match &filter {
            _ if !wanted.is_empty() => wanted_tops.contains(name),
            Some(filter) => filter.selects(name),
            None if request.shard.is_some() => true,
            None => return,
        };
        if !is_selected {
            findings.deselected += 1;
        } else if findings.list_unit(request, name) {
            results.announce(package, name, findings);
        }
    };
    if has_listing(request) {
        events::each(run, "list", findings, |event, findings| {
            Some(event.output.trim_end())
                .filter(|name| is_test(name))
                .inspect(|name| owe(&event.package, name, findings));
        });
    } else {
        findings.rests_on = Some(WITHOUT_LISTING);
        for package in &packages {
            // An example runs only if it states its output, which an outline does not show.
            let declared = outline.tests_of(run, package).filter(|(_, it)| !it.name.starts_with("Example"));
            declared.for_each(|(_, function)| owe(&package.import_path, &function.name, findings));
        }
    }
    if run.stream("test").is_none() {
        return;
    }
    results.read(run, arguments.is_on("-failfast"), findings);
    for name in wanted.iter().filter(|name| request.shard.is_none() && !results.has_started(name)) {
        findings.problem(Code::SelectorUnmatched, *name);
    }
    if !is_first {
        if results.has_started_any() {
            run.report(outline::REPORT, findings);
        }
        results.locate(run, &packages, &outline, findings);
        for flag in ["-run", "-skip", "-short"].into_iter().filter(|flag| arguments.is_on(flag)) {
            let value = arguments.value(flag).unwrap_or_default();
            findings.narrowed.extend(
                (!matches!(value, "" | "." | ".*") || flag == "-skip").then(|| format!("{flag}={value}")),
            );
        }
        audit::check(run, &packages, &settings, &outline, findings);
    }
}
