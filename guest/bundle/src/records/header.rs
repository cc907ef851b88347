//! What every record begins with.

use probate_common::{False, Status};
use schemars::JsonSchema;
use serde::Serialize;

use super::unchecked::Unchecked;
use crate::suite::{Suite, format::Claims};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    Executed,
    SourceOnly,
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
    #[serde(flatten)]
    pub unchecked: Unchecked,
}

impl Header {
    pub fn new(
        schema_version: &'static str,
        suite: &Suite,
        status: Status,
        evidence: Evidence,
        unchecked: Unchecked,
    ) -> Self {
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
        let left_out = (!unchecked.left_out.is_empty())
            .then_some("Files of the source were left out of the bundle, and none of them was checked.");
        let anti_claim = [Some(own), drafted, left_out, suite.anti_claim.as_deref()]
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
            unchecked,
        }
    }

    pub(super) fn of(&self, schema_version: &'static str) -> Self {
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
