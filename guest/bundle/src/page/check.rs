//! The page of `check`.

use std::collections::{BTreeSet, HashMap, HashSet};

use probate_common::{Status, wording::count};
use probate_protocol::bundle::{Line, Tone};

use super::{
    frame::{Figure, Page, badge, more, remarks, tone_of, wrapped},
    html::Html,
    source::Source,
    survivors,
};
use crate::{
    expect::disclose::python,
    live::{attempts, coverage::Functions},
    manifest::Bundle,
    records::result::{Counts, EngineRecord, ProbeRecord, ProbeStatus, ResultRecord, SeenBy, TriedInAll},
    suite::{Probe, Start, Suite},
};

/// Of one engine: of those that passed, and of the others.
const MAX_PROBES: usize = 300;

pub struct Checked<'a> {
    pub result: &'a ResultRecord,
    pub suite: &'a Suite,
    pub bundle: &'a Bundle,
    pub functions: &'a Functions<'a>,
    pub called: HashSet<usize>,
    /// What the table says of the bundle as a whole.
    pub remarks: Vec<Line>,
}

pub fn page(checked: Checked) -> Vec<u8> {
    let Checked { result, suite, .. } = checked;
    let mut source =
        Source::of("f", checked.bundle, checked.functions, |it| Some(checked.called.contains(&it)));
    let mutants = result.mutation.as_ref().map(|it| survivors::section(it, &mut source)).unwrap_or_default();
    let probes: HashMap<&str, &Probe> = suite.probes.iter().map(|it| (it.id.as_str(), it)).collect();
    let imports = result.exercise.imports.iter().filter(|it| it.import.status != ProbeStatus::Pass);
    let imports: Html = imports.map(|it| probe(&it.import, Some(format!("import {}", it.module)))).collect();
    let engines: Html = result.exercise.engines.iter().map(|it| engine(it, &probes)).collect();
    let page = Page {
        command: "check",
        suite: &suite.id,
        status: result.header.status,
        headline: headline(result),
        digests: vec![("bundle", result.digests.bundle), ("suite", Some(result.digests.suite))],
        figures: figures(result),
        sections: vec![
            ("bundle", "The bundle", remarks(checked.remarks)),
            (
                "probes",
                "Probes",
                html!("{}{}", wrapped(imports, |it| html!("<div class=card>{}</div>", it)), engines),
            ),
            ("tried", "What the code tried", tried(result)),
            ("mutants", "Mutants", mutants),
            ("source", "Source", source.finish()),
        ],
        caveat: &result.header.anti_claim,
    };
    page.finish()
}

fn headline(result: &ResultRecord) -> String {
    let Counts { probes_passed, probes_failed, probes_not_run, probes_excluded, .. } = result.counts;
    let is_short = |status: Option<Status>| status.is_some_and(|it| it != Status::Pass);
    match result.header.status {
        Status::Pass if probes_excluded > 0 => {
            format!("Every probe that ran passed, and {probes_excluded} more had been left out.")
        }
        Status::Pass => "Everything that the suite asks was observed, and held.".into(),
        Status::Blocked if probes_failed > 0 => format!("{} failed.", count(probes_failed, "probe")),
        Status::Blocked => "Something is wrong with the bundle itself.".into(),
        _ if probes_not_run > 0 => {
            format!("Nothing was wrong, but {} could not run.", count(probes_not_run, "probe"))
        }
        _ if probes_passed == 0 => "No probe was left to run.".into(),
        _ if is_short(result.mutation.as_ref().map(|it| it.status)) => {
            "No probe failed, but the suite is not shown to notice when the code is broken.".into()
        }
        _ if is_short(result.coverage.as_ref().map(|it| it.status)) => {
            "No probe failed, but fewer functions were called than the suite demands.".into()
        }
        _ => "Nothing was wrong, but something could not be observed.".into(),
    }
}

fn figures(result: &ResultRecord) -> Vec<Figure> {
    let of = |tone, part, whole, label: &str| Figure {
        tone,
        value: format!("{part} of {whole}"),
        label: label.into(),
        share: Some((part, whole)),
    };
    let Counts { probes, probes_passed, .. } = result.counts;
    let mut figures = vec![of(tone_of(result.exercise.status), probes_passed, probes, "probes passed")];
    figures.extend(result.coverage.iter().filter(|it| it.functions_defined > 0).map(|it| {
        let tone = if it.status == Status::Pass { Tone::Plain } else { Tone::Unsure };
        of(tone, it.functions_called, it.functions_defined, "functions called")
    }));
    let mutation = result.mutation.iter().filter(|it| it.reason.is_none());
    figures.extend(mutation.map(|it| of(tone_of(it.status), it.killed, it.mutants, "mutants caught")));
    let attempts = result.tried.iter().map(|it| it.count).fold(0, u64::saturating_add);
    figures.extend(result.coverage.as_ref().map(|_| Figure {
        tone: if attempts == 0 { Tone::Plain } else { Tone::Unsure },
        value: attempts.to_string(),
        label: format!("{} to look outside", if attempts == 1 { "attempt" } else { "attempts" }),
        share: None,
    }));
    figures
}

