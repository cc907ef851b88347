//! Whether a module can be imported, and the request that does it.

use std::collections::BTreeSet;

use probate_protocol::subject::{Import, Origin, Request};

use super::{layout::Layout, verdict::Verdict};
use crate::{inputs::Inputs, records::result::ProbeStatus, suite::Probe};

pub fn importable(inputs: &Inputs, module: &str) -> Result<Layout, Box<Verdict>> {
    // Another's module is imported where the suite's own would be.
    let module = if inputs.outside.contains_key(module) { &inputs.home } else { module };
    let (status, why) = match inputs.locations.get(module) {
        _ if inputs.bundle.is_unexpected => {
            (ProbeStatus::NotRun, "the bundle is not the one that --expect-digest names")
        }
        None => (ProbeStatus::NotRun, "the bundle does not give its module; see the findings"),
        Some(_) if inputs.module(module).is_none() => {
            (ProbeStatus::Failed, "its module is not valid Python; see the findings")
        }
        Some(location) => return Ok(Layout::new(inputs, location, module)),
    };
    Err(Box::new(Verdict::unrun(status, why)))
}

pub fn import_request<'a>(
    layout: &Layout,
    module: &str,
    probes: impl Iterator<Item = &'a Probe>,
    patchable: bool,
    explain: bool,
) -> Request {
    let targets = probes
        .flat_map(Probe::steps)
        .map(|step| &step.target)
        .filter(|it| matches!(it.origin, Origin::Module(_)));
    Request::Import(Import {
        module: module.into(),
        root: layout.import_root(),
        shadows: layout.shadows.clone(),
        placeholders: layout.placeholders.clone(),
        compiled: layout.compiled.iter().cloned().collect(),
        targets: targets.filter_map(|target| target.path.last().cloned()).collect::<BTreeSet<_>>(),
        before: layout.before.clone(),
        after: layout.after.clone(),
        patchable,
        explain,
    })
}
