//! Runs one phase, until the runner exits, the time is up or a signal comes.

use std::{
    io::{self, PipeWriter},
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    thread,
};

use nix::{
    sys::{
        signal::{self, SigSet, Signal::SIGTERM},
        wait::WaitStatus,
    },
    unistd::Pid,
};
use probate_protocol::{
    testrun::{
        execution::{Execution, PhaseRun},
        limits::{OUTPUT_BYTES, REPORT_BYTES},
        plan::{Output, Phase, RUN_VARIABLE, Step, When},
        sidecar::Event,
    },
    wire::Channel,
};
use tokio::{
    select,
    signal::unix::{Signal, SignalKind, signal},
    time::{Instant, sleep_until},
};

use crate::{
    admit::Approved,
    capture::Capture,
    confine::{Cell, Ended, Outputs},
    descendants::{Family, GRACE, LEFTOVER_GRACE},
    echo::Echo,
    environment,
    report_dir::ReportDir,
};

pub struct Interruptions {
    signals: [Signal; 3],
    has_come: bool,
}

impl Interruptions {
    pub fn listen() -> io::Result<Self> {
        let signals = [
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        ];
        // With a handler, a limit on file size fails the write and does not kill the sidecar.
        drop(signal(SignalKind::from_raw(signal::SIGXFSZ as i32))?);
        // Whoever started Probate may have blocked signals, and the runner must not inherit that.
        SigSet::empty().thread_set_mask()?;
        Ok(Self { signals, has_come: false })
    }

    /// From now on, the end of standard input is an interruption: it means that the evaluator has died.
    pub fn include_hang_up(&self) {
        thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            signal::kill(Pid::this(), SIGTERM)
        });
    }

    async fn wait(&mut self) {
        let [interrupt, terminate, hang_up] = &mut self.signals;
        if !self.has_come {
            select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, _ = hang_up.recv() => {} }
        }
        self.has_come = true;
    }

    pub async fn has_come(&mut self) -> bool {
        select! { biased; () = self.wait() => {}, () = tokio::task::yield_now() => {} }
        self.has_come
    }
}

pub struct Supervisor<'a> {
    pub approved: &'a Approved,
    /// Present if each phase is to run in a cell.
    pub confined: Option<&'a Outputs>,
    pub report_dir: &'a ReportDir,
    pub interruptions: &'a mut Interruptions,
    pub evaluator: &'a mut Channel,
    pub deadline: Instant,
    pub last_output: String,
    pub echo: Option<Echo>,
}

#[derive(PartialEq)]
enum End {
    Exited,
    TimedOut,
    Interrupted,
}

