//! What Probate keeps of Microcosm, whose bundles were the first that it checked.

pub mod codes;
pub mod fixture;
pub mod reference;

/// The suite that runs where the operator names none.
pub const BUILT_IN_SUITE: &[u8] = include_bytes!("batch8_validator_checker_capsule.toml");
pub const BUILT_IN_SUITE_ID: &str = "batch8_validator_checker_capsule";

/// The `source_import_class` that `pack` writes, and that the built-in suite requires.
pub const IMPORT_CLASS: &str = "copied_non_secret_macro_body";

/// What `validate-bundle` calls its result.
pub fn exported_result_name(suite_id: &str) -> String {
    format!("exported_{suite_id}_validation_result")
}

pub fn input_mode(suite_id: &str, is_fixture: bool) -> String {
    if is_fixture { "fixture_input".into() } else { format!("exported_{suite_id}_bundle") }
}
