//! Each test starts afresh, but a framework runs them in order, and some rely on what an earlier one left.

use std::collections::{HashMap, HashSet};

use probate_common::Stop;
use probate_protocol::{bundle::Exercise, subject::Value};

use crate::{
    host::Host,
    inputs::Inputs,
    live::{self, Ran, attempts, coverage::Functions, verdict::Verdict},
    records::result::ProbeStatus,
    suite::{Probe, Start, Suite},
};

/// Runs the tests that raised again, each after the earlier ones of its file. Those that then pass have passed, and
/// their probes are changed to run so. Returns how many they are.
///
/// A file is given up at the first test that fails this way too, so a true failure costs one more run of its file.
pub fn try_in_order(
    host: &mut Host,
    options: &Exercise,
    suite: &mut Suite,
    inputs: &Inputs,
    functions: &Functions,
    ran: &mut Ran,
) -> Result<usize, Stop> {
    let (mut seen, mut files) = (HashSet::new(), HashMap::<&str, Vec<usize>>::new());
    let (mut places, mut probes) = (Vec::new(), Vec::new());
    for (index, probe) in suite.probes.iter().enumerate().filter(|(_, it)| it.start == Start::Tests) {
        let file = probe.family.split_once("::").map_or(&*probe.family, |(file, _)| file);
        let verdict = &ran.probes[index];
        if !seen.insert(file)
            && verdict.status == ProbeStatus::Failed
            && verdict.has_only_raised(host.denied())
        {
            files.entry(file).or_default().push(probes.len());
            places.push(index);
            probes.push(in_order(suite, probe));
        }
    }
    if probes.is_empty() {
        return Ok(0);
    }
    let files = Vec::from_iter(files.into_values());
    let due = |_: &[usize], verdicts: &[Verdict]| {
        let is_open = |index: &usize| verdicts[*index].status != ProbeStatus::Pass;
        files.iter().filter_map(|file| file.iter().copied().find(is_open)).collect()
    };
    std::mem::swap(&mut suite.probes, &mut probes);
    let again = live::run_in_rounds(host, options, suite, inputs, functions, &due);
    std::mem::swap(&mut suite.probes, &mut probes);

    let mut passed = 0;
    for ((index, probe), mut verdict) in places.into_iter().zip(probes).zip(again?.probes) {
        if verdict.status == ProbeStatus::Pass {
            attempts::add(&mut verdict.tried, std::mem::take(&mut ran.probes[index].tried));
            (suite.probes[index], ran.probes[index]) = (probe, verdict);
            passed += 1;
        }
    }
    Ok(passed)
}

fn in_order(suite: &Suite, alone: &Probe) -> Probe {
    let key = alone.call.step.arguments.iter().flat_map(|it| it.positional.iter().cloned());
    super::test_probe(suite, alone.id.clone(), alone.family.clone(), key.chain([Value::Bool(true)]).collect())
}
