//! The judge's side of each [`Ask`].

use std::io;

use probate_protocol::{
    Sha256,
    bundle::RelativePath,
    evidence::{Ask, Found, Job, Place},
    wire::{Blobs, Channel},
};
use serde::de::DeserializeOwned;

use super::Ledger;

/// One of the files that the operator named.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub index: usize,
    pub name: &'a str,
    pub bytes: &'a [u8],
}

pub struct Host<'a> {
    pub channel: &'a mut Channel,
    pub job: &'a Job,
}

impl Host<'_> {
    pub fn ask<T: DeserializeOwned>(&mut self, ask: Ask, blobs: &[&[u8]]) -> io::Result<(T, Blobs)> {
        self.channel.send(&ask, blobs)?;
        self.channel.receive()
    }

    /// A name that would leave the place is never asked for, and comes back as unreadable.
    pub fn files(&mut self, place: Place, names: &[&str], keep: bool) -> io::Result<(Vec<Found>, Blobs)> {
        let paths: Vec<_> = names.iter().map(|name| RelativePath::try_from(name.to_string()).ok()).collect();
        let ask = Ask::Files { place, names: paths.iter().flatten().cloned().collect(), keep };
        let (found, contents): (Vec<Found>, _) = self.ask(ask, &[])?;
        let mut found = found.into_iter();
        let found =
            paths.iter().map(|path| path.as_ref().and_then(|_| found.next()).unwrap_or(Found::Unreadable));
        Ok((found.collect(), contents))
    }

    /// Holds `--root` to these pins.
    pub fn check_root(&mut self, pins: &[(&str, Sha256)], ledger: &mut Ledger) -> io::Result<()> {
        let names: Vec<_> = pins.iter().map(|(name, _)| *name).collect();
        let before = ledger.faults();
        for ((name, pinned), found) in pins.iter().zip(self.files(Place::Root, &names, false)?.0) {
            match found {
                Found::File { sha256, .. } if sha256 == *pinned => {}
                Found::File { .. } => {
                    ledger.differs(format!("--root: {name} is not the file that was pinned"))
                }
                Found::Absent => ledger.differs(format!("--root: {name} was pinned, and is not there")),
                _ => ledger.differs(format!("--root: {name} is not a file that can be read")),
            }
        }
        if ledger.faults() == before {
            ledger.holds(format!(
                "--root has every pinned file ({}); its other files are not covered",
                pins.len()
            ));
        }
        Ok(())
    }
}
