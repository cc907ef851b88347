//! The bundle commands: options become a job for the judge, and its conclusion becomes files and an outcome.
//!
//! | Module | Job |
//! | --- | --- |
//! | `grant` | turns options into a job, and into what the job may read and write |
//! | `hunt` | the same for `hunt` and `diff` |
//! | `host` | answers what the judge asks |
//! | `parse_workers` | runs further judges, which parse beside it |
//! | `probes` | runs imports and probes for it |
//! | `runs` | runs the batches of a search |
//! | `jobs` | shares either out among threads |

pub mod grant;
mod host;
pub mod hunt;
mod jobs;
mod parse_workers;
mod probes;
mod runs;

use std::path::Path;

use grant::Grant;
use probate_protocol::{
    bundle::{Files, Report, SAVED_START},
    ci::Rendered,
    wire::Blobs,
};
use probate_sandbox::{engine, self_confine::Wall};

use crate::{
    ci::reports,
    confine,
    error::Error,
    event::Observer,
    files::{
        clerk::{Clerk, Duties},
        outputs::{Output, OutputKind, withdraw},
        paths, records, write,
    },
    options::{Check, Init, Inspect, Pack, Record, Run, Schema, ValidateBundle},
    outcome::{self, Outcome},
};

pub fn check(check: Check, observer: Observer) -> Result<Outcome, Error> {
    let bundle = paths::input_folder(&check.bundle);
    // A pattern that once named many bundles may now name one.
    check.out.iter().for_each(|out| withdraw(OutputKind::Summary, &out.join("summary.json"), &[bundle]));
    let inputs = check.shared_inputs().chain([bundle]).map(Into::into).collect();
    let own = [(OutputKind::Probes, &check.save), (OutputKind::Page, &check.html)];
    let own: Vec<_> =
        own.into_iter().filter_map(|(kind, path)| Some(Output { kind, path: path.clone()? })).collect();
    let outputs = [check.reports.outputs(), own.clone()].concat();
    let mut clerk = Clerk::start(&Duties { outputs, inputs, places: None })?;
    let formats = check.reports.formats();
    let of = Rendered::Result {
        bundle: bundle.display().to_string(),
        current_folder: paths::current_folder(),
        location: reports::location(bundle, check.suite.as_deref()),
    };
    let (outcome, own) = carry_out_keeping(own.len(), Grant::check(check)?, observer)?;
    let record = outcome.record.as_deref().unwrap_or_default();
    clerk.publish(&[reports::render(of, formats, &[record.as_bytes()])?, own].concat())?;
    Ok(outcome)
}

pub fn run(options: Run, observer: Observer) -> Result<Outcome, Error> {
    carry_out(Grant::run(options)?, observer)
}

pub fn validate(options: ValidateBundle, observer: Observer) -> Result<Outcome, Error> {
    carry_out(Grant::validate(options)?, observer)
}

pub fn pack(options: Pack, observer: Observer) -> Result<Outcome, Error> {
    carry_out(Grant::pack(options)?, observer)
}

pub fn inspect(options: Inspect, observer: Observer) -> Result<Outcome, Error> {
    carry_out(Grant::inspect(options)?, observer)
}

pub fn init(options: Init, observer: Observer) -> Result<Outcome, Error> {
    carry_out(Grant::init(options)?, observer)
}

pub fn record(options: Record, observer: Observer) -> Result<Outcome, Error> {
    carry_out(Grant::record(options)?, observer)
}

pub fn schema(options: Schema, observer: Observer) -> Result<Outcome, Error> {
    carry_out(Grant::schema(options)?, observer)
}

/// Confines this process and has the job judged. It writes nothing but the cache.
pub fn conclude(grant: Grant, observer: Observer) -> Result<(Report, Blobs), Error> {
    let wall = confine::to(&grant.allowed, grant.require_confinement, observer)?;
    judge(grant, &wall, observer)
}

fn carry_out(grant: Grant, observer: Observer) -> Result<Outcome, Error> {
    Ok(carry_out_keeping(0, grant, observer)?.0)
}

/// The last `kept` blobs are for the clerk to write, and are handed back.
fn carry_out_keeping(kept: usize, grant: Grant, observer: Observer) -> Result<(Outcome, Blobs), Error> {
    let wall = confine::to(&grant.allowed, grant.require_confinement, observer)?;
    let (out, sign_off) = (grant.out.clone(), grant.sign_off.clone());
    let (report, mut blobs) = judge(grant, &wall, observer)?;
    let kept = blobs.split_off(blobs.len().saturating_sub(kept));
    out.iter().try_for_each(|out| store(&report.files, &blobs, out, sign_off.as_deref()))?;
    let record = blobs.first().filter(|_| matches!(report.files, Files::Records { .. }));
    Ok((Outcome::new(report, record), kept))
}

fn judge(grant: Grant, wall: &Wall, observer: Observer) -> Result<(Report, Blobs), Error> {
    let (conclusion, blobs) = engine::on_guest_thread(|| host::serve(grant, wall.confinement, observer))??;
    Ok((outcome::reached(conclusion)?, blobs))
}

fn store(files: &Files, blobs: &Blobs, out: &Path, sign_off: Option<&Path>) -> Result<(), Error> {
    match files {
        Files::Records { names, superseded } => records::write(out, sign_off, names, superseded, blobs),
        Files::Bundle(names) => write::new_bundle(out, names, blobs),
        Files::Draft => write::new_draft(out, blobs),
        Files::Probes => write::over_its_like("--save", out, &blobs.concat(), SAVED_START),
        Files::None => Ok(()),
    }
}
