//! Turns flags into a job, and opens what they name. Nothing else is ever read or written for that job.

use std::{
    env,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    thread,
    time::SystemTime,
};

use probate_protocol::{
    bundle::{self, EntryPoint, Exercise, Job, Print, Source},
    limits::{DOCUMENT_BYTES, Limits, MIB},
};

use super::flags::{self, Command, Live, Reading, Recorded};
use crate::{
    Error,
    sandbox::{self, Cache},
    sealed::{State, Vault},
    wall::Reach,
};

/// Each job may use the whole memory limit, so more of them are for the operator to ask for.
const MAX_DEFAULT_JOBS: usize = 4;
/// The end of the year 2261, shortly before nanoseconds overflow.
const LATEST_EPOCH: u64 = 9_214_646_399;

pub struct Grant {
    pub job: Job,
    pub suite: Vec<u8>,
    pub vault: Vault,
    pub state: Option<State>,
    pub cache: Option<Cache>,
    pub jobs: usize,
    pub out: Option<PathBuf>,
    pub sign_off: Option<PathBuf>,
    /// The same paths, for the second wall.
    pub reach: Reach,
}

impl Grant {
    pub fn new(command: Command) -> Result<Self, Error> {
        match command {
            Command::Check(flags) => Self::check(flags),
            Command::Run(flags) => {
                let exercise = recorded(EntryPoint::Run, &flags.recorded)?;
                let mut grant = Self::live(exercise, &flags.recorded.input, &flags.live, &flags.reading)?;
                grant.folder(Source::Root, "--root", &flags.root)?;
                grant.writing(Some(flags.recorded.out), flags.recorded.acceptance_out, &flags.recorded.input)
            }
            Command::ValidateBundle(flags::ValidateBundle { recorded: flags, reading }) => {
                let command = bundle::Command::Exercise(recorded(EntryPoint::ValidateBundle, &flags)?);
                let grant = Self::reading(command, &flags.input, &reading, reading.sizes.limits())?;
                grant.writing(Some(flags.out), flags.acceptance_out, &flags.input)
            }
            Command::Inspect(flags::Inspect { bundle, root, json, reading }) => {
                let command = bundle::Command::Inspect { has_root: root.is_some(), json };
                let mut grant = Self::reading(command, &bundle, &reading, reading.sizes.limits())?;
                root.iter().try_for_each(|root| grant.folder(Source::Root, "--root", root))?;
                Ok(grant)
            }
            Command::Init(flags::Init { bundle, module, out, reading }) => {
                let command = bundle::Command::Init { module, to_file: out.is_some() };
                let mut grant = Self::reading(command, &bundle, &reading, reading.sizes.limits())?;
                // A draft's folder is never made for it.
                grant
                    .reach
                    .writable
                    .extend(out.as_deref().map(folder_of).filter(|it| it.is_dir()).map(Into::into));
                Ok(Self { out, ..grant })
            }
            Command::Pack(flags) => Self::pack(flags),
            Command::Schema { format } => {
                Self::bare(bundle::Command::Schema { name: format }, Limits::DEFAULT)
            }
        }
    }

    fn check(flags: flags::Check) -> Result<Self, Error> {
        let bundle = flags.only_bundle().to_owned();
        let exercise = Exercise {
            suite: flags.suite.as_ref().map(|path| path.display().to_string()),
            state: if flags.without_state { bundle::State::Excused } else { bundle::State::Absent },
            skip: flags.skip,
            mutate: flags.mutate,
            explain: flags.explain,
            ..exercise(EntryPoint::Check, if flags.json { Print::Result } else { Print::Table })
        };
        let mut grant = Self::live(exercise, &bundle, &flags.live, &flags.reading)?;
        if let Some(path) = &flags.suite {
            // One byte over the limit lets the judge say that it is too large.
            let mut read = || File::open(path)?.take(DOCUMENT_BYTES + 1).read_to_end(&mut grant.suite);
            read().map_err(Error::at("--suite", path))?;
            grant.folder(Source::Suite, "the folder of --suite", folder_of(path))?;
        }
        grant.writing(flags.out, None, &bundle)
    }

    fn pack(flags: flags::Pack) -> Result<Self, Error> {
        let limits = flags.sizes.limits();
        let (mut vault, mut sources) = (Vault::new(limits), Vec::new());
        let mut reach = Reach {
            readable: Vec::new(),
            writable: vec![folder_of(&flags.out).into()],
            is_required: flags.wall.require_confinement,
        };
        for (index, path) in flags.sources.iter().enumerate() {
            let source = vault.grant_to_pack(index, path).map_err(Error::at("the source", path))?;
            let resolved = path.canonicalize().map_err(Error::at("the source", path))?;
            reach.readable.extend(source.metadata_beside.iter().map(|name| resolved.with_file_name(name)));
            reach.readable.push(resolved);
            sources.push(source);
            if lies_within(&flags.out, path) {
                return Err(Error::Operator(format!("--out {} is inside a source", flags.out.display())));
            }
        }
        Ok(Self {
            vault,
            reach,
            out: Some(flags.out),
            ..Self::bare(bundle::Command::Pack { sources }, limits)?
        })
    }

