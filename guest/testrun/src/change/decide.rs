//! From a comparison's facts and runs to its findings: the first time, and again for `verify`.

use std::collections::{BTreeSet, HashMap, HashSet};

use probate_common::wording::count;
use probate_protocol::testrun::comparison::{Asked, Kind, Move, Role, Side, Suite, Tree, Weight};

use super::{
    conventions, doubts, fidelity,
    losses::{self, Sides},
    old_tests,
    pairing::{Name, Pairing},
    proof,
    seen::{Seen, State, Test},
    steps,
    weighing::{Wants, Weighing},
};

/// What else a caller learns of a suite.
#[derive(Default)]
pub struct Decided {
    pub wants: Wants,
    /// Places among the head's tests: of those that are new, or did not pass as the base has them.
    pub telling: BTreeSet<usize>,
}

/// The change's run that counts: the first, unless a retry passed.
pub fn head_of<'a>(suite: &Suite, seen: &'a [Seen]) -> Option<&'a Seen> {
    let heads = suite.runs.iter().zip(seen).filter(|(run, _)| run.of == Tree::Head).map(|(_, seen)| seen);
    heads.clone().find(|it| it.verdict == "PASSED").or(heads.clone().next())
}

/// Fills in all that follows from the runs. `seen` has one for each.
pub fn suite(suite: &mut Suite, seen: &[Seen], asked: &Asked, has_trees: bool) -> Decided {
    let facts = suite.clone();
    let mut into = Weighing { suite: &facts, seen, findings: Vec::new(), wants: Wants::default() };
    (suite.tally, suite.added, suite.moved, suite.proving) = Default::default();
    facts.obstacles.iter().for_each(|why| into.gap("the comparison", why));
    let telling = match (head_of(&facts, seen), into.all(Tree::Base).first(), facts.only_in) {
        (_, _, Some(Side::Base)) => {
            into.find(
                Kind::Removed,
                Weight::Lost,
                &facts.name,
                "the base has this suite, and the change does not",
            );
            BTreeSet::new()
        }
        (Some(head), base, only_in) => {
            suite.tally = count(head.tests().len(), "test");
            if base.is_none() && only_in.is_none() && facts.obstacles.is_empty() {
                into.gap("base", "the base was not run");
            }
            compare(&mut into, suite, base.copied(), head, asked, has_trees)
        }
        (None, ..) => {
            into.gap("head", "the change was not run");
            BTreeSet::new()
        }
    };
    suite.hunks = proof::hunks(&mut into, asked.shard);
    into.findings.sort_by_key(|it| (it.weight, it.kind));
    suite.findings = into.findings;
    Decided { wants: into.wants, telling }
}

