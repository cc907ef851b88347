//! The judge, compiled natively so that a fuzzer sees its coverage, on a thread of its own.

mod harness;

use std::{
    io,
    sync::{LazyLock, Mutex},
    thread,
};

use probate_protocol::wire::{Blobs, Channel};
use serde::{Serialize, de::DeserializeOwned};

impl harness::Judge for Channel {
    fn tell(&mut self, message: &impl Serialize, blobs: &[&[u8]]) {
        self.send(message, blobs).unwrap();
    }

    fn hear<T: DeserializeOwned>(&mut self) -> (T, Blobs) {
        self.receive().unwrap()
    }
}

static JUDGE: LazyLock<Mutex<Channel>> = LazyLock::new(|| {
    let ((input, to_judge), (from_judge, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
    let serve = || probate_judge::serve(&mut Channel::new(input, output)).unwrap();
    thread::Builder::new().stack_size(256 << 20).spawn(serve).unwrap();
    Mutex::new(Channel::new(from_judge, to_judge))
});

pub fn run(target: &str, input: &[u8]) {
    harness::run(&mut *JUDGE.lock().unwrap(), target, input);
}
