//! JSON Schemas, generated from the types that read and write each format.

use probate_common::Stop;
use probate_protocol::{bundle::Output, exit::Exit};
use schemars::{JsonSchema, Schema, generate::SchemaSettings};

use crate::{
    inspect::Inspection,
    records::{result::ResultRecord, summaries},
    report::{self, Concluded},
    suite::format,
};

pub(super) fn run(name: &str) -> Concluded {
    let schema = match name {
        "suite" => read::<format::Suite>(),
        "rows" => read::<Vec<format::Row>>(),
        "request" => {
            // The judge also accepts the fields that Corvint's requests carry and a plan drops.
            let mut schema = read::<probate_protocol::testrun::request::Request>();
            schema.remove("additionalProperties");
            schema
        }
        "comparison" => written::<probate_protocol::testrun::comparison::Comparison>(),
        "result" => written::<ResultRecord>(),
        "board" => written::<summaries::Board>(),
        "validation-receipt" => written::<summaries::Validation>(),
        "sign-off" => written::<summaries::SignOff>(),
        "card" => written::<summaries::Card>(),
        "hunt" => written::<crate::hunt::Hunted>(),
        "inspection" => written::<Inspection>(),
        _ => return Err(Stop::Refused(format!("there is no format called {name}"))),
    };
    let stdout = Output::Document(probate_common::json::pretty(&schema));
    report::printed(Exit::Pass, stdout, Vec::new())
}

// Draft 7 is the one that every editor completes from.
fn read<T: JsonSchema>() -> Schema {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<T>()
}

fn written<T: JsonSchema>() -> Schema {
    SchemaSettings::draft07().for_serialize().into_generator().into_root_schema_for::<T>()
}
