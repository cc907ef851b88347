//! `run` takes a fixture input: a folder of case files, whose exercise manifest names the bundle.

use probate_common::Stop;
use probate_protocol::bundle::{EntryPoint, Exercise, MANIFEST, RelativePath, Source, State};
use serde_json::{Map, Value};

use super::{codes, reference::beneath_root};
use crate::{finding, folder::Folder, host::Host, manifest::Bundle};

/// `run` goes live on a fixture input with state, and has no use for state otherwise.
pub fn is_live(options: &Exercise, is_fixture: bool) -> Result<bool, Stop> {
    match (options.entry, options.state) {
        (EntryPoint::Check, _) => Ok(true),
        (EntryPoint::Run, State::Granted) if is_fixture => Ok(true),
        (_, State::Granted) => {
            Err(Stop::Refused("--state would not be used: --input is a bundle, not a fixture input. Use `probate check BUNDLE --state DIR`".into()))
        }
        _ => Ok(false),
    }
}

pub fn referenced_bundle(
    host: &mut Host,
    exercise_manifest: Option<&Map<String, Value>>,
) -> Result<Bundle, Stop> {
    let absent =
        |code: finding::Code, message| Ok(Bundle::absent(vec![code.about("source_bundle_ref", message)]));
    let Some(reference) = exercise_manifest.and_then(|it| it.get("source_bundle_ref")?.as_str()) else {
        return absent(
            codes::MANIFEST_MISSING,
            "the input has no manifest, and no exercise manifest that names one",
        );
    };
    let Some(path) = beneath_root(reference) else {
        return absent(finding::PATH_ESCAPES, "does not name a place inside --root, and was not opened");
    };
    let folder: Option<RelativePath> = if path.file_name() == MANIFEST { path.parent() } else { Some(path) };
    let mut findings = Vec::new();
    Ok(match Folder::seal(host, Source::Root, folder, &mut findings)? {
        Some(folder) => Bundle::open(host, folder, findings, false)?,
        None => Bundle::absent(findings),
    })
}
