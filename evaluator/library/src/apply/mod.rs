//! `apply`, and the worker behind an open sandbox. Both confine themselves as a check does.
//!
//! | Module | Job |
//! | --- | --- |
//! | `conveyor` | the host's side of each turn with the judge |
//! | `pool` | runs calls on several threads, and keeps their order |
//! | `lane` | one job's instances of the subject |
//! | `suite_files` | finds the files that a sign-off's suite names |

pub mod conveyor;
mod lane;
mod pool;
pub mod suite_files;

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use conveyor::Ends;
use probate_protocol::{
    bundle::{
        Command, Output,
        apply::{Input, Job, Records, Stream},
    },
    exit::Exit,
    wire::Blobs,
};

use crate::{
    bundle::{self, grant::Grant},
    command::Probate,
    error::{Code, Error},
    event::Observer,
    files::{
        outputs::RECORDS,
        paths::{folder_of, input_folder},
        streams::{self, Outlets},
    },
    options::{Apply, Check, Live, Open, Sources, Verify},
    outcome::Outcome,
    worker::{self, Caller},
};

/// A stream or a caller may go on for as long as it likes.
const NO_END: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

pub fn run(options: Apply, observer: Observer) -> Result<Outcome, Error> {
    let Apply { open, files, out, accepted, rejected, .. } = &options;
    let path = options.input.as_deref().filter(|path| *path != Path::new("-"));
    let name = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
    let records = Records {
        call: options.call.clone(),
        kwargs: options.kwarg.clone(),
        input: input(&options, path)?,
        accept: options.accept,
        explain: options.explain,
        sorted: [name(accepted), name(rejected)],
    };
    let mut grant = grant(open, Some(records))?;
    let inlet = match files.is_empty() {
        true => streams::stream(path)?,
        false => streams::whole_files(files.clone(), grant.limits.file_bytes),
    };
    grant.allowed.readable.extend(files.iter().filter(|path| !path.is_dir()).cloned());

    let mut evidence = open.sign_off.as_deref().map(records_beside).unwrap_or_default();
    evidence.extend(suite_files::of(open)?);
    let named = [&open.sign_off, &open.suite, &open.tests, &open.live.state, &open.live.cache];
    let named = named.into_iter().flatten().chain(&evidence);
    let mut inputs: Vec<_> = named.chain(&open.live.with).chain(files).map(PathBuf::as_path).collect();
    inputs.extend([input_folder(&open.bundle), path.unwrap_or(Path::new(streams::STANDARD_INPUT))]);
    let outlets = Outlets::open([out, accepted, rejected].map(Option::as_deref), &inputs)?;
    let stale = outlets.stale.clone();
    grant.ends = Some(Ends::Streams(Some(inlet), outlets));
    let concluded =
        verification(open, observer).and_then(|suite| bundle::conclude(Grant { suite, ..grant }, observer));
    // An earlier run's accepted records must not outlast a block, and pass for this one's.
    if concluded.as_ref().err().is_none_or(|error| error.exit() == Exit::Incomplete) {
        stale.empty()?;
    }
    Ok(Outcome::new(concluded?.0, None))
}

/// A sign-off verifies only with these.
fn records_beside(sign_off: &Path) -> Vec<PathBuf> {
    let beside = folder_of(sign_off).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    beside.filter(|path| RECORDS.iter().any(|end| path.to_string_lossy().ends_with(end))).collect()
}

fn input(options: &Apply, path: Option<&Path>) -> Result<Input, Error> {
    let Apply { format, field, delimiter, no_header, given_as, .. } = options.clone();
    let has_stream_flag =
        options.input.is_some() || format.is_some() || !field.is_empty() || delimiter.is_some() || no_header;
    let fault = match options.files.is_empty() {
        false if has_stream_flag => {
            "--files cannot be used with --input, --format, --field, --delimiter or --no-header"
        }
        false => return Ok(Input::Files(given_as.unwrap_or_default())),
        true if given_as.is_some() => "--as needs --files",
        true if path.is_none() && worker::is_worker() => {
            "a worker has no standard input; name `input` or `files`"
        }
        true => {
            let name = path.map_or("standard input".into(), |path| path.display().to_string());
            return Ok(Input::Stream(Stream { name, format, fields: field, delimiter, no_header }));
        }
    };
    Err(Code::InvalidOption.says(fault))
}

/// Serves one open sandbox, until its caller hangs up.
pub fn serve(caller: Caller) -> io::Result<()> {
    // The thread that opened it may end, and another go on using it.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_pdeathsig(None)?;
    let open =
        caller.receive::<Open>().map_err(|error| Code::InvalidOption.says(format!("an option: {error}")));
    let caller = Arc::new(caller);
    caller.answer(|observer| {
        let (open, _) = open?;
        let mut grant = grant(&open, None)?;
        grant.ends = Some(Ends::Caller(caller.clone()));
        grant.suite = verification(&open, observer)?;
        let report = bundle::conclude(grant, observer)?.0;
        let said = report
            .stderr
            .iter()
            .map(|line| line.iter().map(|(_, text)| text.trim()).collect::<Vec<_>>().join(": "));
        match report.exit {
            Exit::Pass => Ok(((), Blobs::new())),
            _ => Err(Code::NotAsVetted.says(said.collect::<Vec<_>>().join("; "))),
        }
    })
}

/// A check's grant, with no suite and no state.
fn grant(open: &Open, records: Option<Records>) -> Result<Grant, Error> {
    if open.sign_off.is_none() && (open.suite.is_some() || open.tests.is_some() || open.live.state.is_some())
    {
        return Err(Code::InvalidOption
            .says("--suite, --tests and --state would not be used: they go with --sign-off"));
    }
    let live = Live { state: None, ..open.live.clone() };
    let job = Job {
        with_count: live.with.len(),
        has_sign_off: open.sign_off.is_some(),
        fresh: open.fresh,
        scratch: open.scratch,
        records,
    };
    let mut grant = Grant::check(Check {
        bundle: open.bundle.clone(),
        live,
        reading: open.reading.clone(),
        ..Check::default()
    })?;
    grant.command = Command::Apply(Box::new(job));
    if open.reading.limits.total_timeout.is_none() {
        grant.deadline = Instant::now() + NO_END;
    }
    Ok(grant)
}

/// What `verify --json` says of the sign-off, for the judge to read.
fn verification(open: &Open, observer: Observer) -> Result<Vec<u8>, Error> {
    let Some(sign_off) = &open.sign_off else { return Ok(Vec::new()) };
    let sources = Sources {
        require_pass: true,
        json: true,
        bundle: Some(open.bundle.clone()),
        suite: open.suite.clone(),
        tests: open.tests.clone(),
        live: open.live.clone(),
        limits: open.limits_of_replay(),
        require_confinement: open.reading.require_confinement,
        ..Sources::default()
    };
    let verify = Verify { files: vec![sign_off.clone()], sources, ..Verify::default() };
    match Probate::this_program()?.run_observed(verify, observer)?.output {
        Output::Document(text) => Ok(text.into()),
        Output::Lines(_) => Err(Error::internal("the judge sent no verification")),
    }
}
