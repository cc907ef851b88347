//! Judges a test run again: the receipt must be the one that its plan, observations and reports give.

use probate_common::{
    Stop,
    compare::{self, Rules},
    wording::count,
};
use probate_protocol::{
    Sha256,
    evidence::{Found, Place},
    testrun::{
        execution::{Content, Execution},
        plan::{self, Output, Plan},
    },
    wire::Blobs,
};
use probate_testrun::{
    rejudge,
    rejudge::{Rejudged, Stamp},
};
use serde_json::Value;

use super::{File, Host, Ledger, scope::Scope};
use crate::{stored, stored::Receipt};

/// A run whose receipt follows from its evidence.
pub struct Tested {
    pub receipt: Receipt,
    pub receipt_sha256: Sha256,
    pub plan: Plan,
    pub rejudged: Rejudged,
}

pub fn verify(
    host: &mut Host,
    file: File,
    plan: Option<&[u8]>,
    ledger: &mut Ledger,
) -> Result<Option<Tested>, Stop> {
    let receipt: Receipt = match stored::parse(file.bytes) {
        Ok(receipt) => receipt,
        Err(why) => {
            ledger.differs(format!("{} is not a whole receipt: {why}", file.name));
            return Ok(None);
        }
    };
    ledger.verdict("receipt", &receipt.verdict, host.job.require_pass);
    let Some(plan) = read_plan(plan, receipt.plan_sha256, ledger)? else { return Ok(None) };
    if host.job.given.root {
        let pins: Vec<_> = plan.request.input_files.iter().map(|(name, pin)| (name.as_str(), *pin)).collect();
        host.check_root(&pins, ledger)?;
    }
    let stamp = Stamp { plan: receipt.plan_sha256, judge: host.job.guests.judge };
    let is_ours = receipt.producer.as_ref().is_some_and(|producer| producer.judge == stamp.judge);
    let differences = |fresh: &[u8], verdict: Option<&str>| -> Result<_, Stop> {
        if fresh == file.bytes {
            return Ok(Vec::new());
        }
        let read = |bytes| stored::parse::<Value>(bytes).map_err(Stop::Refused);
        let (mut stored, fresh) = (read(file.bytes)?, read(fresh)?);
        verdict.inspect(|verdict| stored["verdict"] = (*verdict).into());
        Ok(if is_ours {
            compare::differences(&stored, &fresh, Rules::default())
        } else {
            rejudge::differences_in_meaning(stored, fresh)
        })
    };
    let reservation = || rejudge::reservation(&plan, stamp).map_err(Stop::Refused);
    if receipt.execution.run.is_empty() && differences(&reservation()?, None)?.is_empty() {
        ledger.lacks("the final receipt: this one only reserves the file for a run that was never judged");
        return Ok(None);
    }

    let before = ledger.faults();
    check_output(host, &plan, &receipt.execution, ledger)?;
    let Some(reports) = read_reports(host, &plan, &receipt.execution, ledger)? else { return Ok(None) };
    let rejudged = rejudge::run(&plan, stamp, &receipt.execution, &reports, "").map_err(Stop::Refused)?;
    let stored_verdict = receipt.verdict.clone();
    // From here on nothing rests on the stored words.
    let receipt = if rejudged.receipt == file.bytes {
        receipt
    } else {
        stored::parse(&rejudged.receipt).map_err(Stop::Refused)?
    };
    if receipt.verdict != stored_verdict {
        ledger.differs(compare::changed_verdict("receipt", &stored_verdict, &receipt.verdict));
    }
    for difference in differences(&rejudged.receipt, Some(&receipt.verdict))? {
        ledger.differs(format!("{}: {difference}", file.name));
    }
    if ledger.faults() > before {
        return Ok(None);
    }
    if !is_ours {
        ledger.note("the receipt is from another release, so its meaning was compared, and not its wording");
    }
    let reports = count(reports.len(), "report");
    ledger
        .holds(format!("the receipt follows from its plan, its observations and {reports}; no test was run"));
    let (scope, is_joined) =
        (Scope::of(&receipt, &plan), host.within.as_ref().is_some_and(|it| !it.evidence.is_empty()));
    for id in receipt.expected.missing.iter().filter(|_| !is_joined && plan.request.part().is_some()) {
        ledger.lacks(format!("the expected test {id}, which another runner of the script may have"));
    }
    let scope = if is_joined { scope.among_its_runners(&plan) } else { scope };
    scope.check(plan.request.input_files.keys().map(String::as_str), host, ledger)?;
    Ok(Some(Tested { receipt, receipt_sha256: Sha256::of(file.bytes), plan, rejudged }))
}

