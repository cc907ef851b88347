//! Holds a bundle's four records to each other.

use probate_common::{Status, Stop};
use probate_protocol::{
    Sha256,
    evidence::{Found, Place},
};
use serde::Deserialize;
use serde_json::Value;

use super::{File, Host, Ledger, ledger::Digests, replay};
use crate::{
    stored,
    stored::{Header, Record},
};

/// Those that a sign-off names, in its order.
const FORMATS: [&str; 3] = ["probate_result_v1", "probate_board_v1", "probate_validation_receipt_v1"];

#[derive(Deserialize)]
struct SignOff {
    #[serde(flatten)]
    header: Header,
    accepted: bool,
    records: [Named; 3],
}

#[derive(Deserialize)]
struct Named {
    name: String,
    sha256: Sha256,
}

/// Four records that agree with each other.
pub struct Checked {
    pub result: Record,
    pub sign_off_sha256: Sha256,
    /// Each by its name: the result, the board, the validation receipt and the sign-off.
    pub documents: Vec<(String, Value)>,
}

pub fn verify(
    host: &mut Host,
    file: File,
    has_receipt: bool,
    ledger: &mut Ledger,
) -> Result<Option<Checked>, Stop> {
    let Some(checked) = read(host, file, ledger)? else { return Ok(None) };
    ledger.holds("the four records agree with each other");
    let recorded = &checked.result.digests;
    ledger.digests = Some(Digests { bundle: recorded.bundle, with: recorded.with.clone() });
    if host.job.given.root && !has_receipt && checked.result.digests.fixture_input.is_none() {
        return Err(Stop::Refused("--root would not be used: name the bundle with --bundle".into()));
    }
    replay::verify(host, &checked, ledger)?;
    Ok(Some(checked))
}

fn read(host: &mut Host, file: File, ledger: &mut Ledger) -> Result<Option<Checked>, Stop> {
    let sign_off: SignOff = match stored::parse(file.bytes) {
        Ok(sign_off) => sign_off,
        Err(why) => {
            ledger.differs(format!("{} is not a whole sign-off: {why}", file.name));
            return Ok(None);
        }
    };
    ledger.verdict("sign-off", sign_off.header.verdict(), host.job.require_pass);
    let before = ledger.faults();
    if sign_off.accepted != (sign_off.header.status == Status::Pass) {
        ledger.differs(format!("{}: `accepted` contradicts `status`", file.name));
    }
    let names = sign_off.records.each_ref().map(|record| record.name.as_str());
    let (found, contents) = host.files(Place::Records { beside: file.index }, &names, true)?;
    for (Named { name, sha256: named }, found) in sign_off.records.iter().zip(found) {
        match found {
            Found::File { sha256, .. } if sha256 == *named => {}
            Found::Absent => {
                ledger.lacks(format!("the record {name}; if it is not beside the sign-off, pass --records"))
            }
            _ => ledger.differs(format!("the record {name} is not the one whose digest the sign-off holds")),
        }
    }
    if ledger.faults() > before {
        return Ok(None);
    }

    let mut documents = Vec::new();
    for ((name, bytes), known) in names.iter().zip(&contents).zip(FORMATS) {
        let format = stored::format_of(bytes).unwrap_or_default();
        stored::refuse_other_version(name, &format, known).map_err(Stop::UnknownFormat)?;
        let document: Value = stored::parse(bytes).unwrap_or_default();
        match Header::deserialize(&document) {
            Ok(header) if format == known && header == sign_off.header => {}
            Ok(_) if format == known => {
                ledger.differs(format!(
                    "{name} and the sign-off disagree on `status`, `evidence`, `organ_id` or `anti_claim`"
                ));
            }
            _ => ledger.differs(format!("{name} is not a record of the format {known}")),
        }
        documents.push((name.to_string(), document));
    }
    documents.push((file.name.into(), stored::parse(file.bytes).unwrap_or_default()));
    match Record::deserialize(&documents[0].1) {
        _ if ledger.faults() > before => {}
        Ok(result) => {
            return Ok(Some(Checked { result, sign_off_sha256: Sha256::of(file.bytes), documents }));
        }
        Err(why) => ledger.differs(format!("{} is not a whole result: {why}", names[0])),
    }
    Ok(None)
}
