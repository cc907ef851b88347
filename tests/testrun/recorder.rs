//! Makes a recording of a live run, with nothing in it of the machine that it ran on.

use std::{env, fs, path::Path};

use serde_json::Value;

use crate::{
    project::{PREFIX, installed, sha256},
    recording::{Bytes, Run},
};

/// What the sidecar hands over of a stream's end.
const TAIL: usize = 2048;

/// `folder` is the case's own, and `reports` holds what the run left.
pub fn record(folder: &Path, plan: &Value, receipt: &Value, reports: &Path) -> Run {
    let text = |path: &Path| path.components().as_path().to_str().unwrap().to_owned();
    let name = folder.file_name().unwrap().to_str().unwrap();
    let first_word = PREFIX.split(' ').next().unwrap();
    let (tools, hostname) = (installed("."), fs::read_to_string("/proc/sys/kernel/hostname").unwrap());
    // The folder's name has spaces, which each runner escapes in its own way, so its words go one by one.
    let swaps = [
        (name.strip_prefix(PREFIX).unwrap().into(), "000000".into()),
        (text(&folder.with_file_name(first_word)), format!("/cases/{first_word}")),
        // A plan may watch a file in each folder above the root.
        (format!("\"{}/", text(folder.parent().unwrap())), "\"/cases/".into()),
        (text(&tools.canonicalize().unwrap()), "/tools".into()),
        (text(&tools), "/tools".into()),
        (text(&env::home_dir().unwrap()) + "/", "/home/".into()),
        (format!("hostname=\"{}\"", hostname.trim()), "hostname=\"\"".into()),
    ];
    let neutral = |bytes: &[u8]| swaps.iter().fold(bytes.to_vec(), |bytes, swap| replace(&bytes, swap));
    let document =
        |value: &Value| serde_json::from_slice::<Value>(&neutral(value.to_string().as_bytes())).unwrap();
    let read = |name: &str| fs::read(reports.join(name)).ok().map(|bytes| neutral(&bytes));

    let mut plan = document(plan);
    for (name, digest) in plan["invocation"]["files"].as_object_mut().unwrap() {
        // A file of the profile's own may name the folder. A case may have damaged it on purpose.
        if fs::read(reports.join(name)).is_ok_and(|bytes| *digest == sha256(bytes)) {
            *digest = sha256(read(name).unwrap()).into();
        }
    }
    let execution = &receipt["execution"];
    let rows = execution["reports"].as_array().unwrap().iter().filter(|row| row.get("sha256").is_some());
    let last_phase = execution["phases"].as_array().unwrap().last().map(|it| it["name"].as_str().unwrap());
    let streams = ["stderr", "stdout"].into_iter().filter_map(|it| read(&format!("{}.{it}", last_phase?)));
    let output = { streams }.find(|bytes| !bytes.trim_ascii().is_empty()).unwrap_or_default();
    Run {
        plan,
        receipt: document(receipt),
        reports: rows.map(|row| Bytes::new(read(row["name"].as_str().unwrap()).unwrap())).collect(),
        last_output: String::from_utf8_lossy(&output[output.len().saturating_sub(TAIL)..]).into(),
    }
}

fn replace(bytes: &[u8], (old, new): &(String, String)) -> Vec<u8> {
    let (mut replaced, mut start) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(bytes, old) {
        replaced.extend([&bytes[start..at], new.as_bytes()].concat());
        start = at + old.len();
    }
    replaced.extend(&bytes[start..]);
    replaced
}
