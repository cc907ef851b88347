//! The page of `hunt` and of `diff`.

use std::collections::HashSet;

use probate_common::{Status, wording::count};
use probate_protocol::bundle::{Line, Tone};

use super::{
    frame::{Figure, Page, badge, class, more, prose, remarks, tone_of, wrapped},
    html::Html,
    plot,
    source::Source,
};
use crate::{
    live::coverage::Functions,
    manifest::Bundle,
    search::{
        atlas::Branches,
        finding::{Finding, Kind, Shown},
    },
};

const MAX_BRANCHES: usize = 200;

pub struct Searched<'a> {
    pub suite: &'a str,
    pub status: Status,
    /// One, or the old and the new.
    pub bundles: Vec<(&'a Bundle, &'a Functions<'a>)>,
    pub findings: &'a [Finding],
    /// What the table says of attempts.
    pub tried: Vec<Line>,
    pub branches: &'a Branches,
    pub calls: u64,
    /// How long it took, and with what seed.
    pub extent: String,
    /// What the table says of the bundles and of the suite's own probes.
    pub remarks: Vec<Line>,
}

pub fn page(searched: Searched) -> Vec<u8> {
    let Searched { status, findings, branches, .. } = searched;
    let is_diff = searched.bundles.len() > 1;
    let labels: &[_] = if is_diff { &[Some("old"), Some("new")] } else { &[None] };
    let entered: HashSet<_> = branches.taken.iter().map(|it| (it.bundle, &*it.path, &*it.function)).collect();
    // Of any other file nothing is known: it may not have been traced.
    let traced: HashSet<_> = entered.iter().map(|&(bundle, path, _)| (bundle, path)).collect();
    let source = |(&label, (bundle, functions)): (&Option<&'static str>, (_, &Functions))| {
        let was_called = |index: usize| {
            let function = &functions.all[index];
            let path = function.path.as_str();
            traced
                .contains(&(label, path))
                .then(|| entered.contains(&(label, path, &*function.definition.dotted)))
        };
        Source::of(label.unwrap_or("f"), bundle, functions, was_called)
    };
    let mut sources: Vec<Source> = labels.iter().zip(searched.bundles.clone()).map(source).collect();

    let mut cards = Html::default();
    for group in findings.chunk_by(|a, b| a.change == b.change) {
        cards.add(
            group[0].change.map(|it| html!("<h3>{}<span class=faint>{}</span></h3>", it.said(), group.len())),
        );
        group.iter().for_each(|it| cards.add(finding(it, &mut sources[0])));
    }
    let unreached = unreached(branches, &mut sources);
    let noun = if is_diff { "difference" } else { "finding" };
    let mut sections = vec![
        ("remarks", "What held it back", remarks(searched.remarks)),
        ("findings", if is_diff { "Differences" } else { "Findings" }, cards),
        ("tried", "What the code tried", remarks(searched.tried)),
        ("branches", "Branches never reached", unreached),
    ];
    let titles: &[_] =
        if is_diff { &[("old", "Old source"), ("new", "New source")] } else { &[("source", "Source")] };
    sections.extend(titles.iter().zip(sources).map(|(&(id, title), source)| (id, title, source.finish())));

    let figure = |tone, value, label: &str, share| Figure { tone, value, label: label.into(), share };
    let Branches { reached, total, .. } = *branches;
    let page = Page {
        command: if is_diff { "diff" } else { "hunt" },
        suite: searched.suite,
        status,
        headline: match (findings.len(), status) {
            (0, Status::Pass) => format!("The search came upon no {noun}."),
            (0, Status::Blocked) => format!("There is no {noun}, but something else is wrong."),
            (0, _) => format!("There is no {noun}, but the search was held back."),
            (all, _) if is_diff => format!("The two bundles answer {} differently.", count(all, "input")),
            (all, _) => {
                format!("The search found {} that the suite had not thought of.", count(all, "input"))
            }
        },
        digests: labels
            .iter()
            .zip(&searched.bundles)
            .map(|(it, (bundle, _))| (it.unwrap_or("bundle"), bundle.digest()))
            .collect(),
        figures: vec![
            figure(
                tone_of(status),
                findings.len().to_string(),
                &format!("{noun}{}", if findings.len() == 1 { "" } else { "s" }),
                None,
            ),
            figure(Tone::Plain, searched.calls.to_string(), &format!("calls {}", searched.extent), None),
            figure(Tone::Plain, format!("{reached} of {total}"), "branches reached", Some((reached, total))),
        ],
        sections,
        caveat: "A search shows what it found, and never that there is nothing more. Each input here was confirmed from \
                 a fresh state. Branches are reported by the subject, and a hostile validator could forge them.",
    };
    page.finish()
}

