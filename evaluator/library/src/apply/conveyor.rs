//! The host's side of each turn. It moves bytes: input to the judge, calls to the subject, and text to the outputs.

use std::{sync::Arc, time::Instant};

use probate_protocol::{
    bundle::{
        RelativePath,
        apply::{Ask, News, OUTPUTS, Order, Piece},
    },
    wire::Blobs,
};
use probate_sandbox::{
    compiler::Compiler,
    sealed::{Node, Sealed, Tree},
    subject::Checkpoint,
};

use super::{
    lane::{Call, Import},
    pool::Pool,
};
use crate::{
    error::Error,
    files::streams::{Inlet, Outlets},
    worker::Caller,
};

/// More could not be kept busy.
const MAX_JOBS: usize = 64;

/// Where the input comes from, and the output goes.
pub enum Ends {
    /// The inlet is handed to a thread when input is first wanted.
    Streams(Option<Inlet>, Outlets),
    /// Another program, which sends nothing while it waits for answers.
    Caller(Arc<Caller>),
}

pub struct Conveyor {
    ends: Ends,
    pool: Pool,
    imports: Vec<Arc<Import>>,
    has_begun: bool,
}

impl Conveyor {
    pub fn new(ends: Ends, compiler: &Arc<Compiler>, jobs: usize, deadline: Instant) -> Self {
        Self {
            ends,
            pool: Pool::new(compiler, jobs.min(MAX_JOBS), deadline),
            imports: Vec::new(),
            has_begun: false,
        }
    }

    /// From then on input may have been taken and answers written, which no new judge could take over.
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// `imported` is what the last import left.
    pub fn answer(
        &mut self,
        ask: Ask,
        blobs: Blobs,
        imported: Option<Arc<Checkpoint>>,
    ) -> Result<Option<(News, Blobs)>, Error> {
        self.has_begun = true;
        match ask {
            Ask::Keep { carries_on_after } => {
                let checkpoint = imported.ok_or_else(out_of_turn)?;
                self.imports.push(Arc::new(Import { checkpoint, carries_on_after }));
                Ok(None)
            }
            Ask::Turn { calls, wants_input } => self.turn(calls, blobs, wants_input).map(Some),
        }
    }

    fn turn(&mut self, orders: Vec<Order>, blobs: Blobs, wants_input: bool) -> Result<(News, Blobs), Error> {
        let mut blobs = blobs.into_iter();
        let texts: Blobs = blobs.by_ref().take(OUTPUTS).collect();
        let calls = orders.into_iter().map(|order| self.call(order, &mut blobs));
        let mut calls = calls.collect::<Option<Vec<_>>>().ok_or_else(out_of_turn)?;
        if !self.write(texts)? {
            return Ok((News { is_unheard: true, ..News::default() }, Vec::new()));
        }
        let (ran, input) = match &mut self.ends {
            Ends::Caller(caller) if wants_input => {
                let message = caller.receive::<()>().ok().and_then(|(_, mut blobs)| blobs.pop());
                (Vec::new(), Some(message.map_or((Piece::End, Vec::new()), |bytes| (Piece::Bytes, bytes))))
            }
            // Handing it to another thread would take longer than many a call.
            Ends::Caller(_) if calls.len() == 1 && self.pool.is_idle() => {
                (vec![self.pool.run_here(calls.remove(0))?], None)
            }
            ends => {
                if let Ends::Streams(inlet, _) = ends {
                    inlet.take().map(|inlet| self.pool.read_from(inlet)).transpose()?;
                }
                self.pool.queue(calls)?;
                let (ran, input) = self.pool.wait(wants_input)?;
                (ran, input.transpose()?)
            }
        };
        let ((ran, mut blobs), (input, bytes)): ((_, Blobs), _) = (ran.into_iter().unzip(), input.unzip());
        blobs.extend(bytes);
        Ok((News { ran, input, is_unheard: false }, blobs))
    }

    fn call(&self, order: Order, blobs: &mut impl Iterator<Item = Vec<u8>>) -> Option<Call> {
        let import = self.imports.get(order.import)?.clone();
        let mut tree = import.checkpoint.tree();
        if let Some(path) = &order.file {
            tree = with_file(tree, path, blobs.next()?)?;
        }
        Some(Call { import, tree, request: blobs.next()? })
    }

    /// Returns whether anyone still reads.
    fn write(&mut self, mut texts: Blobs) -> Result<bool, Error> {
        match &mut self.ends {
            Ends::Streams(_, outlets) => outlets.write(&texts),
            Ends::Caller(caller) => {
                texts.retain(|text| !text.is_empty());
                Ok(texts.is_empty() || caller.answer(|_| Ok(((), texts))).is_ok())
            }
        }
    }
}

fn with_file(tree: Tree, path: &RelativePath, bytes: Vec<u8>) -> Option<Tree> {
    let mut names = path.names();
    let (top, file) =
        (names.next()?, Node::File { sealed: Arc::new(Sealed::new(bytes)), watched: Arc::default() });
    Some(
        tree.with(
            top,
            names.rev().fold(file, |node, name| Node::Folder(Arc::new(vec![(name.into(), node)]))),
        ),
    )
}

pub fn out_of_turn() -> Error {
    Error::internal("the judge asked for a call that it had not prepared")
}
