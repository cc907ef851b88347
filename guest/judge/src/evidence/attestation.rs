//! Checks an attestation: its signature and its verdict together, and its subjects where they are given.

use probate_common::{Status, Stop, wording::some_of};
use probate_protocol::{
    Sha256,
    evidence::{Ask, Replay},
};
use serde::Deserialize;

use super::{
    File, Host, Ledger, envelope,
    statement::{self, Kind, Statement},
};
use crate::stored;

pub fn verify(host: &mut Host, file: File, ledger: &mut Ledger) -> Result<(), Stop> {
    let given = host.job.given;
    if !given.public_key {
        ledger.lacks("the signer's public key: name it with --key");
        return Ok(());
    }
    let Some(payload) = envelope::open(host, file, ledger)? else { return Ok(()) };
    let Some(statement) = read(file.name, &payload, ledger)? else { return Ok(()) };
    let predicate = &statement.predicate;
    let own = &predicate.probate;
    ledger.verdict("attestation", &own.verdict, true);
    if predicate.result != statement::result_of(&own.verdict) {
        ledger.differs(format!("the statement's result, {}, contradicts its verdict", predicate.result));
    }
    if !own.excluded_probes.is_empty() {
        ledger.note(format!("probes that the signer excluded: {}", some_of(&own.excluded_probes, 20)));
    }
    if let Some(change) = &own.change {
        ledger.note(format!("the change was compared with the commit {}", change.base_commit));
        change.accepted.iter().for_each(|name| ledger.note(format!("accepted: {name}")));
    }
    match &own.scope {
        Some(scope) => scope.check(statement.files().into_iter().map(|(name, _)| name), host, ledger)?,
        None if host.job.whole_suite || host.job.exact_tree => ledger.lacks(
            "what --whole-suite and --exact-tree need: this attests a bundle, or is of the first release",
        ),
        None => {}
    }
    match own.evidence {
        Kind::Receipt | Kind::Comparison if given.bundle => {
            Err(Stop::Refused("--bundle would not be used: this attests a test run, so pass --root".into()))
        }
        Kind::SignOff if given.root => {
            Err(Stop::Refused("--root would not be used: this attests a bundle, so pass --bundle".into()))
        }
        Kind::Receipt | Kind::Comparison if given.root => Ok(host.check_root(&statement.files(), ledger)?),
        Kind::SignOff if given.bundle => {
            let attested = predicate.configuration.iter().find(|it| it.name == "bundle");
            check_bundle(host, attested.map(|it| it.digest.sha256), predicate.result == "PASSED", ledger)
        }
        kind => {
            let flag = if kind == Kind::SignOff { "--bundle" } else { "--root" };
            ledger.note(format!(
                "no source was compared with the statement's subjects; pass {flag} to do that"
            ));
            Ok(())
        }
    }
}

fn read(name: &str, payload: &[u8], ledger: &mut Ledger) -> Result<Option<Statement>, Stop> {
    // The version is looked at first, since a later one may have another shape.
    let document: serde_json::Value = stored::parse(payload).unwrap_or_default();
    let formats = [
        ("/_type", statement::TYPE),
        ("/predicateType", statement::PREDICATE_TYPE),
        ("/predicate/probate/format", statement::FORMAT),
    ];
    for (at, known) in formats {
        let found = document.pointer(at).and_then(|it| it.as_str()).unwrap_or_default();
        stored::refuse_other_version(name, found, known).map_err(Stop::UnknownFormat)?;
        if found != known {
            ledger.differs(format!("the signed statement is not Probate's: {at} is not {known}"));
            return Ok(None);
        }
    }
    let statement = Statement::deserialize(document);
    Ok(statement.map_err(|why| ledger.differs(format!("the signed statement is not whole: {why}"))).ok())
}

#[derive(Deserialize)]
struct Inspection {
    status: Status,
    bundle_digest: Option<Sha256>,
}

fn check_bundle(
    host: &mut Host,
    attested: Option<Sha256>,
    passed: bool,
    ledger: &mut Ledger,
) -> Result<(), Stop> {
    let (refusal, printed): (Option<String>, _) = host.ask(Ask::Replay(Replay::Inspection), &[])?;
    let inspection: Inspection =
        refusal.map_or_else(|| stored::parse(&printed.concat()), Err).map_err(Stop::Refused)?;
    if inspection.bundle_digest.is_none() || inspection.bundle_digest != attested {
        ledger.differs("--bundle does not have the digest of the bundle that was attested");
    } else if passed && inspection.status != Status::Pass {
        // A symlink is in no digest.
        ledger.differs("--bundle has the attested files, and a finding as well; `probate inspect` shows it");
    } else {
        ledger.holds("--bundle is the bundle that was attested");
    }
    Ok(())
}
