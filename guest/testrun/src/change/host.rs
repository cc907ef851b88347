//! The judge's side of each [`Ask`].

use probate_protocol::{
    bundle::RelativePath,
    testrun::{
        Answer,
        against::{Ask, Order},
        command::Question,
    },
    wire::{Blobs, Channel},
};
use serde::de::DeserializeOwned;

pub struct Host<'a> {
    pub channel: &'a mut Channel,
    pub order: &'a Order,
}

impl Host<'_> {
    pub fn ask<T: DeserializeOwned>(&mut self, ask: Ask, blobs: &[&[u8]]) -> Answer<(T, Blobs)> {
        let answered = self.channel.send(&ask, blobs).and_then(|()| self.channel.receive::<Answer<T>>());
        let (answer, blobs) = answered.map_err(|error| error.to_string())?;
        Ok((answer?, blobs))
    }

    fn about(&mut self, question: Question) -> Vec<String> {
        self.ask(Ask::About(question), &[]).map(|(answer, _)| answer).unwrap_or_default()
    }

    pub fn names(&mut self, folder: &str) -> Vec<String> {
        self.about(Question::Names(folder.into()))
    }

    /// Where a path leads, if it exists.
    pub fn target(&mut self, path: &str) -> Option<String> {
        self.about(Question::Target(path.into())).pop()
    }

    pub fn variable(&mut self, name: &str) -> Option<String> {
        self.about(Question::Variable(name.into())).pop()
    }

    /// Nothing for what is not a regular file.
    pub fn read_all(&mut self, paths: Vec<String>) -> Answer<Vec<Option<Vec<u8>>>> {
        let (found, contents): (Vec<bool>, _) = self.ask(Ask::Read(paths), &[])?;
        let mut contents = contents.into_iter();
        Ok(found.into_iter().map(|is_there| is_there.then(|| contents.next()).flatten()).collect())
    }

    pub fn read(&mut self, path: &str) -> Option<Vec<u8>> {
        self.read_all(vec![path.into()]).ok()?.pop()?
    }

    pub fn keep(&mut self, name: &str, bytes: &[u8]) -> Answer<()> {
        self.ask(Ask::Keep(relative(name)?), &[bytes]).map(|((), _)| ())
    }

    pub fn say(&mut self, line: impl Into<String>) {
        // A host that has gone is noticed at the next question.
        let _ = self.ask::<()>(Ask::Say(line.into()), &[]);
    }

    /// The absolute path of a name in the checkout.
    pub fn in_checkout(&self, name: &str) -> String {
        join(&self.order.top, name)
    }
}

pub fn relative(name: &str) -> Answer<RelativePath> {
    RelativePath::try_from(name.to_owned()).map_err(|why| format!("{name} is {why}"))
}

/// Either may be empty, and the folder may be `.`.
pub fn join(folder: &str, name: &str) -> String {
    let folder = if folder == "." { "" } else { folder };
    if folder.is_empty() || name.is_empty() { format!("{folder}{name}") } else { format!("{folder}/{name}") }
}

/// The name of `path` in `folder`, which is empty for that folder itself.
pub fn beneath<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `path`, and each folder above it down to the empty name.
pub fn upwards(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path)))
}
