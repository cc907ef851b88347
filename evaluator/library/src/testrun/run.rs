//! `probate test run`: admit the plan, reserve the receipt, follow the sidecar, write the judge's receipt.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use probate_protocol::{
    Sha256,
    exit::Exit,
    terminal::escape_controls,
    testrun::{Admitted, Job, Judged, sidecar::RunOrder},
};

use super::{
    Programs, ask, files, refused,
    sidecar::{Finished, Sidecar, Signals},
    tell,
};
use crate::{Error, ci::reports, sandbox::Judge};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What `probate test plan` wrote
    #[arg(long, value_name = "PLAN")]
    plan: PathBuf,
    /// The planSha256 of the plan that you reviewed
    #[arg(long, value_name = "HEX")]
    approve: Sha256,
    #[command(flatten)]
    programs: Programs,
    /// Accept that pinned test runs are experimental
    #[arg(long, required = true)]
    experimental: bool,
    /// Accept that the tests run on this machine with your rights, in no sandbox unless the plan confines them
    #[arg(long, required = true)]
    trusted_local: bool,
    /// Where to write the receipt: a new file, outside the root
    #[arg(long, value_name = "RECEIPT")]
    out: PathBuf,
    #[command(flatten)]
    reports: reports::Flags,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let (plan, tools) = (files::read("--plan", &args.plan)?, args.programs.tools_file()?);
    let signals = Signals::catch()?;
    let mut judge = Judge::start()?;
    let documents: Vec<&[u8]> = [&plan].into_iter().chain(&tools).map(Vec::as_slice).collect();
    let (approve, executable) = (args.approve, args.programs.executable()?);
    let job = Job::Admit { approve, executable: executable.clone() };
    let (admitted, blobs): (Admitted, _) = ask(&mut judge, job, &documents)?;
    let (reservation, own_files) =
        blobs.split_first().ok_or(Error::Tool("the judge sent no receipt".into()))?;
    check_receipt_path(&args.out, &admitted)?;
    let used = [
        &*args.plan,
        &args.out,
        &args.programs.executable,
        admitted.root.as_ref(),
        admitted.report_dir.as_ref(),
    ];
    let used: Vec<&Path> = used.into_iter().chain(args.programs.tools.as_deref()).collect();
    let ci_reports = args.reports.open(&used)?.about_receipt(&args.out);

    // The sidecar is given the operator's own tools file, and not the judge's reading of it.
    let tools = tools
        .as_deref()
        .map(|text| serde_json::from_slice(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text)));
    let tools = tools.transpose().map_err(|error| refused(&format!("--tools: {error}")))?.unwrap_or_default();
    let mut sidecar = Sidecar::start()?;
    sidecar.check(&RunOrder { approve, executable, tools }, &with_plan(&plan, own_files))?;
    signals.pass_to(&sidecar)?;
    let reserved =
        files::staged(&args.out, reservation).and_then(|file| Ok(file.persist_noclobber(&args.out)?));
    reserved.map_err(files::fault("--out", &args.out))?;

    let progress = progress();
    let finished = sidecar.run(|phase| progress.set_message(format!("phase {}", escape_controls(phase))));
    let Finished { mut execution, last_output, reports } =
        finished.inspect_err(|_| drop(fs::remove_file(&args.out)))?;
    execution.interrupted |= signals.stop_passing();
    progress.set_message("judging");
    let judged = ask(&mut judge, Job::Judge { execution, last_output }, &with_plan(&plan, &reports));
    drop(progress);

    let finish = |(judged, receipt): (Judged, Vec<Vec<u8>>)| {
        let written = files::staged(&args.out, receipt.first().map_or(&[], Vec::as_slice)).and_then(|file| {
            file.as_file().sync_data()?;
            Ok(file.persist(&args.out)?)
        });
        written
            .map(|_| (judged, receipt.into_iter().next().unwrap_or_default()))
            .map_err(files::fault("--out", &args.out))
    };
    let (Judged { exit, summary }, receipt) = judged.and_then(finish).unwrap_or_else(|error| {
        (
            Judged {
                exit: Exit::Incomplete,
                summary: format!(
                    "UNKNOWN: the final receipt could not be made, so the reserved one stands\n  {error}\n"
                ),
            },
            reservation.clone(),
        )
    });
    let places = format!(
        "Receipt: {}\nOutput:  {}\n",
        escape_controls(&args.out.to_string_lossy()),
        escape_controls(&admitted.report_dir)
    );
    if io::stdout().write_all((summary + &places).as_bytes()).is_err() {
        tell("warning: the summary could not be printed; the receipt holds the verdict\n");
    }
    ci_reports.render(&receipt)?;
    Ok(exit)
}

fn with_plan<'a>(plan: &'a [u8], others: &'a [Vec<u8>]) -> Vec<&'a [u8]> {
    [plan].into_iter().chain(others.iter().map(Vec::as_slice)).collect()
}

fn check_receipt_path(receipt: &Path, admitted: &Admitted) -> Result<(), Error> {
    let refuse = |why| Err(refused(&format!("--out {} {why}", receipt.display())));
    if receipt.symlink_metadata().is_ok() {
        return refuse("already exists; a receipt is never replaced, so name a new file");
    }
    let folder = files::folder_of(receipt);
    let folder = folder.canonicalize().map_err(files::fault("--out needs the folder", folder))?;
    if Path::new(&admitted.root).canonicalize().is_ok_and(|root| folder.starts_with(root)) {
        return refuse("is inside the root; name a receipt outside it");
    }
    Ok(())
}

/// Draws on standard error, and only if that is a terminal.
fn progress() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {msg}")
        .unwrap_or(ProgressStyle::default_spinner());
    let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}