fn compare(
    into: &mut Weighing,
    suite: &mut Suite,
    base: Option<&Seen>,
    head: &Seen,
    asked: &Asked,
    has_trees: bool,
) -> BTreeSet<usize> {
    let (runner, facts) = (&head.runner, into.suite);
    for (name, run) in [("head", Some(head)), ("base", base)] {
        if let Some(run) =
            run.filter(|it| !matches!(&*it.verdict, "PASSED" | "FAILED" | "FLAKY") || it.doubt.is_some())
        {
            into.gap(name, format!("the run of the {name} is UNKNOWN: {}", run.first_problem()));
        }
    }
    let is_unlike = |base: &&Seen| base.runner != *runner || base.observation.shard != head.observation.shard;
    if let Some(base) = base.filter(is_unlike) {
        let how = if base.runner == *runner {
            "of different shards".into()
        } else {
            format!("of {} and of {runner}", base.runner)
        };
        into.gap("base", format!("the runs are {how}"));
    }
    let base = base.filter(|it| !is_unlike(it) && it.verdict != "UNKNOWN" && it.doubt.is_none());
    let lenient = into.all(Tree::OldTestsNewSettings);
    let mut olds = if lenient.is_empty() { into.all(Tree::OldTests) } else { lenient };
    // One that crashed or hung by chance gives way to its retry.
    olds.sort_by_key(|it| !it.is_sound());
    let before = tests_of_base(base, olds.first().copied());
    let as_old = olds.first().map(|old| Pairing::of_same_tests(runner, &before, old.tests()));

    let were_tests_changed = facts.files.iter().any(|it| it.role != Role::Code);
    let renamed: HashMap<&str, &str> = facts.renamed.iter().map(|it| (&*it.from, &*it.to)).collect();
    let new_name = |_, test: &Test| {
        let name = Name::of(runner, &test.id);
        renamed.get(name.family).map(|to| format!("{to}{}", name.case).into())
    };
    let exact = Pairing::by_identity(runner, &before, head.tests());
    let is_all_there = exact.places.iter().all(Option::is_some);
    // Where the same test file gives another identity, the code or the moment is in it.
    let varies = |at: usize| {
        has_trees
            && as_old
                .as_ref()
                .map_or(!were_tests_changed, |it| it.twin(at).is_some_and(|it| it.id != before[at].id))
    };
    let pairing = exact
        .by(|at, _| Some(as_old.as_ref()?.twin(at)?.id.as_str().into()), |test| test.id.as_str().into())
        .by(new_name, |test| test.id.as_str().into())
        .by_move()
        .by_values()
        .by_family(varies)
        .by_file(|at| varies(at) && into.role_of(&before[at]).is_none());
    let sides = Sides { base: base.unwrap_or(head), head, before: &before, pairing: &pairing, has_trees };
    let is_old_whole = olds.first().map_or(!were_tests_changed, |old| old.names_every_test());
    let is_shared: Vec<bool> =
        before.iter().map(|it| matches!(into.role_of(it), Some(Role::Both | Role::Inseparable))).collect();
    let is_by_code = |at: usize| {
        has_trees
            && is_old_whole
            && as_old
                .as_ref()
                .is_none_or(|old| old.twin(at).map_or(!is_shared[at], |it| it.state.is_left_out()))
    };
    // Without a base to compare with, a failure of the head is a loss only where the change is judged as a whole.
    if base.is_some() || has_trees || facts.only_in.is_some() {
        losses::weigh(into, &sides, is_by_code);
    }
    if base.is_none() && facts.only_in.is_none() {
        return BTreeSet::new();
    }
    let added: BTreeSet<usize> = pairing.others().map(|(at, _)| at).collect();
    suite.added = added.iter().map(|at| head.tests()[*at].id.clone()).collect();
    let moved = before.iter().enumerate().filter_map(|(at, test)| {
        Some((test, pairing.twin(at).filter(|it| it.id != test.id && !varies(at))?))
    });
    suite.moved = moved.map(|(from, to)| Move { from: from.id.clone(), to: to.id.clone() }).collect();
    let Some(base) = base else { return BTreeSet::new() };
    suite.tally = format!("{} before, {} now", count(before.len(), "test"), head.tests().len());
    if !has_trees {
        if !base.names_every_test() {
            into.gap("base", format!("the base's run does not name all its tests: {}", base.first_problem()));
        }
        return BTreeSet::new();
    }
    flaky_in_head(into, head);
    if head.verdict == "FAILED" {
        return BTreeSet::new();
    }

    for file in facts.files.iter().filter(|it| it.role == Role::Inseparable) {
        let detail =
            "its tests could not be told from its code, so what the change does to them was not observed";
        into.find(Kind::NotSeparated, Weight::Unobserved, &file.path, detail).file = Some(file.path.clone());
    }
    let needed_settings = !into.all(Tree::OldTestsNewSettings).is_empty();
    for file in facts
        .files
        .iter()
        .filter(|it| needed_settings && it.role == Role::Setting && !it.path.ends_with("go.sum"))
    {
        let detail = "the base's tests do not load or pass on the new code without the change's settings, so what they do to the tests was not observed";
        into.find(Kind::NotSeparated, Weight::Unobserved, &file.path, detail).file = Some(file.path.clone());
    }
    steps::weigh(into, base, head, olds.first().copied());
    let has_new_code = facts
        .files
        .iter()
        .any(|it| it.role != Role::Tests || fidelity::accepts(&asked.accept, &facts.folder, &it.path));
    // Otherwise that tree is the head's, or the base's.
    let is_another_tree = were_tests_changed && (has_new_code || base.verdict != "PASSED" || !is_all_there);
    // The plans of those two cannot hold the roles, so a role that the name does not show needs a run whose plan does.
    let has_unusual_role = facts.files.iter().any(|it| {
        (it.role == Role::Tests) != conventions::is_test(conventions::name_from(&facts.folder, &it.path))
    });
    if olds.is_empty() && (is_another_tree || has_unusual_role) {
        into.wants.old_tests = true;
        into.gap(old_tests::NAME, "the base's tests were not run on the new code");
    }
    if base.is_cut_short() && olds.is_empty() && !into.control(None).is_some_and(Seen::is_sound) {
        into.gap("base", format!("the tests do not run in a copy of the checkout: {}", base.first_problem()));
    }
    old_tests::weigh(into, &sides, &olds);
    let as_written = as_old.as_ref().unwrap_or(&pairing);
    if as_old.is_some() || !were_tests_changed {
        losses::vanished_failures(into, &sides, as_written);
    }
    doubts::weigh(into, asked, &before, olds.first().unwrap_or(&head), |at| {
        as_written.twin(at).is_some_and(|it| it.state.passed())
    });
    let failed = |at: &usize| {
        before[*at].state == State::Failed
            || as_old.as_ref().and_then(|old| old.twin(*at)).is_some_and(|it| it.state == State::Failed)
    };
    let mut telling: BTreeSet<usize> =
        (0..before.len()).filter(failed).filter_map(|at| pairing.places[at]).collect();
    let confirm = asked.require_new_test || base.has_failed_test();
    suite.proving = proof::proving(into, head, &added, confirm);
    telling.extend(added);
    telling
}

/// A file that did not load at the base may load with the new code, and show its tests.
fn tests_of_base(base: Option<&Seen>, old: Option<&Seen>) -> Vec<Test> {
    let mut tests = base.map_or(Vec::new(), |it| it.tests().to_vec());
    if let Some((base, old)) = base.filter(|it| it.is_cut_short()).zip(old) {
        let pairing = Pairing::of_same_tests(&base.runner, base.tests(), old.tests());
        let unseen = pairing.others().filter(|(_, it)| !it.state.is_left_out());
        tests.extend(unseen.map(|(_, it)| Test { state: State::NoResult, ..it.clone() }));
    }
    tests
}

fn flaky_in_head(into: &mut Weighing, head: &Seen) {
    let earlier =
        into.all(Tree::Head).into_iter().filter(|it| head.verdict == "PASSED" && it.verdict != "PASSED");
    let mut said = HashSet::new();
    for test in earlier.flat_map(Seen::tests).filter(|it| it.state == State::Failed && said.insert(&it.id)) {
        into.find_in(
            Kind::Flaky,
            Weight::Unobserved,
            test,
            "failed in the change's own run, and passed on a retry",
        );
    }
}