    fn bare(command: bundle::Command, limits: Limits) -> Result<Self, Error> {
        let job = Job {
            command,
            limits,
            expect_digest: None,
            created_at: now()?,
            guests: sandbox::guest_digests(),
            confinement: bundle::Confinement::default(),
            crashed_on: None,
        };
        Ok(Self {
            job,
            suite: Vec::new(),
            vault: Vault::new(limits),
            state: None,
            cache: None,
            jobs: thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_DEFAULT_JOBS)),
            out: None,
            sign_off: None,
            reach: Reach::default(),
        })
    }

    fn reading(
        command: bundle::Command,
        input: &Path,
        flags: &Reading,
        limits: Limits,
    ) -> Result<Self, Error> {
        let mut grant = Self::bare(command, limits)?;
        grant.job.expect_digest = flags.expect_digest;
        grant.reach.is_required = flags.wall.require_confinement;
        grant.folder(Source::Input, "the input folder", input_folder(input))?;
        Ok(grant)
    }

    fn live(mut exercise: Exercise, input: &Path, flags: &Live, reading: &Reading) -> Result<Self, Error> {
        exercise.with_count = flags.with.len();
        exercise.uses_cache = flags.cache.is_some();
        if flags.state.is_some() {
            exercise.state = bundle::State::Granted;
        }
        let limits = Limits {
            probe_seconds: flags.timeout,
            probe_memory_bytes: flags.max_memory_mib * MIB,
            ..reading.sizes.limits()
        };
        let mut grant = Self::reading(bundle::Command::Exercise(exercise), input, reading, limits)?;
        for (index, folder) in flags.with.iter().enumerate() {
            grant.folder(Source::With(index), "--with", folder)?;
        }
        if let Some(path) = &flags.state {
            grant.state = Some(State::open(path, limits).map_err(Error::at("--state", path))?);
            grant.reach.readable.push(path.clone());
        }
        if let Some(path) = &flags.cache {
            if lies_within(path, input_folder(input)) {
                let why = "is inside the bundle, whose sender could then choose the bytecode that runs";
                return Err(Error::Operator(format!("--cache {} {why}", path.display())));
            }
            grant.cache =
                Some(Cache::open(path, flags.max_cache_mib * MIB).map_err(Error::at("--cache", path))?);
            grant.reach.writable.push(path.clone());
        }
        grant.jobs = flags.jobs.map_or(grant.jobs, Into::into);
        Ok(grant)
    }

    /// Refuses now what would otherwise fail, or do harm, after the whole run.
    fn writing(
        mut self,
        out: Option<PathBuf>,
        sign_off: Option<PathBuf>,
        input: &Path,
    ) -> Result<Self, Error> {
        if let Some(out) = out.as_ref().filter(|out| out.exists() && !out.is_dir()) {
            return Err(Error::at("--out", out)(io::ErrorKind::NotADirectory.into()));
        }
        for (flag, path) in [("--out", &out), ("--acceptance-out", &sign_off)] {
            if let Some(path) = path.as_ref().filter(|path| lies_within(path, input_folder(input))) {
                let why = "is inside the input folder, which records would change";
                return Err(Error::Operator(format!("{flag} {} {why}", path.display())));
            }
        }
        self.reach
            .writable
            .extend(out.as_deref().into_iter().chain(sign_off.as_deref().map(folder_of)).map(Into::into));
        Ok(Self { out, sign_off, ..self })
    }

    fn folder(&mut self, source: Source, what: &str, path: &Path) -> Result<(), Error> {
        self.reach.readable.push(path.into());
        self.vault.grant_folder(source, path).map_err(Error::at(what, path))
    }
}

fn exercise(entry: EntryPoint, print: Print) -> Exercise {
    Exercise {
        entry,
        print,
        suite: None,
        state: bundle::State::Absent,
        with_count: 0,
        skip: Vec::new(),
        mutate: false,
        explain: false,
        uses_cache: false,
    }
}

fn recorded(entry: EntryPoint, flags: &Recorded) -> Result<Exercise, Error> {
    if let Some(path) =
        flags.acceptance_out.as_ref().filter(|path| path.is_dir() || path.file_name().is_none())
    {
        return Err(Error::at("--acceptance-out", path)(io::ErrorKind::IsADirectory.into()));
    }
    Ok(exercise(entry, if flags.card { Print::Card } else { Print::Result }))
}

/// People also name a bundle by its manifest.
pub fn input_folder(input: &Path) -> &Path {
    if input.ends_with(bundle::MANIFEST) && input.is_file() { folder_of(input) } else { input }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `path` need not exist yet.
fn lies_within(path: &Path, folder: &Path) -> bool {
    let existing = std::path::absolute(path)
        .ok()
        .and_then(|path| path.ancestors().find_map(|it| it.canonicalize().ok()));
    existing.zip(folder.canonicalize().ok()).is_some_and(|(path, folder)| path.starts_with(folder))
}

fn now() -> Result<u64, Error> {
    let Some(text) = env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else {
        return Ok(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
    };
    let seconds =
        text.to_str().and_then(|text| text.trim().parse().ok()).filter(|seconds| *seconds <= LATEST_EPOCH);
    seconds.ok_or_else(|| {
        Error::Operator(format!("SOURCE_DATE_EPOCH must be whole seconds, from 0 to {LATEST_EPOCH}"))
    })
}
