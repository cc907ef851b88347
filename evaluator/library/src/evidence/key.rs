//! Reads a P-256 key. No guest sees it, and no message quotes any of its file.

use std::{fs::File, io::Read, path::Path};

use p256::{
    ecdsa::{
        Signature, SigningKey, VerifyingKey,
        signature::{Signer, Verifier},
    },
    elliptic_curve::zeroize::Zeroizing,
    pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePublicKey},
};
use probate_protocol::Sha256;

use crate::error::{Code, Error};

/// Several times the largest key of any kind.
const KEY_BYTES: usize = 64 << 10;

const MAKE_PRIVATE: &str =
    "make one with: openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key.pem";
const MAKE_PUBLIC: &str =
    "make it from the P-256 private key with: openssl pkey -in key.pem -pubout -out public.pem";
const CONVERT: &str = "convert it with: openssl pkcs8 -topk8 -nocrypt -in OLD.pem -out key.pem";

pub enum Key {
    Private(SigningKey),
    Public(VerifyingKey),
}

impl Key {
    pub fn private(path: &Path) -> Result<Self, Error> {
        let text = read(path, MAKE_PRIVATE)?;
        let why = match block(&text, "PRIVATE KEY").map(SigningKey::from_pkcs8_pem) {
            Some(Ok(key)) => return Ok(Self::Private(key)),
            Some(Err(_)) => "is damaged, or is not a key on the curve P-256".into(),
            None if text.contains("ENCRYPTED") => format!("is encrypted; if it is OpenSSL's, {CONVERT}"),
            None if block(&text, "EC PRIVATE KEY").is_some() => {
                format!("is in SEC1 form, not PKCS#8; {CONVERT}")
            }
            None if block(&text, "PUBLIC KEY").is_some() => {
                "is a public key, and signing needs the private one".into()
            }
            None => "is not a P-256 private key in PKCS#8 PEM".into(),
        };
        Err(refusal(path, &why, MAKE_PRIVATE))
    }

    pub fn public(path: &Path) -> Result<Self, Error> {
        let text = read(path, MAKE_PUBLIC)?;
        let why = match block(&text, "PUBLIC KEY").map(VerifyingKey::from_public_key_pem) {
            Some(Ok(key)) => return Ok(Self::Public(key)),
            Some(Err(_)) => "is damaged, or is not a key on the curve P-256",
            None if text.contains("PRIVATE KEY") => "is a private key, and verifying needs the public one",
            None => "is not a P-256 public key in PEM",
        };
        Err(refusal(path, why, MAKE_PUBLIC))
    }

    /// Of the public key's DER form, as Sigstore names a key.
    pub fn digest(&self) -> Result<Sha256, Error> {
        let der = self.verifying().to_public_key_der();
        Ok(Sha256::of(der.map_err(|_| Error::internal("cannot encode the public key"))?.as_bytes()))
    }

    /// In DER. Nothing for a public key.
    pub fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let Self::Private(key) = self else { return None };
        let signature: Signature = key.try_sign(message).ok()?;
        Some(signature.to_der().as_bytes().into())
    }

    pub fn made(&self, signature: &[u8], message: &[u8]) -> bool {
        Signature::from_der(signature)
            .is_ok_and(|signature| self.verifying().verify(message, &signature).is_ok())
    }

    fn verifying(&self) -> &VerifyingKey {
        match self {
            Self::Private(key) => key.verifying_key(),
            Self::Public(key) => key,
        }
    }
}

/// Without the indentation and blank lines that a key picks up in a CI variable.
fn read(path: &Path, advice: &str) -> Result<Zeroizing<String>, Error> {
    // A key that was passed in place of its file's name must not be echoed.
    if path.to_string_lossy().contains("-----") {
        return Err(Code::InvalidKey.says("--key takes the name of a file, not the key itself"));
    }
    let mut bytes = Zeroizing::new(Vec::with_capacity(KEY_BYTES));
    let read = File::open(path).and_then(|file| file.take(KEY_BYTES as u64).read_to_end(&mut bytes));
    read.map_err(|error| refusal(path, &format!("cannot be read: {error}"), advice))?;
    let lines = str::from_utf8(&bytes).unwrap_or_default().split(['\n', '\r']).map(str::trim);
    Ok(Zeroizing::new(lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")))
}

/// OpenSSL may write other text, or other blocks, around a key.
fn block<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let (from, end) =
        (&text[text.find(&format!("-----BEGIN {label}-----"))?..], format!("-----END {label}-----"));
    Some(from.find(&end).map_or(from, |at| &from[..at + end.len()]))
}

fn refusal(path: &Path, why: &str, advice: &str) -> Error {
    Error { advice: Some(advice.into()), ..Code::InvalidKey.says(format!("--key {} {why}", path.display())) }
}
