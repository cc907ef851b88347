//! Has the recorded run made again, on the same inputs and at the same virtual time, and compares its records.

use probate_bundle::{BUILT_IN_SUITE, BUILT_IN_SUITE_ID, NO_SUITE};
use probate_common::{
    Stop,
    compare::{self, Rules},
    wording::{count, some_of},
};
use probate_protocol::{
    Sha256,
    bundle::EntryPoint,
    evidence::{Ask, Given, Replay},
    limits::{Limits, MIB},
    wire::Blobs,
};
use serde_json::Value;

use super::{Host, Ledger, first_release, records::Checked};
use crate::{
    stored,
    stored::{Digests, Record},
};

/// Facts about the machine and its set-up, which a replay elsewhere need not share.
const LOCAL: [&str; 3] = ["/bytecode_cache_used", "/confinement", "/options/limits"];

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
    let moment = result.created_at.parse::<jiff::Timestamp>().ok();
    let Some(created_at) = moment.and_then(|moment| u64::try_from(moment.as_second()).ok()) else {
        ledger.differs("the result's `created_at` is not a time");
        return Ok(());
    };
    if ledger.faults() > before {
        return Ok(());
    }
    let options =
        result.options.clone().unwrap_or_else(|| first_release::options(result, &checked.documents[0].0));
    if options.entry != EntryPoint::Check && job.given.suite {
        return Err(Stop::Refused("--suite would not be used: `run` and `validate-bundle` take none".into()));
    }

    let (refusal, records): (Option<String>, _) =
        host.ask(Ask::Replay(Replay::Records { options: options.into(), created_at }), &[])?;
    if let Some(why) = refusal {
        ledger.differs(format!("these are not the inputs of the recorded run, which was not refused: {why}"));
        return Ok(());
    }
    let fresh: Record = stored::parse(records.first().map_or(&[], Vec::as_slice)).map_err(Stop::Refused)?;
    let mut found = Ledger::default();
    compare_inputs(result, &fresh, is_built_in && !job.given.suite, &mut found);
    if found.faults() == 0 {
        compare_records(checked, &fresh, &records, is_older, &mut found)?;
    }

    let limits = |record: &Record| record.options.as_ref()?.limits;
    let (lowered, other) = limits(result).zip(limits(&fresh)).map(other_limits).unwrap_or_default();
    if found.faults() > 0 && !lowered.is_empty() {
        let flags = lowered.join(" ");
        ledger.lacks(format!(
            "a replay within the recorded limits: it had lower ones, and gave other records; to allow them, pass {flags}"
        ));
        return Ok(());
    }
    if !other.is_empty() {
        ledger.note(format!(
            "the replay had other limits than the recorded run, which had {}",
            other.join(" ")
        ));
    }
    ledger.absorb(found);
    Ok(())
}

fn compare_records(
    Checked { result, documents, .. }: &Checked,
    fresh: &Record,
    records: &Blobs,
    is_older: bool,
    ledger: &mut Ledger,
) -> Result<(), Stop> {
    if fresh.header.verdict() != result.header.verdict() {
        ledger.differs(compare::changed_verdict("sign-off", result.header.verdict(), fresh.header.verdict()));
    }
    let (mut unconfirmed, counts_attempts) = (Vec::new(), counts_attempts(&documents[0].1));
    for (index, ((name, stored), fresh)) in documents.iter().zip(records).enumerate() {
        let fresh: Value = stored::parse(fresh).map_err(Stop::Refused)?;
        let mut is_excused = |at: &str, stored: Option<&Value>, fresh: Option<&Value>| {
            let key = at.rsplit('/').next().unwrap_or(at);
            let is_of_guests = is_older
                && !(counts_attempts && key == "tried")
                && may_differ_between_guests(at, key, stored, fresh);
            unconfirmed.extend((is_of_guests && !at.starts_with("/digests/")).then(|| at.to_owned()));
            // The sign-off's digests have been held to the stored records.
            let is_record_digest = index == 3 && at.starts_with("/records/") && key == "sha256";
            let is_local = LOCAL.iter().any(|local| at == *local || at.starts_with(&format!("{local}/")));
            is_of_guests || stored.is_some() && fresh.is_some() && (is_local || is_record_digest)
        };
        for difference in compare::differences_except(stored, &fresh, Rules::default(), &mut is_excused) {
            ledger.differs(format!("{name}: {difference}"));
        }
    }
    if ledger.faults() > 0 {
        return Ok(());
    }
    let same =
        if unconfirmed.is_empty() { "the same records" } else { "the same verdicts, claims and coverage" };
    let excluded = result.probes().filter(|probe| probe.status == "excluded").count();
    ledger.holds(if result.header.was_executed() {
        let probes = count(result.probes().count() - excluded, "probe");
        format!("the inputs have their recorded digests, and a replay of {probes} ({excluded} excluded) gives {same}")
    } else {
        format!("the inputs have their recorded digests, and give {same}; no bundle code was run, then or now")
    });
    if !unconfirmed.is_empty() {
        ledger.note(format!(
            "absent, or worded otherwise than today, and so not confirmed: {}",
            some_of(&unconfirmed, 10)
        ));
    }
    Ok(())
}

