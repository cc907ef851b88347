//! `verify` and `attest`: decides whether stored evidence still holds, and what may be signed about it.
//!
//! | Module | Job |
//! | --- | --- |
//! | `host` | all that can be asked for |
//! | `receipt` | judges a test run again, from its plan and its reports |
//! | `comparison` | the same for a change and its base, from all their runs |
//! | `records`, `replay` | hold a bundle's four records to each other, and to a new run |
//! | `first_release` | what is special about that release's records |
//! | `scope` | which commit, which tree, and how much of the suite |
//! | `join`, `joined` | many runs as one: whether they make a whole, and how that is shown |
//! | `shards`, `shared` | the parts of one suite; the files outside all suites |
//! | `link`, `linked` | whether the bytes that were checked are the bytes that were tested |
//! | `statement`, `envelope` | the in-toto statement, and the Sigstore bundle around it |
//! | `attestation` | checks one of those |
//! | `ledger` | what was found, and how it is printed |

mod attestation;
mod comparison;
mod envelope;
mod first_release;
mod host;
mod join;
mod joined;
mod ledger;
mod link;
mod linked;
mod receipt;
mod records;
mod replay;
mod scope;
mod shards;
mod shared;
mod statement;

use std::io;

use host::{File, Host};
use ledger::Ledger;
use probate_common::Stop;
use probate_protocol::{
    bundle::Conclusion,
    evidence::{Ask, Job},
    exit::Exit,
    wire::{Blobs, Channel},
};
use statement::Statement;

use crate::stored;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Receipt,
    Comparison,
    SignOff,
    Attestation,
}

const FORMATS: [(&str, Kind); 4] = [
    (probate_protocol::testrun::comparison::PROFILE, Kind::Comparison),
    ("probate-test-receipt/1", Kind::Receipt),
    ("probate_sign_off_v1", Kind::SignOff),
    (envelope::MEDIA_TYPE, Kind::Attestation),
];

pub fn serve(job: Job, blobs: Blobs, channel: &mut Channel) -> io::Result<()> {
    let (mut host, mut ledger) = (Host { channel, job: &job, within: None }, Ledger::default());
    if let Some(join) = &job.join {
        let (conclusion, texts) = match join::run(&mut host, join) {
            Ok((report, texts)) => (Conclusion::Reached(report), texts),
            Err(Stop::Channel(error)) => return Err(error),
            Err(Stop::Refused(why)) => (Conclusion::Refused(why), Vec::new()),
            Err(Stop::UnknownFormat(why)) => (Conclusion::UnknownFormat(why), Vec::new()),
        };
        return channel
            .send(&Ask::Conclude(conclusion), &texts.iter().map(String::as_bytes).collect::<Vec<_>>());
    }
    let (conclusion, signed) = match examine(&mut host, &blobs, &mut ledger) {
        Ok(signed) => (Conclusion::Reached(ledger.report(&job)), signed),
        Err(Stop::Refused(why)) => (Conclusion::Refused(why), None),
        Err(Stop::UnknownFormat(why)) => (Conclusion::UnknownFormat(why), None),
        Err(Stop::Channel(error)) => return Err(error),
    };
    channel.send(&Ask::Conclude(conclusion), &signed.iter().map(String::as_bytes).collect::<Vec<_>>())
}

