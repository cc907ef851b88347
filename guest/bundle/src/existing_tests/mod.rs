//! `check --tests`: a folder of unittest or pytest tests, with a probe for each.
//!
//! They run in the same instance as the bundle, so which tests there are, and how each ended, is the subject's word.
//!
//! | Module | Job |
//! | --- | --- |
//! | `folder` | reads the folder, and places it in the subject's tree |
//! | `defined` | what a file's source says of its tests |
//! | `lacking` | placeholders for the standard modules that they import, and the subject lacks |
//! | `names` | names the probes, in words that the judge has parsed |
//! | `order` | a second try for the tests that may rely on earlier ones |

mod defined;
mod folder;
mod lacking;
mod names;
mod order;

use folder::Tests;
pub use order::try_in_order;
use probate_common::Stop;
use probate_protocol::{
    Sha256,
    subject::{Call, Look, Request, Value},
};

use crate::{
    host::Host,
    init,
    inputs::{Inputs, location::Location},
    live::{self, coverage::Functions, verdict::Context},
    records::result::{ProbeStatus, TestsOrigin, TestsRecord},
    suite::{Engine, Expectation, Probe, Start, Suite, Test, driver_call, format::Claims},
};

/// Stands for the suite, where `--tests` is given without one.
pub const NO_SUITE: &[u8] = b"id = \"tests\"\nmodule = \"_\"\n";

/// The tests are listed a page at a time, so that no answer reaches its limit.
const PAGE: usize = 2000;
const MAX_TESTS: usize = 200_000;

const ENGINE: &str = "tests";
const CEILING: &str =
    "The subject reports that these tests passed. They ran beside the bundle, which could forge that.";

/// Collects the tests, and adds them to `suite` as one more engine. `name` is that of their folder.
pub fn add(
    host: &mut Host,
    name: &str,
    has_suite: bool,
    suite: &mut Suite,
    inputs: &mut Inputs,
) -> Result<(TestsRecord, Sha256), Stop> {
    if suite.engines.iter().any(|engine| engine.id == ENGINE) {
        return Err(Stop::Refused(format!(
            "--tests makes an engine called `{ENGINE}`, and the suite has one already"
        )));
    }
    let tests = Tests::read(host, name, inputs)?;
    // Coverage and mutation are of the code that is tested.
    inputs.bundle.modules.retain(|path, _| !tests.in_bundle.contains(path));
    if !has_suite {
        suite.module = init::main_module(host, &inputs.bundle)?.unwrap_or_else(|| suite.module.clone());
        inputs.home.clone_from(&suite.module);
    }
    match Location::find(&inputs.bundle, &suite.module) {
        Ok(location) => drop(inputs.locations.insert(suite.module.clone(), location)),
        Err(finding) => {
            let is_new =
                inputs.bundle.has_manifest && inputs.findings.iter().all(|it| it.subject_id != suite.module);
            inputs.findings.extend(is_new.then_some(finding));
        }
    }
    let whose = match tests.origin {
        TestsOrigin::Bundle => {
            suite.claims = Claims::Sender;
            "The tests are the bundle's own."
        }
        TestsOrigin::Operator => {
            "The tests are not in the bundle. The operator named them, whoever wrote them."
        }
    };
    let own = suite.anti_claim.take().map(|it| format!(" {it}")).unwrap_or_default();
    suite.anti_claim = Some(format!(
        "{whose} The subject reported how they ended, and a hostile validator could forge that.{own}"
    ));
    inputs.tests = Some(tests.start());

    let collected = collect(host, suite, inputs)?;
    let start = suite.probes.len();
    for names::Named { id, family, key } in names::of(&collected, &tests, &inputs.bundle) {
        suite.probes.push(test_probe(suite, id, family, vec![Value::Str(key)]));
    }
    suite.engines.push(Engine {
        id: ENGINE.into(),
        claim_ceiling: Some(CEILING.into()),
        source: Vec::new(),
        probes: start..suite.probes.len(),
        row: Vec::new(),
    });
    Ok((tests.record(), tests.digest))
}

/// What the subject says that it collected. If the import fails, the run that follows meets the same cause, and gives it.
fn collect(host: &mut Host, suite: &Suite, inputs: &Inputs) -> Result<Vec<Value>, Stop> {
    let Ok(layout) = live::importable(inputs, &suite.module) else { return Ok(Vec::new()) };
    let layout = layout.started(Start::Tests, inputs);
    let functions = Functions::of(&inputs.bundle, None);
    let mut context = Context::new(host.job.limits, suite, inputs, &layout, &functions, false);
    host.warm(layout.imported_by(&inputs.bundle, &suite.module))?;
    let request = live::import_request(&layout, &suite.module, std::iter::empty(), false, false);
    let evidence = host.import(layout.mounts.values().cloned().collect(), &request, None)?;
    if context.import(host, &evidence)?.status != ProbeStatus::Pass {
        return Ok(Vec::new());
    }
    let mut tests = Vec::new();
    while tests.len() <= MAX_TESTS {
        let range = [tests.len(), tests.len() + PAGE].map(|it| Value::Int(it.to_string()));
        let asking = probe(suite, "names", range.into(), Vec::new());
        let evidence = host.probes(vec![asking.order()], &[Request::Call(asking.call.clone())])?;
        let verdict = context.probe(host, &asking, &evidence[0])?;
        let Some(Value::List(page)) = verdict.seen.map(|seen| seen.value) else {
            let why = verdict.reason.unwrap_or_else(|| "gave no list".into());
            return Err(Stop::Refused(format!("--tests: the subject could not list the tests: it {why}")));
        };
        let is_last = page.len() < PAGE;
        tests.extend(page);
        if is_last {
            return Ok(tests);
        }
    }
    Err(Stop::Refused(format!("--tests: the folder has more than {MAX_TESTS} tests; name a part of it")))
}

/// Whether the tests ran, and called no function of the bundle. What the suite's own probes called does not count.
pub fn called_nothing(suite: &Suite, ran: &live::Ran) -> bool {
    let is_of_tests =
        |group: &&live::Group| group.probes.iter().any(|&it| suite.probes[it].start == Start::Tests);
    ran.groups.iter().find(is_of_tests).is_some_and(|group| {
        group.import.called.is_empty() && group.probes.iter().all(|&it| ran.probes[it].called.is_empty())
    })
}

fn test_probe(suite: &Suite, id: String, family: String, arguments: Vec<Value>) -> Probe {
    let passed =
        Expectation { tests: vec![Test::Equals(Value::Str("passed".into()))], ..Expectation::default() };
    Probe { id, family, ..probe(suite, "run", arguments, vec![passed]) }
}

fn probe(suite: &Suite, function: &str, arguments: Vec<Value>, expectations: Vec<Expectation>) -> Probe {
    // For the message of what a test raised.
    let message = (!expectations.is_empty()).then(|| ("__str__".to_owned(), Look::default()));
    let call = Call {
        given: Vec::new(),
        step: driver_call("testing", function, arguments),
        arguments: Default::default(),
        result: Look { named: message.into_iter().collect(), ..Look::default() },
        explain: false,
    };
    Probe::of_the_driver(&suite.module, Start::Tests, call, expectations)
}