fn engine(engine: &EngineRecord, probes: &HashMap<&str, &Probe>) -> Html {
    let (passed, mut others): (Vec<_>, Vec<_>) =
        engine.probes.iter().partition(|it| it.status == ProbeStatus::Pass);
    others.sort_by_key(|it| it.status != ProbeStatus::Failed);
    let rows = |records: &[&ProbeRecord]| {
        let row = |it: &&ProbeRecord| probe(it, probes.get(it.id.as_str()).map(|it| call(it)));
        html!(
            "{}{}",
            Html::from_iter(records.iter().take(MAX_PROBES).map(row)),
            more(records.len(), MAX_PROBES)
        )
    };
    let checks = engine.source_checks.iter().map(|it| {
        let label = if it.status == Status::Pass { "pass" } else { "failed" };
        let reason = it.reason.as_ref().map(|reason| html!("<p>{}</p>", reason));
        html!("<div class=probe><div>{} {}</div>{}</div>", badge(tone_of(it.status), label), it.id, reason)
    });
    let passes = match passed.len() {
        0..=6 => rows(&passed),
        all => html!(
            "<details class=fold><summary>{} probes that passed</summary>{}</details>",
            all,
            rows(&passed)
        ),
    };
    html!(
        "<div class=card><h3>{}<span class=faint>{}</span></h3>\n{}{}{}</div>\n",
        engine.engine_id,
        (!engine.probes.is_empty()).then(|| format!("{} of {} passed", passed.len(), engine.probes.len())),
        Html::from_iter(checks),
        rows(&others),
        passes,
    )
}

fn call(probe: &Probe) -> String {
    // The arguments of any other probe are not the operator's.
    let is_plain = probe.property.is_none() && probe.start == Start::Import;
    let Some(arguments) = probe.call.step.arguments.as_ref().filter(|_| is_plain) else {
        return probe.target.clone();
    };
    let named = arguments.named.iter().map(|(name, value)| format!("{name}={}", python(value, 200)));
    let all: Vec<_> = arguments.positional.iter().map(|value| python(value, 200)).chain(named).collect();
    format!("{}({})", probe.target, all.join(", "))
}

fn probe(record: &ProbeRecord, call: Option<String>) -> Html {
    let (tone, label) = match record.status {
        ProbeStatus::Pass => (Tone::Good, "pass"),
        ProbeStatus::Failed => (Tone::Bad, "failed"),
        ProbeStatus::NotRun => (Tone::Unsure, "not run"),
        ProbeStatus::Excluded => (Tone::Plain, "excluded"),
    };
    let head = html!("{} {} <code>{}</code>", badge(tone, label), record.id, call);
    let lines = [record.detail.as_slice(), &record.explanation].concat();
    let seen = wrapped(html!("{}", lines.join("\n")), |it| html!("<pre class=seen>{}</pre>", it));
    match &record.reason {
        Some(reason) => html!("<div class=probe><div>{}</div><p>{}</p>{}</div>\n", head, reason, seen),
        None => html!("<details class=probe><summary>{}</summary>{}</details>\n", head, seen),
    }
}

fn tried(result: &ResultRecord) -> Html {
    let imports = result.exercise.imports.iter().map(|it| &it.import);
    let records: Vec<_> = imports.chain(result.exercise.engines.iter().flat_map(|it| &it.probes)).collect();
    let row = |sum: &TriedInAll| {
        let of_kind = records.iter().flat_map(|it| &it.tried).filter(|it| it.kind == sum.kind);
        let details: BTreeSet<_> = of_kind.flat_map(|it| &it.details).collect();
        let is_denied = result.options.as_ref().is_some_and(|it| it.deny.contains(&sum.kind));
        html!(
            "<tr><td>{}</td><td>It {}.{}</td><td>{}</td><td>{}</td></tr>\n",
            badge(if is_denied { Tone::Bad } else { Tone::Unsure }, sum.kind.to_string()),
            attempts::deed(sum.kind),
            Html::from_iter(details.into_iter().take(20).map(|it| html!("<pre>{}</pre>", it))),
            sum.how_often(),
            if sum.seen_by == SeenBy::Host { "the host witnessed it" } else { "the subject reports it" },
        )
    };
    wrapped(result.tried.iter().map(row).collect(), |rows| {
        html!(
            "<p>None of this reached your machine. But outside the sandbox it would, and the code may then answer \
             otherwise. Hostile code could hide what the subject, its own interpreter, only reports.</p>\
             <table class=card><tr><th>Kind</th><th>What</th><th>How often</th><th>Who says so</th></tr>\n{}</table>",
            rows
        )
    })
}
