//! `probate compare`: two runs, of which only the receipts are at hand.

use std::collections::{BTreeMap, BTreeSet};

use probate_protocol::{
    Sha256,
    testrun::{
        Answer,
        against::Pairs,
        comparison::{Asked, Comparison, Run, Side, Suite, Tree},
    },
};

use super::{conclusion, decide, seen::Seen, settings};

pub fn compare(
    Pairs { base, head, mut accept, accept_files }: Pairs,
    blobs: Vec<Vec<u8>>,
) -> Answer<Comparison> {
    let mut blobs = blobs.into_iter();
    let mut runs: BTreeMap<&str, Vec<(Run, Seen)>> = BTreeMap::new();
    for (name, of, suites) in [("base", Tree::Base, &base), ("head", Tree::Head, &head)] {
        for (suite, bytes) in suites.iter().zip(&mut blobs) {
            let seen = Seen::of_receipt(&bytes).map_err(|why| format!("the receipt of the {name} {why}"))?;
            let receipt_sha256 = Sha256::of(&bytes);
            let run = Run {
                name: name.into(),
                of,
                receipt_sha256,
                hunk: None,
                selection: None,
                swapped: None,
                stored: true,
            };
            runs.entry(suite).or_default().push((run, seen));
        }
    }
    for (file, bytes) in accept_files.iter().zip(blobs) {
        accept.extend(settings::names_in(file, &bytes)?);
    }
    let asked = Asked { accept, ..Asked::default() };
    let kinds: BTreeSet<bool> = runs.keys().map(|name| name.is_empty()).collect();
    if kinds.len() > 1 || base.is_empty() || head.is_empty() {
        let obstacles = vec!["one side is a single run, and the other is of many suites or of none".into()];
        let mut suite = Suite { obstacles, ..Suite::default() };
        decide::suite(&mut suite, &[], &asked, false);
        return Ok(conclusion::conclude(None, asked, vec![suite]));
    }
    let decided = |(name, runs): (&str, Vec<(Run, Seen)>)| {
        let (runs, seen): (Vec<Run>, Vec<_>) = runs.into_iter().unzip();
        let only_in =
            (runs.len() == 1).then(|| if runs[0].of == Tree::Base { Side::Base } else { Side::Head });
        let mut suite = Suite { name: name.into(), only_in, runs, ..Suite::default() };
        decide::suite(&mut suite, &seen, &asked, false);
        suite
    };
    let suites = runs.into_iter().map(decided).collect();
    Ok(conclusion::conclude(None, asked, suites))
}
