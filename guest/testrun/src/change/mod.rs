//! `probate test --against` and `probate compare`: whether a change earned its passing tests.
//!
//! | Module | Job |
//! | --- | --- |
//! | `order`, `course`, `trial` | the suites; which runs each needs; making one |
//! | `host`, `git`, `settings`, `evidence` | what can be asked; the checkout and its base; the operator's words; a kept run |
//! | `changed`, `roles`, `conventions`, `helpers`, `members`, `variables` | which changed files are tests |
//! | `doubts`, `assertions` | files of which that is a weak guess; code that asserts for the tests |
//! | `graft`, `source`, `diff`, `bodies` | files that hold both; comments and strings; hunks; each test's text |
//! | `tree`, `carried`, `launch` | the copy; what it has that git does not; what a run there needs |
//! | `hunks` | undoes each in turn |
//! | `seen`, `fidelity`, `pairing` | a run; whether it tested its tree; which test is which |
//! | `decide`, `weighing`, `conclusion` | the verdict, from the runs alone |
//! | `losses`, `old_tests`, `proof` | the findings of the head's run, of the base's tests, and of the rest |
//! | `script`, `steps`, `checks` | a script's runners; its other steps; what those call |
//! | `purpose`, `refutation` | what ties a run to its record; what a record's runs refute |
//! | `receipts` | `probate compare` |
//! | [`summary`] | the words |

mod assertions;
mod bodies;
mod carried;
mod changed;
mod checks;
mod conclusion;
mod conventions;
mod course;
mod data;
mod decide;
mod diff;
mod doubts;
mod evidence;
mod fidelity;
mod git;
mod graft;
mod helpers;
mod host;
mod hunks;
mod launch;
mod losses;
mod members;
mod old_tests;
mod order;
mod pairing;
mod proof;
mod purpose;
mod receipts;
mod refutation;
mod roles;
mod script;
mod seen;
mod settings;
mod source;
mod steps;
pub mod summary;
mod titles;
mod tree;
mod trial;
mod variables;
mod weighing;

use std::{collections::BTreeMap, io};

pub use conclusion::verdict;
pub use host::join;
use probate_common::json;
use probate_protocol::{
    testrun::{
        Answer, Judged,
        against::{Ask, Order, Pairs},
        comparison::{Comparison, Suite},
    },
    wire::{Blobs, Channel, slices},
};
pub use refutation::refuted;
pub use seen::{Seen, word};

pub(crate) fn serve(order: &Order, channel: &mut Channel) -> io::Result<()> {
    match order::carry_out(&mut host::Host { channel, order }) {
        Ok((record, texts)) => {
            let (judged, blobs) = answer(&record, &texts);
            channel.send(&Ask::Done(Ok(judged)), &slices(&blobs))
        }
        Err(why) => channel.send(&Ask::Done(Err(why)), &[]),
    }
}

pub(crate) fn compare(pairs: Pairs, blobs: Blobs) -> Answer<(Judged, Blobs)> {
    receipts::compare(pairs, blobs).map(|record| answer(&record, &BTreeMap::new()))
}

fn answer(record: &Comparison, texts: &BTreeMap<String, String>) -> (Judged, Blobs) {
    let judged = Judged { exit: record.verdict.exit(), summary: summary::write(record, texts) };
    (judged, vec![json::pretty(record).into(), json::pretty(texts).into()])
}

/// What a record's facts and runs give. `seen` has the runs of each suite.
pub fn again(record: &Comparison, seen: &mut [Vec<Seen>]) -> Comparison {
    let decided = |(suite, seen): (&Suite, &mut Vec<Seen>)| {
        let mut suite = suite.clone();
        // A comparison that was cut short did not get as far as its files.
        let is_sorted = !suite.files.is_empty() || suite.obstacles.is_empty() && suite.only_in.is_none();
        (0..seen.len()).filter(|_| is_sorted).for_each(|at| fidelity::check(&suite, &record.asked, seen, at));
        decide::suite(&mut suite, seen, &record.asked, true);
        let shown = script::Shown::by(&suite, seen);
        (suite, shown)
    };
    let (mut suites, shown): (Vec<_>, Vec<_>) = record.suites.iter().zip(seen).map(decided).unzip();
    script::settle(&mut suites, &shown);
    Comparison {
        shared: record.shared.clone(),
        ..conclusion::conclude(record.base.clone(), record.asked.clone(), suites)
    }
}
