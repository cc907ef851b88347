//! The mutants that no probe noticed: counted in a table, and each under its own line of the source.

use probate_common::wording::{count, shorten};
use probate_protocol::bundle::Tone;
use probate_python::edits::Kind;

use super::{
    frame::{badge, class, more, wrapped},
    html::Html,
    source::Source,
};
use crate::{
    mutation,
    records::result::{MutationRecord, Offer, Survivor},
};

const MAX_IN_PLACE: usize = 5000;
/// Of a line, on each side of an edit.
const CONTEXT_BYTES: usize = 100;

pub fn section(mutation: &MutationRecord, source: &mut Source) -> Html {
    if let Some(reason) = &mutation.reason {
        return html!("<p>There is no score: {}.</p>", reason);
    }
    let mut all: Vec<&Survivor> =
        mutation.survivors.iter().chain(&mutation.excused).take(MAX_IN_PLACE).collect();
    all.sort_by_key(|it| (&it.path, it.line, it.column));
    let mut row = |group: &[&Survivor]| {
        let mut links = Vec::new();
        for on_a_line in group.chunk_by(|a, b| a.line == b.line) {
            let (Survivor { path, line, .. }, text) = (on_a_line[0], source.text(&on_a_line[0].path)?);
            let mutants: Html = on_a_line.iter().map(|it| in_place(it, text)).collect();
            let tone =
                if on_a_line.iter().all(|it| it.reason.is_some()) { Tone::Plain } else { Tone::Unsure };
            links.push(source.note(path, *line, html!("<aside class={}>{}</aside>", class(tone), mutants)));
        }
        let excused = group.iter().filter(|it| it.reason.is_some()).count();
        let offers =
            mutation.offered.as_ref().map(|_| group.iter().filter(|it| it.change.offer.is_some()).count());
        Some(html!(
            "<tr><td><code>{}</code></td><td>{}</td><td>{}{}</td>{}</tr>\n",
            group[0].function,
            links.first(),
            group.len() - excused,
            (excused > 0).then(|| format!(", and {excused} excused")),
            offers.map(|count| html!("<td>{}</td>", count)),
        ))
    };
    let rows = all.chunk_by(|a, b| (&a.path, &a.function) == (&b.path, &b.function)).map(&mut row).collect();
    let table = wrapped(rows, |rows| {
        let offers = mutation.offered.as_ref().map(|_| html!("<th>With an input that catches it</th>"));
        html!(
            "<table class=card><tr><th>In</th><th>From</th><th>Survived</th>{}</tr>\n{}</table>",
            offers,
            rows
        )
    });
    let offered = mutation.offered.as_ref().filter(|it| it.probes > 0).map(|it| {
        html!(
            "<details class='card file'><summary>{} to add to the suite, once you have checked each answer</summary>\
             <pre class=seen>{}</pre></details>",
            count(it.probes, "probe"),
            it.saved
        )
    });
    html!(
        "<p>{}{}.</p><p class=faint>A mutant is the code with one small edit. It survives if no probe notices. \
         Each survivor stands under its line in the source.</p>{}{}{}",
        mutation::tally(mutation),
        mutation::standing(mutation).map(|it| format!(": {it}")),
        table,
        more(mutation.survivors.len() + mutation.excused.len(), MAX_IN_PLACE),
        offered,
    )
}

fn in_place(it: &Survivor, text: &str) -> Html {
    let (tone, label) =
        if it.reason.is_some() { (Tone::Plain, "excused") } else { (Tone::Unsure, "survived") };
    let offer = it.change.offer.as_ref().map(|Offer { call, original, mutant }| {
        html!(
            "<span>Try <code>{}</code>: it <code>{}</code>, and the mutant <code>{}</code></span>",
            call,
            original,
            mutant
        )
    });
    html!(
        "<div class=mutant>{}<pre>{}</pre><small>{}, column {}</small>{}{}</div>",
        badge(tone, label),
        edit(it, text),
        it.kind.to_string(),
        it.column,
        offer,
        it.reason.as_ref().map(|reason| html!("<span>{}</span>", reason)),
    )
}

/// Its line, with what goes struck out and what comes put in.
fn edit(Survivor { change, kind, .. }: &Survivor, text: &str) -> Html {
    let (before, after) = (&text[..change.range.start], &text[change.range.end..]);
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..];
    let before = before.rsplit('\n').next().unwrap_or_default().trim_start();
    let after = after[..after.floor_char_boundary(CONTEXT_BYTES)].split('\n').next().unwrap_or_default();
    let whole = &text[change.range.clone()];
    let old = match whole.split_once('\n') {
        Some((first, _)) => shorten(first, 2 * CONTEXT_BYTES) + " ...",
        None => shorten(whole, 2 * CONTEXT_BYTES),
    };
    let new = match kind {
        Kind::NegateCondition => return html!("{}<ins>not (</ins>{}<ins>)</ins>{}", before, old, after),
        Kind::ReturnTrue => "True",
        Kind::ReturnFalse => "False",
        Kind::ReturnNone => "None",
        _ => change.texts.as_ref().map_or("", |(_, new)| new),
    };
    let old = (!old.is_empty()).then(|| html!("<del>{}</del>", old));
    html!("{}{}{}{}", before, old, (!new.is_empty()).then(|| html!("<ins>{}</ins>", new)), after)
}
