//! The facts of a record that its own runs refute.

use std::collections::HashSet;

use probate_protocol::testrun::{
    command,
    comparison::{Comparison, Role, Side, Suite, Tree, Verdict},
};

use super::{
    conventions,
    host::{beneath, join},
    seen::Seen,
    trial,
};
use crate::command::file_name;

/// `seen` has the runs of each suite.
pub fn refuted(record: &Comparison, seen: &[Vec<Seen>]) -> Vec<String> {
    let (mut found, mut receipts) = (Vec::new(), HashSet::new());
    for (suite, seen) in record.suites.iter().zip(seen) {
        if suite.only_in == Some(Side::Head)
            && (suite.name.is_empty() || suite.runs.iter().any(|it| it.of != Tree::Head))
        {
            found.push("a command that the base has too is said to be the change's alone".into());
        }
        let siblings = record.suites.iter().filter(|it| script(it) == script(suite)).count();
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
            let commit = own.commit.as_ref().map(|it| &it.id);
            let is_of_base = commit == record.base.as_ref().map(|it| &it.commit);
            unless(
                is_of_base || own.request.is_some() && (!is_in_copy || commit.is_none()),
                "is not of the base's commit",
            );
            let runners = own.request.as_ref().map_or(1, trial::parts) as usize;
            unless(
                record.verdict != Verdict::Passed || runners <= siblings,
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

/// The runners of one script are the suites `test`, `test+2` and so on.
fn script(suite: &Suite) -> &str {
    suite.name.split('+').next().filter(|it| !it.is_empty()).unwrap_or(command::Suite::TYPED)
}
