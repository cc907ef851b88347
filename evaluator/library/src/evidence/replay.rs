//! Has a bundle read again, by the very code that made its records. That runs in a worker, which is told its
//! paths before any evidence has been read: what the evidence says can choose none of them.

use std::io;

use probate_protocol::{
    bundle::{Command, EntryPoint, Extent, Output},
    evidence::Replay,
    wire::Blobs,
};

use crate::{
    bundle::{self, grant::Grant},
    error::{Code, Error},
    options::{Check, Inspect, Reading, Recorded, Run, Sources, ValidateBundle},
    worker::{Caller, Role, Worker},
};

pub struct Replayer(Worker);

impl Replayer {
    pub fn start(sources: &Sources) -> Result<Self, Error> {
        let mut worker = Worker::start(Role::Replay)?;
        worker.send(sources, &[])?;
        Ok(Self(worker))
    }

    /// The four records or the inspection; or why these inputs are refused. A refusal that is about this machine
    /// is an error, and no difference in the evidence.
    pub fn run(mut self, replay: &Replay) -> Result<Result<Blobs, String>, Error> {
        match self.0.call(replay, &[], &drop) {
            Ok(((), blobs)) => Ok(Ok(blobs)),
            Err(Error { code: Code::InvalidInput | Code::UnreadableInput, message, .. }) => Ok(Err(message)),
            Err(error) => Err(error),
        }
    }
}

pub fn serve(caller: &Caller) -> io::Result<()> {
    let ((sources, _), (replay, _)) = (caller.receive()?, caller.receive()?);
    let is_inspection = matches!(replay, Replay::Inspection);
    caller.answer(|observer| match bundle::conclude(grant(sources, replay)?, observer)? {
        (report, _) if is_inspection => match report.stdout {
            Output::Document(text) => Ok(((), vec![text.into()])),
            Output::Lines(_) => Err(Error::internal("the judge sent no inspection")),
        },
        (_, records) => Ok(((), records)),
    })
}

fn grant(sources: Sources, replay: Replay) -> Result<Grant, Error> {
    let Sources { bundle, suite, tests, root, live, limits, require_confinement, .. } = sources;
    let bundle = bundle.unwrap_or_default();
    let reading = Reading { expect_digest: None, require_confinement, limits };
    let Replay::Records { options, created_at } = replay else {
        return Grant::inspect(Inspect { bundle, root: None, json: true, reading });
    };
    let limits = options.limits.map_or(limits, |recorded| limits.or_recorded(recorded));
    let reading = Reading { expect_digest: options.expect_digest, limits, ..reading };
    let recorded = Recorded { input: bundle.clone(), ..Recorded::default() };
    let mut grant = match options.entry {
        EntryPoint::Check => Grant::check(Check {
            bundle,
            suite,
            tests,
            scratch: options.scratch,
            without_state: options.without_state,
            skip: options.skip,
            seed: options.seed,
            deny: options.deny,
            mutate: options.mutate,
            mutation: options.mutation,
            live,
            reading,
            ..Check::default()
        }),
        EntryPoint::Run => Grant::run(Run { recorded, root, live, reading }),
        EntryPoint::ValidateBundle => Grant::validate(ValidateBundle { recorded, reading }),
    }?;
    grant.created_at = Some(created_at);
    if let Command::Exercise(exercise) = &mut grant.command {
        exercise.extent = Extent::AsRecorded(options.stopped_after);
    }
    Ok(grant)
}
