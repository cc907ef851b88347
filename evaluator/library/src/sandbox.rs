//! A bundle that stays open in a confined worker, for call after call.

use std::path::Path;

pub use probate_protocol::bundle::apply::{Answer, Cause};
use probate_protocol::{
    Sha256,
    bundle::apply::{Calls, Notation, Reply},
    wire::Blobs,
};
use serde::Serialize;

use crate::{
    error::{Code, Error},
    options::Open,
    worker::{Role, Worker},
};

/// How much goes to the worker at once.
const BATCH: usize = 1024;
const BATCH_BYTES: usize = 4 << 20;

/// An open bundle. Its worker ends when this is dropped, and not with the thread that opened it.
///
/// `call` is `MODULE:CALL`. `arguments` are the positional ones, as a tuple or a sequence: `("text",)`. They reach
/// Python as the JSON that Serde makes of them would.
pub struct Sandbox {
    worker: Worker,
    digest: Sha256,
}

#[derive(Serialize)]
struct Arguments<P, N> {
    positional: P,
    named: N,
}

#[derive(Serialize)]
struct Unnamed {}

impl Sandbox {
    pub(crate) fn open(program: &Path, options: &Open) -> Result<Self, Error> {
        let mut worker = Worker::start_at(program, Role::Sandbox)?;
        match reply(worker.call(options, &[], &drop)?)? {
            Reply::Opened(digest) => Ok(Self { worker, digest }),
            _ => Err(out_of_turn()),
        }
    }

    /// What `--expect-digest` takes.
    pub fn digest(&self) -> Sha256 {
        self.digest
    }

    /// An exception, a hang or a crash is an [`Answer`], and the sandbox goes on.
    pub fn call(&mut self, call: &str, arguments: impl Serialize) -> Result<Answer, Error> {
        self.call_with(call, arguments, Unnamed {})
    }

    /// The same, with keyword arguments from a map or a struct.
    pub fn call_with(
        &mut self,
        call: &str,
        arguments: impl Serialize,
        named: impl Serialize,
    ) -> Result<Answer, Error> {
        self.exchange(call, vec![encode(arguments, named)?])?.pop().ok_or_else(out_of_turn)
    }

    /// A call for each set of arguments, shared among the jobs. The answers are in the same order.
    pub fn call_many(
        &mut self,
        call: &str,
        each: impl IntoIterator<Item = impl Serialize>,
    ) -> Result<Vec<Answer>, Error> {
        let (mut each, mut answers) = (each.into_iter().peekable(), Vec::new());
        while each.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some(arguments) = each.next_if(|_| batch.len() < BATCH && bytes < BATCH_BYTES) {
                let text = encode(arguments, Unnamed {})?;
                bytes += text.len();
                batch.push(text);
            }
            answers.extend(self.exchange(call, batch)?);
        }
        Ok(answers)
    }

    fn exchange(&mut self, call: &str, arguments: Vec<String>) -> Result<Vec<Answer>, Error> {
        let (count, mut answers) = (arguments.len(), Vec::new());
        let calls = Calls { call: call.into(), notation: Notation::Json, arguments };
        self.worker.send(&(), &[&serde_json::to_vec(&calls).expect("plain data")])?;
        while answers.len() < count {
            match reply(self.worker.receive(&drop)?)? {
                Reply::Answers(more) => answers.extend(more),
                Reply::Refused(why) => return Err(Code::InvalidInput.says(why)),
                Reply::Opened(_) => return Err(out_of_turn()),
            }
        }
        Ok(answers)
    }
}

fn encode(positional: impl Serialize, named: impl Serialize) -> Result<String, Error> {
    serde_json::to_string(&Arguments { positional, named })
        .map_err(|error| Code::InvalidOption.says(format!("the arguments have no JSON form: {error}")))
}

fn reply(((), blobs): ((), Blobs)) -> Result<Reply, Error> {
    blobs.first().and_then(|json| serde_json::from_slice(json).ok()).ok_or_else(out_of_turn)
}

fn out_of_turn() -> Error {
    Error::internal("the worker answered out of turn")
}
