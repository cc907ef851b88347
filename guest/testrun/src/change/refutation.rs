//! The facts of a record that its own runs refute.

use std::collections::HashSet;

use probate_protocol::testrun::comparison::{Comparison, Role, Side, Tree, Verdict};

use super::{
    conventions,
    host::{beneath, join},
    purpose::{self, Aim},
    script,
    seen::Seen,
};
use crate::command::file_name;

/// `seen` has the runs of each suite.
pub fn refuted(record: &Comparison, seen: &[Vec<Seen>]) -> Vec<String> {
    let (mut found, mut receipts) = (Vec::new(), HashSet::new());
    let commit = record.base.as_ref().map_or("", |it| &it.commit);
    let in_scripts = || record.suites.chunk_by(script::is_continued);
    let scripts: Vec<_> = in_scripts().map(script::of).collect();
    let whole = purpose::of_comparison(commit, &record.asked, &scripts, record.shared.as_ref());
    let planned = |run: &Seen| run.request.as_ref().and_then(|it| it.command.as_ref()?.purpose);
    let has_purposes = seen.iter().flatten().any(|it| planned(it).is_some());
    let siblings = in_scripts().flat_map(|runners| std::iter::repeat_n(runners, runners.len()));
    for ((suite, seen), siblings) in record.suites.iter().zip(seen).zip(siblings) {
        if suite.only_in == Some(Side::Head)
            && (suite.name.is_empty() || suite.runs.iter().any(|it| it.of != Tree::Head))
        {
            found.push("a command that the base has too is said to be the change's alone".into());
        }
        if record.asked.hunks && record.verdict == Verdict::Passed {
            let known: HashSet<_> =
                suite.hunks.iter().map(|it| &it.file).chain(&suite.without_hunks).collect();
            let lacking = suite.files.iter().filter(|it| it.role != Role::Tests && !known.contains(&it.path));
            found.extend(lacking.map(|it| format!("the hunks of {} are not accounted for", it.path)));
        }
        for (at, (run, own)) in suite.runs.iter().zip(seen).enumerate() {
            let mut unless = |holds: bool, fault: &str| {
                found.extend((!holds).then(|| format!("the run {} {fault}", run.name)))
            };
            let is_in_copy = run.of != Tree::Head && !run.stored;
            unless(!run.stored || run.of == Tree::Base, "is said to be stored, and only the base's can be");
            unless(at > 0 || run.of == Tree::Head, "comes first, and is not the change's own");
            unless(run.stored || receipts.insert(run.receipt_sha256.to_string()), "is a copy of another");
            unless(
                run.of == Tree::Head
                    || run.stored
                    || own.execution.resolved_root != seen[0].execution.resolved_root,
                "was made in the checkout",
            );
            let aim =
                Aim { of: run.of, hunk: run.hunk, selection: run.selection, swapped: run.swapped.clone() };
            // A record that is cut short before the files are sorted has none, and does not pass.
            let lacks_files = run.of == Tree::Base && suite.files.is_empty() && !suite.obstacles.is_empty();
            unless(
                run.stored
                    || lacks_files
                    || !has_purposes
                    || planned(own) == Some(purpose::of_run(whole, suite, suite.files.iter(), at, &aim)),
                "was made for another tree or turn, or for other suites, flags, files or hunks than the record has",
            );
            let commit = own.commit.as_ref().map(|it| &it.id);
            let is_of_base = commit == record.base.as_ref().map(|it| &it.commit);
            unless(
                is_of_base || own.request.is_some() && (!is_in_copy || commit.is_none()),
                "is not of the base's commit",
            );
            let runners = own.request.as_ref().map_or(1, |it| it.runners()) as usize;
            let is_there = match run.of {
                Tree::Head => siblings.get(runners.saturating_sub(1)).is_some_and(|it| {
                    it.only_in != Some(Side::Base)
                        && (runners == 1 || it.name.ends_with(&format!("+{runners}")))
                }),
                Tree::Base => runners <= siblings.iter().filter(|it| it.only_in != Some(Side::Head)).count(),
                _ => true,
            };
            unless(
                record.verdict != Verdict::Passed || is_there,
                "is of a script with more runners than the record has",
            );
            if run.of == Tree::Base {
                let located: HashSet<&str> = own.tests().iter().map(|it| &*it.file).collect();
                let holding: HashSet<String> =
                    located.into_iter().map(|it| join(&suite.folder, it)).collect();
                let is_test = |path: &str| {
                    conventions::is_test(file_name(path))
                        && beneath(&suite.folder, path).is_some_and(conventions::is_test)
                };
                for file in
                    suite.files.iter().filter(|it| it.role == Role::Code && holding.contains(&it.path))
                {
                    unless(
                        !is_test(&file.path),
                        &format!("has tests in {}, which is said to be code", file.path),
                    );
                }
            }
        }
    }
    found
}
