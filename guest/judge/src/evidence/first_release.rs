//! What is special about the records of the first release, 9404ea4.

use probate_bundle::BUNDLE_DIGEST_UNEXPECTED;
use probate_protocol::bundle::{EntryPoint, Options};

use crate::stored::Record;

/// Every key of its four records. Whatever guests a record claims, it may lack only keys that came later.
const KEYS: &str = "accepted anti_claim authority_ceiling body_in_receipt bundle byte_count bytecode_cache_used case_id \
    claim_ceiling claims column confinement count counts coverage coverage_status created_at \
    digest_status digests ending engine_count engine_id engine_ids engines error_code error_codes \
    evidence excluded_negative_cases excused exercise exercise_status expected_sha256 files_opened \
    finding_count findings fixture_input full_validator_suite_freshness_claim function functions \
    functions_called functions_defined id imports input_mode input_status judge killed kind landlock \
    length limit line macro_state_available message min_percent missing_negative_cases model_dispatch \
    module module_count modules mutants mutation mutation_status name negative_case_semantics \
    negative_case_status never_called no_new_privileges observed_negative_case_count \
    observed_negative_cases organ_id outcome path probes probes_excluded probes_failed probes_not_run \
    probes_passed provider_dispatch public_clone_or_hosting_authority public_runtime_source_only \
    publication_authorized reason receipt_body_scan receipt_body_scan_status records refused_writes \
    release_authorized reported reported_by rests_on schema_version seccomp secret_exclusion_status \
    sha256 source_checks source_module_count source_module_manifest source_module_manifest_status \
    source_mutation_authorized state state_files_read status strings_withheld subject subject_id suite \
    survivors test_completeness_proof type unused_excuses verdict with witnessed";

pub fn had_key(key: &str) -> bool {
    KEYS.split(' ').any(|known| known == key)
}

/// It recorded no options, so they are recovered from its results' names and wording, which can no longer change.
/// This is the only place where a message is read to learn what happened.
pub fn options(result: &Record, file_name: &str) -> Options {
    let entry = if file_name == format!("exported_{}_validation_result.json", result.header.organ_id) {
        EntryPoint::ValidateBundle
    } else if result.digests.fixture_input.is_some() || !result.header.was_executed() {
        EntryPoint::Run
    } else {
        EntryPoint::Check
    };
    let excluded = result.probes().filter(|probe| probe.status == "excluded");
    let (stateful, skipped): (Vec<_>, Vec<_>) = excluded
        .partition(|probe| probe.reason.as_ref().is_some_and(|reason| reason.ends_with("--without-state")));
    let unexpected = result.findings.iter().find(|it| it.error_code == BUNDLE_DIGEST_UNEXPECTED.0);
    Options {
        entry,
        scratch: false,
        without_state: !stateful.is_empty(),
        skip: skipped.into_iter().map(|probe| probe.id.clone()).collect(),
        deny: Default::default(),
        seed: None,
        mutate: result.mutation.is_some(),
        mutation: Default::default(),
        stopped_after: None,
        expect_digest: unexpected.and_then(|finding| finding.message.rsplit(' ').next()?.parse().ok()),
        limits: None,
    }
}
