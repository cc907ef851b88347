//! `probate test plan` writes the plan that the judge derives, and shows it for review.

use std::path::{Path, PathBuf};

use probate_protocol::testrun::{Job, Planned, sidecar::RunOrder};

use super::{Programs, ask, files, quoted, sidecar::Sidecar, tell};
use crate::{Error, sandbox::Judge};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What `probate test request` drafted
    #[arg(long, value_name = "FILE")]
    request: PathBuf,
    #[command(flatten)]
    programs: Programs,
    /// Where to write the plan
    #[arg(long, value_name = "PLAN")]
    out: PathBuf,
}

pub fn write(args: &Args) -> Result<(), Error> {
    let (request, tools) = (files::read("--request", &args.request)?, args.programs.tools_file()?);
    let documents: Vec<&[u8]> = [&request].into_iter().chain(&tools).map(Vec::as_slice).collect();
    let executable = args.programs.executable()?;
    let job = Job::Plan { executable: executable.clone() };
    let (Planned { digest, display, admitted }, blobs) = ask(&mut Judge::start()?, job, &documents)?;
    let plan = blobs.concat();

    // Nobody should review a plan whose pins are already wrong. The sidecar is never told to start.
    Sidecar::start()?.check(&RunOrder { approve: digest, executable, tools: admitted.tools }, &[&plan])?;
    files::write_over("--out", &args.out, &plan, files::is_plan)?;

    let report_dir = Path::new(&admitted.report_dir);
    let existing =
        report_dir.ancestors().find(|path| path.parent().is_some_and(Path::is_dir)).unwrap_or(report_dir);
    tell(&format!(
        "{display}\nIf you trust this project and approve this plan, run it:\n  \
         probate test run --plan {} --approve {digest} {} --experimental --trusted-local --out {}\n\n\
         planSha256: {digest}\n",
        quoted(&args.out),
        args.programs.flags(),
        quoted(format!("{}.receipt.json", existing.display())),
    ));
    Ok(())
}
