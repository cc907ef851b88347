//! What every page has: the verdict, a few figures, and its sections.

use probate_common::Status;
use probate_protocol::{
    Sha256,
    bundle::{Line, PAGE_START, Tone},
};

use super::html::{Html, Part};

pub struct Page<'a> {
    pub command: &'static str,
    /// A suite's id, which is plain.
    pub suite: &'a str,
    pub status: Status,
    pub headline: String,
    pub digests: Vec<(&'static str, Option<Sha256>)>,
    pub figures: Vec<Figure>,
    /// Each has an id and a title. An empty one is left out.
    pub sections: Vec<(&'static str, &'static str, Html)>,
    /// What the page does not show.
    pub caveat: &'a str,
}

pub struct Figure {
    pub tone: Tone,
    pub value: String,
    pub label: String,
    /// A part and its whole, for a bar.
    pub share: Option<(usize, usize)>,
}

pub fn tone_of(status: Status) -> Tone {
    match status {
        Status::Pass => Tone::Good,
        Status::Incomplete => Tone::Unsure,
        Status::Blocked => Tone::Bad,
    }
}

pub fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Bad => "bad",
        Tone::Unsure => "unsure",
        Tone::Plain | Tone::Strong | Tone::Faint => "plain",
    }
}

pub fn badge(tone: Tone, text: impl Part) -> Html {
    html!("<span class='badge {}'>{}</span>", class(tone), text)
}

/// Lines that were made for the terminal, each with its label as a badge.
pub fn remarks(lines: Vec<Line>) -> Html {
    let row = |line: &Line| {
        let ((tone, label), rest) = line.split_first()?;
        let text: Html = rest.iter().map(|(_, text)| text).collect();
        Some(html!("<li>{}<span>{}</span></li>", badge(*tone, label.trim()), text))
    };
    wrapped(lines.iter().map(row).collect(), |rows| html!("<ul class='card remarks'>{}</ul>", rows))
}

/// A sentence that was made for the terminal, with what stands between backticks as code.
pub fn prose(text: &str) -> Html {
    if text.matches('`').count() % 2 == 1 {
        return html!("{}", text);
    }
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 { html!("<code>{}</code>", part) } else { html!("{}", part) }
    };
    text.split('`').enumerate().map(part).collect()
}

/// Nothing around nothing.
pub fn wrapped(inner: Html, wrap: impl FnOnce(Html) -> Html) -> Html {
    if inner.is_empty() { inner } else { wrap(inner) }
}

/// For a list that was cut short.
pub fn more(all: usize, shown: usize) -> Option<Html> {
    (all > shown)
        .then(|| html!("<p class=faint>And {} more, which <code>--json</code> lists.</p>", all - shown))
}

fn figure(Figure { tone, value, label, share }: &Figure) -> Html {
    let bar = share.map(|(part, whole)| {
        html!("<span class=bar><span style='width:{}%'></span></span>", part * 100 / whole.max(1))
    });
    html!(
        "<div class='card figure {}'><strong>{}</strong><span>{}</span>{}</div>",
        class(*tone),
        value,
        label,
        bar
    )
}

impl Page<'_> {
    pub fn finish(mut self) -> Vec<u8> {
        self.sections.retain(|(.., body)| !body.is_empty());
        let verdict = match self.status {
            Status::Pass => "pass",
            Status::Incomplete => "incomplete",
            Status::Blocked => "blocked",
        };
        let digest = |(label, digest): &(&str, Option<Sha256>)| {
            digest.map(|it| html!("<span>{} <code>{}</code></span>", label, it.to_string()))
        };
        let section = |(id, title, body): &(&str, &str, Html)| {
            html!("<section id={}>\n<h2>{}</h2>\n{}</section>\n", id, title, body)
        };
        html!(
            "{}<html lang=en>\n<meta charset=utf-8>\n\
             <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'; \
             base-uri 'none'; form-action 'none'\">\n\
             <meta name=viewport content='width=device-width, initial-scale=1'>\n\
             <title>{}: {} - probate {}</title>\n<style>\n{}</style>\n\
             <header class={}>\n<p class=command>probate {}</p>\n<h1>{}{}</h1>\n<p class=headline>{}</p>\n\
             <div class=figures>{}</div>\n</header>\n<nav><div>{}</div></nav>\n<main>\n{}</main>\n\
             <footer>\n<p>{}</p>\n<p class=digests>{}</p>\n</footer>\n</html>\n",
            Html::fill(PAGE_START, &[]),
            self.suite,
            verdict,
            self.command,
            Html::fill(include_str!("style.css"), &[]),
            class(tone_of(self.status)),
            self.command,
            self.suite,
            badge(tone_of(self.status), verdict),
            self.headline,
            Html::from_iter(self.figures.iter().map(figure)),
            Html::from_iter(self.sections.iter().map(|(id, title, _)| html!("<a href=#{}>{}</a>", id, title))),
            Html::from_iter(self.sections.iter().map(section)),
            self.caveat,
            Html::from_iter(self.digests.iter().map(digest)),
        )
        .into_bytes()
    }
}
