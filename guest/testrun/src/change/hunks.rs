//! Undoes each hunk of the code in turn. The tests that are likeliest to notice go first, and a run stops at a failure.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use probate_protocol::testrun::{
    Answer,
    comparison::{Change, Hunk, Outcome, Role, Tree},
};

use super::{
    changed::{Changed, Content},
    conventions::{self, stem},
    diff,
    graft::MANIFESTS,
    host::{beneath, join, parent, upwards},
    proof,
    purpose::Aim,
    seen::Seen,
    settings::Settings,
    source::{Language, extension, meanings},
    trial::Trial,
    weighing::{Wants, Weighing},
};
use crate::command::file_name;

/// Of the time of a whole run: a selection that saves less is not worth a start of the runner.
const MIN_SAVING: f64 = 0.4;

struct Undo {
    file: usize,
    /// The lines of the file's earlier text that take the place of these. Nothing where the whole file is one hunk.
    lines: Option<(Range<usize>, Range<usize>)>,
}

/// Its code as it was, with its tests as they are.
fn earlier(it: &Changed) -> Option<&str> {
    match &it.new {
        Content::Text(text) => Some(text),
        _ => it.base.as_deref(),
    }
}

fn of_file(it: &Changed, file: usize) -> Vec<Undo> {
    let language = Language::of(&it.file.path);
    let Some((old, new)) = earlier(it).zip(it.head.as_deref()) else {
        return vec![Undo { file, lines: None }];
    };
    let (was, is) = (meanings(old, language), meanings(new, language));
    if was.concat() == is.concat() && language.is_program() && language != Language::Python {
        return Vec::new();
    }
    let ends = if language.is_program() && language != Language::Python { &b""[..] } else { b"\n" };
    let said =
        |lines: &[Vec<u8>]| lines.iter().filter(|it| !it.is_empty()).cloned().collect::<Vec<_>>().join(ends);
    let places = diff::places(&old.lines().collect::<Vec<_>>(), &new.lines().collect::<Vec<_>>());
    let meaningful =
        places.into_iter().filter(|(before, after)| said(&was[before.clone()]) != said(&is[after.clone()]));
    meaningful
        .map(|lines| Undo { file, lines: Some(lines).filter(|_| it.file.change == Change::Modified) })
        .collect()
}

impl Undo {
    fn content(&self, it: &Changed) -> Content {
        let (Some((before, after)), Some(old), Some(new)) = (&self.lines, earlier(it), &it.head) else {
            return Content::Base;
        };
        let mut lines: Vec<&str> = new.split_inclusive('\n').collect();
        lines.splice(after.clone(), old.split_inclusive('\n').take(before.end).skip(before.start));
        let last = lines.len().saturating_sub(1);
        let ended = |(at, line): (usize, &&str)| {
            format!("{line}{}", if at == last || line.ends_with('\n') { "" } else { "\n" })
        };
        Content::Text(lines.iter().enumerate().map(ended).collect())
    }

    fn hunk(&self, it: &Changed) -> Hunk {
        let length = it.head.as_deref().map_or(0, |text| text.lines().count());
        let after = self.lines.as_ref().map_or(0..length, |(_, after)| after.clone());
        let (line, lines) = ((after.start + 1).min(length.max(1)) as u32, after.len() as u32);
        Hunk { file: it.file.path.clone(), line, lines, outcome: Outcome::NotTried, noticed_by: None }
    }
}

