//! Turns options into a job, and opens what they name. Nothing else is ever read or written for that job.

use std::{
    io,
    path::{Path, PathBuf},
    time::Instant,
};

use probate_protocol::{
    Sha256,
    bundle::{self, Command, EntryPoint, Exercise, Installed, Print, Source},
    limits::{Limits, MIB},
};
use probate_sandbox::{
    cache::Cache,
    sealed::{FileStore, State},
    self_confine::AllowedPaths,
};

use crate::{
    apply::conveyor::Ends,
    error::{Code, Error},
    files::{
        paths::{folder_of, input_folder, keep_clear, lies_within},
        read, sites,
    },
    options::{
        self, Check, Init, Inspect, Live, Mutation, Pack, Reading, Record, Recorded, Run, Schema,
        ValidateBundle,
    },
};

pub struct Grant {
    pub command: Command,
    pub limits: Limits,
    pub deadline: Instant,
    pub expect_digest: Option<Sha256>,
    /// Absent for now.
    pub created_at: Option<u64>,
    /// The job's blob.
    pub suite: Vec<u8>,
    pub ends: Option<Ends>,
    pub store: FileStore,
    pub state: Option<State>,
    pub cache: Option<Cache>,
    pub jobs: usize,
    pub out: Option<PathBuf>,
    pub sign_off: Option<PathBuf>,
    /// The same paths, for the second wall.
    pub allowed: AllowedPaths,
    pub require_confinement: bool,
}

impl Grant {
    pub fn check(options: Check) -> Result<Self, Error> {
        if options.without_state && options.live.state.is_some() {
            return Err(Code::InvalidOption.says("--without-state cannot be used with --state"));
        }
        let Mutation { sample, seconds, min_score, .. } = options.mutation;
        if sample == Some(0)
            || seconds.is_some_and(|it| !options::Limits::is_time(it))
            || options.offer_seconds.is_some_and(|it| it != 0.0 && !options::Limits::is_time(it))
            || min_score.is_some_and(|it| !(0.0..=100.0).contains(&it))
        {
            let why = "--mutate-sample and --mutate-seconds must be above 0, --offer-seconds 0 or more, and --min-score from 0 to 100";
            return Err(Code::InvalidOption.says(why));
        }
        let tests = options.tests.as_deref();
        let folder =
            tests.map(|path| path.canonicalize().map_err(Error::reading("--tests", path))).transpose()?;
        let exercise = Exercise {
            tests: folder.map(|it| it.file_name().unwrap_or("tests".as_ref()).to_string_lossy().into()),
            scratch: options.scratch,
            mutate: options.mutates(),
            mutation: options.mutation,
            deny: options.deny,
            offer_seconds: options.offer_seconds,
            saves_offers: options.save.is_some(),
            page: options.html.is_some(),
            suite: options.suite.as_ref().map(|path| path.display().to_string()),
            state: if options.without_state { bundle::State::Excused } else { bundle::State::Absent },
            skip: options.skip,
            seed: options.seed,
            explain: options.explain,
            ..exercise(EntryPoint::Check, if options.json { Print::Result } else { Print::Table })
        };
        let mut grant = Self::live(exercise, &options.bundle, &options.live, &options.reading)?;
        if let Some(path) = &options.suite {
            grant.suite = read::document("--suite", path)?;
            grant.folder(Source::Suite, "the folder of --suite", folder_of(path))?;
        }
        if let Some(path) = tests {
            grant.folder(Source::Tests, "--tests", path)?;
            options.out.iter().try_for_each(|out| keep_clear("--out", out, &[path]))?;
        }
        grant.writing(options.out, None, &options.bundle)
    }

    pub fn run(Run { recorded, root, live, reading }: Run) -> Result<Self, Error> {
        let mut grant =
            Self::live(exercise_for(EntryPoint::Run, &recorded)?, &recorded.input, &live, &reading)?;
        grant.folder(Source::Root, "--root", root.as_deref().unwrap_or(Path::new(".")))?;
        grant.writing(recorded.out, recorded.acceptance_out, &recorded.input)
    }