fn read_plan(bytes: Option<&[u8]>, answered: Sha256, ledger: &mut Ledger) -> Result<Option<Plan>, Stop> {
    let Some(bytes) = bytes else {
        ledger.lacks(format!("the plan with the digest {answered}: name it with --plan"));
        return Ok(None);
    };
    let format = stored::format_of(bytes).unwrap_or_default();
    stored::refuse_other_version("--plan", &format, plan::PROFILE).map_err(Stop::UnknownFormat)?;
    match rejudge::read_plan(bytes) {
        Ok((plan, digest)) if digest == answered => {
            if !rejudge::is_derived(&plan).map_err(Stop::Refused)? {
                ledger.note("this release would derive another invocation: the plan is from a later release, or was edited before the run");
            }
            return Ok(Some(plan));
        }
        Ok((_, digest)) => {
            ledger.differs(format!("planSha256 is {answered}, and --plan has the digest {digest}"))
        }
        Err(why) => ledger.differs(why),
    }
    Ok(None)
}

fn place(plan: &Plan) -> Place {
    Place::Reports { planned: plan.request.report_dir.clone() }
}

/// The reports that the judge read the first time, if they are all there and unchanged.
fn read_reports(
    host: &mut Host,
    plan: &Plan,
    execution: &Execution,
    ledger: &mut Ledger,
) -> Result<Option<Blobs>, Stop> {
    let read = execution.reports.iter().filter_map(|report| match report.content {
        Content::Sha256(digest) => Some((report.name.as_str(), digest)),
        Content::Unread(_) => None,
    });
    let (names, digests): (Vec<_>, Vec<_>) = read.unzip();
    let (found, contents) = host.files(place(plan), &names, true)?;
    let before = ledger.faults();
    for ((name, digest), found) in names.iter().zip(digests).zip(found) {
        match found {
            Found::File { sha256, .. } if sha256 == digest => {}
            Found::Absent if host.job.given.reports => {
                ledger.lacks(format!("the report {name}, in --reports"))
            }
            Found::Absent => ledger.lacks(format!(
                "the report {name}, in {}; if that folder has moved, name it with --reports",
                plan.request.report_dir
            )),
            _ => ledger.differs(format!("the report {name} is not the one whose digest the receipt holds")),
        }
    }
    Ok((ledger.faults() == before).then_some(contents))
}

/// Plain output decides nothing, so it may have been thrown away. What is still there must be what was kept.
fn check_output(
    host: &mut Host,
    plan: &Plan,
    execution: &Execution,
    ledger: &mut Ledger,
) -> Result<(), Stop> {
    let mut streams = Vec::new();
    let phases = execution
        .phases
        .iter()
        .enumerate()
        .map(|(index, ran)| (index, ran, plan.invocation.phases.get(index)));
    let step = |index: usize| plan.invocation.steps.get(index).map(|step| &step.phase);
    for (index, ran, planned) in
        phases.chain(execution.steps.iter().enumerate().map(|(index, ran)| (index, ran, step(index))))
    {
        let Some(phase) = planned.filter(|phase| phase.name == ran.name) else {
            ledger.differs(format!("phase {} of the receipt, {:?}, is not the plan's", index + 1, ran.name));
            continue;
        };
        let name = phase.stdout_name();
        let is_unread =
            execution.reports.iter().any(|it| it.name == name && matches!(it.content, Content::Unread(_)));
        streams.extend((!is_unread).then_some((name, &ran.stdout)));
        streams.extend((phase.output != Output::MergedReport).then(|| (phase.stderr_name(), &ran.stderr)));
    }
    let names: Vec<_> = streams.iter().map(|(name, _)| name.as_str()).collect();
    let mut gone = Vec::new();
    for ((name, stream), found) in streams.iter().zip(host.files(place(plan), &names, false)?.0) {
        if found == Found::Absent {
            gone.push(name.as_str());
        } else if found != (Found::File { sha256: stream.sha256, len: stream.kept_bytes }) {
            ledger.differs(format!(
                "the output {name} is not the one whose digest and length the receipt holds"
            ));
        }
    }
    if !gone.is_empty() {
        ledger.note(format!("output that is no longer there, and was not compared: {}", gone.join(", ")));
    }
    Ok(())
}