impl Supervisor<'_> {
    /// Adds the phase, which may be a `step`'s, to `execution`, and says whether the next may follow.
    /// An error means that it never started.
    pub async fn run(
        &mut self,
        phase: &Phase,
        step: Option<&Step>,
        execution: &mut Execution,
    ) -> io::Result<bool> {
        let limit = if phase.output == Output::Plain { OUTPUT_BYTES } else { REPORT_BYTES };
        let echo = |is_stderr| self.echo.as_ref().map(|echo| echo.of(&phase.name, is_stderr));
        let (mut stdout, stdout_end) =
            Capture::new(self.report_dir.create_file(&phase.stdout_name())?, limit, echo(false))?;
        let (mut stderr, stderr_end) =
            Capture::new(self.report_dir.create_file(&phase.stderr_name())?, OUTPUT_BYTES, echo(true))?;
        let stderr_end =
            if phase.output == Output::MergedReport { stdout_end.try_clone()? } else { stderr_end };
        let child_exits = signal(SignalKind::child())?;
        let started = Instant::now();
        let (leader, cell) = self.start(phase, step, execution, stdout_end, stderr_end)?;
        // If nobody hears this, the evaluator is gone and an interruption is on its way.
        let _ = self.evaluator.send(&Event::Phase { name: phase.name.clone(), process_group: leader }, &[]);

        let mut family = Family::new(Pid::from_raw(leader), child_exits);
        let watch = async {
            let end = select! {
                biased;
                () = self.interruptions.wait() => End::Interrupted,
                () = family.leader_exits() => End::Exited,
                () = sleep_until(self.deadline) => End::TimedOut,
            };
            let all_gone = family.retire(if end == End::Exited { LEFTOVER_GRACE } else { GRACE }).await;
            (end, all_gone)
        };
        let (end, all_gone) = select! {
            biased;
            outcome = watch => outcome,
            never = async { select! { never = stdout.pump() => never, never = stderr.pump() => never } } => never,
        };

        let (stdout, stderr) = (stdout.finish(), stderr.finish());
        for error in [&stdout.error, &stderr.error].into_iter().flatten() {
            execution.faults.push(format!("the output of phase {} could not be kept: {error}", phase.name));
        }
        if !all_gone {
            execution.faults.push(format!("a process of phase {} could not be ended", phase.name));
        }
        // What a step reports is for the judge, and explains no failure.
        if step.is_none() || phase.output == Output::Plain || !stderr.tail.is_empty() {
            self.last_output = if stderr.tail.trim().is_empty() { stdout.tail } else { stderr.tail };
        }
        let Ended { exit_code, signal, leftovers } = match (cell, family.leader_status()) {
            (Some(cell), _) => {
                let ended = all_gone.then(|| cell.ended()).flatten();
                let ended =
                    ended.unwrap_or(Ended { signal: Some(signal::SIGKILL as i32), ..Ended::default() });
                // The family's count leaves out its leader, the namespace parent.
                let stopped = (family.retired() + 1).saturating_sub(Cell::OWN_PROCESSES);
                Ended { leftovers: ended.leftovers.max(stopped), ..ended }
            }
            (None, status) => {
                let (exit_code, signal) = match status {
                    Some(WaitStatus::Exited(_, code)) => (Some(code), None),
                    Some(WaitStatus::Signaled(_, signal, _)) => (None, Some(signal as i32)),
                    _ => (None, None),
                };
                Ended { exit_code, signal, leftovers: family.retired() }
            }
        };
        execution.retired_processes += leftovers;
        if step.is_some() { &mut execution.steps } else { &mut execution.phases }.push(PhaseRun {
            name: phase.name.clone(),
            exit_code,
            signal,
            timed_out: end == End::TimedOut,
            interrupted: end == End::Interrupted,
            overflow: stdout.stream.bytes > limit || stderr.stream.bytes > OUTPUT_BYTES,
            milliseconds: started.elapsed().as_millis() as u64,
            stdout: stdout.stream,
            stderr: stderr.stream,
        });
        let only_looks = step.is_some_and(|step| step.when == When::Survey);
        Ok(end == End::Exited && (exit_code == Some(0) || only_looks) && all_gone)
    }

    /// Returns the leader of a new process group: the runner, or the namespace parent of its cell.
    fn start(
        &self,
        phase: &Phase,
        step: Option<&Step>,
        execution: &mut Execution,
        stdout: PipeWriter,
        stderr: PipeWriter,
    ) -> io::Result<(i32, Option<Cell>)> {
        let spawn = |mut command: Command| {
            io::Result::Ok(command.stdout(stdout).stderr(stderr).process_group(0).spawn()?.id() as i32)
        };
        let mut environment = environment::of(&self.approved.plan.invocation, step);
        environment.extend(step.is_none().then(|| (RUN_VARIABLE.into(), (&execution.run).into())));
        let executable = match step {
            Some(step) => self.approved.step_tools.get(&step.tool).ok_or(io::ErrorKind::NotFound)?,
            None => &self.approved.executable,
        };
        let Some(outputs) = self.confined else {
            let mut runner = executable.command();
            runner
                .args(&phase.arguments)
                .env_clear()
                .envs(environment)
                .current_dir(&self.approved.root)
                .stdin(Stdio::null());
            return Ok((spawn(runner)?, None));
        };
        let (mut cell, namespace_parent) = Cell::new()?;
        let leader = spawn(namespace_parent)?;
        execution.confinement =
            Some(cell.start(self.approved, outputs, executable, &phase.arguments, environment)?);
        Ok((leader, Some(cell)))
    }
}
