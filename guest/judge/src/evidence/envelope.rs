//! The Sigstore bundle: a DSSE envelope, and a hint at the key. The host signs, and checks signatures.

use std::io;

use base64::{Engine, engine::general_purpose::STANDARD};
use probate_common::json;
use probate_protocol::{Sha256, evidence::Ask};
use serde::{Deserialize, Serialize};

use super::{File, Host, Ledger, Statement};
use crate::stored;

pub const MEDIA_TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bundle {
    media_type: String,
    verification_material: Material,
    dsse_envelope: Envelope,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Material {
    public_key: PublicKey,
}

#[derive(Serialize, Deserialize)]
struct PublicKey {
    hint: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    payload: String,
    payload_type: String,
    signatures: [Signature; 1],
}

#[derive(Serialize, Deserialize)]
struct Signature {
    sig: String,
}

pub fn seal(host: &mut Host, statement: &Statement) -> io::Result<String> {
    let payload = serde_json::to_vec(statement)?;
    let (key, signature): (Sha256, _) = host.ask(Ask::Sign, &[&message(&payload)])?;
    Ok(json::pretty(&Bundle {
        media_type: MEDIA_TYPE.into(),
        verification_material: Material { public_key: PublicKey { hint: hint(key) } },
        dsse_envelope: Envelope {
            payload: STANDARD.encode(payload),
            payload_type: PAYLOAD_TYPE.into(),
            signatures: [Signature { sig: STANDARD.encode(signature.concat()) }],
        },
    }))
}

/// The payload, only if the operator's key signed it.
pub fn open(host: &mut Host, file: File, ledger: &mut Ledger) -> io::Result<Option<Vec<u8>>> {
    let fault = match unpack(file.bytes) {
        Err(why) => format!("{} is not a whole attestation: {why}", file.name),
        Ok((named, payload, signature)) => {
            let ((key, fits), _): ((Sha256, bool), _) =
                host.ask(Ask::CheckSignature, &[&message(&payload), &signature])?;
            match (fits, named == hint(key)) {
                (true, true) => {
                    ledger.holds(format!("the signature was made by the key with the digest {key}"));
                    ledger.signed = true;
                    return Ok(Some(payload));
                }
                (true, false) => "the signature fits --key, and the key hint beside it was edited".into(),
                (false, true) => "the signature does not fit the statement: one of them was edited".into(),
                (false, false) => {
                    "the signature does not fit --key, and names another key as its maker".into()
                }
            }
        }
    };
    ledger.differs(fault);
    Ok(None)
}

/// The hint, the payload and the signature.
fn unpack(bytes: &[u8]) -> Result<(String, Vec<u8>, Vec<u8>), String> {
    let Bundle { verification_material, dsse_envelope: envelope, .. } = stored::parse(bytes)?;
    if envelope.payload_type != PAYLOAD_TYPE {
        return Err(format!("its payloadType is not {PAYLOAD_TYPE}"));
    }
    let decode = |what, text: &str| STANDARD.decode(text).map_err(|_| format!("its {what} is not Base64"));
    let (payload, signature) =
        (decode("payload", &envelope.payload)?, decode("signature", &envelope.signatures[0].sig)?);
    Ok((verification_material.public_key.hint, payload, signature))
}

/// DSSE's pre-authentication encoding.
fn message(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}

fn hint(key: Sha256) -> String {
    STANDARD.encode(key.as_bytes())
}
