//! Each engine's row: its source checks, and its probes or the witness that stands for them.

use std::collections::BTreeSet;

use probate_common::{
    Status,
    wording::{count, matches_pattern, some_of},
};
use probate_protocol::subject::Origin;
use serde_json::{Value, json};

use crate::{
    expect::{
        disclose::Disclosure,
        observed::{items, len, narrow},
    },
    finding::{self, Finding},
    inputs::Inputs,
    live::{Ran, verdict::Verdict},
    microcosm::codes,
    records::result::{EngineRecord, ProbeStatus, SourceCheckRecord},
    suite::{Copy, Engine, Probe, Suite, Template, format::SourceCheck},
};

const WITNESS_CEILING: &str = "The functions that this engine would call are defined. None of them was run.";
const USUAL_CEILING: &str = "These probes, with these arguments, and nothing more.";

/// The most distinct values that one `each` copies.
const MAX_COPIED: usize = 64;

pub fn judge(
    suite: &Suite,
    inputs: &Inputs,
    ran: Option<&Ran>,
    findings: &mut Vec<Finding>,
) -> Vec<EngineRecord> {
    suite.engines.iter().map(|engine| row(engine, suite, inputs, ran, findings)).collect()
}

fn row(
    engine: &Engine,
    suite: &Suite,
    inputs: &Inputs,
    ran: Option<&Ran>,
    findings: &mut Vec<Finding>,
) -> EngineRecord {
    let probes = &suite.probes[engine.probes.clone()];
    let verdicts = ran.map_or(&[][..], |ran| &ran.probes[engine.probes.clone()]);
    let source_checks: Vec<_> =
        engine.source.iter().map(|check| source_check(check, suite, inputs, findings)).collect();
    let is_witness = ran.is_none() && !probes.is_empty();

    let mut faults = Vec::new();
    let failed_checks: Vec<_> =
        source_checks.iter().filter(|it| it.status != Status::Pass).map(|it| &it.id).collect();
    faults.extend(
        (!failed_checks.is_empty()).then(|| format!("failed source checks: {}", some_of(&failed_checks, 8))),
    );
    let failed: Vec<_> =
        probes.iter().zip(verdicts).filter(|(_, it)| it.status == ProbeStatus::Failed).collect();
    findings.extend(
        failed
            .iter()
            .map(|(probe, it)| finding::PROBE_FAILED.about(&probe.id, it.reason.clone().unwrap_or_default())),
    );
    faults.extend((!failed.is_empty()).then(|| format!("{} failed", count(failed.len(), "probe"))));
    let undefined: Vec<_> = probes
        .iter()
        .filter(|probe| is_witness && !is_defined(probe, inputs))
        .map(|it| &it.target)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    faults.extend(
        (!undefined.is_empty()).then(|| format!("the source does not define {}", some_of(&undefined, 8))),
    );
    let reason = (!faults.is_empty()).then(|| faults.join("; "));
    findings.extend(reason.clone().map(|reason| codes::ENGINE_BLOCKED.about(&engine.id, reason)));

    let has = |status| verdicts.iter().any(|verdict| verdict.status == status);
    let is_short = has(ProbeStatus::NotRun) || !verdicts.is_empty() && !has(ProbeStatus::Pass);
    let copier =
        Copier { probes, verdicts, source_checks: &source_checks, disclosure: Disclosure(&suite.vocabulary) };
    EngineRecord {
        engine_id: engine.id.clone(),
        status: Status::of(reason.is_some(), is_short),
        reason,
        claim_ceiling: if is_witness {
            WITNESS_CEILING
        } else {
            engine.claim_ceiling.as_deref().unwrap_or(USUAL_CEILING)
        }
        .into(),
        public_runtime_source_only: is_witness.then_some(true),
        macro_state_available: if is_witness { Some(false) } else { state_was_used(probes, verdicts) },
        copied: engine
            .row
            .iter()
            .filter(|_| !is_witness)
            .map(|(key, it)| (key.clone(), copier.fill(it)))
            .collect(),
        probes: probes.iter().zip(verdicts).map(|(probe, verdict)| verdict.probe_record(&probe.id)).collect(),
        source_checks,
    }
}

fn state_was_used(probes: &[Probe], verdicts: &[Verdict]) -> Option<bool> {
    let needing = probes.iter().zip(verdicts).filter(|(probe, _)| probe.needs_state);
    needing.map(|(_, verdict)| verdict.seen.is_some() || verdict.status == ProbeStatus::Pass).max()
}

fn is_defined(probe: &Probe, inputs: &Inputs) -> bool {
    probe.steps().all(|step| match &step.target.origin {
        Origin::Module(name) => {
            inputs.module(name).is_some_and(|module| module.defines(&step.target.path.join(".")))
        }
        Origin::Given(_) => true,
    })
}

