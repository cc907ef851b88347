//! What a real runner reported for each of its cases: gzipped JSON, a line for each case.
#![allow(dead_code, reason = "the live tests write, and the replay reads")]

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{BufReader, Write},
    path::{Path, PathBuf},
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize, Deserialize)]
pub struct Recording {
    pub case: String,
    /// [`Case::digest`](super::case::Case::digest).
    pub digest: String,
    /// One, or one for each shard.
    pub runs: Vec<Run>,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub plan: Value,
    /// It holds what the sidecar observed.
    pub receipt: Value,
    /// Each report that has a digest in the receipt, in that order.
    pub reports: Vec<Bytes>,
    /// The end of the runner's output.
    pub last_output: String,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Bytes {
    Text(String),
    Other(Vec<u8>),
}

impl Bytes {
    pub fn new(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Other(error.into_bytes()), Self::Text)
    }

    pub fn to_vec(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.as_bytes().into(),
            Self::Other(bytes) => bytes.clone(),
        }
    }
}

pub fn path_of(table: &str) -> PathBuf {
    let name =
        table.split_once('@').map_or("recordings".into(), |(_, version)| format!("versions/{version}"));
    super::table::folder_of(table).join(name + ".jsonl.gz")
}

pub fn read(path: &Path) -> BTreeMap<String, Recording> {
    let Ok(file) = File::open(path) else { return BTreeMap::new() };
    let text = std::io::read_to_string(GzDecoder::new(BufReader::new(file))).unwrap();
    let recordings = text.lines().map(|line| serde_json::from_str::<Recording>(line).unwrap());
    recordings.map(|recording| (recording.case.clone(), recording)).collect()
}

pub fn write(path: &Path, recordings: &BTreeMap<String, Recording>) {
    let mut packed = GzEncoder::new(Vec::new(), Compression::best());
    for recording in recordings.values() {
        writeln!(packed, "{}", serde_json::to_string(recording).unwrap()).unwrap();
    }
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, packed.finish().unwrap()).unwrap();
}
