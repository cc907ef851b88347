//! Functions that lie among the code, and make the tests' assertions.

use std::collections::BTreeMap;

use probate_protocol::testrun::Answer;

use super::{
    changed::{Changed, Content},
    conventions::is_source,
    git::{self, Checkout},
    graft,
    host::Host,
    source::{Language, meaning, meanings},
};

const DEFINERS: [&str; 10] =
    ["def", "fn", "func", "function", "const", "let", "var", "void", "exports", "macro_rules"];
const STARTS: [&str; 4] = ["assert", "Assert", "expect", "Expect"];

/// Whether the change edits such a function of this file, which the base's tests name and no other code calls.
pub fn is_edited(
    host: &mut Host,
    checkout: &Checkout,
    it: &Changed,
    is_test: impl Fn(&str) -> bool,
) -> Answer<bool> {
    let (path, language) = (&it.file.path, Language::of(&it.file.path));
    let Some((base, head)) = it.texts().filter(|_| language.is_program()) else { return Ok(false) };
    let now = defined(if let Content::Text(grafted) = &it.old { grafted } else { head }, language);
    let edited = defined(base, language).into_iter().filter(|(name, body)| now.get(name) != Some(body));
    let names: Vec<String> = edited.map(|(name, _)| name.into()).collect();
    let mut users: BTreeMap<String, (bool, bool)> = BTreeMap::new();
    for (name, file) in git::mentions(host, &names, Some(&checkout.commit))? {
        let call = format!("{name}(");
        let (by_tests, by_code) = users.entry(name.clone()).or_default();
        if is_test(&file) {
            *by_tests = true;
        } else if let Some(text) = checkout.base_text(host, &file).filter(|_| is_source(&file)) {
            let count = |bytes: &[u8], word: &str| memchr::memmem::find_iter(bytes, word).count();
            let language = Language::of(&file);
            let tests =
                if language == Language::Rust { graft::test_items(&text).concat() } else { Vec::new() };
            *by_tests |= count(&tests, &name) > 0;
            *by_code |= file != *path && count(&meaning(&text, language), &call) > count(&tests, &call);
        }
    }
    Ok(users.into_values().any(|(by_tests, by_code)| by_tests && !by_code))
}

/// What each function says whose name is like `assert_close` or `expectValid`.
fn defined(text: &str, language: Language) -> BTreeMap<&str, Vec<u8>> {
    let is_meant = |name: &str| {
        let mut rests = STARTS.iter().filter_map(|start| name.strip_prefix(start));
        rests.any(|rest| rest.starts_with(|it: char| it == '_' || it.is_uppercase()))
    };
    let (mut found, mut open) = (BTreeMap::<_, Vec<u8>>::new(), None);
    for (line, meaning) in text.lines().zip(meanings(text, language)).filter(|it| !it.1.is_empty()) {
        let indentation = line.len() - line.trim_start().len();
        let goes_on = line.trim_start().starts_with([')', '{']);
        open = open.filter(|(_, own)| indentation > *own || goes_on).or_else(|| {
            let words =
                || line.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty());
            let mut pairs = words().zip(words().skip(1));
            pairs
                .find(|(before, name)| DEFINERS.contains(before) && is_meant(name))
                .map(|it| (it.1, indentation))
        });
        if let Some((name, _)) = open {
            found.entry(name).or_default().extend(meaning);
        }
    }
    found
}
