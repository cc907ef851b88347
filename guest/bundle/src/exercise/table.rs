//! What `check` prints: what passed, what failed and why, what did not run and which flag would let it.

use std::collections::BTreeSet;

use probate_common::{
    Status,
    wording::{count, labelled, plain, some_of},
};
use probate_protocol::bundle::{Line, Tone};

use crate::{
    finding, installation, live::attempts, microcosm::codes, records::result::*, suite::format::Claims,
};

/// In a larger suite the probes that passed are only counted, unless `--explain` is given.
const LISTED_PROBES: usize = 60;
/// Of the others in one engine.
const LISTED_FAULTS: usize = 40;

pub fn lines(result: &ResultRecord, explain: bool) -> Vec<Line> {
    let mut lines = vec![labelled(Tone::Faint, "suite", &result.header.organ_id)];
    lines.extend(result.digests.bundle.map(|digest| {
        labelled(
            Tone::Faint,
            "bundle",
            format!("{}, digest {digest}", count(result.source_module_manifest.module_count, "file")),
        )
    }));
    // Without a module there is only the one thing to say, and the findings say it.
    if !result.exercise.imports.is_empty()
        || result.header.status != Status::Blocked
        || result.counts.probes_failed > 0
    {
        let lists_passes = explain || result.counts.probes <= LISTED_PROBES;
        result.exercise.engines.iter().for_each(|it| lines.extend(engine(it, lists_passes, explain)));
    }
    lines.extend(result.exercise.imports.iter().flat_map(import_explanation));
    lines.push(Line::new());

    lines.extend(remarks(result));
    lines.extend(tried(result, explain));
    lines.extend(result.coverage.iter().filter(|it| it.functions_defined > 0).flat_map(coverage));
    lines.extend(result.mutation.iter().flat_map(crate::mutation::lines));
    if result.claims == Claims::Sender {
        lines.push(labelled(
            Tone::Unsure,
            "draft",
            "these expectations are the sender's own claims, from the bundle's examples, tests or answers",
        ));
    }
    if result.counts.probes_failed > 0 && !explain {
        lines.push(labelled(Tone::Faint, "hint", "--explain shows the observed values and tracebacks"));
    }
    let Counts { probes_passed, probes_failed, probes_not_run, probes_excluded, .. } = result.counts;
    let tally = format!(
        "{probes_passed} passed, {probes_failed} failed, {probes_not_run} not run, {probes_excluded} excluded"
    );
    lines.push(status_line(result.header.status, tally));
    lines
}

/// What there is to say of the bundle and the run as a whole.
pub fn remarks(result: &ResultRecord) -> Vec<Line> {
    let mut lines = Vec::new();
    lines.extend(finding::lines(result.findings.iter().filter(|it| !repeats_a_row(it.error_code))));
    lines.extend(installation::lines(&result.header.unchecked));
    lines.extend(lazy_passes(result));
    lines.extend(tests(result));
    lines.extend(result.exercise.imports.iter().filter_map(outside));
    lines.extend(result.exercise.imports.iter().filter_map(caught_gaps));
    lines.extend(result.exercise.imports.iter().filter_map(placeholders));
    lines.extend(cases(&result.negative_case_semantics));
    lines
}

/// Whether a finding of this code says only what the row of a probe, an engine or a case already shows.
pub fn repeats_a_row(error_code: &str) -> bool {
    [finding::PROBE_FAILED, codes::ENGINE_BLOCKED, codes::CASE_NOT_REJECTED, codes::CASE_CODE_MISSING]
        .iter()
        .any(|code| code.0 == error_code)
}

/// What `--explain` adds, where the table is not printed.
pub fn explanations(result: &ResultRecord) -> Vec<Line> {
    let probes = result
        .exercise
        .engines
        .iter()
        .flat_map(|engine| &engine.probes)
        .filter(|it| !it.explanation.is_empty());
    result
        .exercise
        .imports
        .iter()
        .flat_map(import_explanation)
        .chain(probes.flat_map(|it| probe(it, 0)))
        .collect()
}

fn status_line(status: Status, text: String) -> Line {
    match status {
        Status::Pass => labelled(Tone::Good, "pass", text),
        Status::Incomplete => labelled(Tone::Unsure, "incomplete", text),
        Status::Blocked => labelled(Tone::Bad, "blocked", text),
    }
}

