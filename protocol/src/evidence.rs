//! `verify` and `attest`. The host opens with a [`Job`]. From then on the judge leads: it sends each
//! [`Ask`], the host answers, and the last one holds the conclusion. No message holds a key.

use serde::{Deserialize, Serialize};

use crate::{
    Sha256,
    bundle::{Conclusion, Guests, Options, RelativePath},
    ci::Format,
};

/// A receipt of the most tests that a run may have is far larger than any other document.
pub const EVIDENCE_BYTES: u64 = 256 * crate::limits::MIB;

/// Blobs: each of `files`, then the plan if it is given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// As the operator named them.
    pub files: Vec<String>,
    pub given: Given,
    pub require_pass: bool,
    pub exact_tree: bool,
    pub whole_suite: bool,
    /// `files` are folders that `probate test` left, and there are no blobs. The conclusion's blobs are their
    /// summary, and then each format.
    pub join: Option<Join>,
    pub json: bool,
    /// `attest`: the conclusion has one blob, the attestation, unless the evidence does not verify.
    pub sign: bool,
    pub guests: Guests,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Join {
    pub purpose: Purpose,
    pub formats: Vec<Format>,
    pub failure_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// The verdict of one folder's suites, which may each be a shard.
    Suites,
    /// Whether that folder's evidence holds.
    Verify,
    /// The verdict of all the shards together.
    Merge,
}

/// What the operator granted beside the evidence itself.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Given {
    pub plan: bool,
    pub reports: bool,
    pub root: bool,
    pub bundle: bool,
    pub records: bool,
    pub suite: bool,
    pub tests: bool,
    pub state: bool,
    pub with: usize,
    pub public_key: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Ask {
    /// Answered with a [`Found`] for each name. With `keep`, also with a blob for each [`Found::File`].
    Files {
        place: Place,
        names: Vec<RelativePath>,
        keep: bool,
    },
    /// Runs a bundle command on `--bundle`, and writes nothing. Answered with its refusal, if any. It can be asked once.
    Replay(Replay),
    /// The files that a draft would pin in this folder of `--root`. Answered with their names in it.
    Tree(String),
    /// Signs the blob with the private key. Answered with the public key's digest, and the signature as a blob.
    Sign,
    /// The blobs are a message and a signature. Answered with the public key's digest, and whether they fit it.
    CheckSignature,
    Conclude(Conclusion),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Place {
    /// `--reports`, or else the folder that the plan names.
    Reports { planned: String },
    /// `--root`.
    Root,
    /// `--records`, or else the folder of this one of the job's files, or that file if it is a folder.
    Records { beside: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Found {
    File {
        sha256: Sha256,
        len: u64,
    },
    Absent,
    /// There is something by that name, but not a regular file that can be read.
    Unreadable,
    TooLarge,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Replay {
    /// The recorded run. The blobs of the answer are its four records.
    Records { options: Box<Options>, created_at: u64 },
    /// `inspect --json`. The blob is what it would print.
    Inspection,
}
