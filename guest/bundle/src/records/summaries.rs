//! The board, the validation receipt, the sign-off and the card. Each is drawn from the result alone.

use std::collections::BTreeSet;

use probate_common::{Authority, False, Status};
use probate_protocol::Sha256;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    header::Header,
    result::{CaseStatus, Counts, ResultRecord},
};
use crate::{finding, microcosm::codes};

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Totals {
    source_module_count: usize,
    engine_count: usize,
    observed_negative_case_count: usize,
    finding_count: usize,
    #[serde(flatten)]
    probes: Counts,
}

impl Totals {
    fn of(result: &ResultRecord) -> Self {
        Self {
            source_module_count: result.source_module_manifest.module_count,
            engine_count: result.exercise.engine_count,
            observed_negative_case_count: result.observed_negative_cases.len(),
            finding_count: result.findings.len(),
            probes: result.counts,
        }
    }
}

/// The verdict at a glance.
#[derive(Serialize, JsonSchema)]
pub struct Board {
    #[serde(flatten)]
    header: Header,
    verdict: Status,
    counts: Totals,
    authority_ceiling: Authority,
}

impl Board {
    pub fn of(result: &ResultRecord) -> Self {
        let header = result.header.of("probate_board_v1");
        Self {
            verdict: header.status,
            header,
            counts: Totals::of(result),
            authority_ceiling: result.authority_ceiling,
        }
    }
}

/// The status of each stage. It is null for a stage that was not asked for.
#[derive(Serialize, JsonSchema)]
pub struct Validation {
    #[serde(flatten)]
    header: Header,
    input_status: Status,
    source_module_manifest_status: Status,
    secret_exclusion_status: Status,
    exercise_status: Status,
    negative_case_status: Status,
    coverage_status: Option<Status>,
    mutation_status: Option<Status>,
    receipt_body_scan_status: Status,
}

impl Validation {
    pub fn of(result: &ResultRecord) -> Self {
        let found = |wanted: &[finding::Code]| {
            wanted.iter().any(|code| result.findings.iter().any(|it| it.error_code == code.0))
        };
        let any_case = |status| result.negative_case_semantics.iter().any(|case| case.status == status);
        let input = [
            codes::INPUT_MISSING,
            codes::INPUT_INVALID_JSON,
            codes::INPUT_NOT_OBJECT,
            finding::MODULE_NOT_LISTED,
            finding::IMPORT_ROOT_AMBIGUOUS,
        ];
        // What could not be sealed was not scanned.
        let was_unread =
            result.digests.bundle.is_none() || found(&[finding::LIMIT_EXCEEDED, finding::FILE_UNREADABLE]);
        Self {
            header: result.header.of("probate_validation_receipt_v1"),
            input_status: Status::blocked_if(found(&input) || result.digests.bundle.is_none()),
            source_module_manifest_status: result.source_module_manifest.status,
            secret_exclusion_status: Status::of(
                found(&[codes::SOURCE_SECRET, codes::FIXTURE_SECRET]),
                was_unread,
            ),
            exercise_status: result.exercise.status,
            negative_case_status: Status::of(
                any_case(CaseStatus::Failed) || found(&[codes::CASE_MISSING]),
                any_case(CaseStatus::Missing),
            ),
            coverage_status: result.coverage.as_ref().map(|coverage| coverage.status),
            mutation_status: result.mutation.as_ref().map(|mutation| mutation.status),
            receipt_body_scan_status: result.receipt_body_scan.status,
        }
    }
}

/// Written last, so it marks a whole set of records.
#[derive(Serialize, JsonSchema)]
pub struct SignOff {
    #[serde(flatten)]
    header: Header,
    accepted: bool,
    /// The result, the board and the validation receipt.
    records: Vec<NamedRecord>,
}

#[derive(Serialize, JsonSchema)]
pub struct NamedRecord {
    pub name: String,
    pub sha256: Sha256,
}

impl SignOff {
    pub fn of(result: &ResultRecord, records: Vec<NamedRecord>) -> Self {
        Self {
            header: result.header.of("probate_sign_off_v1"),
            accepted: result.header.status == Status::Pass,
            records,
        }
    }
}

/// What `--card` prints.
#[derive(Serialize, JsonSchema)]
pub struct Card {
    #[serde(flatten)]
    header: Header,
    input_mode: String,
    #[serde(flatten)]
    counts: Totals,
    engine_ids: Vec<String>,
    source_module_status: Status,
    exercise_status: Status,
    missing_negative_cases: Vec<String>,
    error_codes: BTreeSet<String>,
    authority_floor: Authority,
    body_floor: BodyFloor,
}

#[derive(Serialize, JsonSchema)]
pub struct BodyFloor {
    body_in_receipt: False,
    source_module_body_in_receipt: False,
    source_bodies_in_card: False,
    receipt_body_scan_status: Status,
}

impl Card {
    pub fn of(result: &ResultRecord) -> Self {
        Self {
            header: result.header.of("probate_card_v1"),
            input_mode: result.input_mode.clone(),
            counts: Totals::of(result),
            engine_ids: result.exercise.engine_ids.clone(),
            source_module_status: result.source_module_manifest.status,
            exercise_status: result.exercise.status,
            missing_negative_cases: result.missing_negative_cases.clone(),
            error_codes: result.error_codes.clone(),
            authority_floor: result.authority_ceiling,
            body_floor: BodyFloor {
                body_in_receipt: False,
                source_module_body_in_receipt: False,
                source_bodies_in_card: False,
                receipt_body_scan_status: result.receipt_body_scan.status,
            },
        }
    }
}
