//! The one runner behind `check`, `run` and `validate-bundle`.
//!
//! | Module | Job |
//! | --- | --- |
//! | `engines`, `cases` | what the probes add up to |
//! | `table` | what `check` prints |

mod cases;
mod engines;
mod table;

use probate_common::{
    Authority, Status, Stop,
    wording::{labelled, shorten},
};
use probate_protocol::{
    Sha256,
    bundle::{Exercise, Files, Options, Output, Print, Report, State, Tone},
};
pub use table::repeats_a_row;

use crate::{
    existing_tests,
    finding::Finding,
    folder::digest_of_files,
    host::Host,
    inputs::Inputs,
    live::{self, attempts, coverage::Functions},
    microcosm::{self, BUILT_IN_SUITE},
    mutation,
    page::check::{self as page, Checked},
    records::{self, Evidence, result::*},
    report::Concluded,
    search::{Quarry, save},
    suite::Suite,
};

pub(super) fn run(host: &mut Host, options: &Exercise, suite: &[u8]) -> Concluded {
    let (mut suite, inputs, tests) = prepare(host, options, suite)?;
    let functions = Functions::of(&inputs.bundle, inputs.locations.get(&suite.module));
    let running = Exercise { explain: options.explain || options.page, ..options.clone() };
    let mut ran =
        inputs.is_live.then(|| live::run(host, &running, &suite, &inputs, &functions)).transpose()?;
    let passed_in_order = ran.as_mut().map_or(Ok(0), |ran| {
        existing_tests::try_in_order(host, &running, &mut suite, &inputs, &functions, ran)
    })?;

    let mut findings: Vec<Finding> = inputs.findings.iter().chain(&inputs.bundle.findings).cloned().collect();
    let engines = engines::judge(&suite, &inputs, ran.as_ref(), &mut findings);
    let cases = cases::judge(&suite, &inputs, &engines, &mut findings);
    let called = ran.as_ref().map(live::Ran::called);
    let coverage = called.as_ref().map(|called| functions.record(called, suite.min_coverage));
    let mutation = match &ran {
        Some(ran) if options.mutate && findings.is_empty() => Some(mutation::run(
            host,
            options,
            Quarry { suite: &suite, inputs: &inputs, functions: &functions },
            ran,
        )?),
        _ => options.mutate.then(mutation::not_run),
    };

    let tried = ran.as_ref().map(|ran| {
        let probes = engines.iter().flat_map(|engine| &engine.probes);
        attempts::in_all(&ran.imports, probes.map(|it| it.tried.as_slice()))
    });
    let counts = Counts::of(&engines);
    let is_short = ran.is_some() && (counts.probes_not_run > 0 || counts.probes_passed == 0);
    let called_nothing = coverage.as_ref().is_some_and(|it| it.functions_defined > 0)
        && ran.as_ref().is_some_and(|ran| existing_tests::called_nothing(&suite, ran));
    let is_short = is_short || called_nothing;
    let exercise_status = Status::of(engines.iter().any(|engine| engine.status == Status::Blocked), is_short);
    let measures = coverage.iter().map(|it| it.status).chain(mutation.iter().map(|it| it.status));
    let status = measures.fold(Status::blocked_if(!findings.is_empty()).max(exercise_status), Status::max);
    let state = if options.state == State::Granted { Some(host.state_read()?) } else { None };
    let evidence = if inputs.is_live { Evidence::Executed } else { Evidence::SourceOnly };
    let mut result = ResultRecord {
        header: records::Header::new(
            "probate_result_v1",
            &suite,
            status,
            evidence,
            inputs.bundle.unchecked.clone(),
        ),
        created_at: records::timestamp(host.job.created_at),
        input_mode: microcosm::input_mode(&suite.id, inputs.is_fixture),
        options: Some(Options {
            stopped_after: mutation.as_ref().and_then(|it| it.stopped_after),
            seed: ran.as_ref().and_then(|it| it.seed.clone()),
            ..Options::of(host.job, options)
        }),
        claims: suite.claims,
        tests: tests.map(|(record, _)| TestsRecord { called_nothing, passed_in_order, ..record }),
        digests: Digests {
            bundle: inputs.bundle.digest(),
            fixture_input: inputs.fixture_digest,
            suite: suite.sha256,
            tests: tests.map(|(_, digest)| digest),
            with: inputs.with.iter().map(|folder| folder.digest).collect(),
            state: state
                .as_ref()
                .map(|files| digest_of_files(files.iter().map(|(path, digest)| (path, *digest)))),
            judge: host.job.guests.judge,
            subject: host.job.guests.subject,
        },
        state_files_read: state.map_or(0, |files| files.len()),
        bytecode_cache_used: options.uses_cache && inputs.is_live,
        confinement: host.job.confinement,
        source_module_manifest: inputs.bundle.record(),
        exercise: ExerciseRecord {
            status: exercise_status,
            engine_count: engines.len(),
            engine_ids: suite.engines.iter().map(|engine| engine.id.clone()).collect(),
            imports: ran.map(|ran| ran.imports).unwrap_or_default(),
            engines,
        },
        counts,
        tried: tried.unwrap_or_default(),
        coverage,
        mutation,
        observed_negative_cases: cases::named(&cases, &[CaseStatus::Observed]),
        missing_negative_cases: cases::named(&cases, &[CaseStatus::Missing, CaseStatus::Failed]),
        excluded_negative_cases: cases::named(&cases, &[CaseStatus::Excluded]),
        error_codes: cases::error_codes(&cases, &findings),
        negative_case_semantics: cases,
        findings,
        authority_ceiling: Authority::default(),
        receipt_body_scan: records::BodyScan::default(),
    };
    let set = records::Set::build(&mut result, &suite, options.entry);
    let page = options.page.then(|| {
        let (called, remarks) = (called.unwrap_or_default(), table::remarks(&result));
        page::page(Checked {
            result: &result,
            suite: &suite,
            bundle: &inputs.bundle,
            functions: &functions,
            called,
            remarks,
        })
    });
    if !options.explain {
        let ExerciseRecord { imports, engines, .. } = &mut result.exercise;
        let probes = engines.iter_mut().flat_map(|engine| &mut engine.probes);
        probes.chain(imports.iter_mut().map(|it| &mut it.import)).for_each(|it| it.explanation.clear());
    }
    let (report, mut files) = report(options, &result, set);
    let offered = result.mutation.and_then(|it| it.offered);
    let saved =
        options.saves_offers.then(|| offered.map_or_else(|| save::offers(&suite, &[]), |it| it.saved));
    files.extend(saved.map(String::into_bytes).into_iter().chain(page));
    Ok((report, files))
}

