//! Files that may be code, or helpers or data of the tests. The base's tests must pass with either version of such a
//! file, so that nothing rests on the guess.

use std::collections::HashSet;

use probate_protocol::testrun::comparison::{Asked, Change, File, Kind, Role, Tree, Weight};

use super::{
    changed::Changed,
    conventions::{self, is_source, stem},
    fidelity,
    git::Checkout,
    host::parent,
    pairing::Pairing,
    seen::{Seen, Test},
    source::{Language, extension, meaning},
    weighing::Weighing,
};

/// Each costs a run.
const MAX_DOUBTFUL: usize = 6;

/// The names by which the project's source can be imported.
pub fn modules(checkout: &Checkout) -> HashSet<&str> {
    let sources = checkout.base.iter().filter(|it| is_source(it));
    sources.flat_map(|it| parent(it).split('/').chain([stem(it)])).filter(|it| !it.is_empty()).collect()
}

pub fn asserts(text: &str) -> bool {
    ["assert", "AssertionError", "expect("].iter().any(|it| text.contains(it))
}

/// Whether only a test could tie this file to other code: it imports none of the project, or it asserts.
pub fn stands_apart(it: &Changed, modules: &HashSet<&str>) -> bool {
    let language = Language::of(&it.file.path);
    let imports_own = |line: &str| {
        let mut words = line.split(|it: char| !it.is_alphanumeric() && it != '_' && it != '-');
        ["import", "require(", "from "].iter().any(|it| line.contains(it))
            && (["from .", "'.", "\"."].iter().any(|it| line.contains(it))
                || words.any(|it| modules.contains(it)))
    };
    it.file.change == Change::Modified
        && matches!(language, Language::Python | Language::JavaScript)
        && it.texts().is_some_and(|(base, head)| {
            (asserts(base) || !base.lines().any(imports_own))
                && meaning(base, language) != meaning(head, language)
        })
}

/// `weak` and `data` are places among the files. One matters only beside another change that it could be made to agree
/// with, but data may also have been made to agree with a bug of the base.
pub fn mark(files: &mut [Changed], mut weak: Vec<usize>, data: &[usize], is_red: bool) {
    let is_tests = |it: &Changed| it.file.role == Role::Tests;
    let tests = files.iter().filter(|it| it.file.role != Role::Code).count();
    let is_code = |it: &Changed| !is_tests(it) && !conventions::is_beside_the_code(&it.file.path);
    let code = files.iter().filter(|it| is_code(it)).count();
    weak.retain(|at| {
        let it = &files[*at];
        it.file.change != Change::Added
            && if is_tests(it) { tests > 1 } else { code > usize::from(is_code(it)) }
    });
    data.iter().for_each(|at| files[*at].file.doubtful = is_red || code > 1);
    for (rank, at) in weak.into_iter().enumerate() {
        files[at].file.doubtful = rank < MAX_DOUBTFUL;
        if rank >= MAX_DOUBTFUL {
            files[at].file.role = Role::Inseparable;
        }
    }
}

fn is_data(file: &File) -> bool {
    file.role == Role::Code && !is_source(&file.path) && extension(&file.path) != "sh"
}

/// `sorted` is the run of the base's tests on the new code as the files were sorted, and `passes` says of a test of
/// `before` that it passes there.
pub fn weigh(
    into: &mut Weighing,
    asked: &Asked,
    before: &[Test],
    sorted: &Seen,
    passes: impl Fn(usize) -> bool,
) {
    let suite = into.suite;
    let is_open = |it: &&File| fidelity::is_in_doubt(&asked.accept, &suite.folder, it);
    let open: Vec<&File> = suite.files.iter().filter(is_open).collect();
    // Source may well be what mends a test of a red base, so only data is asked to be no part of the cure.
    let fault_of = |run: &Seen, with_cured: bool| {
        let pairing = Pairing::of_same_tests(&run.runner, before, run.tests());
        let is_lost = |at: &usize| {
            (with_cured || before[*at].state.passed())
                && passes(*at)
                && !pairing.twin(*at).is_some_and(|it| it.state.passed())
        };
        let stops_loading = with_cured && run.is_cut_short() && !sorted.is_cut_short();
        run.flaw()
            .or((0..before.len()).find(is_lost).map(|at| format!("{} does not pass", before[at].id)))
            .or(stops_loading.then(|| "the tests do not all run".into()))
    };
    let mut weigh_swap = |swapped: Option<&String>, files: &[&File], with_cured: bool| {
        let runs = into.runs(Tree::OldTestsSwapped).filter(|(run, _)| run.swapped.as_ref() == swapped);
        let Some(faults) = runs.map(|(_, seen)| fault_of(seen, with_cured)).collect::<Option<Vec<_>>>()
        else {
            return true;
        };
        let fault = faults.first().map_or("the base's tests were not run", String::as_str);
        let others = if swapped.is_none() { ", and the other version of each such file," } else { "" };
        for file in files {
            let (taken_for, side) = if file.role == Role::Tests {
                ("code", "change's")
            } else if is_data(file) {
                ("what a test expects", "base's")
            } else {
                ("a helper of the tests", "base's")
            };
            let detail = format!("it may be {taken_for}, and with the {side} version of it{others} {fault}");
            into.find(Kind::NotSeparated, Weight::Unobserved, &file.path, detail).file =
                Some(file.path.clone());
        }
        into.wants.swaps.push(swapped.cloned());
        false
    };
    let are_many = open.len() > MAX_DOUBTFUL;
    let alone = open.iter().filter(|it| !are_many || !is_data(it));
    let harmful = alone.filter(|file| !weigh_swap(Some(&file.path), &[**file], is_data(file))).count();
    // One may cover for another.
    if harmful == 0 && open.len() > 1 {
        weigh_swap(None, &open, are_many || open.iter().all(|it| is_data(it)));
    }
}
