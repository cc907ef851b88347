//! Chooses the modules to draft for: the bundle's own, and not its tests or its dependencies.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use probate_python::{Module, is_identifier};

use crate::{
    installation::distributions::Distribution,
    manifest::{Bundle, dotted},
};

/// A module, by the name under which it is imported.
pub struct Named<'a> {
    pub name: String,
    /// The package from which its relative imports start.
    pub package: Vec<&'a str>,
    pub module: &'a Module,
}

impl Named<'_> {
    pub fn is_package(&self) -> bool {
        self.package.join(".") == self.name
    }

    pub fn is_private(&self) -> bool {
        self.name.split('.').any(|part| part.starts_with('_'))
    }

    fn top(&self) -> &str {
        top_level(&self.name)
    }

    fn is_test(&self) -> bool {
        let parts = ["tests", "test", "conftest", "__main__", "setup", ""];
        self.name.split('.').any(|part| parts.contains(&part) || part.starts_with("test_"))
    }
}

pub fn top_level(module: &str) -> &str {
    module.split_once('.').map_or(module, |(top, _)| top)
}

/// The shallowest come first.
pub fn all(bundle: &Bundle) -> Vec<Named<'_>> {
    let named = bundle.modules.iter().map(|(path, module)| (bundle.module_name(path), module));
    let named = named.filter(|(names, _)| names.iter().all(|name| is_identifier(name)));
    let mut named: Vec<_> = named
        .map(|(names, module)| Named {
            name: dotted(&names),
            package: names[..names.len() - 1].into(),
            module,
        })
        .collect();
    named.sort_by_cached_key(|it| (it.name.matches('.').count(), it.name.clone()));
    named
}

/// The main one comes first. With them come the top-level names of the dependencies that were left out.
pub fn chosen<'a>(
    all: &'a [Named<'a>],
    only: Option<&str>,
    distributions: &[Distribution],
) -> (Vec<&'a Named<'a>>, BTreeSet<&'a str>) {
    if let Some(only) = only {
        let within = all.iter().filter(|it| format!("{}.", it.name).starts_with(&format!("{only}.")));
        return (within.collect(), BTreeSet::new());
    }
    let mut chosen: Vec<_> = all.iter().filter(|it| !it.is_test()).collect();
    let mut dependencies = match distributions {
        [] => imported_packages(&chosen),
        _ => {
            let has = |requested: bool, top: &str| {
                distributions.iter().any(|it| it.requested == requested && it.top_level.contains(top))
            };
            chosen.iter().map(|it| it.top()).filter(|top| has(false, top) && !has(true, top)).collect()
        }
    };
    // Packages that import each other in a circle are one whole.
    if chosen.iter().all(|it| it.is_private() || dependencies.contains(it.top())) {
        dependencies.clear();
    }
    chosen.retain(|it| !dependencies.contains(it.top()));

    let mut sizes = BTreeMap::<&str, usize>::new();
    chosen.iter().for_each(|it| *sizes.entry(it.top()).or_default() += it.module.definitions.len());
    let first_requested = distributions.iter().find(|it| it.requested);
    let rank = |it: &Named| {
        let is_elsewhere = first_requested.is_some_and(|first| !first.top_level.contains(it.top()));
        (is_elsewhere, it.is_private(), Reverse(sizes[it.top()]))
    };
    if let Some(main) = (0..chosen.len()).min_by_key(|&index| rank(chosen[index])) {
        chosen[..=main].rotate_right(1);
    }
    (chosen, dependencies)
}

/// Where the manifest does not say: the packages that another package imports. A lone module is never taken for a
/// dependency, and does not make one, since a script beside a validator imports that.
fn imported_packages<'a>(modules: &[&'a Named<'a>]) -> BTreeSet<&'a str> {
    let in_packages = || modules.iter().filter(|it| !it.package.is_empty() && !it.top().starts_with('_'));
    let packages: BTreeSet<&str> = in_packages().map(|it| it.top()).collect();
    let imported = in_packages().flat_map(|it| {
        let absolute = it.module.imports.iter().filter(|import| import.level == 0);
        absolute.map(|import| top_level(&import.module)).filter(|top| *top != it.top())
    });
    imported.filter_map(|top| packages.get(top).copied()).collect()
}