fn report(options: &Exercise, result: &ResultRecord, set: records::Set) -> (Report, Vec<Vec<u8>>) {
    let mut stderr = Vec::new();
    if result.header.evidence == Evidence::SourceOnly {
        let note = "nothing was executed: only the source was checked. To run the checkers, use `probate check BUNDLE`.";
        stderr.push(labelled(Tone::Unsure, "source only", note));
    }
    if options.explain && options.print != Print::Table {
        stderr.extend(table::explanations(result));
    }
    let stdout = match options.print {
        Print::Table => Output::Lines(table::lines(result, options.explain)),
        Print::Result => Output::Document(set.contents[0].clone()),
        Print::Card => Output::Document(set.card),
    };
    let files = Files::Records { names: set.names, superseded: set.superseded };
    (
        Report { exit: result.header.status.exit(), stdout, stderr, files },
        set.contents.into_iter().map(String::into_bytes).collect(),
    )
}

type Prepared = (Suite, Inputs, Option<(TestsRecord, Sha256)>);

fn prepare(host: &mut Host, options: &Exercise, suite: &[u8]) -> Result<Prepared, Stop> {
    let mut suite = read_suite(host, options, suite)?;
    let Some(folder) = &options.tests else {
        check_flags(host, options, &suite)?;
        let inputs = Inputs::read(host, options, &suite)?;
        return Ok((suite, inputs, None));
    };
    let mut inputs = Inputs::read(host, options, &suite)?;
    let tests = existing_tests::add(host, folder, options.suite.is_some(), &mut suite, &mut inputs)?;
    // `--skip` names tests that only the subject can list. If it could not, the run says why.
    if suite.probes.iter().any(|probe| probe.id.contains("::")) {
        check_flags(host, options, &suite)?;
    }
    Ok((suite, inputs, Some(tests)))
}

pub fn read_suite(host: &mut Host, options: &Exercise, bytes: &[u8]) -> Result<Suite, Stop> {
    let usual = if options.tests.is_some() { existing_tests::NO_SUITE } else { BUILT_IN_SUITE };
    let (name, bytes) = options.suite.as_deref().map_or(("the built-in suite", usual), |name| (name, bytes));
    Suite::read(name, bytes, options.tests.is_some(), host)
}

pub fn check_flags(host: &mut Host, options: &Exercise, suite: &Suite) -> Result<(), Stop> {
    if let Some(unknown) = options.skip.iter().find(|id| !suite.probes.iter().any(|probe| probe.is_named(id)))
    {
        return Err(Stop::Refused(format!(
            "--skip {}: the suite has no probe with this id",
            shorten(unknown, 200)
        )));
    }
    if options.state != State::Granted {
        return Ok(());
    }
    if !suite.probes.iter().any(|probe| probe.needs_state && live::exclusion(options, probe).is_none()) {
        return Err(Stop::Refused(
            "--state would not be used: no probe that is left asks for `$state`".into(),
        ));
    }
    for path in &suite.state_files {
        if !host.state_holds(path)? {
            return Err(Stop::Refused(format!("--state: the folder must hold {path}, and does not")));
        }
    }
    Ok(())
}
