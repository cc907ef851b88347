//! Imports each module once, and runs its probes from the state that the import left.
//!
//! | Module | Job |
//! | --- | --- |
//! | `layout` | what the subject sees: the import root, `--with`, placeholders |
//! | `imported` | the modules that the source names |
//! | `importing` | whether a module can be imported, and the request for it |
//! | `coverage` | the bundle's functions, and which of them ran |
//! | `attempts` | processes, sockets, outside paths, and reads of the clock, the environment and the platform |
//! | `property` | the probes whose inputs are drawn |
//! | `verdict` | what an import's or a probe's evidence comes to |

pub mod attempts;
pub mod coverage;
mod imported;
mod importing;
pub mod layout;
pub mod property;
pub mod verdict;

use std::collections::{HashSet, VecDeque};

use coverage::Functions;
pub use importing::{import_request, importable};
use layout::Layout;
use probate_common::Stop;
use probate_protocol::{
    bundle::{Exercise, Progress, Seed, State},
    subject::{Call, Request},
};
use verdict::{Context, Verdict};

use crate::{
    draw::random::fresh_seed,
    host::{BATCH, Evidence, Host},
    inputs::Inputs,
    records::result::{ImportRecord, ProbeStatus},
    suite::{Probe, Start, Suite},
};

pub const NEEDS_STATE: &str = "needs state: pass --state DIR, or --without-state to leave it out";

const WAITING: &str = "its module was not imported";

pub struct Ran {
    /// One for each of the suite's probes.
    pub probes: Vec<Verdict>,
    pub imports: Vec<ImportRecord>,
    /// The modules that imported.
    pub groups: Vec<Group>,
    /// From which inputs were drawn, if any were.
    pub seed: Option<Seed>,
}

impl Ran {
    /// The functions that the subject says it ran, in an import or a probe.
    pub fn called(&self) -> HashSet<usize> {
        let verdicts = self.probes.iter().chain(self.groups.iter().map(|group| &group.import));
        verdicts.flat_map(|verdict| verdict.called.iter().copied()).collect()
    }
}

/// A module, and the probes that call into it.
pub struct Group {
    pub module: String,
    pub layout: Layout,
    pub probes: Vec<usize>,
    pub import: Verdict,
}

/// Why the operator left a probe out.
pub fn exclusion(options: &Exercise, probe: &Probe) -> Option<&'static str> {
    if options.skip.iter().any(|id| probe.is_named(id)) {
        Some("left out by --skip")
    } else {
        (probe.needs_state && options.state == State::Excused).then_some("left out by --without-state")
    }
}

pub fn run(
    host: &mut Host,
    options: &Exercise,
    suite: &Suite,
    inputs: &Inputs,
    functions: &Functions,
) -> Result<Ran, Stop> {
    run_in_rounds(host, options, suite, inputs, functions, &|waiting, _| waiting.iter().copied().collect())
}

/// Whether the probe is still to be run, as far as [`run_in_rounds`] knows.
pub fn is_waiting(verdict: &Verdict) -> bool {
    verdict.reason.as_deref() == Some(WAITING)
}

/// Chooses among a module's probes that are waiting, given the verdicts so far.
type Due<'a> = dyn Fn(&[usize], &[Verdict]) -> HashSet<usize> + 'a;

