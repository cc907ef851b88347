//! The fuzz targets' harness, on the judge that is embedded in `probate`.

#[path = "../../fuzz/harness.rs"]
pub mod harness;

pub use probate_evaluator::internals::Judge;
use probate_protocol::wire::Blobs;
use serde::{Serialize, de::DeserializeOwned};

impl harness::Judge for Judge {
    fn tell(&mut self, message: &impl Serialize, blobs: &[&[u8]]) {
        self.send(message, blobs).unwrap();
    }

    fn hear<T: DeserializeOwned>(&mut self) -> (T, Blobs) {
        self.receive().unwrap()
    }
}
