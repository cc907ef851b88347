//! Data that no code names. The code may read it by a computed path, and so may a test, for what it expects.

use std::collections::{BTreeSet, HashMap};

use probate_protocol::testrun::{Answer, comparison::Change};

use super::{
    changed::Changed,
    conventions::{self, is_source, stem},
    git::{self, Checkout},
    graft::MANIFESTS,
    helpers::{Use, use_in},
    host::{Host, parent},
    source::{Language, extension},
};
use crate::command::file_name;

/// Where the base is green, what is new or beside the code is hardly worth a run.
pub fn may_be_expected(it: &Changed, name: &str, is_red: bool) -> bool {
    let is_program = is_source(name)
        || matches!(extension(name), "sh" | "gradle" | "kts")
        || it.first_text().starts_with("#!");
    let is_known = MANIFESTS.contains(&file_name(name))
        || file_name(name) == ".env"
        || conventions::names_dependencies(name)
        || conventions::is_tooling(name);
    !is_program
        && !is_known
        && (is_red || it.file.change != Change::Added && !conventions::is_beside_the_code(name))
}

/// Those of these places whose file no code names. Where the base is green, it is enough that only code names its folder.
pub fn unclaimed(
    host: &mut Host,
    checkout: &Checkout,
    files: &[Changed],
    places: &[usize],
    is_red: bool,
    is_test: impl Fn(&str) -> bool,
) -> Answer<Vec<usize>> {
    let mut found = Vec::new();
    for is_new in [false, true] {
        let own = places.iter().filter(|at| (files[**at].file.change == Change::Added) == is_new);
        let own: Vec<_> = own.map(|at| (*at, &*files[*at].file.path)).collect();
        let words = own.iter().flat_map(|(_, path)| {
            [Some(file_name(path)), as_module(path), (!is_red).then(|| file_name(parent(path)))]
        });
        let words: BTreeSet<String> = words.flatten().filter(|it| !it.is_empty()).map(Into::into).collect();
        let mentions = git::mentions(host, &Vec::from_iter(words), (!is_new).then_some(&*checkout.commit))?;
        let naming = |word: &str| -> Vec<&str> {
            let following = mentions.range((word.to_owned(), String::new())..);
            following.take_while(|it| it.0 == word).map(|it| &*it.1).collect()
        };
        let is_code = |file: &&str| {
            let includes = Language::of(file) == Language::Markup && extension(file) != "xml";
            (is_source(file) || includes) && !is_test(file) && !conventions::is_beside_the_code(file)
        };
        let mut known = HashMap::new();
        let mut code_names = |host: &mut Host, word: &str| {
            *known.entry(word.to_owned()).or_insert_with(|| {
                let mut code = naming(word).into_iter().filter(is_code);
                code.any(|file| matches!(use_in(host, checkout, file, word), Use::AsPath))
            })
        };
        for (at, path) in own {
            let is_required = as_module(path).is_some_and(|word| {
                let requires =
                    |text: String| ['\'', '"'].iter().any(|it| text.contains(&format!("/{word}{it}")));
                let mut code = naming(word).into_iter().filter(is_code);
                code.any(|it| {
                    Language::of(it) == Language::JavaScript
                        && checkout.base_text(host, it).is_some_and(requires)
                })
            });
            let folder = file_name(parent(path));
            let is_claimed = is_required
                || code_names(host, file_name(path))
                || !is_red && !naming(folder).into_iter().any(&is_test) && code_names(host, folder);
            found.extend((!is_claimed).then_some(at));
        }
    }
    Ok(found)
}

/// `require` finds JSON without its extension.
fn as_module(path: &str) -> Option<&str> {
    (extension(path) == "json").then(|| stem(path))
}
