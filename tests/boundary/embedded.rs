//! The fuzz targets' harness, on the judge that is embedded in `probate`.

#[path = "../../fuzz/harness.rs"]
pub mod harness;

use probate_protocol::wire::Blobs;
use probate_sandbox::judge;
use serde::{Serialize, de::DeserializeOwned};

pub struct Judge(judge::Judge);

impl Judge {
    pub fn start() -> Result<Self, probate_sandbox::error::Error> {
        probate::install_guests();
        judge::Judge::start().map(Self)
    }
}

impl harness::Judge for Judge {
    fn tell(&mut self, message: &impl Serialize, blobs: &[&[u8]]) {
        self.0.send(message, blobs).unwrap();
    }

    fn hear<T: DeserializeOwned>(&mut self) -> (T, Blobs) {
        self.0.receive().unwrap()
    }
}