pub fn try_each(trial: &mut Trial, settings: &Settings, telling: &BTreeSet<usize>) -> Answer<()> {
    let is_code = |it: &Changed| {
        let is_note = |name: &&str| !name.contains('/') && name.ends_with(".txt");
        let name = beneath(&trial.suite.folder, &it.file.path).filter(|name| !is_note(name));
        // A package may have a part that is called `docs`, `setup` or `config`.
        let is_in_package = |name: &str| match extension(name) {
            "go" => conventions::is_document(name),
            "py" => {
                upwards(parent(name)).any(|it| {
                    !it.is_empty()
                        && trial.checkout.base.contains(&join(&trial.suite.folder, &join(it, "__init__.py")))
                }) && (conventions::is_document(name) || file_name(name) == "setup.py")
            }
            _ => upwards(parent(name)).any(|it| file_name(it) == "src") && name.contains(".config."),
        };
        let is_product = name.is_some_and(|it| {
            (!conventions::is_beside_the_code(it) || is_in_package(it)) && !MANIFESTS.contains(&file_name(it))
        });
        is_product
            && !matches!(it.file.role, Role::Tests | Role::Setting)
            && !settings.has_no_hunks(&it.file.path)
    };
    let code = trial.files.iter().enumerate().filter(|(_, it)| is_code(it));
    let undos: Vec<Undo> = code.flat_map(|(file, it)| of_file(it, file)).collect();
    trial.suite.hunks = undos.iter().map(|it| it.hunk(&trial.files[it.file])).collect();
    let tried: BTreeSet<usize> = undos.iter().map(|it| it.file).collect();
    let left_out =
        trial.files.iter().enumerate().filter(|(at, it)| it.file.role != Role::Tests && !tried.contains(at));
    trial.suite.without_hunks = left_out.map(|(_, it)| it.file.path.clone()).collect();
    trial.decide();
    let proving: BTreeSet<String> = trial.suite.proving.iter().map(|it| it.test.clone()).collect();
    let deadline =
        trial.host.order.budget_seconds.map(|it| trial.milliseconds.saturating_add(it.saturating_mul(1000)));
    // For each file, the first of its selections that has noticed something.
    let mut lucky: HashMap<usize, usize> = HashMap::new();
    for (at, undo) in undos.iter().enumerate() {
        let Hunk { file, line, outcome, .. } = trial.suite.hunks[at].clone();
        let mut stages =
            likeliest(trial.head()?, beneath(&trial.suite.folder, &file).unwrap_or(&file), telling);
        stages.drain(..lucky.get(&undo.file).map_or(0, |it| stages.len().min(*it)));
        let skipped = lucky.get(&undo.file).copied().unwrap_or(0);
        for (stage, tests) in stages.into_iter().map(Some).chain([None]).enumerate() {
            let left = deadline.map(|it| it.saturating_sub(trial.milliseconds));
            if outcome == Outcome::OtherShard || left == Some(0) {
                break;
            }
            if stage == 0 {
                trial.host.say(format!("without hunk {} of {}, {file}:{line}", at + 1, undos.len()));
            }
            let (selection, mut contents) = (tests.map(|it| trial.selection(it)), trial.contents(Tree::Hunk));
            contents[undo.file] = undo.content(&trial.files[undo.file]);
            let attempt = |trial: &mut Trial| {
                let mut drafted = trial.draft_in_copy(Tree::Hunk, &contents, selection)?;
                drafted.0.timeout_seconds =
                    drafted.0.timeout_seconds.min(left.map_or(u64::MAX, |it| it.div_ceil(1000)));
                trial.start(drafted, Aim { hunk: Some(at), selection, ..Tree::Hunk.into() })?;
                settle(trial, at)
            };
            let mut tried = attempt(trial)?;
            // A test that was not seen to fail without the whole change may have failed by chance.
            if settings.retries > 0 && tried.1.as_ref().is_some_and(|it| !proving.contains(it)) {
                tried = attempt(trial)?;
            }
            match tried.0 {
                Outcome::NotTried
                    if trial.seen.last().is_some_and(|it| it.has(&[crate::problem::Code::TimedOut])) =>
                {
                    break;
                }
                Outcome::NotTried => {}
                Outcome::Noticed if selection.is_some() => {
                    lucky.entry(undo.file).or_insert(skipped + stage);
                    break;
                }
                _ => break,
            }
        }
    }
    Ok(())
}

/// Makes the control that the hunk's last run needs.
fn settle(trial: &mut Trial, at: usize) -> Answer<(Outcome, Option<String>)> {
    loop {
        let mut weighing = Weighing {
            suite: &trial.suite,
            seen: &trial.seen,
            findings: Vec::new(),
            wants: Wants::default(),
        };
        let outcome = proof::outcome(&mut weighing, at);
        match weighing.wants.controls.pop() {
            Some(selection) => trial.run(Tree::Control, selection)?,
            None => return Ok(outcome),
        }
    }
}

/// Ever larger selections: the tests that the change brings, then those whose file is named after the code's.
fn likeliest(head: &Seen, file: &str, telling: &BTreeSet<usize>) -> Vec<BTreeSet<usize>> {
    let subject = match stem(file) {
        "__init__" | "index" | "mod" | "lib" => file_name(parent(file)),
        own => own,
    };
    let subject = subject.trim_start_matches('_').to_lowercase();
    let is_near = |at: &usize| {
        let test = &head.tests()[*at];
        test.file == file || !subject.is_empty() && stem(&test.file).to_lowercase().contains(&subject)
    };
    let near: BTreeSet<usize> =
        (0..head.tests().len()).filter(is_near).chain(telling.iter().copied()).collect();
    let time = |at: &usize| head.tests()[*at].milliseconds;
    let all: f64 = (0..head.tests().len()).map(|at| time(&at)).sum();
    let is_worth_it = |tests: &BTreeSet<usize>| match all > 0.0 {
        true => all - tests.iter().map(time).sum::<f64>() > MIN_SAVING * head.milliseconds() as f64,
        false => 2 * tests.len() <= head.tests().len(),
    };
    let mut stages = vec![telling.clone(), near];
    stages.dedup();
    stages.retain(|tests| !tests.is_empty() && is_worth_it(tests));
    stages
}
