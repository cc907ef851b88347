//! Finds the bundle, and checks what the suite requires of the input before any of it runs.

pub mod location;
mod outside;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use location::Location;
use probate_common::Stop;
use probate_protocol::{
    Sha256,
    bundle::{EntryPoint, Exercise, Kind, MANIFEST, Mount, Sealing, Source},
    limits::Limit,
    subject::{PlaceholderSite, Step},
};
use probate_python::Module;

use crate::{
    finding::{self, Finding},
    folder::Folder,
    host::Host,
    manifest::Bundle,
    microcosm::{codes, fixture},
    records::result::ProvidedBy,
    suite::{SetUp, Suite},
};

#[derive(Default)]
pub struct Inputs {
    pub bundle: Bundle,
    pub with: Vec<Folder>,
    pub is_fixture: bool,
    pub is_live: bool,
    pub fixture_digest: Option<Sha256>,
    /// Each module that the suite names, and that the bundle has.
    pub locations: BTreeMap<String, Location>,
    /// Each that a probe names, and that is not the bundle's.
    pub outside: BTreeMap<String, ProvidedBy>,
    /// The suite's own module.
    pub home: String,
    pub set_up: SetUp,
    pub has_scratch: bool,
    pub tests: Option<TestsStart>,
    /// The negative cases whose required file is missing or broken.
    pub cases_without_file: HashSet<String>,
    /// Those that are not about the manifest.
    pub findings: Vec<Finding>,
}

/// What the subject needs for the tests of `--tests`.
pub struct TestsStart {
    /// It has them collected.
    pub preparation: Step,
    pub mounts: Vec<Mount>,
    /// Each with the globals that will hold it.
    pub placeholders: Vec<(PlaceholderSite, Vec<String>)>,
}

impl Inputs {
    pub fn read(host: &mut Host, options: &Exercise, suite: &Suite) -> Result<Self, Stop> {
        Self::read_from(host, Source::Input, options, suite)
    }

    pub fn read_from(
        host: &mut Host,
        source: Source,
        options: &Exercise,
        suite: &Suite,
    ) -> Result<Self, Stop> {
        let (mut findings, mut sealing) = (Vec::new(), Vec::new());
        let input = Folder::seal(host, source, None, &mut sealing)?;
        let is_fixture = options.entry == EntryPoint::Run
            && input.as_ref().is_none_or(|it| !it.entries.contains_key(MANIFEST));
        let is_live = fixture::is_live(options, is_fixture)?;
        let with = (0..options.with_count).filter(|_| is_live).map(|index| with_folder(host, index));
        let with: Vec<_> = with.collect::<Result<_, _>>()?;

        let (mut exercise_manifest, mut cases_without_file) = (None, HashSet::new());
        if let Some(input) = &input {
            if let Some(name) = &suite.exercise_manifest {
                exercise_manifest = input.json_object(host, name, codes::INPUT_MISSING, &mut findings)?;
            }
            for case in suite.cases.iter().filter(|_| suite.needs_case_files) {
                if input
                    .json_object(host, &format!("{}.json", case.id), codes::CASE_MISSING, &mut findings)?
                    .is_none()
                {
                    cases_without_file.insert(case.id.clone());
                }
            }
        }
        let fixture_digest = input.as_ref().filter(|_| is_fixture).map(|input| input.digest);
        let mut bundle = match input {
            Some(input) if is_fixture => {
                findings.append(&mut sealing);
                input.scan(host, &suite.forbidden, |_| true, &mut findings)?;
                fixture::referenced_bundle(host, exercise_manifest.as_ref())?
            }
            Some(input) => Bundle::open(host, input, sealing, false)?,
            None => Bundle::absent(sealing),
        };
        if let Some(class) = suite
            .import_class
            .as_ref()
            .filter(|class| bundle.has_manifest && bundle.manifest.import_class.as_ref() != Some(class))
        {
            let message = format!("the suite requires `source_import_class` to be \"{class}\"");
            bundle.findings.push(codes::IMPORT_CLASS_INVALID.about(MANIFEST, message));
        }

        let called = |module| if source == Source::Newer { suite.newer_module(module) } else { module };
        let home = called(&suite.module);
        let named: BTreeSet<_> = suite.probes.iter().map(|probe| called(&probe.module)).collect();
        let provided = |name: &String| Some((name.clone(), outside::provider(name, home, &bundle, &with)?));
        let outside = named.iter().copied().filter_map(provided).collect();
        let has_source_checks = suite.engines.iter().any(|engine| !engine.source.is_empty());
        let needed =
            named.into_iter().map(|name| if BTreeMap::contains_key(&outside, name) { home } else { name });
        let locations = locate(
            &bundle,
            needed.chain(has_source_checks.then_some(home)).collect(),
            home,
            options.suite.is_none() && options.entry == EntryPoint::Check,
            &mut findings,
        );
        if is_live && !bundle.is_unexpected {
            // The subject's compiler can work while the judge parses.
            host.warm(locations.values().map(|location| location.mount(&bundle)).collect())?;
        }
        bundle.examine(host, &suite.forbidden)?;
        Ok(Self {
            bundle,
            with,
            is_fixture,
            is_live,
            fixture_digest,
            locations,
            outside,
            home: home.clone(),
            set_up: suite.set_up.clone(),
            has_scratch: options.scratch,
            tests: None,
            cases_without_file,
            findings,
        })
    }

