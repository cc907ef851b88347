//! The bundle commands: flags become a job for the judge, and its conclusion becomes output.
//!
//! | Module | Job |
//! | --- | --- |
//! | `flags` | the command line |
//! | `grant` | turns it into a job, and into what the job may read and write |
//! | `host` | answers what the judge asks |
//! | `assistants` | runs further judges, which parse beside it |
//! | `probes` | runs imports and probes for it |
//! | `records`, `packed` | the only code that writes: records, and what `pack` and `init` made |
//! | `terminal` | prints, in colour and with progress where there is a terminal |

mod assistants;
pub mod flags;
mod grant;
mod host;
mod packed;
mod probes;
mod records;
pub mod terminal;

use probate_protocol::{
    bundle::{Conclusion, Files},
    exit::Exit,
};

pub use flags::Command;
use grant::Grant;
pub use grant::input_folder;

use crate::{Error, ci::reports::Reports, sandbox, wall::Wall};

/// Call it while the process has one thread.
pub fn run(command: Command) -> Result<Exit, Error> {
    let reports = match &command {
        Command::Check(check) => check.open_reports()?,
        _ => Reports::default(),
    };
    let mut grant = Grant::new(command)?;
    let wall = Wall::raise(&grant.reach)?;
    grant.job.confinement = wall.confinement;
    sandbox::on_guest_thread(|| carry_out(grant, reports))
}

fn carry_out(mut grant: Grant, reports: Reports) -> Result<Exit, Error> {
    let (conclusion, blobs) = host::serve(&mut grant)?;
    let report = match conclusion {
        Conclusion::Reached(report) => report,
        Conclusion::Refused(why) => return Err(Error::Operator(why)),
    };
    match (&report.files, &grant.out) {
        (Files::Records { names, superseded }, Some(out)) => {
            records::write(out, grant.sign_off.as_deref(), names, superseded, &blobs)?;
        }
        (Files::Bundle(names), Some(out)) => packed::write_bundle(out, names, &blobs)?,
        (Files::Draft, Some(out)) => packed::write_draft(out, &blobs)?,
        _ => {}
    }
    reports.render(blobs.first().map_or(&[], Vec::as_slice))?;
    terminal::print(&report)?;
    Ok(report.exit)
}
