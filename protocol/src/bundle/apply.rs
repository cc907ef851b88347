//! `apply`, and a sandbox that another program keeps open. The judge imports as it does for a check, and then
//! takes turns with the host: it hands over calls and text to write, and gets input and answers.

use serde::{Deserialize, Serialize};

use super::{RelativePath, Witness};
use crate::Sha256;

/// Its blob is what `verify --json` said of the sign-off, if the operator named one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub with_count: usize,
    pub has_sign_off: bool,
    pub fresh: bool,
    pub scratch: bool,
    /// Absent where another program sends [`Calls`].
    pub records: Option<Records>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Records {
    /// `MODULE:CALL`.
    pub call: String,
    /// Each is `NAME=JSON`.
    pub kwargs: Vec<String>,
    pub input: Input,
    pub accept: Accept,
    pub explain: bool,
    /// How the operator named the files for the accepted and the rejected records.
    pub sorted: [Option<String>; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    Stream(Stream),
    Files(GivenAs),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stream {
    pub name: String,
    pub format: Option<Format>,
    pub fields: Vec<String>,
    pub delimiter: Option<char>,
    pub no_header: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Jsonl,
    Csv,
    Lines,
}

/// What the function gets for a whole file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GivenAs {
    #[default]
    Text,
    Bytes,
    Path,
}

/// Which returned values accept a record. An exception never does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Accept {
    #[default]
    Truthy,
    Falsy,
    Any,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Ask {
    /// Keep what the last import left, under the next number from 0. Not answered.
    Keep {
        /// The answers after which an instance goes on to another call, unreset. Absent if it never does.
        carries_on_after: Option<Marks>,
    },
    /// Write the first [`OUTPUTS`] blobs, queue the calls, whose requests follow, and wait until there is [`News`].
    Turn { calls: Vec<Order>, wants_input: bool },
}

/// Tells answers apart by their text, so that the host need not parse them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Marks {
    pub all_of: Vec<String>,
    pub none_of: Vec<String>,
}

/// The answers, the accepted records and the rejected ones.
pub const OUTPUTS: usize = 3;

#[derive(Debug, Serialize, Deserialize)]
pub struct Order {
    pub import: usize,
    /// Where this call sees a file, whose bytes come before the request as a blob of their own.
    pub file: Option<RelativePath>,
}

/// Its blobs are the subject's answer for each of `ran`, and then the bytes of `input`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct News {
    /// The calls that are next in the order in which they were queued.
    pub ran: Vec<Witness>,
    pub input: Option<Piece>,
    /// Nobody reads any of the outputs any more.
    pub is_unheard: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Piece {
    /// More of the stream, or one whole [`Calls`].
    Bytes,
    /// Up to one byte more than the limit for a file.
    File {
        name: String,
        unreadable: Option<String>,
    },
    End,
}

/// What another program asks of an open sandbox. It gets [`Reply`]s until each call has its answer.
#[derive(Debug, Serialize, Deserialize)]
pub struct Calls {
    pub call: String,
    pub notation: Notation,
    /// For each call, the JSON of `{"positional": ..., "named": ...}`. One that cannot be read fails alone.
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Notation {
    /// Values are plain JSON, as on the command line.
    Json,
    /// Values are [`crate::subject::Value`]s, so tuples, sets, bytes and dates stay what they are.
    Typed,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The first, with the bundle's digest.
    Opened(Sha256),
    Answers(Vec<Answer>),
    /// None of the calls was made.
    Refused(String),
}

/// What came of one call. All text in it is the bundle's, so escape it before it reaches a terminal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Returned {
        /// What Python's `bool` says of the value.
        truthy: bool,
        json: String,
    },
    Raised {
        /// The bare name of the exception's class.
        class: String,
        /// That class and its bases, each as `module.name`.
        classes: Vec<String>,
        message: String,
    },
    /// The function neither accepted nor rejected.
    NotRun { cause: Cause, reason: String },
}

impl Answer {
    /// Whether the function returned something true.
    pub fn is_accepted(&self) -> bool {
        matches!(self, Self::Returned { truthy: true, .. })
    }

    /// What the function returned, if it did, and if that is a `T`.
    pub fn value<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        if let Self::Returned { json, .. } = self { serde_json::from_str(json).ok() } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cause {
    /// The record or the arguments cannot be read.
    Malformed,
    Timeout,
    MemoryLimit,
    /// The interpreter trapped.
    Crashed,
    Exited,
    TriedToWrite,
    /// It needs a module that the bundle or the subject lacks, or the function is not there.
    Unavailable,
    /// What it gave is too large or too deep, contains itself, or cannot be read.
    Unreadable,
}
