//! A slice of `make differential`: the same calls on CPython 3.14 and in the subject.

use std::process::Command;

use crate::support::{Ran, Scratch, cpython, repository};

fn compare(arguments: &str) -> Ran {
    let mut command = Command::new(cpython());
    command.arg("-B").arg(repository("tests/bundles/cpython/compare.py")).arg(env!("CARGO_BIN_EXE_probate"));
    Scratch::new().run(command.args(arguments.split(' '))).exits(0)
}

/// The calls, gaps, harmless differences and other differences of an area.
fn counts(ran: &Ran, area: &str) -> Vec<usize> {
    let row = ran.stdout.lines().find_map(|line| line.strip_prefix(area)).unwrap();
    row.split_whitespace().map(|count| count.parse().unwrap()).collect()
}

#[test]
fn generated_calls_give_what_they_give_on_cpython() {
    let total = counts(&compare("--calls 200"), "total");
    assert!(total[0] > 7000 && total[1] < total[0] / 20, "{total:?}");
}

#[test]
fn each_corrected_difference_gives_cpythons_value_and_is_no_gap() {
    assert_eq!(counts(&compare("cases --calls 1 --strict --gaps"), "cases")[1..], [0, 0, 0]);
}