fn finding(it: &Finding, source: &mut Source) -> Html {
    let tone = if it.kind == Kind::Surprise { Tone::Unsure } else { Tone::Bad };
    let kind = badge(tone, format!("{:?}", it.kind).to_lowercase());
    let sentence = prose(&match it.message.strip_prefix("its ") {
        Some(rest) => format!("Its {rest}."),
        None => format!("It {}.", it.message),
    });
    let place = it.place.as_ref().map(|place| {
        let note = html!(
            "<aside class={}>{} <code>{}</code><div>{}</div></aside>",
            class(tone),
            kind,
            it.shown,
            sentence
        );
        html!(" {}", source.note(&place.path, place.line, note))
    });
    let answer = |label: &str, shown: &Option<Shown>| {
        shown.as_ref().map(|it| html!("<dt>{}</dt><dd><code>{}</code></dd>", label, it.text))
    };
    let answers = [
        answer("old", &it.old),
        answer("new", &it.new),
        answer("it", &it.answer),
        answer(if it.kind == Kind::Property { "the reference" } else { "elsewhere it" }, &it.other),
    ];
    // The call above is cut short, and a suite writes values in another way.
    let args: Vec<_> = it.args.iter().map(ToString::to_string).collect();
    let kwargs = it
        .kwargs
        .0
        .iter()
        .map(|(name, value)| format!("\nkwargs.{} = {value}", probate_common::json::quoted(name)));
    let whole =
        crate::search::spelling::ascii(&format!("args = [{}]{}", args.join(", "), String::from_iter(kwargs)));
    let points: Vec<_> = it.growth.iter().map(|it| (it.size as u64, it.steps, it.is_cut_off)).collect();
    html!(
        "<div class='card finding {}'><div>{} <code>{}</code></div>{}{}{}\
         <details><summary class=faint>The whole input, as a suite writes it</summary><pre class=seen>{}</pre></details></div>\n",
        class(tone),
        kind,
        it.shown,
        it.change.is_none().then(|| html!("<p>{}{}</p>", sentence, place)),
        wrapped(answers.into_iter().collect(), |all| html!("<dl>{}</dl>", all)),
        plot::of(&points),
        whole,
    )
}

fn unreached(branches: &Branches, sources: &mut [Source]) -> Html {
    let mut rows = Html::default();
    for (index, way) in branches.unreached.iter().enumerate() {
        let outcome = if matches!(way.outcome, "true" | "false") { way.outcome } else { "entered" };
        let said = html!("<code>{}</code> was never {}", way.text, outcome);
        let source = &mut sources[usize::from(way.bundle == Some("new"))];
        let link = source.note(&way.path, way.line, html!("<aside class=plain>{}</aside>", said));
        rows.add((index < MAX_BRANCHES).then(|| {
            let label = way.bundle.map(|it| format!("{it} "));
            html!(
                "<tr><td>{}{}<br><span class=faint>{}</span></td><td>{}</td></tr>\n",
                label,
                link,
                way.function,
                said
            )
        }));
    }
    wrapped(rows, |rows| {
        html!(
            "<p>No input took these ways, so nothing is known of what lies behind them. Read that code.</p>\
             <table class='card edits'><tr><th>Where</th><th>Branch</th></tr>\n{}</table>{}",
            rows,
            more(branches.unreached.len(), MAX_BRANCHES)
        )
    })
}
