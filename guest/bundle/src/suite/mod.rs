//! Reads a suite. Any mistake in it is the operator's, and is reported with its file and line.

mod acceptance;
mod corpus;
mod corpus_rows;
mod document;
mod expectation;
pub mod format;
pub mod literal;
mod mistake;
mod probe;
mod property;
mod row;
mod rows_file;
mod scalars;
mod script;
pub mod search_format;
mod setup;
mod start;
mod values;
mod written;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    ops::Range,
};

pub use acceptance::{Accepts, Manner};
use corpus::Corpus;
pub use document::Vocabulary;
pub use expectation::{Expectation, Test};
use mistake::Mistake;
use probate_common::{Stop, json};
use probate_protocol::{
    Hasher, Sha256,
    bundle::{Command, RelativePath},
};
pub use probe::Probe;
pub use property::{Claim, Passed, Property};
use regex::bytes::Regex;
pub use row::{Copy, Template};
pub use setup::SetUp;
pub use start::{Start, driver_call};
use toml::Spanned;
pub use values::LAUNCH;

use crate::host::Host;

pub struct Suite {
    pub id: String,
    pub module: String,
    pub anti_claim: Option<String>,
    pub claims: format::Claims,
    pub import_class: Option<String>,
    pub exercise_manifest: Option<String>,
    pub needs_case_files: bool,
    pub forbidden: Vec<Regex>,
    pub state_files: Vec<RelativePath>,
    pub set_up: SetUp,
    pub engines: Vec<Engine>,
    /// Those of every engine, in order.
    pub probes: Vec<Probe>,
    pub cases: Vec<Case>,
    pub min_coverage: Option<f64>,
    pub mutate_also: BTreeSet<probate_protocol::bundle::Mutants>,
    pub min_score: Option<f64>,
    pub excuses: Vec<format::Excuse>,
    accepts: BTreeMap<String, Accepts>,
    /// What an answer may depend on.
    pub allowed: BTreeSet<search_format::Circumstance>,
    pub diff: search_format::Diff,
    pub vocabulary: Vocabulary,
    /// Of its bytes, followed by those of each rows file, by the digest of each corpus, and by each file of a property.
    pub sha256: Sha256,
}

pub struct Engine {
    pub id: String,
    pub claim_ceiling: Option<String>,
    pub source: Vec<format::SourceCheck>,
    pub probes: Range<usize>,
    pub row: Vec<(String, Template)>,
}

pub struct Case {
    pub id: String,
    pub code: String,
    pub probes: Vec<usize>,
    /// The engine whose source checks it also rests on.
    pub source_of: Option<usize>,
}

/// Whether a draft has only a suite's keys. It need not be complete.
pub fn check_shape(name: &str, text: &str) -> Result<(), Stop> {
    document::parse(text).map(drop).map_err(|mistake| mistake.refusal(name, text))
}

impl Suite {
    /// It may have no probe if it `has_tests`, which add theirs.
    pub fn read(name: &str, bytes: &[u8], has_tests: bool, host: &mut Host) -> Result<Self, Stop> {
        let text = json::text(bytes).map_err(|error| Stop::Refused(format!("{name}: {error}")))?;
        let refusal = |mistake: Mistake| mistake.refusal(name, text);
        let (mut written, mut vocabulary) = document::parse(text).map_err(refusal)?;
        written.gives_only_calls = matches!(&host.job.command, Command::Hunt(hunt) if hunt.is_diff);

        let (mut hasher, mut files) = (Hasher::default(), HashMap::new());
        hasher.update(bytes);
        for file in written
            .engine
            .iter()
            .flat_map(|engine| &engine.probe)
            .filter_map(|probe| probe.rows_file.as_ref())
        {
            let rows = beside(host, file.get_ref())?.and_then(|bytes| {
                hasher.update(&bytes);
                rows_file::read(&bytes, &mut vocabulary)
            });
            let rows =
                rows.map_err(|why| refusal(Mistake::at(file.span(), format!("{}: {why}", file.get_ref()))))?;
            files.insert(file.get_ref().clone(), rows);
        }
        let mut corpora = HashMap::new();
        for probe in written.engine.iter().flat_map(|engine| &engine.probe) {
            let Some(corpus) = &probe.corpus else { continue };
            let corpus = Corpus::read(host, corpus.get_ref()).map_err(|stop| match stop {
                Stop::Refused(why) => {
                    refusal(Mistake::at(corpus.span(), format!("probe `{}`: {why}", probe.id)))
                }
                other => other,
            })?;
            hasher.update(corpus.digest.to_string().as_bytes());
            corpora.insert(probe.id.get_ref().clone(), corpus);
        }
        let mut others = property::Files::new();
        for property in written.engine.iter().flat_map(|engine| &engine.property) {
            for name in property.files() {
                let mistake = |why| refusal(Mistake::at(property.id.span(), format!("{name}: {why}")));
                let bytes = beside(host, name)?.map_err(mistake)?;
                hasher.update(Sha256::of(&bytes).as_bytes());
                others.insert(name.into(), bytes);
            }
        }
        Self::check(written, (&files, &others), &corpora, vocabulary, hasher.finish(), has_tests)
            .map_err(refusal)
    }

