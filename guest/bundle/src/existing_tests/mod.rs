//! `check --tests`: a folder of unittest or pytest tests, with a probe for each.
//!
//! They run in the same instance as the bundle, so which tests there are, and how each ended, is the subject's word.
//!
//! | Module | Job |
//! | --- | --- |
//! | `folder` | reads the folder, and places it in the subject's tree |
//! | `names` | names the probes, in words that the judge has parsed |

mod folder;
mod names;

use folder::Tests;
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
        TestsOrigin::Operator => "The operator brought the tests.",
    };
    let own = suite.anti_claim.take().map(|it| format!(" {it}")).unwrap_or_default();
    suite.anti_claim = Some(format!(
        "{whose} The subject reported how they ended, and a hostile validator could forge that.{own}"
    ));
    inputs.tests = Some((tests.preparation(), tests.mounts.clone()));

    let collected = collect(host, suite, inputs)?;
    let start = suite.probes.len();
    for names::Named { id, family, key } in names::of(&collected, &tests, &inputs.bundle) {
        let passed =
            Expectation { tests: vec![Test::Equals(Value::Str("passed".into()))], ..Expectation::default() };
        let mut probe = probe(suite, "run", vec![Value::Str(key)], vec![passed]);
        (probe.id, probe.family) = (id, family);
        suite.probes.push(probe);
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

/// What the subject says that it collected. If it cannot say, the run that follows meets the same cause, and gives it.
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
    let asking = probe(suite, "names", Vec::new(), Vec::new());
    let evidence = host.probes(vec![asking.order()], &[Request::Call(asking.call.clone())])?;
    Ok(match context.probe(host, &asking, &evidence[0])?.seen.map(|seen| seen.value) {
        Some(Value::List(tests)) => tests,
        _ => Vec::new(),
    })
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