fn engine(engine: &EngineRecord, lists_passes: bool, explain: bool) -> Vec<Line> {
    let passed = engine.probes.iter().filter(|probe| probe.status == ProbeStatus::Pass).count();
    let checks_passed = engine.source_checks.iter().filter(|check| check.status == Status::Pass).count();
    let tallies =
        [(checks_passed, engine.source_checks.len(), "source check"), (passed, engine.probes.len(), "probe")];
    let tallies: Vec<_> = tallies
        .iter()
        .filter(|it| it.1 > 0)
        .map(|(passed, all, noun)| format!("{passed} of {}", count(*all, noun)))
        .collect();
    let mut heading = status_line(engine.status, String::new());
    heading.extend([
        (Tone::Strong, engine.engine_id.clone()),
        (Tone::Faint, format!("  {} passed", tallies.join(" and "))),
    ]);

    let mut lines = vec![Line::new(), heading];
    for check in &engine.source_checks {
        lines.extend(
            check
                .reason
                .as_ref()
                .map(|reason| labelled(Tone::Bad, "  failed", format!("{}: {reason}", check.id))),
        );
    }
    let mut listed: Vec<_> =
        engine.probes.iter().filter(|it| lists_passes || it.status != ProbeStatus::Pass).collect();
    let mut unlisted = 0;
    if !lists_passes && !explain {
        listed.sort_by_key(|probe| probe.status != ProbeStatus::Failed);
        unlisted = listed.drain(LISTED_FAULTS.min(listed.len())..).count();
    }
    let width = listed
        .iter()
        .filter(|it| it.reason.is_some())
        .map(|probe| probe.id.chars().count())
        .max()
        .unwrap_or(0);
    lines.extend(listed.into_iter().flat_map(|it| probe(it, width)));
    lines.extend((unlisted > 0).then(|| {
        labelled(Tone::Plain, "", format!("and {unlisted} more that did not pass; --json lists all"))
    }));
    lines
}

fn probe(probe: &ProbeRecord, width: usize) -> Vec<Line> {
    let (tone, label) = match probe.status {
        ProbeStatus::Pass => (Tone::Good, "  pass"),
        ProbeStatus::Failed => (Tone::Bad, "  failed"),
        ProbeStatus::NotRun => (Tone::Unsure, "  not run"),
        ProbeStatus::Excluded => (Tone::Faint, "  excluded"),
    };
    let text = probe
        .reason
        .as_ref()
        .map_or_else(|| probe.id.clone(), |reason| format!("{:width$}  {reason}", probe.id));
    let mut row = labelled(tone, label, text);
    row.extend(driven(probe).map(|how| (Tone::Unsure, format!("  ({how})"))));
    [row].into_iter().chain(probe.detail.iter().chain(&probe.explanation).map(|line| quoted(line))).collect()
}

fn driven(probe: &ProbeRecord) -> Option<&'static str> {
    match probe.reported.as_ref().map(|it| (it.awaited, it.drained))? {
        (true, true) => Some("awaited and drained"),
        (true, false) => Some("awaited"),
        (false, true) => Some("drained"),
        (false, false) => None,
    }
}

/// A large suite does not list its passes, so they are counted here.
fn lazy_passes(result: &ResultRecord) -> Option<Line> {
    let probes = result.exercise.engines.iter().flat_map(|engine| &engine.probes);
    let passes = probes.filter(|it| it.status == ProbeStatus::Pass).filter_map(driven);
    let (mut lazy, mut ways) = (0, BTreeSet::new());
    for how in passes {
        lazy += 1;
        ways.extend(how.split(" and "));
    }
    let text = format!(
        "{} passed on a result that was {}; `direct = true` forbids that",
        count(lazy, "probe"),
        Vec::from_iter(ways).join(" or ")
    );
    (lazy > 0).then(|| labelled(Tone::Unsure, "lazy", text))
}

/// The bar keeps a subject's text from passing for a row of the table.
fn quoted(line: &str) -> Line {
    vec![(Tone::Faint, format!("{:12}| {line}", ""))]
}

