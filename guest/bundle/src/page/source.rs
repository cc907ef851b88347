//! The bundle's Python files: each line, whether it ran, and the notes that belong under it.

use std::{collections::BTreeMap, ops::Range};

use probate_common::wording::count;
use probate_python::{
    Module,
    colours::{self, Colour},
};

use super::html::Html;
use crate::{live::coverage::Functions, manifest::Bundle};

/// Beyond this a browser labours. The files in which something happened come first.
const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_ROWS: usize = 100_000;
const MAX_LINE_BYTES: usize = 2000;
/// A longer stretch in which nothing ran is folded, but for a line at each end.
const MAX_IDLE_LINES: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unknown,
    Ran,
    Missed,
}

pub struct Source<'a> {
    /// Keeps the ids of two bundles apart.
    tag: &'static str,
    files: BTreeMap<&'a str, File<'a>>,
}

struct File<'a> {
    number: usize,
    module: &'a Module,
    /// By line, from 0.
    states: Vec<State>,
    notes: BTreeMap<u32, Html>,
    /// How many of its functions were called, and how many it has.
    called: (usize, usize),
}

impl<'a> Source<'a> {
    /// `was_called` gives nothing for a function that was not watched.
    pub fn of(
        tag: &'static str,
        bundle: &'a Bundle,
        functions: &Functions,
        was_called: impl Fn(usize) -> Option<bool>,
    ) -> Self {
        let file = |(number, module): (usize, &'a Module)| File {
            number,
            module,
            states: vec![State::Unknown; module.text.lines().count()],
            notes: BTreeMap::new(),
            called: (0, 0),
        };
        let files = bundle.modules.values().enumerate().map(file);
        let mut files: BTreeMap<_, _> = bundle.modules.keys().map(|path| path.as_str()).zip(files).collect();
        // An inner function comes after the one that holds it.
        for (index, function) in functions.all.iter().enumerate() {
            let Some(file) = files.get_mut(function.path.as_str()) else { continue };
            let (first, last) =
                (function.definition.first_line, file.module.lines.number(function.definition.end));
            let Some(was_called) = was_called(index) else { continue };
            let state = if was_called { State::Ran } else { State::Missed };
            file.states.iter_mut().take(last as usize).skip(first as usize - 1).for_each(|it| *it = state);
            file.called = (file.called.0 + usize::from(state == State::Ran), file.called.1 + 1);
        }
        Self { tag, files }
    }

    pub fn text(&self, path: &str) -> Option<&'a str> {
        Some(&self.files.get(path)?.module.text)
    }

    /// Puts `note` under a line, and gives a link to it.
    pub fn note(&mut self, path: &str, line: u32, note: Html) -> Html {
        let (tag, name) = (self.tag, path.rsplit('/').next().unwrap_or(path));
        let Some(file) = self.files.get_mut(path) else { return html!("{}:{}", name, line) };
        file.notes.entry(line).or_default().add(note);
        html!("<a href=#{}{}-{}>{}:{}</a>", tag, file.number, line, name, line)
    }

    pub fn finish(self) -> Html {
        let mut files: Vec<_> = self.files.iter().filter(|(_, it)| !it.states.is_empty()).collect();
        files.sort_by_key(|(_, file)| (file.notes.is_empty(), !file.has_run()));
        let (mut html, mut room, mut left_out) = (Html::default(), (MAX_SOURCE_BYTES, MAX_ROWS), 0);
        for (index, (path, file)) in files.into_iter().enumerate() {
            let is_open = index == 0 || !file.notes.is_empty();
            let left = room.0.checked_sub(file.module.text.len()).zip(room.1.checked_sub(file.states.len()));
            room = left.unwrap_or(room);
            let lines = match left {
                Some(_) => file.lines(self.tag, true),
                None if is_open || file.has_run() => file.lines(self.tag, false),
                None => {
                    left_out += 1;
                    continue;
                }
            };
            let abridged = left.is_none().then(|| {
                html!("<p class=faint>To keep the page small, only lines with a note are shown.</p>")
            });
            html.add(html!(
                "<details class='card file'{}><summary><code>{}</code><span class=faint>{}</span></summary>\
                 {}<div class=code>\n{}</div></details>\n",
                is_open.then_some(" open"),
                path.strip_prefix("source_modules/").unwrap_or(path),
                (file.called.1 > 0).then(|| format!(
                    "{} of {} called",
                    file.called.0,
                    count(file.called.1, "function")
                )),
                abridged,
                lines,
            ));
        }
        super::frame::wrapped(html, |files| {
            let cut = (left_out > 0).then(|| {
                html!(
                    "<p class=faint>To keep the page small, it lacks {} in which nothing ran.</p>",
                    count(left_out, "file")
                )
            });
            let legend = html!(
                "<span class=r>a function that was called</span><span class=m>one that never was</span>"
            );
            html!("<p class=legend>{}</p>\n{}{}", legend, files, cut)
        })
    }
}

impl File<'_> {
    fn has_run(&self) -> bool {
        self.states.contains(&State::Ran)
    }

    fn lines(&self, tag: &str, is_whole: bool) -> Html {
        let text = &self.module.text;
        let (colours, mut start) = (if is_whole { colours::of(text) } else { Vec::new() }, 0);
        let mut rows = Vec::new();
        for ((line, state), number) in text.split('\n').zip(&self.states).zip(1u32..) {
            let (begins, note) = (start, self.notes.get(&number));
            start += line.len() + 1;
            if !is_whole && note.is_none() {
                continue;
            }
            let code = coloured(text, begins..begins + line.floor_char_boundary(MAX_LINE_BYTES), &colours);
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