/// Each round runs the probes that are `due`. One that never is stays `not_run`.
pub fn run_in_rounds(
    host: &mut Host,
    options: &Exercise,
    suite: &Suite,
    inputs: &Inputs,
    functions: &Functions,
    due: &Due,
) -> Result<Ran, Stop> {
    let lacks_state = |probe: &Probe| probe.needs_state && options.state != State::Granted;
    let mut ran = Ran { probes: Vec::new(), imports: Vec::new(), groups: Vec::new(), seed: None };
    let mut modules = std::collections::BTreeMap::<(&str, Start), Vec<usize>>::new();
    for (index, probe) in suite.probes.iter().enumerate() {
        ran.probes.push(match exclusion(options, probe) {
            Some(why) => Verdict::unrun(ProbeStatus::Excluded, why),
            None => {
                modules.entry((&probe.module, probe.start)).or_default().push(index);
                Verdict::unrun(ProbeStatus::NotRun, if lacks_state(probe) { NEEDS_STATE } else { WAITING })
            }
        });
    }
    let total = modules.values().flatten().map(|&index| &suite.probes[index]);
    let total = total.filter(|it| !lacks_state(it) && it.property.is_none()).count();
    host.progress(Progress::Probes { total: total as u64 })?;

    for ((module, start), members) in modules {
        let runnable: Vec<usize> =
            members.iter().copied().filter(|&index| !lacks_state(&suite.probes[index])).collect();
        let mut settle = |verdict: &Verdict| {
            // A failure outranks `not_run`. A probe that waits on state has its reason already.
            let settled = if verdict.status == ProbeStatus::Failed { &members } else { &runnable };
            settled.iter().for_each(|&index| ran.probes[index] = verdict.for_probe());
        };
        let layout = match importable(inputs, module) {
            Ok(layout) => layout.started(start, inputs),
            Err(verdict) => {
                settle(&verdict);
                continue;
            }
        };
        let mut context = Context::new(host.job.limits, suite, inputs, &layout, functions, options.explain);
        host.warm(layout.imported_by(&inputs.bundle, module))?;
        let mut run_import = |explain| {
            let probes = runnable.iter().map(|&index| &suite.probes[index]);
            let request = import_request(&layout, module, probes, false, explain);
            let evidence = host.import(layout.mounts.values().cloned().collect(), &request, None)?;
            context.import(host, &evidence)
        };
        let mut import = run_import(false)?;
        if options.explain && import.lacks_a_traceback() {
            import.explanation = run_import(true)?.explanation;
        }
        let mut record =
            ImportRecord { provided_by: inputs.outside.get(module).copied(), ..import.import_record(module) };
        if import.status != ProbeStatus::Pass {
            ran.imports.push(record);
            settle(&import);
            continue;
        }
        let (mut written, drawn): (Vec<usize>, Vec<usize>) =
            runnable.iter().partition(|&&it| suite.probes[it].property.is_none());
        let mut round = VecDeque::new();
        loop {
            if round.is_empty() {
                let chosen = due(&written, &ran.probes);
                round.extend(written.extract_if(.., |it| chosen.contains(it)));
            }
            let batch = Vec::from_iter(round.drain(..round.len().min(BATCH)));
            if batch.is_empty() {
                break;
            }
            let probes = batch.iter().map(|&index| &suite.probes[index]);
            let requests: Vec<_> = probes.clone().map(|it| Request::Call(it.call.clone())).collect();
            let evidence: Vec<Evidence> = host.probes(probes.map(Probe::order).collect(), &requests)?;
            for (&index, evidence) in batch.iter().zip(&evidence) {
                let probe = &suite.probes[index];
                ran.probes[index] = context.probe(host, probe, evidence)?;
                if options.explain && ran.probes[index].lacks_a_traceback() {
                    let request = Request::Call(Call { explain: true, ..probe.call.clone() });
                    let again = host.probes(vec![probe.order()], &[request])?;
                    ran.probes[index].explanation = context.probe(host, probe, &again[0])?.explanation;
                }
                record.placeholders.append(&mut ran.probes[index].placeholders);
                ran.probes[index].seen.take_if(|_| !probe.keeps_answer);
            }
        }
        for index in drawn {
            // The bundle is sealed by now, so its sender cannot have known this.
            let seed = ran.seed.get_or_insert_with(|| options.seed.clone().unwrap_or_else(fresh_seed));
            let stock = property::stock(inputs, functions, module, &ran.probes);
            ran.probes[index] = property::check(
                host,
                &mut context,
                suite,
                &suite.probes[index],
                stock,
                seed,
                options.mutate,
            )?;
            record.placeholders.append(&mut ran.probes[index].placeholders);
        }
        ran.imports.push(record);
        ran.groups.push(Group { module: module.into(), layout, probes: runnable, import });
    }
    Ok(ran)
}
