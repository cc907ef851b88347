//! What the subject sees when it imports one module.
//!
//! The listed files stand under `/bundle`, at their own paths. Each `--with` folder is laid under the
//! import root, where it fills the gaps, so Python's ordinary import system completes a package.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use probate_protocol::{
    bundle::Mount,
    subject::{PlaceholderSite, Step, Value},
};
use probate_python::{Import, Module};

use crate::{
    folder::{SOURCE_FOLDER, is_litter},
    inputs::{
        Inputs,
        location::{Location, mount, seen_at},
    },
    installation::loading::compiled_module,
    manifest::Bundle,
    stdlib,
    suite::{Start, driver_call},
};

pub struct Layout {
    root: String,
    /// By path in the bundle. The key of anything else begins with a slash.
    pub mounts: BTreeMap<String, Mount>,
    pub placeholders: Vec<PlaceholderSite>,
    pub shadows: Vec<String>,
    /// The modules that an installation would hold as an extension or as bytecode.
    pub compiled: BTreeSet<String>,
    /// What the subject does before the import, and after it.
    pub before: Vec<Step>,
    pub after: Vec<Step>,
    names: Names,
}

/// What can be imported, as paths from the import root.
#[derive(Default)]
struct Names {
    modules: HashSet<String>,
    packages: HashSet<String>,
}

impl Names {
    fn add(&mut self, path: &str) {
        if let Some(stem) = path.strip_suffix(".py") {
            self.modules.insert(stem.into());
            self.packages.extend(folders(path).map(Into::into));
        }
    }

    /// Whether a file at `path` would take the place of something that is here.
    fn would_be_hidden_by(&self, path: &str) -> bool {
        path.strip_suffix(".py").is_some_and(|stem| self.packages.contains(stem))
            || folders(path).any(|it| self.modules.contains(it))
    }

    /// The first part of `dotted` that is not here. What lies within a plain module is its own affair.
    fn first_missing(&self, dotted: &str) -> Option<String> {
        let path = dotted.replace('.', "/");
        let first = folders(&path).chain([path.as_str()]).find(|part| !self.packages.contains(*part))?;
        (!self.modules.contains(first)).then(|| first.replace('/', "."))
    }
}

fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// The package that a file is in, from its path beneath the import root.
pub fn package_of(path: &str) -> Vec<&str> {
    path.rsplit_once('/').map_or_else(Vec::new, |(folder, _)| folder.split('/').collect())
}

impl Layout {
    pub fn new(inputs: &Inputs, location: &Location, module: &str) -> Self {
        let (root, bundle) = (location.root.as_str(), &inputs.bundle);
        let loses_to_a_standard_module = |path: &str| {
            let stem = path.strip_prefix(root).and_then(|it| it.strip_suffix(".py"));
            bundle.wheel_files.contains(path)
                && stem.and_then(|it| it.split('/').next()).is_some_and(stdlib::has_top_level)
        };
        let mut mounts: BTreeMap<_, _> = bundle
            .listed
            .iter()
            .filter(|(path, _)| !loses_to_a_standard_module(path.as_str()))
            .map(|(path, file)| (path.to_string(), mount(path.as_str(), *file)))
            .collect();
        let mut names = Names::default();
        mounts.keys().filter_map(|path| path.strip_prefix(root)).for_each(|path| names.add(path));

        // The suite's own module must be the bundle's, whatever it is called. The others win where they would on CPython.
        let top_level = names
            .modules
            .iter()
            .map(|stem| stem.trim_end_matches("/__init__"))
            .filter(|name| stdlib::can_be_shadowed(name));
        let own = module.split('.').next().filter(|name| {
            stdlib::is_present(name) || stdlib::lacking(name).is_some() || name.starts_with('_')
        });
        let shadows: BTreeSet<String> = top_level.chain(own).map(Into::into).collect();

        for folder in &inputs.with {
            let added: Vec<_> = folder
                .files()
                .filter(|(path, _)| !is_litter(path) && !names.would_be_hidden_by(path.as_str()))
                .collect();
            for (path, file) in added {
                names.add(path.as_str());
                mounts.entry(format!("{root}{path}")).or_insert_with_key(|path| mount(path, file));
            }
        }
        let left_out = bundle.manifest.left_out.iter().map(|it| format!("{SOURCE_FOLDER}/{}", it.path));
        let compiled = (mounts.keys().filter_map(|path| compiled_module(path.strip_prefix(root)?)))
            .chain(left_out.filter_map(|path| compiled_module(path.strip_prefix(root)?)))
            .collect();
        let mut layout = Self {
            root: root.into(),
            mounts,
            placeholders: Vec::new(),
            shadows: shadows.into_iter().collect(),
            compiled,
            before: Vec::from_iter(inputs.has_scratch.then(|| driver_call("scratch", "install", Vec::new()))),
            after: inputs.set_up.steps.clone(),
            names,
        };
        layout.place_holders(bundle);
        layout.add_beside(&inputs.set_up.mounts);
        layout
    }

    /// Has the module started in this way, and not just imported.
    pub fn started(mut self, start: Start, inputs: &Inputs) -> Self {
        match (start, &inputs.tests) {
            (Start::EntryPoint | Start::Main, _) => {
                self.before.push(driver_call("scripts", "prepare", vec![Value::Bool(start == Start::Main)]))
            }
            (Start::Tests, Some(tests)) => {
                self.before.push(tests.preparation.clone());
                self.add_beside(&tests.mounts);
                for (site, bound) in &tests.placeholders {
                    self.placeholders.push(site.clone());
                    let key = site.path.strip_prefix(&seen_at("")).unwrap_or(&site.path);
                    self.mounts.entry(key.into()).and_modify(|it| it.watched.extend_from_slice(bound));
                }
            }
            _ => {}
        }
        self
    }

