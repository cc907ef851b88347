//! Has the recorded run made again, on the same inputs and at the same virtual time, and compares its records.

use probate_bundle::{BUILT_IN_SUITE, BUILT_IN_SUITE_ID, BUNDLE_DIGEST_UNEXPECTED};
use probate_common::{Stop, wording::count};
use probate_protocol::{
    Sha256,
    bundle::EntryPoint,
    evidence::{Ask, Given, Replay},
};
use serde_json::Value;

use super::{
    Host, Ledger,
    compare::{self, Rules},
    records::Checked,
};
use crate::{
    stored,
    stored::{Digests, Record},
};

/// Facts about the machine and its set-up, which a replay elsewhere need not share.
const LOCAL: [&str; 2] = ["bytecode_cache_used", "confinement"];
/// What other guests may word or count differently, and which decides nothing once the statuses agree.
const OF_THE_GUESTS: [&str; 12] = [
    "judge",
    "subject",
    "suite",
    "anti_claim",
    "claim_ceiling",
    "reason",
    "message",
    "witnessed",
    "reported",
    "functions_called",
    "functions_defined",
    "never_called",
];

pub fn verify(host: &mut Host, checked: &Checked, ledger: &mut Ledger) -> Result<(), Stop> {
    let (result, job) = (&checked.result, host.job);
    let Digests { judge, subject, .. } = result.digests;
    let is_older = (judge, subject) != (job.guests.judge, job.guests.subject);
    if is_older {
        ledger.note(format!(
            "made by other guests (judge {judge}, subject {subject}), and judged by today's rules"
        ));
    }
    // The built-in suite is part of the judge, and changes with it.
    let is_built_in = result.digests.suite == Sha256::of(BUILT_IN_SUITE)
        || is_older && !job.given.suite && result.header.organ_id == BUILT_IN_SUITE_ID;
    if is_built_in && result.digests.suite != Sha256::of(BUILT_IN_SUITE) {
        ledger.note(
            "its suite has the built-in suite's id and another digest; today's built-in suite is replayed",
        );
    }
    let before = ledger.faults();
    require_inputs(&result.digests, job.given, is_built_in, ledger);
    let replay = choices(checked, ledger);
    let Some(replay) = replay.filter(|_| ledger.faults() == before) else { return Ok(()) };
    if replay.entry != EntryPoint::Check && job.given.suite {
        return Err(Stop::Refused("--suite would not be used: `run` and `validate-bundle` take none".into()));
    }

    let (refusal, records): (Option<String>, _) = host.ask(Ask::Replay(replay), &[])?;
    if let Some(why) = refusal {
        ledger.differs(format!("these are not the inputs of the recorded run, which was not refused: {why}"));
        return Ok(());
    }
    let fresh: Record = stored::parse(records.first().map_or(&[], Vec::as_slice)).map_err(Stop::Refused)?;
    compare_inputs(result, &fresh, is_built_in && !job.given.suite, ledger);
    if ledger.faults() > before {
        return Ok(());
    }
    if fresh.header.verdict() != result.header.verdict() {
        ledger.differs(compare::changed_verdict("sign-off", result.header.verdict(), fresh.header.verdict()));
    }
    for (index, ((name, stored), fresh)) in checked.documents.iter().zip(&records).enumerate() {
        let mut ignored = LOCAL.to_vec();
        ignored.extend(OF_THE_GUESTS.iter().filter(|_| is_older));
        // The sign-off's digests have been held to the stored records.
        ignored.extend((index == 3).then_some("sha256"));
        let fresh: Value = stored::parse(fresh).map_err(Stop::Refused)?;
        for difference in
            compare::differences(stored, &fresh, Rules { ignored: &ignored, allows_new_keys: is_older })
        {
            ledger.differs(format!("{name}: {difference}"));
        }
    }
    if ledger.faults() == before {
        let excluded = result.probes().filter(|probe| probe.status == "excluded").count();
        ledger.holds(if result.header.was_executed() {
            let probes = count(result.probes().count() - excluded, "probe");
            format!("the inputs have their recorded digests, and a replay of {probes} ({excluded} excluded) gives the same records")
        } else {
            "the inputs have their recorded digests, and give the same records; no bundle code was run, then or now".into()
        });
    }
    Ok(())
}