    pub fn validate(ValidateBundle { recorded, reading }: ValidateBundle) -> Result<Self, Error> {
        let command = Command::Exercise(exercise_for(EntryPoint::ValidateBundle, &recorded)?);
        let grant = Self::reading(command, &recorded.input, &reading)?;
        grant.writing(recorded.out, recorded.acceptance_out, &recorded.input)
    }

    pub fn inspect(Inspect { bundle, root, json, reading }: Inspect) -> Result<Self, Error> {
        let mut grant =
            Self::reading(Command::Inspect { has_root: root.is_some(), json }, &bundle, &reading)?;
        root.iter().try_for_each(|root| grant.folder(Source::Root, "--root", root))?;
        Ok(grant)
    }

    pub fn init(Init { bundle, module, out, reading }: Init) -> Result<Self, Error> {
        Ok(Self::reading(Command::Init { module, to_file: out.is_some() }, &bundle, &reading)?.drafting(out))
    }

    pub fn record(Record { bundle, suite, out, scratch, live, reading }: Record) -> Result<Self, Error> {
        let mut grant = Self::check(Check { bundle, suite, scratch, live, reading, ..Check::default() })?;
        if let Command::Exercise(exercise) = grant.command {
            grant.command = Command::Record { exercise, to_file: out.is_some() };
        }
        Ok(grant.drafting(out))
    }

    pub fn schema(Schema { format }: Schema) -> Result<Self, Error> {
        Self::bare(Command::Schema { name: format }, &Reading::default())
    }

    pub fn pack(
        Pack { sources: given, from, out, limits, require_confinement }: Pack,
    ) -> Result<Self, Error> {
        let reading = Reading { expect_digest: None, require_confinement, limits };
        let (mut sources, mut installed, mut paths) = (Vec::new(), Installed::default(), Vec::new());
        let mut grant =
            Self::bare(Command::Pack { sources: Vec::new(), installed: Installed::default() }, &reading)?;
        grant.allowed.writable.push(folder_of(&out).into());
        for source in &given {
            match sites::distribution_name(source, !from.is_empty()) {
                Some(name) => installed.wanted.push(name.into()),
                None => paths.push(source),
            }
        }
        if !installed.wanted.is_empty() {
            for (index, site) in sites::find(&from)?.into_iter().enumerate() {
                installed
                    .sites
                    .push(grant.store.grant_site(index, &site).map_err(Error::reading("--from", &site))?);
                grant.allowed.readable.push(site);
            }
        } else if !from.is_empty() {
            return Err(
                Code::InvalidOption.says("--from would not be used: no source is the name of a distribution")
            );
        }
        for (index, path) in paths.iter().enumerate() {
            let source =
                grant.store.grant_to_pack(index, path).map_err(Error::reading("the source", path))?;
            let resolved = path.canonicalize().map_err(Error::reading("the source", path))?;
            grant
                .allowed
                .readable
                .extend(source.metadata_beside.iter().map(|name| resolved.with_file_name(name)));
            grant.allowed.readable.push(resolved);
            sources.push(source);
            if lies_within(&out, path) {
                return Err(
                    Code::UnwritableOutput.says(format!("--out {} is inside a source", out.display()))
                );
            }
        }
        Ok(Self { command: Command::Pack { sources, installed }, out: Some(out), ..grant })
    }

    fn bare(command: Command, options: &Reading) -> Result<Self, Error> {
        let limits = options.limits.resolve()?;
        Ok(Self {
            command,
            limits,
            deadline: Instant::now() + options.limits.total(),
            expect_digest: options.expect_digest,
            created_at: None,
            suite: Vec::new(),
            ends: None,
            store: FileStore::new(limits),
            state: None,
            cache: None,
            jobs: Live::default().job_count(),
            out: None,
            sign_off: None,
            allowed: AllowedPaths::default(),
            require_confinement: options.require_confinement,
        })
    }

    fn reading(command: Command, input: &Path, options: &Reading) -> Result<Self, Error> {
        let mut grant = Self::bare(command, options)?;
        grant.folder(Source::Input, "the input folder", input_folder(input))?;
        Ok(grant)
    }

