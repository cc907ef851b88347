//! The bundle's Python files: each line, whether it ran, and the notes that belong under it.

use std::{collections::BTreeMap, ops::Range};

use probate_common::wording::count;
use probate_python::{
    Module,
    colours::{self, Colour},
};

use super::html::Html;
use crate::manifest::Bundle;

/// Beyond this a browser labours. The files in which something happened come first.
const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_LINE_BYTES: usize = 2000;
/// A longer stretch in which nothing ran is folded, but for a line at each end.
const MAX_IDLE_LINES: usize = 30;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Unknown,
    Ran,
    Missed,
}

pub struct Source<'a> {
    /// Keeps the ids of two bundles apart.
    tag: &'static str,
    files: BTreeMap<&'a str, File<'a>>,
}

pub struct File<'a> {
    number: usize,
    pub module: &'a Module,
    /// By line, from 0.
    states: Vec<State>,
    notes: BTreeMap<u32, Html>,
    /// What its heading says after its name.
    pub summary: Html,
}

impl<'a> Source<'a> {
    pub fn of(tag: &'static str, bundle: &'a Bundle) -> Self {
        let file = |(number, module): (usize, &'a Module)| File {
            number,
            module,
            states: vec![State::Unknown; module.text.lines().count()],
            notes: BTreeMap::new(),
            summary: Html::default(),
        };
        let files = bundle.modules.values().enumerate().map(file);
        Self { tag, files: bundle.modules.keys().map(|path| path.as_str()).zip(files).collect() }
    }

    pub fn file(&mut self, path: &str) -> Option<&mut File<'a>> {
        self.files.get_mut(path)
    }

    /// Puts `note` under a line, and gives a link to it.
    pub fn note(&mut self, path: &str, line: u32, note: Html) -> Html {
        let (tag, name) = (self.tag, path.rsplit('/').next().unwrap_or(path));
        let Some(file) = self.file(path) else { return html!("{}:{}", name, line) };
        file.notes.entry(line).or_default().add(note);
        html!("<a href=#{}{}-{}>{}:{}</a>", tag, file.number, line, name, line)
    }

    /// `legend` says what it means that a line ran, and that it did not.
    pub fn finish(self, [ran, missed]: [&str; 2]) -> Html {
        let mut files: Vec<_> = self.files.iter().filter(|(_, it)| !it.states.is_empty()).collect();
        files.sort_by_key(|(_, file)| (file.notes.is_empty(), !file.has_run()));
        let (mut html, mut room, mut left_out) = (Html::default(), MAX_SOURCE_BYTES, 0);
        for (index, (path, file)) in files.into_iter().enumerate() {
            let is_open = index == 0 || !file.notes.is_empty();
            match room.checked_sub(file.module.text.len()) {
                Some(left) => room = left,
                None if is_open || file.has_run() => {}
                None => {
                    left_out += 1;
                    continue;
                }
            }
            html.add(html!(
                "<details class='card file'{}><summary><code>{}</code><span class=faint>{}</span></summary>\
                 <div class=code>\n{}</div></details>\n",
                is_open.then_some(" open"),
                path.strip_prefix("source_modules/").unwrap_or(path),
                file.summary,
                file.lines(self.tag),
            ));
        }
        super::frame::wrapped(html, |files| {
            let cut = (left_out > 0).then(|| {
                html!(
                    "<p class=faint>To keep the page small, it lacks {} in which nothing ran.</p>",
                    count(left_out, "file")
                )
            });
            html!(
                "<p class=legend><span class=r>{}</span><span class=m>{}</span></p>\n{}{}",
                ran,
                missed,
                files,
                cut
            )
        })
    }
}

impl File<'_> {
    /// The lines are counted from 1, and `last` is one of them.
    pub fn mark(&mut self, first: u32, last: u32, state: State) {
        let lines = self.states.iter_mut().take(last as usize).skip((first as usize).saturating_sub(1));
        lines.for_each(|it| *it = state);
    }

    fn has_run(&self) -> bool {
        self.states.contains(&State::Ran)
    }

    fn lines(&self, tag: &str) -> Html {
        let text = &self.module.text;
        let (colours, mut start) = (colours::of(text), 0);
        let mut rows = Vec::new();
        for ((line, state), number) in text.split('\n').zip(&self.states).zip(1u32..) {
            let code = coloured(text, start..start + line.floor_char_boundary(MAX_LINE_BYTES), &colours);
            start += line.len() + 1;
            let note = self.notes.get(&number);
            let class = match state {
                State::Unknown => "",
                State::Ran => " class=r",
                State::Missed => " class=m",
            };
            let row = html!(
                "<p{}{}><b>{}</b><code>{}{}</code></p>{}\n",
                class,
                note.map(|_| html!(" id={}{}-{}", tag, self.number, number)),
                number,
                code,
                (line.len() > MAX_LINE_BYTES).then(|| html!("<kbd>cut short</kbd>")),
                note,
            );
            rows.push((*state == State::Ran || note.is_some(), row));
        }
        let stretch = |rows: &[(bool, Html)]| {
            let all = |rows: &[(bool, Html)]| Html::from_iter(rows.iter().map(|(_, row)| row));
            match rows {
                [(false, first), between @ .., (_, last)] if rows.len() > MAX_IDLE_LINES => html!(
                    "{}<details class=fold><summary>{} more lines</summary>\n{}</details>{}",
                    first,
                    between.len(),
                    all(between),
                    last
                ),
                _ => all(rows),
            }
        };
        let is_idle = rows.iter().all(|(is_busy, _)| !is_busy);
        rows.chunk_by(|a, b| !is_idle && a.0 == b.0).map(stretch).collect()
    }
}

fn coloured(text: &str, line: Range<usize>, colours: &[(Range<usize>, Colour)]) -> Html {
    let (mut html, mut at) = (Html::default(), line.start);
    let first = colours.partition_point(|(range, _)| range.end <= line.start);
    for (range, colour) in colours[first..].iter().take_while(|(range, _)| range.start < line.end) {
        let range = range.start.max(at)..range.end.min(line.end);
        let class = match colour {
            Colour::Keyword => "k",
            Colour::String => "s",
            Colour::Number => "n",
            Colour::Comment => "c",
            Colour::Defined => "d",
        };
        html.add(html!("{}<i class={}>{}</i>", &text[at..range.start], class, &text[range.clone()]));
        at = range.end;
    }
    html.add(&text[at..line.end]);
    html
}