    fn check(
        mut written: format::Suite,
        (files, others): (&HashMap<String, Vec<format::Row>>, &property::Files),
        corpora: &HashMap<String, Corpus>,
        vocabulary: Vocabulary,
        sha256: Sha256,
        has_tests: bool,
    ) -> Result<Self, Mistake> {
        let id = Ids::default().add(&written.id)?;
        values::attribute_path(written.module.get_ref())
            .map_err(|why| Mistake::at(written.module.span(), why))?;
        let set_up = SetUp::read(&written)?;
        let (mut engine_ids, mut probe_ids) = (Ids::default(), Ids::default());
        let (mut engines, mut probes) = (Vec::new(), Vec::new());
        let (mut all, mut own) = (std::mem::take(&mut written.engine), Vec::new());
        for engine in &all {
            let mut probes = Vec::new();
            for probe in &engine.probe {
                probe_ids.add(&probe.id)?;
                probes.extend(match corpora.get(probe.id.get_ref()).filter(|_| probe.corpus.is_some()) {
                    Some(corpus) => corpus_rows::expand(&written, probe, corpus)?,
                    None => expand(&written, probe, files)?,
                });
            }
            own.push(probes);
        }
        // A property learns from the examples of its call, in whichever engine they stand.
        for (index, engine) in all.iter_mut().enumerate() {
            for property in std::mem::take(&mut engine.property) {
                probe_ids.add(&property.id)?;
                let probe = property::read(&written, property, own.iter().flatten(), others)?;
                own[index].push(probe);
            }
        }
        for (engine, own) in all.into_iter().zip(own) {
            let start = probes.len();
            probes.extend(own);
            engines.push(Engine::check(
                engine_ids.add(&engine.id)?,
                engine,
                start..probes.len(),
                &mut probes,
                &mut probe_ids,
            )?);
        }
        if probes.is_empty() && !has_tests {
            return Err(Mistake::at(written.id.span(), "the suite has no probe"));
        }
        let accepts = acceptance::read(&mut written, &probes)?;
        let renamed = written.diff.module.iter().chain(written.diff.calls.values());
        let misnamed = renamed.filter_map(|name| values::attribute_path(name).err()).next();
        if let Some(why) = misnamed {
            return Err(Mistake::at(written.module.span(), format!("under [diff], {why}")));
        }
        let mut case_ids = Ids::default();
        let cases = written
            .negative_case
            .iter()
            .map(|case| Case::check(case_ids.add(&case.id)?, case, &engines, &probes));
        let cases = cases.collect::<Result<_, _>>()?;

        let format::Requires { import_class, exercise_manifest, case_files, forbidden, state_files } =
            written.requires;
        let forbidden = forbidden
            .iter()
            .map(|it| Regex::new(it.get_ref()).map_err(|error| Mistake::at(it.span(), error.to_string())));
        let state_files = state_files.iter().map(|it| {
            RelativePath::tidy(it.get_ref())
                .ok_or_else(|| Mistake::at(it.span(), "not a path inside the state"))
        });
        for (key, percent) in
            [("min_percent", &written.coverage.min_percent), ("min_score", &written.mutation.min_score)]
        {
            if let Some(percent) = percent.as_ref().filter(|it| !(0.0..=100.0).contains(it.get_ref())) {
                return Err(Mistake::at(percent.span(), format!("`{key}` goes from 0 to 100")));
            }
        }
        if let Some(excuse) =
            written.mutation.excuse.iter().find(|excuse| excuse.reason.get_ref().trim().is_empty())
        {
            return Err(Mistake::at(excuse.reason.span(), "an excuse needs a reason"));
        }
        Ok(Self {
            id,
            module: written.module.into_inner(),
            anti_claim: written.anti_claim,
            claims: written.claims,
            import_class,
            exercise_manifest,
            needs_case_files: case_files,
            forbidden: forbidden.collect::<Result<_, _>>()?,
            state_files: state_files.collect::<Result<_, _>>()?,
            set_up,
            engines,
            probes,
            cases,
            min_coverage: written.coverage.min_percent.map(Spanned::into_inner),
            mutate_also: written.mutation.also,
            min_score: written.mutation.min_score.map(Spanned::into_inner),
            excuses: written.mutation.excuse,
            accepts,
            allowed: written.hunt.allow,
            diff: written.diff,
            vocabulary,
            sha256,
        })
    }

    /// What the second bundle of `probate diff` calls this module.
    pub fn newer_module<'a>(&'a self, module: &'a String) -> &'a String {
        self.diff.module.as_ref().filter(|_| *module == self.module).unwrap_or(module)
    }
}

