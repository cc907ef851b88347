//! The constants that the code which ran may have read, as far as names and imports show.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    mem,
};

use probate_protocol::{bundle::RelativePath, subject::Origin};
use probate_python::{
    Module,
    edits::Edit,
    values::{self, Part, Values},
};

use crate::{
    inputs::Inputs,
    live::{Ran, coverage::Function, layout::package_of},
    records::result::ProbeStatus,
    suite::Suite,
};

/// A file, and which of its constants.
pub type Place<'a> = (&'a RelativePath, usize);

pub struct Reader<'a> {
    suite: &'a Suite,
    inputs: &'a Inputs,
    ran: &'a Ran,
    files: HashMap<&'a RelativePath, File<'a>>,
}

struct File<'a> {
    values: Values,
    /// The constants, by the last part of their names.
    named: HashMap<String, Vec<usize>>,
    /// For each name that an import binds: a file that it may come from, and its name there.
    imported: HashMap<&'a str, Vec<(&'a RelativePath, &'a str)>>,
}

impl<'a> Reader<'a> {
    pub fn new(suite: &'a Suite, inputs: &'a Inputs, ran: &'a Ran) -> Self {
        Self { suite, inputs, ran, files: HashMap::new() }
    }

    pub fn part_of(&mut self, function: &Function<'a>) -> Option<&mut Part> {
        self.file(function.path).values.functions.get_mut(&function.definition.start)
    }

    /// Its module, its name and its edits.
    pub fn take(&mut self, (path, index): Place<'a>) -> (&'a Module, String, Vec<Edit>) {
        let module = &self.inputs.bundle.modules[path];
        let (name, part) = &mut self.file(path).values.constants[index];
        (module, name.clone(), mem::take(&mut part.edits))
    }

    /// Those that `functions` read, and those that go into them. `with_targets` adds what the probes name themselves.
    pub fn constants<'f>(
        &mut self,
        functions: impl Iterator<Item = &'f Function<'a>>,
        with_targets: bool,
    ) -> BTreeSet<Place<'a>>
    where
        'a: 'f,
    {
        let mut pending: Vec<(&RelativePath, String)> = Vec::new();
        for function in functions {
            let reads = self.part_of(function).map(|part| part.reads.clone()).unwrap_or_default();
            pending.extend(self.look_ups(function.path, &reads));
        }
        let passed = self.suite.probes.iter().zip(&self.ran.probes);
        let passed = passed.filter(|(_, verdict)| with_targets && verdict.status == ProbeStatus::Pass);
        let targets =
            passed.flat_map(|(probe, _)| probe.steps()).filter_map(|step| match &step.target.origin {
                Origin::Module(module) => Some((module, &step.target.path)),
                Origin::Given(_) => None,
            });
        for (module, names) in targets.collect::<BTreeSet<_>>() {
            if let Some(path) = self.file_of(module) {
                pending.extend(self.look_ups(path, &names.iter().cloned().collect()));
            }
        }

        let (mut seen, mut found) = (HashSet::new(), BTreeSet::new());
        while let Some((path, name)) = pending.pop() {
            if !seen.insert((path, name.clone())) {
                continue;
            }
            let file = self.file(path);
            let sources = [name.as_str(), "*"].into_iter().filter_map(|it| file.imported.get(it)).flatten();
            pending.extend(
                sources.map(|&(from, there)| (from, if there == "*" { name.clone() } else { there.into() })),
            );
            for index in file.named.get(&name).cloned().unwrap_or_default() {
                found.insert((path, index));
                let reads = self.file(path).values.constants[index].1.reads.clone();
                pending.extend(self.look_ups(path, &reads));
            }
        }
        found
    }

    /// Each name may be of this file, or an attribute of something else among them that is imported.
    fn look_ups(
        &mut self,
        path: &'a RelativePath,
        names: &HashSet<String>,
    ) -> Vec<(&'a RelativePath, String)> {
        let imported = &self.file(path).imported;
        let holders =
            names.iter().filter_map(|name| imported.get(name.as_str())).flatten().map(|(from, _)| *from);
        let files: HashSet<_> = holders.chain([path]).collect();
        files.into_iter().flat_map(|file| names.iter().map(move |name| (file, name.clone()))).collect()
    }

    fn file_of(&self, module: &str) -> Option<&'a RelativePath> {
        let path = self.ran.groups.iter().find_map(|group| group.layout.file_of(module))?;
        Some(self.inputs.bundle.modules.get_key_value(path)?.0)
    }

    fn file(&mut self, path: &'a RelativePath) -> &mut File<'a> {
        if !self.files.contains_key(path) {
            let file = self.read(path);
            self.files.insert(path, file);
        }
        self.files.get_mut(path).expect("it was just added")
    }

    fn read(&self, path: &'a RelativePath) -> File<'a> {
        let module = &self.inputs.bundle.modules[path];
        let mut file = File { values: values::of(module), named: HashMap::new(), imported: HashMap::new() };
        for (index, (name, _)) in file.values.constants.iter().enumerate() {
            file.named.entry(name.rsplit('.').next().unwrap_or(name).into()).or_default().push(index);
        }
        let mut roots = self.inputs.locations.values().map(|it| it.root.as_str());
        let package = package_of(roots.find_map(|root| path.as_str().strip_prefix(root)).unwrap_or_default());
        for import in &module.imports {
            let Some(from) = import.absolute(&package) else { continue };
            let whole = import.binds.iter().map(|bound| (bound, bound));
            for (name, bound) in import.names.iter().map(|(name, bound)| (name, bound)).chain(whole) {
                let files = [self.file_of(&from), self.file_of(&format!("{from}.{name}"))];
                file.imported
                    .entry(bound)
                    .or_default()
                    .extend(files.into_iter().flatten().map(|it| (it, &**name)));
            }
        }
        file
    }
}
