//! Functions that lie among the code, and make the tests' assertions.

use std::collections::{BTreeMap, BTreeSet};

use probate_protocol::testrun::Answer;

use super::{
    changed::{Changed, Content},
    conventions::is_source,
    git::{self, Checkout},
    graft::{self, Context},
    host::Host,
    source::{Language, masked, meanings},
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
    let edited: Vec<&str> = edited.map(|(name, _)| name).collect();
    if edited.is_empty() {
        return Ok(false);
    }
    let names: Vec<String> = defined(base, language).into_keys().map(Into::into).collect();
    let (mut by_tests, mut users) = (BTreeSet::new(), BTreeSet::new());
    for (name, file) in git::mentions(host, &names, Some(&checkout.commit))? {
        if is_test(&file) {
            by_tests.insert(name);
        } else if is_source(&file) {
            users.insert(file);
        }
    }
    let mut calls = Vec::new();
    for file in users {
        let text = checkout.base_text(host, &file).unwrap_or_default();
        if Language::of(&file) == Language::Rust {
            let tests = graft::test_items(&text).concat();
            by_tests.extend(
                names.iter().filter(|it| memchr::memmem::find(&tests, it.as_bytes()).is_some()).cloned(),
            );
        }
        // The callers of another file's functions are not known, so those count as code.
        let own = calls_in(&file, &text).into_iter();
        calls.extend(own.map(|(caller, name)| (caller.filter(|_| file == *path), name)));
    }
    let by_code = called_by_code(&calls);
    Ok(edited.iter().any(|it| by_tests.contains(*it) && !by_code.contains(it)))
}

/// The function of this kind that makes it, if it is one, and that which is called.
type Call = (Option<String>, String);

/// Those outside the file's tests.
fn calls_in(path: &str, text: &str) -> Vec<Call> {
    let (language, context) = (Language::of(path), Context { typed: &[], runs_rust_examples: false });
    let code = graft::graft(path, text, "", &context).unwrap_or_else(|| text.into());
    let mut calls = Vec::new();
    let masked = masked(&code, language, |byte| byte);
    let masked = String::from_utf8_lossy(&masked);
    for (line, (owner, _)) in masked.lines().zip(owners(&code, language)) {
        let mut rest = line;
        for piece in line.split_inclusive(is_boundary) {
            let name = piece.trim_end_matches(is_boundary);
            let is_called =
                || ["(", "!(", "![", "!{", "! {", "::<"].iter().any(|it| rest[name.len()..].starts_with(it));
            calls.extend(
                (is_meant(name) && is_called() && owner != Some(name))
                    .then(|| (owner.map(Into::into), name.into())),
            );
            rest = &rest[piece.len()..];
        }
    }
    calls
}

/// However indirectly.
fn called_by_code(calls: &[Call]) -> BTreeSet<&str> {
    let mut by_caller = BTreeMap::<_, Vec<&str>>::new();
    calls.iter().for_each(|(caller, name)| by_caller.entry(caller.as_deref()).or_default().push(name));
    let (mut waiting, mut called) = (vec![None], BTreeSet::new());
    while let Some(caller) = waiting.pop() {
        let names = by_caller.remove(&caller).unwrap_or_default();
        waiting.extend(names.into_iter().filter(|it| called.insert(*it)).map(Some));
    }
    called
}

fn is_boundary(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '_'
}

/// Whether it is like `assert_close` or `expectValid`.
fn is_meant(name: &str) -> bool {
    let mut rests = STARTS.iter().filter_map(|start| name.strip_prefix(start));
    rests.any(|rest| rest.starts_with(|it: char| it == '_' || it.is_uppercase()))
}

/// What each such function says.
fn defined(text: &str, language: Language) -> BTreeMap<&str, Vec<u8>> {
    let mut found = BTreeMap::<_, Vec<u8>>::new();
    for (name, meaning) in owners(text, language).filter_map(|(owner, meaning)| Some((owner?, meaning))) {
        found.entry(name).or_default().extend(meaning);
    }
    found
}

/// For each line, the function of this kind that it is a part of, and its meaning.
fn owners(text: &str, language: Language) -> impl Iterator<Item = (Option<&str>, Vec<u8>)> {
    let mut open = None;
    text.lines().zip(meanings(text, language)).map(move |(line, meaning)| {
        if meaning.is_empty() {
            return (None, meaning);
        }
        let indentation = line.len() - line.trim_start().len();
        let goes_on = line.trim_start().starts_with([')', '{']);
        open = open.filter(|(_, own)| indentation > *own || goes_on).or_else(|| {
            let words = || line.split(is_boundary).filter(|it| !it.is_empty());
            let mut pairs = words().zip(words().skip(1));
            pairs
                .find(|(before, name)| DEFINERS.contains(before) && is_meant(name))
                .map(|it| (it.1, indentation))
        });
        (open.map(|it| it.0), meaning)
    })
}

#[cfg(test)]
mod tests {
    use super::{called_by_code, calls_in};

    #[test]
    fn only_a_call_that_the_code_reaches_counts() {
        for (rest, is_called) in [
            ("", false),
            ("fn parse() { expect_a() }", true),
            ("fn parse() { expect_a!() }", true),
            ("fn parse() { my_expect_a() } // expect_a()", false),
            ("fn expect_b() {\n    expect_a()\n}", false),
            ("fn expect_b() {\n    expect_a()\n}\nfn parse() { expect_b() }", true),
        ] {
            let text = format!(
                "fn expect_a() {{}}\n{rest}\n#[cfg(test)]\nmod tests {{\n    fn t() {{ expect_a() }}\n}}\n"
            );
            assert_eq!(called_by_code(&calls_in("a.rs", &text)).contains("expect_a"), is_called, "{rest}");
        }
    }
}