/// Returns the attestation, if one was asked for and has been earned.
fn examine(host: &mut Host, blobs: &Blobs, ledger: &mut Ledger) -> Result<Option<String>, Stop> {
    let job = host.job;
    let mut files = Vec::new();
    for (index, (name, bytes)) in job.files.iter().zip(blobs).enumerate() {
        let file = File { index, name, bytes };
        files.extend(kind_of(file, ledger)?.map(|kind| (kind, file)));
    }
    if files.len() < job.files.len() {
        return Ok(None);
    }
    let find = |kind| files.iter().find(|(it, _)| *it == kind).map(|(_, file)| *file);
    let (receipt, sign_off, attestation) =
        (find(Kind::Receipt), find(Kind::SignOff), find(Kind::Attestation));
    if files.len() > 1 && (receipt.is_none() || sign_off.is_none()) {
        return Err(Stop::Refused("two files must be a bundle's sign-off and a test receipt".into()));
    }
    let compared = find(Kind::Comparison);
    refuse_unused_flags(job, receipt.is_some(), sign_off.is_some())?;
    if compared.is_some() && job.given.bundle {
        return Err(Stop::Refused("--bundle would not be used: it goes with a sign-off".into()));
    }
    if let Some(file) = attestation {
        if job.sign {
            return Err(Stop::Refused(format!(
                "{} is an attestation; attest a receipt or a sign-off",
                file.name
            )));
        }
        return attestation::verify(host, file, ledger).map(|()| None);
    }
    if job.given.public_key {
        ledger.differs("--key asks for a signature, and this evidence has none; `probate attest` signs it");
        return Ok(None);
    }

    let plan = blobs.get(job.files.len()).map(Vec::as_slice);
    let checked =
        sign_off.map(|file| records::verify(host, file, receipt.is_some(), ledger)).transpose()?.flatten();
    let tested = receipt.map(|file| receipt::verify(host, file, plan, ledger)).transpose()?.flatten();
    let compared = compared.map(|file| comparison::verify(host, file, ledger)).transpose()?.flatten();
    if let (Some(checked), Some(tested)) = (&checked, &tested) {
        link::verify(&checked.result, tested, ledger);
    }
    if !job.sign || ledger.exit() != Exit::Pass {
        return Ok(None);
    }
    let statement =
        checked.map(|it| Statement::of_check(&it)).or_else(|| tested.map(|it| Statement::of_run(&it)));
    let statement = statement
        .or(compared.and_then(|it| it.statement))
        .filter(|statement| !statement.files().is_empty())
        .ok_or_else(|| {
            Stop::Refused(
                "the evidence names no file that could be read, so a statement would have no subject".into(),
            )
        })?;
    ledger.holds(format!("signed a statement whose result is {}", statement.predicate.result));
    Ok(Some(envelope::seal(host, &statement)?))
}

fn kind_of(file: File, ledger: &mut Ledger) -> Result<Option<Kind>, Stop> {
    let format = match stored::format_of(file.bytes) {
        Ok(format) => format,
        Err(why) => {
            ledger.differs(format!("{} cannot be read: {why}", file.name));
            return Ok(None);
        }
    };
    for (known, kind) in FORMATS {
        stored::refuse_other_version(file.name, &format, known).map_err(Stop::UnknownFormat)?;
        if format == known {
            return Ok(Some(kind));
        }
    }
    let said =
        if format.is_empty() { "it names no format".into() } else { format!("its format is {format:?}") };
    ledger.differs(format!("{} is not a test receipt, a sign-off or an attestation: {said}", file.name));
    Ok(None)
}

/// A flag that is accepted and ignored would suggest a check that was never made.
fn refuse_unused_flags(job: &Job, has_receipt: bool, has_sign_off: bool) -> Result<(), Stop> {
    let given = job.given;
    let unused = [
        ("--plan", given.plan && !has_receipt, "a test receipt"),
        ("--reports", given.reports && !has_receipt, "a test receipt"),
        ("--exact-tree", job.exact_tree && has_sign_off && !has_receipt, "a test receipt"),
        ("--whole-suite", job.whole_suite && has_sign_off && !has_receipt, "a test receipt"),
        ("--bundle", given.bundle && has_receipt && !has_sign_off, "a sign-off"),
        ("--records", given.records && !has_sign_off, "a sign-off"),
        ("--suite", given.suite && !has_sign_off, "a sign-off"),
        ("--tests", given.tests && !has_sign_off, "a sign-off"),
        ("--state", given.state && !has_sign_off, "a sign-off"),
        ("--with", given.with > 0 && !has_sign_off, "a sign-off"),
    ];
    match unused.iter().find(|(_, is_unused, _)| *is_unused) {
        Some((flag, _, kind)) => Err(Stop::Refused(format!("{flag} would not be used: it goes with {kind}"))),
        None => Ok(()),
    }
}
