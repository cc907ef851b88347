//! Finds a profile by its id, and lists them all for `probate test runners`.

use probate_protocol::testrun::Answer;
use serde_json::json;

use crate::{profile::Profile, runners::PROFILES};

/// Where every case was run.
const SYSTEM: &str = "Linux x86-64";

pub(crate) fn find(id: &str) -> Answer<&'static Profile> {
    PROFILES.iter().copied().find(|profile| profile.id == id).ok_or_else(|| {
        let ids: Vec<&str> = PROFILES.iter().map(|profile| profile.id).collect();
        format!("there is no runner {id:?}; the runners are {}", ids.join(", "))
    })
}

pub fn table() -> String {
    PROFILES.iter().map(|profile| format!("{:<17} {}; {SYSTEM}\n", profile.id, profile.versions)).collect()
}

pub fn document() -> String {
    let entry = |profile: &&Profile| {
        let versions = &profile.versions;
        let refused = versions.refused.iter();
        let refused =
            refused.map(|(range, why)| json!({"from": range.start, "below": range.end, "why": why}));
        json!({
            "id": profile.id,
            "name": versions.of,
            "versions": versions.passed,
            "beside": versions.beside,
            "system": SYSTEM,
            "refusedVersions": refused.collect::<Vec<_>>(),
            "command": profile.command.as_ref().map(|command| command.example),
            "executables": profile.drafting.executables,
            "revision": profile.revision(),
            "restsOn": profile.rests_on,
            "unobserved": profile.unobserved.iter().map(|(row, _)| row).collect::<Vec<_>>(),
        })
    };
    format!("{:#}\n", json!({"runners": PROFILES.iter().map(entry).collect::<Vec<_>>()}))
}