/// The bytes of a file beside the suite, or why they cannot be had.
fn beside(host: &mut Host, name: &str) -> std::io::Result<Result<Vec<u8>, String>> {
    match RelativePath::tidy(name) {
        Some(path) => rows_file::fetch(host, path),
        None => Ok(Err("must lie in the suite's folder, or beneath it".into())),
    }
}

/// A probe for each row, or the probe itself if it has none.
fn expand(
    suite: &format::Suite,
    probe: &format::Probe,
    files: &HashMap<String, Vec<format::Row>>,
) -> Result<Vec<Probe>, Mistake> {
    let family = probe.id.get_ref();
    let inline = probe.rows.iter().map(|row| (row.get_ref(), row.span()));
    let filed =
        probe.rows_file.iter().flat_map(|file| files[file.get_ref()].iter().map(|row| (row, file.span())));
    let (mut ids, mut probes) = (Ids::default(), Vec::new());
    for (index, (row, place)) in inline.chain(filed).enumerate() {
        let id =
            ids.add(&Spanned::new(place.clone(), row.id.clone().unwrap_or_else(|| (index + 1).to_string())))?;
        probes.push(Probe::read(suite, probe, format!("{family}[{id}]"), row, &place)?);
    }
    if probes.is_empty() {
        probes.push(Probe::read(suite, probe, family.clone(), &format::Row::default(), &probe.id.span())?);
    }
    Ok(probes)
}

impl Engine {
    fn check(
        id: String,
        written: format::Engine,
        range: Range<usize>,
        probes: &mut [Probe],
        ids: &mut Ids,
    ) -> Result<Self, Mistake> {
        if range.is_empty() && written.source.is_empty() {
            return Err(Mistake::at(written.id.span(), format!("the engine `{id}` has no probe")));
        }
        for check in &written.source {
            ids.add(&check.id)?;
            if check.anchors.is_empty()
                && check.defines.is_empty()
                && check.functions.is_none()
                && check.module_count.is_none()
            {
                return Err(Mistake::at(
                    check.id.span(),
                    "a source check needs anchors, defines, functions or module_count",
                ));
            }
        }
        let mut row = Vec::new();
        if let Some(table) = &written.row {
            row = Template::read_row(table.get_ref()).map_err(|why| Mistake::at(table.span(), why))?;
            for copy in row.iter().flat_map(|(_, template)| template.copies()) {
                match probes[range.clone()].iter_mut().find(|probe| probe.id == copy.from) {
                    Some(probe) => probe.also_observe(copy).map_err(|why| Mistake::at(table.span(), why))?,
                    None if written.source.iter().any(|check| *check.id.get_ref() == copy.from) => {}
                    None => {
                        return Err(Mistake::at(
                            table.span(),
                            format!("the engine `{id}` has no probe `{}`", copy.from),
                        ));
                    }
                }
            }
        }
        Ok(Self { id, claim_ceiling: written.claim_ceiling, source: written.source, probes: range, row })
    }
}

impl Case {
    fn check(
        id: String,
        written: &format::NegativeCase,
        engines: &[Engine],
        probes: &[Probe],
    ) -> Result<Self, Mistake> {
        let mut case = Self { id, code: written.code.clone(), probes: Vec::new(), source_of: None };
        if let Some(name) = &written.engine {
            let index = engines.iter().position(|engine| engine.id == *name.get_ref());
            let index =
                index.ok_or_else(|| Mistake::at(name.span(), format!("there is no engine `{name}`")))?;
            case.probes.extend(engines[index].probes.clone());
            case.source_of = Some(index).filter(|_| !engines[index].source.is_empty());
        }
        for name in &written.probes {
            let known = case.probes.len();
            case.probes.extend((0..probes.len()).filter(|&index| probes[index].is_named(name.get_ref())));
            if case.probes.len() == known {
                return Err(Mistake::at(name.span(), format!("there is no probe `{name}`")));
            }
        }
        if case.probes.is_empty() && case.source_of.is_none() {
            return Err(Mistake::at(written.id.span(), "a negative case needs `probes` or `engine`"));
        }
        case.probes.sort_unstable();
        case.probes.dedup();
        Ok(case)
    }
}

/// Ids go into file names and onto command lines, so they are plain, and each stands once.
#[derive(Default)]
struct Ids(HashSet<String>);

impl Ids {
    fn add(&mut self, written: &Spanned<String>) -> Result<String, Mistake> {
        let id = written.get_ref();
        let is_plain =
            id.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) && !id.starts_with(['.', '-']);
        if !is_plain || !(1..=160).contains(&id.len()) {
            let rule =
                "an id is up to 160 letters, digits, `_`, `-` and `.`, and begins with none of the last two";
            return Err(Mistake::at(written.span(), rule));
        }
        if !self.0.insert(id.clone()) {
            return Err(Mistake::at(written.span(), format!("the id `{id}` is already taken")));
        }
        Ok(id.clone())
    }
}
