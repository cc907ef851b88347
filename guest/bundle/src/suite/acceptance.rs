//! What the suite says of a call as a whole: when it accepts, and which exceptions it may raise.

use std::collections::BTreeMap;

use probate_protocol::subject::{Call, Step, Value};
use toml::Spanned;

use super::{
    Suite,
    expectation::{Expectation, Test},
    format,
    literal::Literal,
    mistake::Mistake,
    probe::Probe,
    property::{Claim, bare_probe},
    search_format::{self, When},
};

pub enum Accepts {
    When(When),
    /// When the expectations of this probe hold.
    Like(Box<Probe>),
}

pub fn read(written: &mut format::Suite, probes: &[Probe]) -> Result<BTreeMap<String, Accepts>, Mistake> {
    let mut all = BTreeMap::new();
    for (call, accepts) in std::mem::take(&mut written.accepts) {
        let place = accepts.span();
        if probes.iter().all(|probe| probe.target != call) {
            return Err(Mistake::at(place, format!("`accepts` names `{call}`, which no probe calls")));
        }
        let accepts = match accepts.into_inner() {
            search_format::Accepts::When(when) => Accepts::When(when),
            search_format::Accepts::Expectations(expect) => {
                let name = Spanned::new(place.clone(), "accepts".to_owned());
                let probe = format::Probe { needs_no_expectation: false, ..bare_probe(&name, name.clone()) };
                let arguments =
                    probes.iter().filter(|it| it.target == call).flat_map(|it| &it.call.step.arguments);
                let args = vec![Literal::Null; arguments.map(|it| it.positional.len()).max().unwrap_or(0)];
                let row = format::Row { args, expect, ..format::Row::default() };
                Accepts::Like(Box::new(Probe::read(written, &probe, call.clone(), &row, &place)?))
            }
        };
        all.insert(call, accepts);
    }
    Ok(all)
}

pub struct Manner<'a> {
    pub accepts: &'a Accepts,
    /// The classes that its probes expect.
    pub raises: Vec<&'a str>,
    /// For each `given` step: `ValueError`, and the classes that the probes of that step's own call expect.
    pub given_raises: Vec<Vec<&'a str>>,
    /// As its probes make it, with the places at which they look.
    pub calls: Vec<&'a Call>,
}

impl Suite {
    /// Of the call that `probe` makes.
    pub fn manner(&self, probe: &Probe) -> Manner<'_> {
        fn add<'a>(expectations: &'a [Expectation], raises: &mut Vec<&'a str>) {
            for it in expectations {
                raises.extend(it.raises.as_deref().filter(|class| !raises.contains(class)));
                add(&it.any_of, raises);
            }
        }
        let (mut raises, mut tests, mut calls) = (Vec::new(), Vec::new(), Vec::new());
        for other in self.probes.iter().filter(|it| it.target == probe.target && it.module == probe.module) {
            let expectations = match other.property.as_ref().map(|it| &it.claim) {
                Some(Claim::Expect(expecting)) => &expecting.expectations,
                _ => &other.expectations,
            };
            add(expectations, &mut raises);
            calls.extend(other.property.is_none().then_some(&other.call));
            raises.extend(other.property.iter().flat_map(|it| &it.raises).map(String::as_str));
            if !expectations.iter().any(Expectation::can_accept_an_exception) {
                tests.extend(expectations.iter().filter(|it| it.arg.is_none()).flat_map(|it| &it.tests));
            }
        }
        // Such a call either raises or says nothing.
        let is_none = |test: &&Test| match test {
            Test::Type(class) => class == "NoneType",
            _ => matches!(test, Test::Equals(Value::None)),
        };
        let only_raises = !raises.is_empty() && !tests.is_empty() && tests.iter().all(is_none);
        let usual = if only_raises { &Accepts::When(When::Returns) } else { &Accepts::When(When::Truthy) };
        let of_step = |step: &Step| {
            let mut raises = vec!["ValueError"];
            let own = self.probes.iter().filter(|it| it.call.step.target == step.target);
            own.for_each(|it| add(&it.expectations, &mut raises));
            raises
        };
        let given_raises = probe.call.given.iter().map(of_step).collect();
        Manner { accepts: self.accepts.get(&probe.target).unwrap_or(usual), raises, given_raises, calls }
    }
}
