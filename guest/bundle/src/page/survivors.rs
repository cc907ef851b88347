//! The mutants that no probe noticed: in a table, and each under its own line of the source.

use probate_common::wording::shorten;
use probate_protocol::bundle::Tone;
use probate_python::edits::Kind;

use super::{
    frame::{badge, more, wrapped},
    html::Html,
    source::Source,
};
use crate::{
    mutation,
    records::result::{MutationRecord, Survivor},
};

const MAX_LISTED: usize = 200;
const MAX_IN_PLACE: usize = 5000;
/// Of a line, on each side of an edit.
const CONTEXT_BYTES: usize = 100;

pub fn section(mutation: &MutationRecord, source: &mut Source) -> Html {
    if let Some(reason) = &mutation.reason {
        return html!("<p>There is no score: {}.</p>", reason);
    }
    let mut rows = Html::default();
    for (index, it) in mutation.survivors.iter().chain(&mutation.excused).enumerate().take(MAX_IN_PLACE) {
        let Some(text) = source.text(&it.path) else { continue };
        let (tone, label) =
            if it.reason.is_some() { (Tone::Plain, "excused") } else { (Tone::Unsure, "survived") };
        let edit = edit(it, text);
        let note = html!(
            "<aside class={}>{} <span class=faint>{}, column {}</span><pre>{}</pre>{}</aside>",
            super::frame::class(tone),
            badge(tone, label),
            it.kind.to_string(),
            it.column,
            edit,
            it.reason.as_ref().map(|reason| html!("<div>{}</div>", reason)),
        );
        let link = source.note(&it.path, it.line, note);
        rows.add((index < MAX_LISTED).then(|| {
            html!(
                "<tr><td>{}<br><span class=faint>{}</span></td><td><pre>{}</pre>{}</td></tr>\n",
                link,
                it.function,
                edit,
                it.reason.as_ref().map(|reason| html!("{} {}", badge(tone, label), reason)),
            )
        }));
    }
    let table = wrapped(rows, |rows| {
        html!(
            "<table class='card edits'><tr><th>Where</th><th>An edit that no probe noticed</th></tr>\n{}</table>",
            rows
        )
    });
    html!(
        "<p>A mutant is the code with one small edit, which a good suite notices. {}{}.</p>{}{}",
        mutation::tally(mutation),
        mutation::standing(mutation).map(|it| format!(": {it}")),
        table,
        more(mutation.survivors.len() + mutation.excused.len(), MAX_LISTED),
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
