//! What goes to the host in one turn, and what comes back.

use std::io;

use probate_protocol::bundle::{
    Ask, RelativePath,
    apply::{self, News, OUTPUTS, Order, Piece},
};

use crate::host::{Evidence, Host};

#[derive(Default)]
pub struct Turn {
    pub outputs: [Vec<u8>; OUTPUTS],
    calls: Vec<Order>,
    blobs: Vec<Vec<u8>>,
}

pub struct Heard {
    pub ran: Vec<Evidence>,
    pub input: Option<(Piece, Vec<u8>)>,
    pub is_unheard: bool,
}

impl Turn {
    pub fn call(&mut self, import: usize, request: Vec<u8>, file: Option<(RelativePath, Vec<u8>)>) {
        let (file, content) = file.unzip();
        self.calls.push(Order { import, file });
        self.blobs.extend(content.into_iter().chain([request]));
    }

    /// Returns at once if no call is outstanding and no input is wanted.
    pub fn take(&mut self, host: &mut Host, wants_input: bool) -> io::Result<Heard> {
        let Self { outputs, calls, blobs } = std::mem::take(self);
        let blobs: Vec<_> = outputs.into_iter().chain(blobs).collect();
        let (news, blobs): (News, _) =
            host.ask(Ask::Apply(apply::Ask::Turn { calls, wants_input }), &blobs)?;
        if blobs.len() != news.ran.len() + usize::from(news.input.is_some()) {
            return Err(io::Error::other("the host's news lacks a blob"));
        }
        let mut blobs = blobs.into_iter();
        let ran = news
            .ran
            .into_iter()
            .zip(&mut blobs)
            .map(|(witness, answer)| Evidence { witness, answer })
            .collect();
        Ok(Heard { ran, input: news.input.zip(blobs.next()), is_unheard: news.is_unheard })
    }
}
