//! Plays the host, so that any bytes reach each of the judge's parsers. The judge must answer, whatever they are.
//! The fuzz targets use this with a native judge, and the seeded tests with the embedded one.

use probate_protocol::{
    Sha256,
    bundle::{
        self, Ask, Command, Conclusion, Ending, Entry, EntryPoint, Exercise, FileId, Guests, Kind, MANIFEST,
        PackSource, Print, SealedFile, Sealing, State, Witness,
    },
    exit::Exit,
    limits::Limits,
    testrun::{self, Answer, Judged, request::Tool},
    wire::Blobs,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// Each panics if the judge has stopped.
pub trait Judge {
    fn tell(&mut self, message: &impl Serialize, blobs: &[&[u8]]);
    fn hear<T: DeserializeOwned>(&mut self) -> (T, Blobs);
}

/// Between the plan, the execution and each report, in an input of the target `reports`.
pub const SEPARATOR: &[u8] = b"\n--- next part ---\n";

const SUITE: &[u8] = include_bytes!("../fixtures/parsers/suite/every-kind.toml");
const SOURCE: &[u8] = include_bytes!("../fixtures/parsers/python/module.py");
const ANSWER: &[u8] = include_bytes!("../fixtures/parsers/answer/returned.json");

/// Returns the exit code that the input led to.
pub fn run(judge: &mut impl Judge, target: &str, input: &[u8]) -> Exit {
    let manifest_of = |source| {
        json!({ "module_count": 1, "modules": [{ "path": "m.py", "sha256": Sha256::of(source) }] })
            .to_string()
    };
    let manifest = manifest_of(if target == "python" { input } else { SOURCE });
    let choose = |name, usual| if target == name { input } else { usual };
    let files = [("m.py", choose("python", SOURCE)), (MANIFEST, choose("manifest", manifest.as_bytes()))];
    match target {
        "suite" | "manifest" | "python" | "answer" => {
            if matches!(target, "manifest" | "python") {
                converse(judge, Command::Init { module: None, to_file: false }, &[], &files, &[]);
                converse(judge, Command::Inspect { has_root: false, json: true }, &[], &files, &[]);
            }
            converse(
                judge,
                check(target == "python"),
                choose("suite", SUITE),
                &files,
                choose("answer", ANSWER),
            )
        }
        "wheel" => {
            let source = PackSource { name: "a.whl".into(), is_folder: false, metadata_beside: Vec::new() };
            converse(
                judge,
                Command::Pack { sources: vec![source], installed: Default::default() },
                &[],
                &[("a.whl", input)],
                &[],
            )
        }
        "request" => {
            let executable = Tool { executable: "/bin/runner".into(), sha256: Sha256::of(b"") };
            ask::<Value>(judge, testrun::Job::Plan { executable }, &[input])
                .map_or(Exit::Refused, |_| Exit::Pass)
        }
        "reports" => {
            let mut parts = split(input);
            match (parts.len() > 1).then(|| serde_json::from_slice(parts.remove(1))) {
                Some(Ok(execution)) => ask(
                    judge,
                    testrun::Job::Judge { execution, last_output: String::new(), judge: Sha256::of(b"") },
                    &parts,
                )
                .map_or(Exit::Refused, |judged: Judged| judged.exit),
                _ => Exit::Refused,
            }
        }
        _ => panic!("there is no target {target}"),
    }
}

fn split(mut input: &[u8]) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    while let Some(at) = input.windows(SEPARATOR.len()).position(|it| it == SEPARATOR) {
        parts.push(&input[..at]);
        input = &input[at + SEPARATOR.len()..];
    }
    parts.push(input);
    parts
}

fn ask<T: DeserializeOwned>(judge: &mut impl Judge, job: testrun::Job, blobs: &[&[u8]]) -> Answer<T> {
    judge.tell(&probate_protocol::Job::TestRun(Box::new(job)), blobs);
    judge.hear().0
}

fn check(mutate: bool) -> Command {
    Command::Exercise(Exercise {
        entry: EntryPoint::Check,
        suite: Some("suite.toml".into()),
        tests: None,
        scratch: false,
        state: State::Absent,
        with_count: 0,
        skip: Vec::new(),
        deny: Default::default(),
        mutate,
        mutation: bundle::Mutation { also: bundle::Mutants::ALL.into(), ..Default::default() },
        extent: bundle::Extent::AsRecorded(None),
        seed: "0".parse().ok(),
        explain: true,
        offer_seconds: None,
        saves_offers: false,
        page: true,
        uses_cache: false,
        print: Print::Table,
    })
}

/// Every folder holds `files`, and every probe gives `answer`.
fn converse(
    judge: &mut impl Judge,
    command: Command,
    suite: &[u8],
    files: &[(&str, &[u8])],
    answer: &[u8],
) -> Exit {
    let job = bundle::Job {
        command,
        limits: Limits::DEFAULT,
        expect_digest: None,
        created_at: 0,
        guests: Guests { judge: Sha256::of(b""), subject: Sha256::of(b"") },
        confinement: Default::default(),
        crashed_on: None,
    };
    let entry = |(index, (name, bytes)): (usize, &(&str, &[u8]))| Entry {
        path: name.to_string().try_into().unwrap(),
        kind: Kind::File(SealedFile {
            id: FileId(index),
            len: bytes.len() as u64,
            sha256: Sha256::of(bytes),
        }),
    };
    let entries: Vec<Entry> = files.iter().enumerate().map(entry).collect();
    let witness = Witness {
        ending: Ending::Answered,
        refused_writes: 0,
        files_opened: 0,
        clock_reads: 0,
        outside: Default::default(),
        micros: 1,
        output: String::new(),
    };
    judge.tell(&probate_protocol::Job::Bundle(Box::new(job)), &[suite]);
    loop {
        match judge.hear().0 {
            Ask::SealFolder { .. } => judge.tell(&Sealing::Sealed(entries.clone()), &[]),
            Ask::SealFile { path, .. } => {
                judge.tell(&entries.iter().find(|it| it.path == path).map(|it| it.kind), &[])
            }
            Ask::Read(ids) => judge.tell(&(), &ids.iter().map(|id| files[id.0].1).collect::<Vec<_>>()),
            Ask::Import { .. } => judge.tell(&witness, &[ANSWER]),
            Ask::Probes(orders) => judge.tell(&vec![&witness; orders.len()], &vec![answer; orders.len()]),
            Ask::Runs(runs) => {
                let metered = bundle::Metered {
                    witness: witness.clone(),
                    costs: Vec::new(),
                    is_over_limit: false,
                    steps: 1,
                };
                let ran = bundle::Runs { each: vec![Some(metered); runs.len()], halt: None };
                judge.tell(&ran, &vec![answer; runs.len()])
            }
            Ask::Apply(_) => unreachable!("no job here applies a function"),
            Ask::Time => judge.tell(&bundle::Time { spent_micros: 0, left_micros: 3_600_000_000 }, &[]),
            Ask::Assistants => judge.tell(&0, &[]),
            Ask::Warm(_) | Ask::Forget(_) | Ask::Parsing(_) | Ask::Progress(_) => {}
            Ask::Conclude(Conclusion::Reached(report)) => return report.exit,
            Ask::Conclude(Conclusion::Refused(_) | Conclusion::UnknownFormat(_)) => return Exit::Refused,
            other => panic!("nothing was granted that explains {other:?}"),
        }
    }
}
