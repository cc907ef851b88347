//! `hunt` and `diff`: opens the bundles, searches, and says what was found.

mod table;

use probate_common::{Status, Stop, json};
use probate_protocol::{
    Sha256,
    bundle::{Budget, Files, Halt, Hunt, Output, Print, Report, Seed, Source, State},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    draw::random::fresh_seed,
    exercise::{check_flags, read_suite},
    finding,
    host::Host,
    inputs::Inputs,
    live::{NEEDS_STATE, coverage::Functions, exclusion},
    page::search::{self as page, Searched},
    records::result::ProbeStatus,
    report::Concluded,
    search::{
        Quarry, Search, Setback,
        atlas::Branches,
        finding::{Finding, Kind},
        save,
        sightings::Sighting,
    },
    suite::{Probe, Suite},
};

/// What one search found, and how far it looked. It holds values from the bundle, and is no record.
#[derive(Serialize, JsonSchema)]
pub struct Hunted {
    /// `probate_hunt_v1`, or `probate_diff_v1`.
    pub schema_version: &'static str,
    pub status: Status,
    pub suite: String,
    /// The bundle's digest; or the old one's, and then the new one's.
    pub bundles: Vec<Option<Sha256>>,
    /// With the same `calls`, it gives the same findings.
    pub seed: Seed,
    /// Shrinking and confirming are not counted.
    pub calls: u64,
    /// Those that needed what the subject lacks, or whose result could not be read.
    pub calls_unobserved: u64,
    pub seconds: f64,
    pub interrupted: bool,
    pub findings: Vec<Finding>,
    /// What the code tried in any import or call, whether or not it hid the error.
    pub tried: Vec<Sighting>,
    /// What is wrong with a bundle itself, in which case nothing of it is run.
    pub bundle_findings: Vec<finding::Finding>,
    /// The suite's own probes that failed, or could not run.
    pub probes: Vec<Setback>,
    /// Why the search shows less than it should, if it does.
    pub shortfall: Option<&'static str>,
    pub branches: Branches,
}

pub(super) fn run(host: &mut Host, options: &Hunt, suite: &[u8]) -> Concluded {
    let suite = read_suite(host, &options.exercise, suite)?;
    check_flags(host, &options.exercise, &suite)?;
    let (hunted, page) = hunt(host, options, &suite)?;
    let stdout = if options.exercise.print == Print::Result {
        Output::Document(json::pretty(&hunted))
    } else {
        Output::Lines(table::lines(&hunted, options))
    };
    let saved = options.saves.then(|| save::probes(&suite, &hunted.findings).into_bytes());
    let files = if options.saves { Files::Probes } else { Files::None };
    Ok((
        Report { exit: hunted.status.exit(), stdout, stderr: Vec::new(), files },
        saved.into_iter().chain(page).collect(),
    ))
}

/// With its page, if `--html` wants one.
fn hunt(host: &mut Host, options: &Hunt, suite: &Suite) -> Result<(Hunted, Option<Vec<u8>>), Stop> {
    let sources = [Source::Input].into_iter().chain(options.is_diff.then_some(Source::Newer));
    let inputs = sources.map(|source| Inputs::read_from(host, source, &options.exercise, suite));
    let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
    let functions: Vec<_> =
        inputs.iter().map(|it| Functions::of(&it.bundle, it.locations.get(&it.home))).collect();
    let quarry = |at: usize| Some(Quarry { suite, inputs: inputs.get(at)?, functions: &functions[at] });
    let bundle_findings: Vec<_> =
        inputs.iter().flat_map(|it| it.findings.iter().chain(&it.bundle.findings)).cloned().collect();

    let seed = options.exercise.seed.clone().unwrap_or_else(fresh_seed);
    let probes = suite
        .probes
        .iter()
        .filter(|it| bundle_findings.is_empty() && exclusion(&options.exercise, it).is_none());
    let (waiting, probes): (Vec<&Probe>, Vec<_>) =
        probes.partition(|it| it.needs_state && options.exercise.state != State::Granted);
    let mut search = Search::open(host, quarry(0).expect("there is an input"), quarry(1), probes, &seed)?;
    search.hunt(host, if let Budget::Calls(calls) = options.budget { calls } else { u64::MAX })?;

    let waiting = waiting.iter().map(|it| Setback {
        id: it.id.clone(),
        status: ProbeStatus::NotRun,
        reason: NEEDS_STATE.into(),
    });
    let shortfall = match (search.lab.halt, options.budget) {
        (Some(Halt::Interrupted), _) => Some("it was interrupted"),
        (Some(Halt::OutOfTime), Budget::Calls(_)) => Some("--total-timeout ended it"),
        (Some(Halt::OutOfTime), _) if search.calls == 0 => {
            Some("its time was up before it had tried an input")
        }
        _ if !search.has_inputs_to_vary() => Some("no call that ran has an argument that can be varied"),
        _ if search.has_incomparable_answers => {
            Some("some objects were too large to compare, or showed too little in public")
        }
        _ if search.unobserved > search.calls / 2 => Some("most calls could not be observed"),
        _ => search.omission(),
    };
    let mut tried = search.take_sightings();
    let (branches, mut findings) = (search.atlas.branches(), search.findings);
    findings.sort_by_key(|it| (it.kind, it.change));
    let probes: Vec<Setback> = search.setbacks.into_iter().chain(waiting).collect();
    for it in tried.iter_mut().filter(|it| it.bundle != Some("old")) {
        it.denied = options.exercise.deny.contains(&it.kind);
    }
    let is_wrong = findings.iter().any(|it| it.kind != Kind::Surprise)
        || tried.iter().any(|it| it.denied)
        || !bundle_findings.is_empty()
        || probes.iter().any(|it| it.status == ProbeStatus::Failed);
    let hunted = Hunted {
        schema_version: if options.is_diff { "probate_diff_v1" } else { "probate_hunt_v1" },
        status: Status::of(is_wrong, !findings.is_empty() || !probes.is_empty() || shortfall.is_some()),
        suite: suite.id.clone(),
        bundles: inputs.iter().map(|it| it.bundle.digest()).collect(),
        seed,
        calls: search.calls,
        calls_unobserved: search.unobserved,
        seconds: (host.time()?.spent_micros / 1000) as f64 / 1000.0,
        interrupted: search.lab.halt == Some(Halt::Interrupted),
        findings,
        tried,
        shortfall: shortfall.filter(|_| bundle_findings.is_empty()),
        bundle_findings,
        probes,
        branches,
    };
    let page = options.exercise.page.then(|| {
        page::page(Searched {
            suite: &suite.id,
            status: hunted.status,
            bundles: inputs.iter().map(|it| &it.bundle).zip(&functions).collect(),
            findings: &hunted.findings,
            tried: table::tried(&hunted),
            branches: &hunted.branches,
            calls: hunted.calls,
            extent: format!("in {:.1} s, with the seed {}", hunted.seconds, hunted.seed),
            remarks: table::setbacks(&hunted).into_iter().chain(table::shortfall(&hunted)).collect(),
        })
    });
    Ok((hunted, page))
}