    /// For using the bundle, where no suite names a module or asks anything of it.
    pub fn without_suite(host: &mut Host, with_count: usize) -> Result<Self, Stop> {
        let mut bundle = Bundle::open_input(host, false)?;
        let with = (0..with_count).map(|index| with_folder(host, index)).collect::<Result<_, _>>()?;
        bundle.examine(host, &[])?;
        Ok(Self { bundle, with, is_live: true, ..Self::default() })
    }

    /// Nothing if the bundle lacks it, or it does not parse.
    pub fn module(&self, name: &str) -> Option<&Module> {
        self.bundle.modules.get(&self.locations.get(name)?.file)
    }
}

fn with_folder(host: &mut Host, index: usize) -> Result<Folder, Stop> {
    let limits = host.job.limits;
    let why = match host.seal_folder(Source::With(index), None)? {
        Sealing::Sealed(entries) => {
            // A link that leads out of it, or a large file that is not Python, is simply not there.
            let is_lost = |kind| matches!(kind, Kind::TooLarge | Kind::Unreadable);
            match entries.iter().find(|entry| is_lost(entry.kind) && entry.path.as_str().ends_with(".py")) {
                Some(entry) if entry.kind == Kind::TooLarge => {
                    format!("{} exceeds {}", entry.path, limits.describe(Limit::FileBytes))
                }
                Some(entry) => format!("{} cannot be read", entry.path),
                None => return Ok(Folder::new(entries)),
            }
        }
        Sealing::Exceeds(limit) => format!("it exceeds {}", limits.describe(limit)),
        Sealing::Absent => "it cannot be read".into(),
    };
    Err(Stop::Refused(format!("--with folder {}: {why}", index + 1)))
}

fn locate(
    bundle: &Bundle,
    needed: HashSet<&String>,
    home: &String,
    could_name_a_suite: bool,
    findings: &mut Vec<Finding>,
) -> BTreeMap<String, Location> {
    let mut names: Vec<_> = needed.iter().copied().chain([home]).collect();
    names.sort();
    names.dedup();
    let mut locations = BTreeMap::new();
    for name in names {
        match Location::find(bundle, name) {
            Ok(location) => drop(locations.insert(name.clone(), location)),
            // Without a manifest nothing is listed, and there is a finding for that.
            Err(mut finding) if bundle.has_manifest && needed.contains(name) => {
                if could_name_a_suite && finding.error_code == finding::MODULE_NOT_LISTED.0 {
                    finding.message += "; the built-in suite is for one family of bundles, so pass --suite (`probate init` drafts one)";
                }
                findings.push(finding);
            }
            Err(_) => {}
        }
    }
    locations
}