/// Whether a result shows that its judge knew of `tried`, and so would have written it wherever it is due.
fn counts_attempts(result: &Value) -> bool {
    fn has_tried(value: &Value) -> bool {
        match value {
            Value::Object(fields) => fields.contains_key("tried") || fields.values().any(has_tried),
            Value::Array(items) => items.iter().any(has_tried),
            _ => false,
        }
    }
    has_tried(result)
        || ["/mutation/score", "/options/deny", "/options/seed"].iter().any(|at| result.pointer(at).is_some())
}

/// Anyone can claim that other guests made a record, so this must excuse nothing that a reader would rely on.
fn may_differ_between_guests(at: &str, key: &str, stored: Option<&Value>, fresh: Option<&Value>) -> bool {
    match (stored, fresh) {
        // No judge that could make such a run left these out.
        (None, Some(fresh)) if key == "provided_by" || at == "/tests" || at.starts_with("/tests/") => {
            fresh.is_null()
        }
        (None, Some(fresh))
            if matches!(key, "untried" | "unsampled" | "min_score") || at.contains("/tried/") =>
        {
            fresh.is_null()
        }
        (None, Some(_)) => !first_release::had_key(key) && !key.starts_with(|c: char| c.is_ascii_digit()),
        // An operator's suite has been held to its digest, so only the built-in one can differ here.
        (Some(Value::String(_)), Some(Value::String(_))) => {
            matches!(at, "/digests/judge" | "/digests/subject" | "/digests/suite")
                || matches!(key, "reason" | "message") && !at.starts_with("/mutation/excused/")
        }
        (Some(Value::Number(stored)), Some(Value::Number(_))) => {
            at.ends_with("/witnessed/files_opened")
                || key == "count" && at.contains("/tried/") && stored.as_u64() > Some(0)
        }
        _ => false,
    }
}

/// As flags: the recorded limits that are above the replay's, and all that are not the replay's.
fn other_limits((recorded, replayed): (Limits, Limits)) -> (Vec<String>, Vec<String>) {
    let flags = |it: Limits| {
        [
            ("--timeout", it.probe_seconds),
            ("--max-memory-mib", (it.probe_memory_bytes / MIB) as f64),
            ("--max-bundle-mib", (it.folder_bytes / MIB) as f64),
            ("--max-files", it.folder_files as f64),
            ("--max-file-mib", (it.file_bytes / MIB) as f64),
        ]
    };
    let those = |test: fn(&f64, &f64) -> bool| {
        let pairs = flags(recorded).into_iter().zip(flags(replayed));
        pairs
            .filter(|((_, then), (_, now))| test(then, now))
            .map(|((flag, then), _)| format!("{flag} {then}"))
            .collect()
    };
    (those(f64::gt), those(f64::ne))
}

fn require_inputs(digests: &Digests, given: Given, is_built_in: bool, ledger: &mut Ledger) {
    if !given.bundle {
        let what = if digests.fixture_input.is_some() { "fixture input" } else { "bundle" };
        ledger.lacks(format!("the {what}: name it with --bundle"));
    }
    match digests.tests {
        Some(digest) if !given.tests => {
            ledger.lacks(format!("the tests with the digest {digest}: name them with --tests"))
        }
        None if given.tests => ledger.differs("--tests is given, and the recorded run had none"),
        _ => {}
    }
    let had_only_tests = digests.tests.is_some() && digests.suite == Sha256::of(NO_SUITE);
    if !given.suite && !is_built_in && !had_only_tests {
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

/// With other inputs the records differ as a matter of course, so only the inputs are named.
fn compare_inputs(stored: &Record, fresh: &Record, is_built_in: bool, ledger: &mut Ledger) {
    let (then, now) = (&stored.digests, &fresh.digests);
    let mut pairs = vec![
        ("the bundle".to_owned(), then.bundle, now.bundle),
        ("the fixture input (--bundle)".into(), then.fixture_input, now.fixture_input),
        ("the folder of tests".into(), then.tests, now.tests),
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
