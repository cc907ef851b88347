//! The four records and the card. They hold metadata only.

pub mod result;
mod scan;
pub mod summaries;

use std::borrow::Cow;

use probate_protocol::{
    Sha256,
    bundle::{EntryPoint, RelativePath},
    exit::Exit,
};
use result::ResultRecord;
pub use scan::BodyScan;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};
use summaries::{Board, Card, NamedRecord, SignOff, Validation};

use super::{
    finding,
    suite::{Suite, format::Claims},
};

/// In order of rank: `blocked` outranks `incomplete`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pass,
    Incomplete,
    Blocked,
}

impl Status {
    pub fn of(is_wrong: bool, is_short: bool) -> Self {
        Self::blocked_if(is_wrong).max(if is_short { Self::Incomplete } else { Self::Pass })
    }

    pub fn blocked_if(is_wrong: bool) -> Self {
        if is_wrong { Self::Blocked } else { Self::Pass }
    }

    pub fn exit(self) -> Exit {
        match self {
            Self::Pass => Exit::Pass,
            Self::Incomplete => Exit::Incomplete,
            Self::Blocked => Exit::Blocked,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    Executed,
    SourceOnly,
}

/// A field that no input can make true.
#[derive(Clone, Copy, Default)]
pub struct False;

impl Serialize for False {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(false)
    }
}

impl JsonSchema for False {
    fn schema_name() -> Cow<'static, str> {
        "False".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "const": false })
    }
}

/// What no record grants or proves.
#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Authority {
    release_authorized: False,
    publication_authorized: False,
    provider_dispatch: False,
    model_dispatch: False,
    source_mutation_authorized: False,
    full_validator_suite_freshness_claim: False,
    public_clone_or_hosting_authority: False,
    test_completeness_proof: False,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Header {
    pub schema_version: &'static str,
    /// The suite's id.
    pub organ_id: String,
    pub status: Status,
    pub evidence: Evidence,
    /// What a pass does not mean.
    pub anti_claim: String,
    pub body_in_receipt: False,
}

impl Header {
    pub fn new(schema_version: &'static str, suite: &Suite, status: Status, evidence: Evidence) -> Self {
        let own = match evidence {
            Evidence::Executed => {
                "A pass covers these calls only: a validator written to recognise them would pass too. \
                 Coverage is reported by the subject, and a hostile validator could forge it."
            }
            Evidence::SourceOnly => {
                "Nothing was executed: a pass shows that the functions are defined, and a gutted validator would pass. \
                 Even a live pass covers its own calls only: a validator written to recognise them would pass too."
            }
        };
        let drafted = (suite.claims == Claims::Sender)
            .then_some("The expectations are the sender's own claims, drafted from the bundle.");
        let anti_claim = [Some(own), drafted, suite.anti_claim.as_deref()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
        Self {
            schema_version,
            organ_id: suite.id.clone(),
            status,
            evidence,
            anti_claim,
            body_in_receipt: False,
        }
    }

    fn of(&self, schema_version: &'static str) -> Self {
        Self { schema_version, ..self.clone() }
    }
}

pub fn timestamp(seconds: u64) -> String {
    let moment = i64::try_from(seconds)
        .ok()
        .and_then(|seconds| jiff::Timestamp::from_second(seconds).ok())
        .unwrap_or_default();
    moment.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

/// The result, the board, the validation receipt and the sign-off, in that order.
pub struct Set {
    pub names: Vec<RelativePath>,
    pub contents: Vec<String>,
    pub superseded: Vec<RelativePath>,
    pub card: String,
}

impl Set {
    /// The scan of the result can still block it, so `result` is final only after this.
    pub fn build(result: &mut ResultRecord, suite: &Suite, entry: EntryPoint) -> Self {
        let (mut text, withheld) = scan::render(result, &suite.forbidden);
        if withheld > 0 {
            let message =
                "text that matches a forbidden pattern was on its way into the records, and was withheld";
            result.findings.push(finding::RECEIPT_BODY.about("records", message));
            result.error_codes.insert(finding::RECEIPT_BODY.0.into());
            result.receipt_body_scan =
                BodyScan { status: Status::Blocked, strings_withheld: withheld, body_in_receipt: False };
            result.header.status = Status::Blocked;
            text = scan::render(result, &suite.forbidden).0;
        }

        let name =
            |name: String| RelativePath::try_from(name + ".json").expect("a suite's id is a plain name");
        let id = &suite.id;
        let mut results =
            vec![name(format!("{id}_result")), name(format!("exported_{id}_validation_result"))];
        let own = results.remove(usize::from(entry == EntryPoint::ValidateBundle));
        let mut names = vec![own, name(format!("{id}_board")), name(format!("{id}_validation_receipt"))];
        let mut contents = vec![
            text,
            probate_common::json::pretty(&Board::of(result)),
            probate_common::json::pretty(&Validation::of(result)),
        ];
        let named = names
            .iter()
            .zip(&contents)
            .map(|(name, text)| NamedRecord { name: name.to_string(), sha256: Sha256::of(text.as_bytes()) });
        contents.push(probate_common::json::pretty(&SignOff::of(result, named.collect())));
        names.push(name(format!("{id}_sign_off")));
        Self { names, contents, superseded: results, card: probate_common::json::pretty(&Card::of(result)) }
    }
}
