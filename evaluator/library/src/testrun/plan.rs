//! `probate test plan` writes the plan that the judge derives.

use probate_protocol::testrun::{self, Job, sidecar::RunOrder};
use probate_sandbox::judge::Judge;

use super::{ask::ask, sidecar::Sidecar};
use crate::{
    error::Error,
    event::Observer,
    files::{project::PLAN_START, read, write},
    options::TestPlan,
    outcome::Planned,
};

pub fn write(options: TestPlan, _: Observer) -> Result<Planned, Error> {
    let (request, tools) = (read::document("--request", &options.request)?, options.programs.tools_file()?);
    let documents: Vec<&[u8]> = [&request].into_iter().chain(&tools).map(Vec::as_slice).collect();
    let executable = options.programs.pinned_executable()?;
    let job = Job::Plan { executable: executable.clone() };
    let (testrun::Planned { digest, display, admitted }, blobs) = ask(&mut Judge::start()?, job, &documents)?;
    let plan = blobs.concat();

    // Nobody should review a plan whose pins are already wrong. The sidecar is never told to start.
    Sidecar::start()?.check(
        &RunOrder { approve: digest, executable, tools: admitted.tools, echo: false, read_only: Vec::new() },
        &[&plan],
    )?;
    write::over_its_like("--out", &options.out, &plan, PLAN_START)?;
    Ok(Planned { digest, display, report_dir: admitted.report_dir })
}
