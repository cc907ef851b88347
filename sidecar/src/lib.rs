//! The sidecar is the only code in Probate that starts a test process. It checks one approved plan,
//! runs it, and hands back what it saw. It knows no runner and no report format, and judges nothing.
//!
//! | Module | Job, in the order of a run |
//! | --- | --- |
//! | `admit` | checks the approval and every pin |
//! | `pins` | hashes files, and later tells whether they drifted |
//! | `rename_watch` | notices a folder that is moved away and back |
//! | `marks` | says which pinned files hold the plan's marks |
//! | `environment` | the variables of a phase |
//! | `launch` | starts the executable that was hashed |
//! | `report_dir` | makes the report folder, and reads from it without following links |
//! | `supervise` | runs one phase, until it exits or must be stopped |
//! | `confine` | gives a phase its own namespaces, where the plan asks for that |
//! | `capture`, `echo` | keep a bounded copy of a stream, and hand it on |
//! | `descendants` | reaps and retires processes |
//! | `errands` | apart from any run: starts git, for a comparison |
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!("pinned test runs need Linux or macOS");

mod admit;
mod capture;
mod confine;
mod descendants;
mod echo;
mod environment;
mod errands;
mod launch;
mod marks;
mod pins;
mod rename_watch;
mod report_dir;
mod supervise;

use std::{
    env,
    fs::File,
    io::{self, Write},
    os::fd::AsFd,
    process::{self, ExitCode},
    thread::JoinHandle,
    time::{Duration, SystemTime},
};

use admit::Approved;
use confine::{Outputs, Unconfinable};
use echo::Echo;
use probate_protocol::{
    Sha256,
    exit::Exit,
    testrun::{
        execution::Execution,
        plan::When,
        sidecar::{Event, RunOrder, Start},
    },
    wire::Channel,
};
use report_dir::ReportDir;
use supervise::{Interruptions, Supervisor};
use tokio::time::Instant;

pub fn main() -> ExitCode {
    let outcome = match env::args_os().nth(1) {
        Some(flag) if flag == "--version" => {
            writeln!(io::stdout(), "probate-sidecar {}", env!("CARGO_PKG_VERSION"))
        }
        Some(flag) if flag == "--serve" => tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .and_then(|rt| rt.block_on(serve())),
        Some(flag) if flag == errands::FLAG => evaluator().and_then(errands::serve),
        Some(flag) if flag == confine::FLAG => confine::serve(),
        #[cfg(target_os = "linux")]
        Some(flag) if flag == confine::READ_ONLY_PROBE => confine::read_only::enter(),
        _ => Err(io::Error::other("this program is started by `probate test`, not by hand")),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "probate-sidecar: {error}");
            Exit::Refused.into()
        }
    }
}

fn evaluator() -> io::Result<Channel> {
    Ok(Channel::new(io::stdin(), File::from(io::stdin().as_fd().try_clone_to_owned()?)))
}

async fn serve() -> io::Result<()> {
    let mut interruptions = Interruptions::listen()?;
    let mut evaluator = evaluator()?;
    let (order, blobs): (RunOrder, _) = evaluator.receive()?;
    #[cfg(target_os = "linux")]
    let _ = confine::read_only::make(&order.read_only);
    let mut approved = match admit::check(&order, blobs) {
        Ok(approved) => approved,
        Err(refusal) => return evaluator.send(&Event::Refused(refusal.to_string()), &[]),
    };
    evaluator.send(&Event::Ready, &[])?;
    if evaluator.is_closed()? {
        return Ok(());
    }
    let (Start, _) = evaluator.receive()?;
    interruptions.include_hang_up();

    descendants::adopt_orphans()?;
    let report_dir = match ReportDir::create(&mut approved) {
        Ok(report_dir) => report_dir,
        Err(refusal) => return evaluator.send(&Event::Refused(refusal.to_string()), &[]),
    };
    let (echo, writer) = order.echo.then(Echo::start).unzip();
    let (mut execution, last_output) =
        match run(&approved, &report_dir, &mut interruptions, &mut evaluator, echo).await {
            Ok(ran) => ran,
            Err(refusal) => {
                report_dir.remove();
                return evaluator.send(&Event::Refused(refusal.to_string()), &[]);
            }
        };

    // No descendant is left by now, so nothing can change a file after it was looked at.
    let reports = report_dir.collect(&approved.plan.invocation, &mut execution);
    execution.present.extend(approved.appeared());
    execution.drift = approved.pins.drift();
    execution.interrupted = interruptions.has_come().await;
    let reports: Vec<&[u8]> = reports.iter().map(Vec::as_slice).collect();
    evaluator.send(&Event::Finished { execution: Box::new(execution), last_output }, &reports)?;
    // The evaluator ends this wait, if its own reader has stalled.
    writer.map(JoinHandle::join);
    Ok(())
}

/// Runs the phases under one deadline, until one of them does not succeed. An error means that none started.
async fn run(
    approved: &Approved,
    report_dir: &ReportDir,
    interruptions: &mut Interruptions,
    evaluator: &mut Channel,
    echo: Option<Echo>,
) -> io::Result<(Execution, String)> {
    let mut execution = Execution {
        run: Sha256::of(format!("{:?} {}", SystemTime::now(), process::id()).as_bytes()).to_string(),
        resolved_root: approved.root.display().to_string(),
        resolved_report_dir: approved.report_dir.display().to_string(),
        link_targets: approved.link_targets.clone(),
        launch: Some(approved.executable.launch.clone()),
        present: approved.present(),
        folders_watched: approved.pins.watches_folders(),
        marked: marks::find(&approved.plan, &approved.root),
        ..Execution::default()
    };
    let deadline = Instant::now() + Duration::from_secs(approved.plan.request.timeout_seconds);
    let outputs = approved.plan.request.confine.then(|| Outputs::make(approved));
    let mut supervisor = Supervisor {
        approved,
        confined: outputs.as_ref(),
        report_dir,
        interruptions,
        evaluator,
        deadline,
        last_output: String::new(),
        echo,
    };
    let invocation = &approved.plan.invocation;
    let first = invocation.steps.iter().take_while(|step| step.when != When::After).count();
    let mut order: Vec<_> = invocation.steps.iter().map(|step| (&step.phase, Some(step))).collect();
    order.splice(first..first, invocation.phases.iter().map(|phase| (phase, None)));
    for (phase, step) in order {
        match supervisor.run(phase, step, &mut execution).await {
            Ok(true) => {}
            Ok(false) => break,
            Err(error)
                if execution.phases.is_empty()
                    && execution.steps.is_empty()
                    && error.get_ref().is_some_and(|it| it.is::<Unconfinable>()) =>
            {
                return Err(error);
            }
            Err(error) => {
                execution.faults.push(format!("phase {} could not be started: {error}", phase.name));
                break;
            }
        }
    }
    Ok((execution, supervisor.last_output))
}
