//! Where the records come from: a stream, or whole files.

use probate_protocol::{
    bundle::{
        RelativePath,
        apply::{GivenAs, Input, Piece},
    },
    limits::{Limit, Limits},
    subject::Value,
    terminal::escape_controls,
};

use crate::data::{
    records::Records,
    sorted::{Copy, Item},
};

pub enum Source<'a> {
    Stream(Box<Records<'a>>),
    Files(Files),
}

pub struct Files {
    given_as: GivenAs,
    limits: Limits,
    fresh: bool,
    count: u64,
    next: Option<(Item, WholeFile)>,
}

#[derive(Default)]
pub struct WholeFile {
    pub name: Option<String>,
    /// Where the subject finds it, if it is given as a path.
    pub mounted: Option<(RelativePath, Vec<u8>)>,
}

impl<'a> Source<'a> {
    pub fn new(input: &'a Input, limits: Limits, fresh: bool) -> Result<Self, String> {
        Ok(match input {
            Input::Stream(stream) => Self::Stream(Box::new(Records::new(stream, limits)?)),
            Input::Files(given_as) => {
                Self::Files(Files { given_as: *given_as, limits, fresh, count: 0, next: None })
            }
        })
    }

    /// Only once `next` has given all that it has.
    pub fn push(&mut self, piece: Piece, bytes: Vec<u8>) {
        match (self, piece) {
            (Self::Stream(records), Piece::End) => records.end(),
            (Self::Stream(records), _) => records.push(&bytes),
            (Self::Files(files), Piece::File { name, unreadable }) => files.push(name, unreadable, bytes),
            (Self::Files(_), _) => {}
        }
    }

    pub fn next(&mut self) -> Result<Option<(Item, WholeFile)>, String> {
        Ok(match self {
            Self::Stream(records) => records.next()?.map(|item| (item, WholeFile::default())),
            Self::Files(files) => files.next.take(),
        })
    }

    pub fn has_bom(&self) -> bool {
        matches!(self, Self::Stream(records) if records.has_bom())
    }

    pub fn notes(&self) -> Vec<String> {
        if let Self::Stream(records) = self { records.notes() } else { Vec::new() }
    }
}

impl Files {
    fn push(&mut self, name: String, unreadable: Option<String>, bytes: Vec<u8>) {
        let mut mounted = None;
        let argument = match (unreadable, self.given_as) {
            (Some(why), _) => Err(format!("cannot be read: {why}")),
            _ if bytes.len() as u64 > self.limits.file_bytes => {
                Err(format!("exceeds {}", self.limits.describe(Limit::FileBytes)))
            }
            (_, GivenAs::Text) => String::from_utf8(bytes)
                .map(Value::Str)
                .map_err(|_| "is not UTF-8; --as bytes gives it as it is".into()),
            (_, GivenAs::Bytes) => Ok(Value::Bytes(hex::encode(bytes))),
            (_, GivenAs::Path) => {
                self.place(&name).map(|path| Value::Path(format!("/{}", mounted.insert((path, bytes)).0)))
            }
        };
        self.count += 1;
        let arguments = argument.map(|it| vec![it]).map_err(|why| format!("the file {why}"));
        let item = Item::Record { arguments, copy: Copy::of_name(&escape_controls(&name)) };
        self.next = Some((item, WholeFile { name: Some(name), mounted }));
    }

    /// Where a probe's `$tree` would be. In an instance that is kept, what was remembered of one path must not
    /// be taken for the next file's.
    fn place(&self, name: &str) -> Result<RelativePath, String> {
        let (tree, name) = (if self.fresh { 0 } else { self.count }, name.rsplit('/').next().unwrap_or(name));
        RelativePath::try_from(format!("trees/{tree}/{name}")).map_err(|_| "has no name of its own".into())
    }
}
