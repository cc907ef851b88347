//! Runs a command, in this process or in a worker.

use std::{io, path::PathBuf};

use probate_protocol::{exit::Exit, wire::Blobs};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    apply, bundle, ci,
    error::Error,
    event::{Event, Observer},
    evidence, files,
    options::*,
    outcome::{Drafted, Outcome, Planned, Tested},
    sandbox::Sandbox,
    testrun,
    worker::{self, Caller, Role, Worker},
};

/// Runs each command in a process of its own, so the caller is never confined and loses nothing if that one dies.
#[derive(Clone, Debug)]
pub struct Probate {
    program: PathBuf,
}

impl Probate {
    /// `program` is a `probate` of this release. A bare name is looked for on `PATH`.
    pub fn at(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into() }
    }

    #[doc(hidden)]
    pub fn this_program() -> Result<Self, Error> {
        worker::own_program().map(Self::at)
    }

    /// Runs a command, and waits for it. A verdict is never an error, whether or not it is a pass.
    pub fn run<C: Command>(&self, command: C) -> Result<C::Output, Error> {
        self.run_observed(command, |_| {})
    }

    /// The same, with each event as it happens.
    pub fn run_observed<C: Command>(
        &self,
        command: C,
        observer: impl Fn(Event) + Sync,
    ) -> Result<C::Output, Error> {
        let mut worker = Worker::start_at(&self.program, Role::Command)?;
        Ok(worker.call(&command.into(), &[], &observer)?.0)
    }

    /// Opens a bundle in a worker that stays alive, so that its functions can be called.
    pub fn sandbox(&self, options: &Open) -> Result<Sandbox, Error> {
        Sandbox::open(&self.program, options)
    }
}

/// The options of one command.
pub trait Command: Into<AnyCommand> {
    type Output: Serialize + DeserializeOwned;

    /// For a program that has one thread, and does nothing afterwards but print: most commands leave it confined.
    #[doc(hidden)]
    fn run_here(self, observer: Observer) -> Result<Self::Output, Error>;
}

macro_rules! commands {
    ($($options:ident -> $output:ty = $run:path;)*) => {
        #[doc(hidden)]
        #[derive(Serialize, Deserialize)]
        pub enum AnyCommand {
            $($options(Box<$options>),)*
        }

        $(
            impl From<$options> for AnyCommand {
                fn from(options: $options) -> Self {
                    Self::$options(Box::new(options))
                }
            }

            impl Command for $options {
                type Output = $output;

                fn run_here(self, observer: Observer) -> Result<$output, Error> {
                    $run(self, observer)
                }
            }
        )*

        fn serve_command(caller: &Caller) -> io::Result<()> {
            match caller.receive()?.0 {
                $(AnyCommand::$options(options) => {
                    caller.answer(|observer| Ok((options.run_here(observer)?, Blobs::new())))
                })*
            }
        }
    };
}

commands! {
    Check -> Outcome = bundle::check;
    CheckMany -> Outcome = ci::batch::run;
    Apply -> Outcome = apply::run;
    Hunt -> Outcome = bundle::hunt::hunt;
    Diff -> Outcome = bundle::hunt::diff;
    Run -> Outcome = bundle::run;
    ValidateBundle -> Outcome = bundle::validate;
    Pack -> Outcome = bundle::pack;
    Inspect -> Outcome = bundle::inspect;
    Init -> Outcome = bundle::init;
    Record -> Outcome = bundle::record;
    Schema -> Outcome = bundle::schema;
    Verify -> Outcome = evidence::verify;
    Attest -> Outcome = evidence::attest;
    Merge -> Outcome = ci::merge::run;
    Test -> Tested = testrun::typed::run;
    Compare -> Outcome = testrun::compare::run;
    TestRunners -> String = testrun::runners;
    TestProfiles -> String = testrun::profiles;
    TestRequest -> Drafted = testrun::request::draft;
    TestPlan -> Planned = testrun::plan::write;
    TestRun -> Tested = testrun::run::run;
}

/// If this process was started as a worker, does its work and gives the code with which it must now exit.
pub fn serve_if_worker() -> Option<Exit> {
    worker::is_worker().then(|| if serve().is_ok() { Exit::Pass } else { Exit::Refused })
}

fn serve() -> io::Result<()> {
    let caller = Caller::greet()?;
    match caller.receive()?.0 {
        Role::Command => serve_command(&caller),
        Role::BatchMember => ci::batch::serve_member(&caller),
        Role::Replay => evidence::replay::serve(&caller),
        Role::Sandbox => apply::serve(caller),
        Role::SuiteFiles => apply::suite_files::serve(&caller),
        Role::Clerk => files::clerk::serve(&caller),
    }
}
