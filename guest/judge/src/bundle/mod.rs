//! Judges the bundle commands.

use std::io;

use probate_protocol::{bundle::Job, wire::{Blobs, Channel}};

pub fn serve(job: Job, _blobs: Blobs, _host: &mut Channel) -> io::Result<()> {
    Err(io::Error::other(format!("{job:?}")))
}
