//! One module of one bundle, imported twice: as it is, for all that decides, and traced, for all that guides.

use std::{collections::HashSet, io, rc::Rc};

use probate_protocol::{
    bundle::{Begin, Content, Mount, Run, Slot},
    subject::{Call, OPERAND, Observation, Outcome, Request, Step, Value},
};

use super::{
    atlas::Atlas,
    lab::Lab,
    sightings::{Label, Occasion},
};
use crate::{
    draw::{input::integer_of, pattern::Pattern},
    host::{Evidence, Host},
    inputs::Inputs,
    live::{
        coverage::Functions,
        import_request, importable,
        layout::Layout,
        verdict::{Context, Verdict},
    },
    records::result::ProbeStatus,
    suite::{Suite, driver_call},
};

/// Beside the files in which the suite's calls ran something, others are traced up to this size in all.
const MORE_TRACED_BYTES: usize = 256 << 10;

/// A bundle, and the suite by which it is searched.
#[derive(Clone, Copy)]
pub struct Quarry<'a> {
    pub suite: &'a Suite,
    pub inputs: &'a Inputs,
    pub functions: &'a Functions<'a>,
}

pub struct Stage<'a> {
    pub quarry: Quarry<'a>,
    pub module: String,
    pub label: Label,
    pub layout: Layout,
    pub plain: Begin,
    /// The same as `plain` until it is traced, and if the traced source does not import.
    pub traced: Begin,
    pub traced_mounts: Vec<Mount>,
    /// The functions that the import and the suite's own calls ran.
    pub called: HashSet<usize>,
}

pub fn halted() -> Verdict {
    Verdict::unrun(ProbeStatus::NotRun, "the search ended before this could run")
}

impl<'a> Stage<'a> {
    pub fn open(
        host: &mut Host,
        lab: &mut Lab,
        quarry: Quarry<'a>,
        module: &str,
        label: Label,
    ) -> io::Result<Result<Self, Box<Verdict>>> {
        let layout = match importable(quarry.inputs, module) {
            Ok(layout) => layout,
            Err(verdict) => return Ok(Err(verdict)),
        };
        host.warm(layout.imported_by(&quarry.inputs.bundle, module))?;
        let (slot, traced_mounts) = (host.new_slot(), layout.mounts.values().cloned().collect());
        let (plain, called) = (Begin::Kept(slot), HashSet::new());
        let mut stage = Self {
            quarry,
            module: module.into(),
            label,
            layout,
            plain,
            traced: plain,
            traced_mounts,
            called,
        };
        let verdict = stage.import(host, lab, stage.run_into(slot, false), Vec::new(), false)?;
        stage.called.extend(&verdict.called);
        Ok(if verdict.status == ProbeStatus::Pass { Ok(stage) } else { Err(Box::new(verdict)) })
    }

    pub fn context(&self, host: &Host) -> Context<'_> {
        let Quarry { suite, inputs, functions } = self.quarry;
        Context::new(host.job.limits, suite, inputs, &self.layout, functions, false)
    }

    pub fn run_into(&self, slot: Slot, is_traced: bool) -> Run {
        let mounts = if is_traced {
            self.traced_mounts.clone()
        } else {
            self.layout.mounts.values().cloned().collect()
        };
        Run { keep: Some(slot), mounts, ..Run::default() }
    }

    /// The steps run before the import.
    pub fn import(
        &self,
        host: &mut Host,
        lab: &mut Lab,
        run: Run,
        before: Vec<Step>,
        patchable: bool,
    ) -> io::Result<Verdict> {
        let mut request = import_request(&self.layout, &self.module, std::iter::empty(), patchable, false);
        if let Request::Import(import) = &mut request {
            import.before.extend(before);
        }
        match lab.run(host, run, &vec![serde_json::to_vec(&request)?])? {
            Some((metered, answer)) => {
                let verdict =
                    self.context(host).import(host, &Evidence { witness: metered.witness, answer })?;
                lab.sightings.note(self.label, &verdict.tried, Occasion::Import);
                Ok(verdict)
            }
            None => Ok(halted()),
        }
    }

    pub fn trace(
        &mut self,
        host: &mut Host,
        lab: &mut Lab,
        atlas: &mut Atlas<'a>,
        has_trees: bool,
    ) -> io::Result<()> {
        let Quarry { inputs, functions, .. } = self.quarry;
        let ran: HashSet<&str> = self.called.iter().map(|&it| functions.all[it].path.as_str()).collect();
        let (own, mut room) = (self.layout.file_of(&self.module), MORE_TRACED_BYTES);
        for (path, mount) in self.layout.mounts.keys().zip(&mut self.traced_mounts) {
            let Some((path, module)) = inputs.bundle.modules.get_key_value(path.as_str()) else { continue };
            let is_needed = ran.contains(path.as_str()) || own == Some(path.as_str());
            if is_needed || module.text.len() <= room {
                room -= if is_needed { 0 } else { module.text.len() };
                mount.content = Content::Text(atlas.trace(self.label, path, module).into());
            }
        }
        lab.branches = atlas.ways();
        let slot = host.new_slot();
        let before =
            has_trees.then(|| driver_call("missing_files", "report", vec![Value::Str(OPERAND.into())]));
        match self.import(host, lab, self.run_into(slot, true), Vec::from_iter(before), false)?.status {
            ProbeStatus::Pass => self.traced = Begin::Kept(slot),
            _ => self.traced_mounts = self.layout.mounts.values().cloned().collect(),
        }
        Ok(())
    }
}

/// The items of the list that one of its functions returns. Nothing if that did not return.
pub fn ask_the_driver(
    host: &mut Host,
    lab: &mut Lab,
    run: Run,
    module: &str,
    function: &str,
) -> io::Result<Option<Vec<Value>>> {
    let ((given, arguments, result), step) = (Default::default(), driver_call(module, function, Vec::new()));
    let request = Request::Call(Call { given, step, arguments, result, explain: false });
    let Some((_, answer)) = lab.run(host, run, &vec![serde_json::to_vec(&request)?])? else {
        return Ok(None);
    };
    Ok(match serde_json::from_slice(&answer).map(|it: Observation| it.outcome) {
        Ok(Outcome::Returned(Value::List(all))) => Some(all),
        Ok(Outcome::Returned(_)) => Some(Vec::new()),
        _ => None,
    })
}

/// The regular expressions that the bundle has compiled in that state, less those whose text is `known`.
pub fn patterns(
    host: &mut Host,
    lab: &mut Lab,
    from: Begin,
    known: &mut HashSet<String>,
) -> io::Result<Vec<Rc<Pattern>>> {
    const MOST: usize = 256;
    const MOST_BYTES: usize = 64 << 10;
    let all =
        ask_the_driver(host, lab, Run { from, ..Run::default() }, "worlds", "patterns")?.unwrap_or_default();
    let mut bytes: usize = known.iter().map(String::len).sum();
    let read = |it: &Value| match (it.item("0")?, integer_of(it.item("1")?)?) {
        (Value::Str(text), flags)
            if text.len() < 20_000
                && known.len() < MOST
                && bytes < MOST_BYTES
                && known.insert(text.clone()) =>
        {
            bytes += text.len();
            Pattern::of_bundle(text, flags as u32).map(Rc::new)
        }
        _ => None,
    };
    Ok(all.iter().filter_map(read).collect())
}
