//! What `hunt` and `diff` print.

use probate_common::{
    Status,
    wording::{count, labelled, some_of},
};
use probate_protocol::bundle::{Hunt, Line, Tone};

use super::Hunted;
use crate::{
    finding,
    live::attempts,
    records::result::ProbeStatus,
    search::{
        Change,
        atlas::Branches,
        finding::{Finding, Kind},
        spelling::ascii,
    },
};

const LISTED: usize = 12;

fn beneath(text: String) -> Line {
    labelled(Tone::Plain, "", text)
}

pub fn lines(hunted: &Hunted, options: &Hunt) -> Vec<Line> {
    let mut lines = vec![labelled(Tone::Faint, "suite", &hunted.suite)];
    let labels: &[&str] = if options.is_diff { &["old", "new"] } else { &["bundle"] };
    let digests = labels.iter().zip(&hunted.bundles).filter_map(|(label, digest)| Some((label, (*digest)?)));
    lines.extend(digests.map(|(label, digest)| labelled(Tone::Faint, label, format!("digest {digest}"))));
    for (at, it) in hunted.findings.iter().enumerate() {
        let is_first = at == 0 || it.change.is_none() || hunted.findings[at - 1].change != it.change;
        lines.extend(is_first.then(Line::new));
        lines.extend(it.change.filter(|_| is_first).map(|change| heading(change, hunted)));
        lines.extend(found(it));
    }
    lines.push(Line::new());
    lines.extend(setbacks(hunted));
    lines.extend(tried(hunted));
    if hunted.bundle_findings.is_empty() {
        let text = format!(
            "{} in {:.1} s, with --seed {}",
            count(hunted.calls as usize, "call"),
            hunted.seconds,
            hunted.seed
        );
        lines.push(labelled(Tone::Faint, "searched", text));
        let unobserved = hunted.calls_unobserved;
        lines.extend((unobserved > 0).then(|| {
            beneath(format!(
                "{unobserved} of them needed what the subject lacks, or gave no answer that could be judged"
            ))
        }));
        lines.extend(branches(&hunted.branches));
    }
    lines.extend(shortfall(hunted));
    if !hunted.findings.is_empty() && !options.saves {
        lines.push(labelled(Tone::Faint, "hint", "--save FILE writes these as probes"));
    }
    let tally = match hunted.findings.len() {
        0 if options.is_diff => "no difference found".into(),
        0 => "nothing found".into(),
        all => count(all, if options.is_diff { "difference" } else { "finding" }),
    };
    let tally = match hunted.tried.iter().filter(|it| it.denied).count() {
        0 => tally,
        all if hunted.findings.is_empty() => format!("{} denied", count(all, "attempt")),
        all => format!("{tally}, {} denied", count(all, "attempt")),
    };
    lines.push(match hunted.status {
        Status::Pass => labelled(Tone::Good, "pass", tally),
        Status::Incomplete => labelled(Tone::Unsure, "incomplete", tally),
        Status::Blocked => labelled(Tone::Bad, "blocked", tally),
    });
    lines
}

/// What is wrong with a bundle itself, and the suite's own probes that did not pass.
pub fn setbacks(hunted: &Hunted) -> Vec<Line> {
    let mut lines = Vec::new();
    lines.extend(finding::lines(&hunted.bundle_findings));
    for it in hunted.probes.iter().take(LISTED) {
        let (tone, label) =
            if it.status == ProbeStatus::Failed { (Tone::Bad, "failed") } else { (Tone::Unsure, "not run") };
        lines.push(labelled(tone, label, format!("{}  {}", it.id, it.reason)));
    }
    lines.extend(more(hunted.probes.len()));
    lines
}

pub fn tried(hunted: &Hunted) -> Vec<Line> {
    let mut lines = Vec::new();
    for it in &hunted.tried {
        let (tone, label) = if it.denied { (Tone::Bad, "denied") } else { (Tone::Unsure, "tried") };
        let who = it.bundle.map(|it| format!("the {it} bundle ")).unwrap_or_default();
        let (deed, times) = (attempts::deed(it.kind), count(it.count as usize, "time"));
        let text = format!(
            "{:<11}  {who}{deed}: {times} or more, {}",
            it.kind.to_string(),
            attempts::source(it.kind)
        );
        lines.push(labelled(tone, label, text));
        let example = it.example.as_ref().map(|it| it.shown.clone());
        let places: Vec<_> = it.in_import.then(|| "the import".into()).into_iter().chain(example).collect();
        lines.extend((!places.is_empty()).then(|| beneath(format!("as in {}", places.join(", and in ")))));
        lines.extend((!it.details.is_empty()).then(|| beneath(ascii(&some_of(&it.details, 3)))));
    }
    lines
}

pub fn shortfall(hunted: &Hunted) -> Option<Line> {
    hunted.shortfall.map(|why| labelled(Tone::Unsure, "cut short", why))
}

fn more(all: usize) -> Option<Line> {
    (all > LISTED).then(|| beneath(format!("and {} more; --json lists all", all - LISTED)))
}

fn heading(change: Change, hunted: &Hunted) -> Line {
    let all = hunted.findings.iter().filter(|it| it.change == Some(change)).count();
    vec![(Tone::Strong, format!("{} ({all})", change.said()))]
}

fn found(it: &Finding) -> Vec<Line> {
    let tone = if it.kind == Kind::Surprise { Tone::Unsure } else { Tone::Bad };
    let mut lines = vec![labelled(tone, &format!("{:?}", it.kind).to_lowercase(), &it.shown)];
    if let Some((old, new)) = it.old.as_ref().zip(it.new.as_ref()) {
        lines.extend([beneath(format!("old {}", old.text)), beneath(format!("new {}", new.text))]);
        return lines;
    }
    let mut message = beneath(it.message.clone());
    message.extend(it.place.as_ref().map(|it| (Tone::Faint, format!("  {}:{}", it.path, it.line))));
    lines.push(message);
    let answer = it
        .answer
        .as_ref()
        .filter(|answer| it.kind == Kind::Property || it.kind == Kind::Crash && answer.error.is_some());
    lines.extend(answer.map(|it| beneath(format!("it {}", it.text))));
    lines.extend(
        it.other
            .as_ref()
            .filter(|_| it.kind == Kind::Property)
            .map(|it| beneath(format!("the reference {}", it.text))),
    );
    let name = it.depends_on.map(|it| format!("{it:?}").to_lowercase());
    lines.extend(name.map(|name| beneath(format!("if it may, add \"{name}\" to `allow` under [hunt]"))));
    lines
}

fn branches(branches: &Branches) -> Vec<Line> {
    let Branches { total, reached, unreached, functions_never_called: never, .. } = branches;
    let mut lines = vec![labelled(
        Tone::Faint,
        "branches",
        format!("{reached} of {total} reached, as the subject reports"),
    )];
    for it in unreached.iter().take(LISTED) {
        let bundle = it.bundle.map(|it| format!("{it} ")).unwrap_or_default();
        lines.push(beneath(format!("{bundle}{}:{}  {}", it.path, it.line, it.said("is never"))));
    }
    lines.extend(more(unreached.len()));
    lines.extend((!never.is_empty()).then(|| beneath(format!("never called: {}", some_of(never, 4)))));
    lines
}
