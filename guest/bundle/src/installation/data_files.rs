//! A `.py` file that does not parse is a fault, unless it is a template or a sample that nothing imports.

use std::collections::HashSet;

use memchr::memmem;
use probate_python::{Module, Unparsed};

use crate::records::unchecked::{Notice, NoticeKind};

/// What marks a blank in Jinja, Django, `string.Template`, `%` formatting, Mako and Autoconf.
const BLANKS: [&str; 7] = ["{{", "{%", "{#", "$", "%(", "<%", "@\n"];
/// In the name of the file, or of a folder above it.
const WORDS: [&str; 7] = ["template", "data", "fixture", "example", "sample", "test", "scaffold"];

/// Whether its place or its text is that of data. `is_packed` says whether there is a file at a path.
pub fn looks_like_data(path: &str, bytes: &[u8], why: &Unparsed, is_packed: impl Fn(&str) -> bool) -> bool {
    let Some((_, beneath)) = path.split_once('/') else { return false };
    let folders = || path.match_indices('/').skip(1).map(|(end, _)| &path[..end]);
    let names = || beneath.trim_end_matches(".py").split('/');
    let is_outside_a_package = folders().any(|folder| !is_packed(&format!("{folder}/__init__.py")))
        || !names().all(probate_python::is_identifier);
    let is_among_data = names()
        .any(|name| name.to_lowercase().split('_').any(|word| WORDS.contains(&word.trim_end_matches('s'))));
    let has_blanks = BLANKS.iter().any(|blank| memmem::find(bytes, blank.as_bytes()).is_some());
    matches!(why, Unparsed::NotText(_) | Unparsed::Syntax { .. })
        && beneath != "__init__.py"
        && (is_outside_a_package || is_among_data || has_blanks)
}

/// The modules that an `import` statement may run.
pub struct Imported(HashSet<String>);

impl Imported {
    pub fn by<'a>(modules: impl Iterator<Item = (&'a str, &'a Module)>) -> Self {
        let mut names = HashSet::new();
        for (path, module) in modules {
            let mut package: Vec<_> = path.split('/').collect();
            package.pop();
            for name in module.imports.iter().flat_map(|import| import.candidates(&package)) {
                names.extend(name.match_indices('.').map(|(end, _)| name[..end].to_owned()));
                names.insert(name);
            }
        }
        Self(names)
    }

    pub fn includes(&self, path: &str) -> bool {
        self.0.contains(&path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', "."))
    }
}

pub fn notice(path: &str) -> Notice {
    NoticeKind::NotPython.about(path, "does not parse, and nothing imports it, so it is carried as data")
}
