//! The modules that a probe may name though they are not the bundle's.

use super::location::Location;
use crate::{folder::Folder, manifest::Bundle, records::result::ProvidedBy, stdlib};

/// Never for a part of a package that is the suite's, or that the bundle has: a bundle that has lost a file must
/// not pass on another's copy of it.
pub fn provider(module: &str, home: &str, bundle: &Bundle, with: &[Folder]) -> Option<ProvidedBy> {
    let top = module.split('.').next()?;
    if home.split('.').next() == Some(top) || has_top_level(bundle, home, top) {
        return None;
    }
    let stem = module.replace('.', "/");
    let files = [format!("{stem}.py"), format!("{stem}/__init__.py")];
    let is_added =
        with.iter().any(|folder| files.iter().any(|file| folder.entries.contains_key(file.as_str())));
    stdlib::has_top_level(top).then_some(ProvidedBy::Standard).or(is_added.then_some(ProvidedBy::With))
}

/// What lies within a package has a longer name, unless the suite's own module is imported from there.
fn has_top_level(bundle: &Bundle, home: &str, top: &str) -> bool {
    let root = Location::find(bundle, home).map(|it| it.root).unwrap_or_default();
    let hides = |folder: &str| {
        !root.starts_with(folder) && bundle.listed.contains_key(format!("{folder}__init__.py").as_str())
    };
    bundle.listed.keys().any(|path| {
        let depth = path.names().position(|name| name.strip_suffix(".py").unwrap_or(name) == top);
        let folders = path.as_str().match_indices('/').map(|(end, _)| &path.as_str()[..=end]);
        depth.is_some_and(|depth| !folders.take(depth).any(hides))
    })
}