fn require_inputs(digests: &Digests, given: Given, is_built_in: bool, ledger: &mut Ledger) {
    if !given.bundle {
        let what = if digests.fixture_input.is_some() { "fixture input" } else { "bundle" };
        ledger.lacks(format!("the {what}: name it with --bundle"));
    }
    if !given.suite && !is_built_in {
        ledger.lacks(format!("the suite with the digest {}: name it with --suite", digests.suite));
    }
    match digests.state {
        Some(digest) if !given.state => {
            ledger.lacks(format!("the state with the digest {digest}: name it with --state"))
        }
        None if given.state => ledger.differs("--state is given, and the recorded run had none"),
        _ => {}
    }
    let counts = format!(
        "the recorded run had {}, and {} given",
        count(digests.with.len(), "--with folder"),
        given.with
    );
    if given.with < digests.with.len() {
        ledger.lacks(format!("an import root: {counts}"));
    } else if given.with > digests.with.len() {
        ledger.differs(counts);
    }
}

fn choices(Checked { result, documents, .. }: &Checked, ledger: &mut Ledger) -> Option<Replay> {
    let moment = result.created_at.parse::<jiff::Timestamp>().ok();
    let Some(created_at) = moment.and_then(|moment| u64::try_from(moment.as_second()).ok()) else {
        ledger.differs("the result's `created_at` is not a time");
        return None;
    };
    let entry = if documents[0].0 == format!("exported_{}_validation_result.json", result.header.organ_id) {
        EntryPoint::ValidateBundle
    } else if result.digests.fixture_input.is_some() || !result.header.was_executed() {
        EntryPoint::Run
    } else {
        EntryPoint::Check
    };
    let excluded = result.probes().filter(|probe| probe.status == "excluded");
    let (stateful, skipped): (Vec<_>, Vec<_>) = excluded
        .partition(|probe| probe.reason.as_ref().is_some_and(|reason| reason.ends_with("--without-state")));
    let unexpected = result.findings.iter().find(|it| it.error_code == BUNDLE_DIGEST_UNEXPECTED.0);
    Some(Replay {
        entry,
        created_at,
        without_state: !stateful.is_empty(),
        skip: skipped.into_iter().map(|probe| probe.id.clone()).collect(),
        mutate: result.mutation.is_some(),
        expect_digest: unexpected.and_then(|finding| finding.message.rsplit(' ').next()?.parse().ok()),
    })
}

/// With other inputs the records differ as a matter of course, so only the inputs are named.
fn compare_inputs(stored: &Record, fresh: &Record, is_built_in: bool, ledger: &mut Ledger) {
    let (then, now) = (&stored.digests, &fresh.digests);
    let mut pairs = vec![
        ("the bundle".to_owned(), then.bundle, now.bundle),
        ("the fixture input (--bundle)".into(), then.fixture_input, now.fixture_input),
    ];
    pairs.extend((!is_built_in).then(|| ("the suite".into(), Some(then.suite), Some(now.suite))));
    let with = then.with.iter().zip(&now.with).enumerate();
    pairs.extend(
        with.map(|(index, (then, now))| (format!("--with folder {}", index + 1), Some(*then), Some(*now))),
    );
    // Other code reads other state.
    if pairs.iter().all(|(_, then, now)| then == now) {
        pairs.push(("the state that was read".into(), then.state, now.state));
    }
    let shown = |digest: Option<Sha256>| digest.map_or("none".into(), |digest| digest.to_string());
    for (what, then, now) in pairs.into_iter().filter(|(_, then, now)| then != now) {
        ledger.differs(format!(
            "{what} has the digest {}, and the recorded one is {}",
            shown(now),
            shown(then)
        ));
    }
    if then.bundle != now.bundle && now.bundle.is_some() {
        let now: std::collections::HashSet<_> = fresh.files().collect();
        for (path, _) in stored.files().filter(|file| !now.contains(file)) {
            ledger.differs(format!("{path} is not the file that was checked"));
        }
    }
}