    fn live(mut exercise: Exercise, input: &Path, live: &Live, reading: &Reading) -> Result<Self, Error> {
        exercise.with_count = live.with.len();
        exercise.uses_cache = live.cache.is_some();
        if live.state.is_some() {
            exercise.state = bundle::State::Granted;
        }
        let mut grant = Self::reading(Command::Exercise(exercise), input, reading)?;
        for (index, folder) in live.with.iter().enumerate() {
            grant.folder(Source::With(index), "--with", folder)?;
        }
        if let Some(path) = &live.state {
            grant.state = Some(State::open(path, grant.limits).map_err(Error::reading("--state", path))?);
            grant.allowed.readable.push(path.clone());
        }
        if let Some(path) = &live.cache {
            if lies_within(path, input_folder(input)) {
                let why = "is inside the bundle, whose sender could then choose the bytecode that runs";
                return Err(Code::UnwritableOutput.says(format!("--cache {} {why}", path.display())));
            }
            let bytes = live.max_cache_mib.map_or(Cache::DEFAULT_BYTES, |mib| mib.saturating_mul(MIB));
            grant.cache = Some(Cache::open(path, bytes).map_err(Error::writing("--cache", path))?);
            grant.allowed.writable.push(path.clone());
        }
        grant.jobs = live.jobs.map_or(grant.jobs, Into::into);
        Ok(grant)
    }

    fn drafting(mut self, out: Option<PathBuf>) -> Self {
        // A draft's folder is never made for it.
        self.allowed.writable.extend(out.as_deref().map(folder_of).filter(|it| it.is_dir()).map(Into::into));
        Self { out, ..self }
    }

    /// Refuses now what would otherwise fail, or do harm, after the whole run.
    fn writing(
        mut self,
        out: Option<PathBuf>,
        sign_off: Option<PathBuf>,
        input: &Path,
    ) -> Result<Self, Error> {
        if let Some(out) = out.as_ref().filter(|out| out.exists() && !out.is_dir()) {
            return Err(Error::writing("--out", out)(io::ErrorKind::NotADirectory.into()));
        }
        for (flag, path) in [("--out", &out), ("--acceptance-out", &sign_off)] {
            if let Some(path) = path.as_ref().filter(|path| lies_within(path, input_folder(input))) {
                let why = "is inside the input folder, which records would change";
                return Err(Code::UnwritableOutput.says(format!("{flag} {} {why}", path.display())));
            }
        }
        let folders = out.as_deref().into_iter().chain(sign_off.as_deref().map(folder_of));
        self.allowed.writable.extend(folders.map(Into::into));
        Ok(Self { out, sign_off, ..self })
    }

    pub(super) fn folder(&mut self, source: Source, what: &str, path: &Path) -> Result<(), Error> {
        self.allowed.readable.push(path.into());
        self.store.grant_folder(source, path).map_err(Error::reading(what, path))
    }
}

fn exercise(entry: EntryPoint, print: Print) -> Exercise {
    Exercise {
        entry,
        print,
        suite: None,
        tests: None,
        scratch: false,
        state: bundle::State::Absent,
        with_count: 0,
        skip: Vec::new(),
        deny: Default::default(),
        mutate: false,
        mutation: Mutation::default(),
        extent: Default::default(),
        seed: None,
        offer_seconds: None,
        saves_offers: false,
        page: false,
        explain: false,
        uses_cache: false,
    }
}

fn exercise_for(entry: EntryPoint, options: &Recorded) -> Result<Exercise, Error> {
    match &options.acceptance_out {
        Some(_) if options.out.is_none() => Err(Code::InvalidOption.says("--acceptance-out needs --out")),
        Some(path) if path.is_dir() || path.file_name().is_none() => {
            Err(Error::writing("--acceptance-out", path)(io::ErrorKind::IsADirectory.into()))
        }
        _ => Ok(exercise(entry, if options.card { Print::Card } else { Print::Result })),
    }
}
