//! Points each case at a file of the repository, since a code host shows a result nowhere else.

use std::collections::HashMap;

use probate_protocol::{bundle::MANIFEST, ci::Location, testrun::request::Request};
use probate_testrun::change::join;

use super::page::Page;

/// Files of one name that are tried for a test, so that many tests and many such files do not multiply.
const MAX_NAMESAKES: usize = 32;

/// The file that stands for the check of the bundle with this name.
pub fn anchor(name: &str, location: &Location) -> String {
    location.anchor.clone().unwrap_or_else(|| join(name, MANIFEST))
}

/// Nothing if the bundle lies outside the repository, and another file stands for it.
pub fn file_of_bundle(name: &str, location: &Location, path: &str) -> Option<String> {
    let folder = location.folder.as_deref().or(location.anchor.is_none().then_some(name))?;
    Some(join(folder, path))
}

impl Page {
    /// Only a pinned file is known to be the project's. A test whose name shows none points to the runner's
    /// configuration, or else to a file at the project's top.
    pub fn locate_in_project(&mut self, request: &Request, root: &str) {
        let pins = &request.input_files;
        let mut by_stem: HashMap<&str, Vec<&str>> = HashMap::new();
        for name in pins.keys() {
            by_stem.entry(stem(name).rsplit('/').next().unwrap_or(name)).or_default().push(name);
        }
        let config = request.config.as_ref().filter(|config| pins.contains_key(*config));
        let topmost = || pins.keys().min_by_key(|name| (name.starts_with('.'), name.matches('/').count()));
        if let Some(name) = config.or_else(topmost) {
            self.path = join(root, name);
        }
        for case in self.cases.iter_mut().chain(&mut self.suspects) {
            if pins.contains_key(&case.path) {
                case.path = join(root, &case.path);
            } else {
                let guess = case.outcome.is_fault().then(|| file_named(&case.name, &by_stem)).flatten();
                case.path = guess.map(|name| join(root, name)).unwrap_or_default();
                (case.line, case.details.is_located) = (None, false);
            }
        }
    }
}

/// The file of the module or class with which a test's name begins, as `a/b.py` for `a.b.Case.test`.
fn file_named<'a>(test: &str, by_stem: &HashMap<&str, Vec<&'a str>>) -> Option<&'a str> {
    let head = test.split("::").next()?.split([' ', '$', '#', '(', '[']).next()?;
    let path = head.replace('.', "/");
    let mut prefixes = std::iter::successors(Some(path.as_str()), |path| Some(path.rsplit_once('/')?.0));
    prefixes.find_map(|prefix| {
        let fits = |name: &&str| {
            stem(name).strip_suffix(prefix).is_some_and(|it| it.is_empty() || it.ends_with('/'))
        };
        by_stem.get(prefix.rsplit('/').next()?)?.iter().copied().take(MAX_NAMESAKES).find(fits)
    })
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
