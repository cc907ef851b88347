//! The modules that the bundle's source names. A record may repeat only such a name from the subject.

use std::{collections::HashSet, io};

use probate_python::Module;

use super::layout::{Layout, package_of};
use crate::{host::Host, inputs::Inputs};

/// Every module that an `import` statement names, in the bundle or in `--with`, with the packages above it.
pub fn imported_names(
    host: &mut Host,
    inputs: &Inputs,
    layout: &Layout,
    with_too: bool,
) -> io::Result<HashSet<String>> {
    let mut names = HashSet::new();
    let mut add = |path: &str, module: &Module| {
        for name in module.imports.iter().flat_map(|import| import.absolute(&package_of(path))) {
            names.extend(name.match_indices('.').map(|(end, _)| name[..end].to_owned()));
            names.insert(name);
        }
    };
    layout.modules(&inputs.bundle).for_each(|(path, module)| add(path, module));
    let files = inputs
        .with
        .iter()
        .flat_map(|folder| folder.files())
        .filter(|(path, _)| with_too && path.as_str().ends_with(".py"));
    host.read_each(files, |host, path, bytes| {
        host.parse_python(path, &bytes)?.iter().for_each(|module| add(path.as_str(), module));
        Ok(())
    })?;
    Ok(names)
}