fn tests(result: &ResultRecord) -> Vec<Line> {
    let Some(TestsRecord { origin, framework, passed_in_order, called_nothing, .. }) = result.tests else {
        return Vec::new();
    };
    let whose = if origin == TestsOrigin::Bundle { "the bundle's own" } else { "not in the bundle" };
    let framework = if framework == Framework::Pytest { "pytest" } else { "unittest" };
    let text = format!(
        "{whose}, under {framework}; the subject reports how they ended, and the bundle could forge that"
    );
    let has_written =
        result.exercise.engines.iter().flat_map(|it| &it.probes).any(|it| it.refused_writes > 0);
    let advice = (has_written && result.options.as_ref().is_some_and(|it| !it.scratch))
        .then(|| labelled(Tone::Plain, "", "--scratch gives them a temporary folder, in memory"));
    let idle = called_nothing.then(|| {
        labelled(Tone::Plain, "", "they called no function of the bundle, and so cannot make it pass")
    });
    let in_order = (passed_in_order > 0).then(|| {
        let tests = count(passed_in_order, "test");
        labelled(
            Tone::Plain,
            "",
            format!("{tests} failed alone, and passed after the earlier ones of the file"),
        )
    });
    [labelled(Tone::Unsure, "tests", text)].into_iter().chain(in_order).chain(advice).chain(idle).collect()
}

fn outside(record: &ImportRecord) -> Option<Line> {
    let source = match record.provided_by? {
        ProvidedBy::Standard => "the standard library",
        ProvidedBy::With => "--with",
    };
    Some(labelled(
        Tone::Unsure,
        "outside",
        format!("{} comes from {source}, and not from the bundle", record.module),
    ))
}

fn caught_gaps(record: &ImportRecord) -> Option<Line> {
    (record.import.status == ProbeStatus::Pass && !record.gaps.is_empty()).then(|| {
        let (module, gaps) = (&record.module, some_of(&record.gaps, 6));
        let text =
            format!("importing {module} did without {gaps}, which the subject lacks in whole or in part");
        labelled(Tone::Unsure, "gap", text)
    })
}

fn placeholders(record: &ImportRecord) -> Option<Line> {
    (record.import.status == ProbeStatus::Pass && !record.placeholders.is_empty()).then(|| {
        let (module, missing) = (&record.module, some_of(&Vec::from_iter(&record.placeholders), 6));
        labelled(Tone::Unsure, "missing", format!("{module} ran with a placeholder for {missing}"))
    })
}

fn tried(result: &ResultRecord, explain: bool) -> Vec<Line> {
    let line = |it: &TriedInAll| {
        let text = format!("{}: {}, {}", attempts::deed(it.kind), it.how_often(), attempts::source(it.kind));
        let mut line = labelled(Tone::Unsure, "tried", format!("{:<11}  ", it.kind.to_string()));
        line.push((Tone::Plain, text));
        line
    };
    let mut lines: Vec<_> = result.tried.iter().map(line).collect();
    if !lines.is_empty() && !explain && result.options.as_ref().is_some_and(|it| it.deny.is_empty()) {
        lines.push(labelled(
            Tone::Plain,
            "",
            "--explain shows what it tried, and --deny makes that fail a probe",
        ));
    }
    lines
}

fn import_explanation(record: &ImportRecord) -> Vec<Line> {
    let said: Vec<_> = record
        .import
        .explanation
        .iter()
        .filter(|line| *line != "returned None")
        .map(|line| quoted(line))
        .collect();
    if said.is_empty() {
        said
    } else {
        [Line::new(), plain(format!("importing {}", record.module))].into_iter().chain(said).collect()
    }
}

fn cases(cases: &[CaseRecord]) -> Option<Line> {
    let observed = cases.iter().filter(|case| case.status == CaseStatus::Observed).count();
    let mut text = format!("{observed} of {} observed", count(cases.len(), "negative case"));
    for (status, label) in
        [(CaseStatus::Failed, "failed"), (CaseStatus::Missing, "missing"), (CaseStatus::Excluded, "excluded")]
    {
        let names = super::cases::named(cases, &[status]);
        text.extend((!names.is_empty()).then(|| format!("; {label}: {}", some_of(&names, 6))));
    }
    (!cases.is_empty()).then(|| labelled(Tone::Faint, "cases", text))
}

fn coverage(coverage: &CoverageRecord) -> Vec<Line> {
    let CoverageRecord { functions_called: called, functions_defined: defined, never_called, .. } = coverage;
    let mut text = format!(
        "{called} of {} called ({}%), as the subject reports",
        count(*defined, "function"),
        called * 100 / defined
    );
    text.extend(
        coverage
            .min_percent
            .filter(|_| coverage.status != Status::Pass)
            .map(|least| format!("; the suite demands {least}%")),
    );
    let mut lines = vec![labelled(
        if coverage.status == Status::Pass { Tone::Faint } else { Tone::Unsure },
        "coverage",
        text,
    )];
    lines.extend(
        (!never_called.is_empty())
            .then(|| labelled(Tone::Plain, "", format!("never called: {}", some_of(never_called, 4)))),
    );
    lines
}
