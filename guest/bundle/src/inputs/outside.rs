//! The modules that a probe may name though they are not the bundle's.

use crate::{folder::Folder, manifest::Bundle, records::result::ProvidedBy, stdlib};

/// Never for a part of a package that is the suite's, or that the bundle has: a bundle that has lost a file must
/// not pass on another's copy of it.
pub fn provider(module: &str, home: &str, bundle: &Bundle, with: &[Folder]) -> Option<ProvidedBy> {
    let top = module.split('.').next()?;
    let is_named = |name: &str| name.strip_suffix(".py").unwrap_or(name) == top;
    if home.split('.').next() == Some(top) || bundle.listed.keys().any(|path| path.names().any(is_named)) {
        return None;
    }
    let stem = module.replace('.', "/");
    let files = [format!("{stem}.py"), format!("{stem}/__init__.py")];
    let is_added =
        with.iter().any(|folder| files.iter().any(|file| folder.entries.contains_key(file.as_str())));
    stdlib::has_top_level(top).then_some(ProvidedBy::Standard).or(is_added.then_some(ProvidedBy::With))
}
