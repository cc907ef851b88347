//! Follows re-exports, so that a draft calls a function where its users do.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    rc::Rc,
};

use probate_python::Module;
use ruff_python_ast::{Expr, Stmt};

use super::selection::Named;

/// How many modules a name is followed through.
const MAX_HOPS: usize = 16;

/// A module, and a name in it.
pub type Place = (String, String);

/// From where a function or class is defined to the shallowest public place that offers it.
pub fn public_places(all: &[Named], chosen: &[&Named]) -> HashMap<Place, Place> {
    let mut follower =
        Follower { all: all.iter().map(|it| (it.name.as_str(), it)).collect(), known: HashMap::new() };
    let mut places = HashMap::new();
    for (index, module) in chosen.iter().enumerate().filter(|(index, it)| *index == 0 || !it.is_private()) {
        let names = follower.names(&module.name, 0);
        // What a plain module imports is for its own use, unless it says otherwise.
        let passes_on = index == 0 || module.is_package() || names.listed.is_some();
        for (name, origin) in &names.origins {
            if origin.0 == module.name && !name.starts_with('_') || passes_on && names.offers(name) {
                places.entry(origin.clone()).or_insert_with(|| (module.name.clone(), name.clone()));
            }
        }
    }
    places
}

#[derive(Default)]
struct Names {
    /// Where each function and class in a module's scope is defined.
    origins: BTreeMap<String, Place>,
    /// Its `__all__`.
    listed: Option<HashSet<String>>,
}

impl Names {
    fn offers(&self, name: &str) -> bool {
        !name.starts_with('_') && self.listed.as_ref().is_none_or(|listed| listed.contains(name))
    }
}

struct Follower<'a> {
    all: HashMap<&'a str, &'a Named<'a>>,
    known: HashMap<String, Rc<Names>>,
}

impl Follower<'_> {
    fn names(&mut self, module: &str, hops: usize) -> Rc<Names> {
        if let Some(names) = self.known.get(module) {
            return names.clone();
        }
        let Some(&named) = self.all.get(module).filter(|_| hops < MAX_HOPS) else { return Rc::default() };
        // In a circle of imports, a module finds nothing in one that is being followed.
        self.known.insert(module.into(), Rc::default());
        let mut names = Names { origins: BTreeMap::new(), listed: listed(named.module) };
        for import in named.module.imports.iter().filter(|import| !import.names.is_empty()) {
            let Some(source) = import.absolute(&named.package) else { continue };
            let source = self.names(&source, hops + 1);
            for (original, bound) in &import.names {
                let is_there =
                    import.is_unguarded || names.listed.as_ref().is_some_and(|it| it.contains(bound));
                if original == "*" && is_there {
                    let offered = source.origins.iter().filter(|(name, _)| source.offers(name));
                    names.origins.extend(offered.map(|(name, origin)| (name.clone(), origin.clone())));
                } else if let Some(origin) = source.origins.get(original).filter(|_| is_there) {
                    names.origins.insert(bound.clone(), origin.clone());
                }
            }
        }
        let own = named.module.definitions.iter().filter(|it| it.is_top_level);
        names.origins.extend(own.map(|it| (it.name.clone(), (module.into(), it.name.clone()))));
        let names = Rc::new(names);
        self.known.insert(module.into(), names.clone());
        names
    }
}

/// `__all__`, if it is made of literals alone.
fn listed(module: &Module) -> Option<HashSet<String>> {
    module.binds("__all__").then_some(())?;
    let mut listed = None;
    for statement in &module.tree().body {
        let (target, value) = match statement {
            Stmt::Assign(it) => (it.targets.first()?, &*it.value),
            Stmt::AugAssign(it) => (&*it.target, &*it.value),
            Stmt::AnnAssign(it) if let Some(value) = &it.value => (&*it.target, &**value),
            _ => continue,
        };
        if target.as_name_expr().is_some_and(|name| name.id == "__all__") {
            let items = match value {
                Expr::List(it) => &it.elts[..],
                Expr::Tuple(it) => &it.elts[..],
                _ => return None,
            };
            for item in items {
                listed
                    .get_or_insert_with(HashSet::new)
                    .insert(item.as_string_literal_expr()?.value.to_string());
            }
        }
    }
    listed
}
