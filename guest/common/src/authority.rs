//! The fields of a record that are always false.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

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