fn source_check(
    check: &SourceCheck,
    suite: &Suite,
    inputs: &Inputs,
    findings: &mut Vec<Finding>,
) -> SourceCheckRecord {
    let (module, manifest) = (inputs.module(&suite.module), &inputs.bundle.manifest);
    let (mut faults, mut counted) = (Vec::new(), None);
    let mut anchors = Vec::new();
    for anchor in check.anchors.iter().filter(|anchor| !module.is_some_and(|it| it.has_anchor(anchor))) {
        anchors.push(format!("lacks the anchor `{anchor}`"));
    }
    for name in check.defines.iter().filter(|name| !module.is_some_and(|it| it.defines(name))) {
        anchors.push(format!("does not define `{name}`"));
    }
    if let Some(wanted) = &check.functions {
        let functions =
            module.into_iter().flat_map(|module| module.functions()).filter(|(_, it)| it.is_top_level);
        let names: BTreeSet<_> =
            functions.map(|(_, it)| &it.name).filter(|name| matches_pattern(&wanted.named, name)).collect();
        counted = Some(names.len());
        if names.len() < wanted.at_least {
            anchors.push(format!(
                "has {} named `{}`, and needs {}",
                count(names.len(), "top-level function"),
                wanted.named,
                wanted.at_least
            ));
        }
    }
    if module.is_some() {
        findings.extend(anchors.iter().map(|why| codes::ANCHOR_MISSING.about(&suite.module, why)));
        faults.append(&mut anchors);
    } else if !anchors.is_empty() {
        faults.push(format!("there is no source of `{}` to check", suite.module));
    }
    if let Some(wanted) = check.module_count {
        counted = Some(manifest.rows.len());
        if manifest.rows.len() != wanted
            || manifest.declared_count.is_some_and(|declared| declared != wanted as u64)
        {
            faults.push(format!("the manifest must list, and count, exactly {}", count(wanted, "module")));
            findings.extend(
                faults.last().map(|why| codes::SOURCE_MODULE_COUNT_INVALID.about(check.id.get_ref(), why)),
            );
        }
    }
    SourceCheckRecord {
        id: check.id.get_ref().clone(),
        status: Status::blocked_if(!faults.is_empty()),
        reason: (!faults.is_empty()).then(|| faults.join("; ")),
        count: counted,
    }
}

struct Copier<'a> {
    probes: &'a [Probe],
    verdicts: &'a [Verdict],
    source_checks: &'a [SourceCheckRecord],
    disclosure: Disclosure<'a>,
}

impl Copier<'_> {
    fn fill(&self, template: &Template) -> Value {
        match template {
            Template::Constant(value) => value.clone(),
            Template::List(items) => items.iter().map(|item| self.fill(item)).collect(),
            Template::Table(entries) => {
                Value::Object(entries.iter().map(|(key, item)| (key.clone(), self.fill(item))).collect())
            }
            Template::Copy(copy) => self.copy(copy).unwrap_or_default(),
            Template::AllPassed(copies) => json!(copies.iter().all(|copy| {
                self.check(copy).is_some_and(|it| it.status == Status::Pass)
                    || self.verdict(copy).is_some_and(|it| it.status == ProbeStatus::Pass)
            })),
        }
    }

    fn check(&self, copy: &Copy) -> Option<&SourceCheckRecord> {
        self.source_checks.iter().find(|check| check.id == copy.from)
    }

    fn verdict(&self, copy: &Copy) -> Option<&Verdict> {
        self.verdicts.get(self.probes.iter().position(|probe| probe.id == copy.from)?)
    }

    fn copy(&self, copy: &Copy) -> Option<Value> {
        if let Some(check) = self.check(copy) {
            return Some(if copy.takes_len {
                json!(check.count)
            } else {
                json!(check.status == Status::Pass)
            });
        }
        let seen = self.verdict(copy)?.seen.as_ref()?;
        let value =
            narrow(copy.arg.map_or(Some(&seen.value), |index| seen.arguments.get(&index))?, &copy.at)?;
        Some(match &copy.each {
            _ if copy.takes_len => json!(len(value)),
            Some(pointer) => {
                let copies = items(value)?
                    .iter()
                    .filter_map(|item| narrow(item, pointer))
                    .map(|it| self.disclosure.copy(it));
                let distinct: std::collections::BTreeMap<_, _> =
                    copies.map(|it| (it.to_string(), it)).collect();
                distinct.into_values().take(MAX_COPIED).collect()
            }
            None => self.disclosure.copy(value),
        })
    }
}
