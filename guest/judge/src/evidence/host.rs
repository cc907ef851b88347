//! The judge's side of each [`Ask`].

use std::io;

use probate_protocol::{
    Sha256,
    bundle::RelativePath,
    evidence::{Ask, Found, Job, Place},
    testrun::command::kept,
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
    /// The run that is being verified, where the job is about many.
    pub within: Option<Within>,
}

pub struct Within {
    /// Which of the job's folders it lies in, and where: empty, or with a slash at its end.
    pub folder: usize,
    pub evidence: String,
    /// The same for its project in `--root`.
    pub project: String,
}

impl Host<'_> {
    pub fn ask<T: DeserializeOwned>(&mut self, ask: Ask, blobs: &[&[u8]]) -> io::Result<(T, Blobs)> {
        self.channel.send(&ask, blobs)?;
        self.channel.receive()
    }

    /// A name that would leave the place is never asked for, and comes back as unreadable.
    pub fn files(&mut self, place: Place, names: &[&str], keep: bool) -> io::Result<(Vec<Found>, Blobs)> {
        let (place, start) = match (place, &self.within) {
            (Place::Reports { .. }, Some(it)) => {
                (Place::Records { beside: it.folder }, format!("{}{}/", it.evidence, kept::REPORTS))
            }
            (Place::Root, Some(it)) => (Place::Root, it.project.clone()),
            (place, _) => (place, String::new()),
        };
        let paths: Vec<_> =
            names.iter().map(|name| RelativePath::try_from(format!("{start}{name}")).ok()).collect();
        let ask = Ask::Files { place, names: paths.iter().flatten().cloned().collect(), keep };
        let (found, contents): (Vec<Found>, _) = self.ask(ask, &[])?;
        let mut found = found.into_iter();
        let found =
            paths.iter().map(|path| path.as_ref().and_then(|_| found.next()).unwrap_or(Found::Unreadable));
        Ok((found.collect(), contents))
    }

    /// A file in this one of the job's folders, or beside this one of its files.
    pub fn kept(&mut self, folder: usize, name: &str) -> io::Result<Option<Vec<u8>>> {
        let (found, mut contents) = self.files(Place::Records { beside: folder }, &[name], true)?;
        Ok((found != [Found::Absent]).then(|| contents.pop().unwrap_or_default()))
    }

    /// The files that a draft would pin in `--root`.
    pub fn tree(&mut self) -> io::Result<Vec<String>> {
        let folder = self.within.as_ref().map_or("", |it| it.project.trim_end_matches('/'));
        Ok(self.ask(Ask::Tree(folder.into()), &[])?.0)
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
            let others = if self.job.exact_tree { "" } else { "; its other files are not covered" };
            ledger.holds(format!("--root has every pinned file ({}){others}", pins.len()));
        }
        Ok(())
    }
}