    /// For what lies outside `/bundle`.
    fn add_beside(&mut self, mounts: &[Mount]) {
        self.mounts.extend(mounts.iter().map(|mount| (format!("/{}", mount.path), mount.clone())));
    }

    /// The one entry of the subject's `sys.path`.
    pub fn import_root(&self) -> String {
        seen_at(&self.root).trim_end_matches('/').into()
    }

    /// The bundle's modules beneath the import root, each with its path from there.
    pub fn modules<'a>(&self, bundle: &'a Bundle) -> impl Iterator<Item = (&'a str, &'a Module)> + use<'a> {
        let root = self.root.clone();
        bundle
            .modules
            .iter()
            .filter_map(move |(path, module)| Some((path.as_str().strip_prefix(&root)?, module)))
    }

    /// The path in the bundle of the file that importing `dotted` runs.
    pub fn file_of(&self, dotted: &str) -> Option<&str> {
        let stem = format!("{}{}", self.root, dotted.replace('.', "/"));
        let mut found = ["/__init__.py", ".py"]
            .iter()
            .filter_map(|ending| self.mounts.get_key_value(&(stem.clone() + ending)));
        found.next().map(|(path, _)| path.as_str())
    }

    /// The files that importing `module` is sure to run, as far as the bundle's own imports show.
    pub fn imported_by(&self, bundle: &Bundle, module: &str) -> Vec<Mount> {
        let (mut pending, mut seen, mut mounts) = (vec![module.to_owned()], HashSet::new(), Vec::new());
        while let Some(dotted) = pending.pop() {
            let Some(path) = self.file_of(&dotted).filter(|path| seen.insert(*path)) else { continue };
            mounts.push(self.mounts[path].clone());
            let package = package_of(&path[self.root.len()..]);
            let imports = bundle
                .modules
                .get(path)
                .into_iter()
                .flat_map(|module| &module.imports)
                .filter(|it| it.is_unguarded);
            pending.extend(imports.rev().flat_map(|import| import.candidates(&package)));
            pending.push(package.join("."));
        }
        mounts
    }

    fn place_holders(&mut self, bundle: &Bundle) {
        let mut watched = BTreeMap::<&str, BTreeSet<&String>>::new();
        for (path, module) in self.modules(bundle) {
            for import in module.imports.iter().filter(|import| import.is_unguarded) {
                let (modules, names) = self.absent(bundle, path, import);
                if !modules.is_empty() {
                    self.placeholders.push(PlaceholderSite {
                        path: seen_at(&format!("{}{path}", self.root)),
                        line: import.line,
                        modules,
                    });
                    watched.entry(path).or_default().extend(names);
                }
            }
        }
        // Another module may import a placeholder from the one that holds it.
        let anywhere: HashSet<&String> = watched.values().flatten().copied().collect();
        for (path, module) in self.modules(bundle).filter(|_| !anywhere.is_empty()) {
            let passed_on = module
                .imports
                .iter()
                .flat_map(|import| &import.names)
                .filter(|(name, _)| anywhere.contains(name));
            watched.entry(path).or_default().extend(passed_on.map(|(_, bound)| bound));
        }
        for (path, names) in watched {
            self.mounts
                .entry(format!("{}{path}", self.root))
                .and_modify(|it| it.watched = names.into_iter().cloned().collect());
        }
    }

    /// Whether `module` is compiled, or is a package of something that is.
    fn holds_compiled(&self, module: &str) -> bool {
        let within = format!("{module}.");
        self.compiled.contains(module)
            || self.compiled.range(within.clone()..).next().is_some_and(|it| it.starts_with(&within))
    }

    /// The modules for which `import`, in the file at `path`, gets placeholders, and the globals that will hold them.
    fn absent<'a>(&self, bundle: &Bundle, path: &str, import: &'a Import) -> (Vec<String>, Vec<&'a String>) {
        let package = package_of(path);
        let Some(wanted) = import.absolute(&package) else { return Default::default() };
        let top = wanted.split('.').next().unwrap_or_default();
        let is_own = package.first() == Some(&top);
        let is_standard = !is_own && self.names.first_missing(top).is_some();
        // `pack` takes all of a package, so what that lacks is lacking on CPython too, unless it is compiled.
        let is_whole = bundle.manifest.is_packed
            && bundle.listed.contains_key(format!("{}{top}/__init__.py", self.root).as_str());
        let missing = |dotted: &str| match is_own {
            true => self.names.first_missing(dotted).filter(|it| !is_whole || self.holds_compiled(it)),
            false => stdlib::lacking(dotted).filter(|_| is_standard).map(Into::into),
        };
        if let Some(module) = missing(&wanted) {
            return (
                vec![module],
                import.names.iter().map(|(_, bound)| bound).chain(&import.binds).collect(),
            );
        }
        // In `from package import name`, the name is a missing module unless the package binds it.
        let holder = self
            .file_of(&wanted)
            .filter(|file| file[self.root.len()..] != *path)
            .and_then(|file| bundle.modules.get(file));
        let unbound =
            import.names.iter().filter(|(name, _)| name != "*" && !holder.is_some_and(|it| it.binds(name)));
        unbound.filter_map(|(name, bound)| Some((missing(&format!("{wanted}.{name}"))?, bound))).unzip()
    }
}
