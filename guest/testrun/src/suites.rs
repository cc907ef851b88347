//! Reads `probate.toml`, which names a repository's suites.

use std::collections::HashSet;

use probate_common::json;
use probate_protocol::testrun::{
    Answer,
    command::{SUITES_FILE, Suite},
};
use serde::Deserialize;

use crate::{command, request::tidy};

const MAX_SUITES: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    suite: Vec<Written>,
    /// A comparison reads the base's.
    #[serde(rename = "against")]
    _against: Option<toml::Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: String,
    #[serde(default)]
    folder: String,
    command: toml::Value,
    #[serde(default)]
    strict: bool,
    #[serde(default)]
    writes: Vec<String>,
}

pub fn read(bytes: &[u8]) -> Answer<Vec<Suite>> {
    suites(bytes).map_err(|why| format!("{SUITES_FILE}: {why}"))
}

/// The text of a file that names this command alone.
pub fn of_one(typed: &[String]) -> String {
    let words: Vec<_> = typed.iter().map(|word| json::quoted(word)).collect();
    format!("[[suite]]\nname = \"{}\"\ncommand = [{}]\n", Suite::TYPED, words.join(", "))
}

fn suites(bytes: &[u8]) -> Answer<Vec<Suite>> {
    let text = json::text(bytes).map_err(|error| error.to_string())?;
    let file: File = toml::from_str(text).map_err(|error: toml::de::Error| {
        let line =
            error.span().and_then(|span| text.get(..span.start)).map_or(1, |it| it.matches('\n').count() + 1);
        format!(
            "line {line}: {}; each suite is a [[suite]] with a name, a folder and a command",
            error.message()
        )
    })?;
    if !(1..=MAX_SUITES).contains(&file.suite.len()) {
        return Err(format!("it must have from 1 to {MAX_SUITES} [[suite]] tables"));
    }
    let mut names = HashSet::new();
    let check = |Written { name, folder, command, strict, writes }| {
        let refuse = |why: &str| Err(format!("the suite {name:?} {why}"));
        let is_plain = |c: char| c.is_alphanumeric() || "-_. ".contains(c);
        if name.trim_matches(['.', ' ']).is_empty() || name.len() > 100 || !name.chars().all(is_plain) {
            return refuse("needs a name of letters, digits, `-`, `_` and `.`, since it also names a folder");
        }
        if !names.insert(name.to_lowercase()) {
            return refuse("has the name of another");
        }
        let folder = tidy(&folder.replace('\\', "/"));
        if folder.starts_with('/') || folder.split('/').any(|part| part == "..") {
            return refuse("needs a folder beneath this file's own, without `..`");
        }
        let words = match command {
            toml::Value::String(line) => command::plain_words(&line),
            list => list.try_into().ok(),
        };
        match words.filter(|words: &Vec<String>| !words.is_empty()) {
            Some(command) => Ok(Suite { name, folder, command, strict, writes }),
            None => refuse(
                "needs one command, as a text or a list of words; no shell reads it, so `&&`, `|` and `$` cannot be used",
            ),
        }
    };
    file.suite.into_iter().map(check).collect()
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn a_command_is_a_line_or_a_list_however_the_file_was_saved() {
        let text = "\u{feff}[[suite]]\r\nname = 'a'\r\nfolder = './web/'\r\ncommand = \"pytest -k 'x y'\"\r\n\r\n\
                    [[suite]]\r\nname = 'b'\r\ncommand = ['go', 'test']\r\n";
        let suites = read(text.as_bytes()).unwrap();
        assert_eq!((&*suites[0].folder, &*suites[1].folder), ("web", ""));
        assert_eq!(suites[0].command, ["pytest", "-k", "x y"]);
        assert_eq!(suites[1].command, ["go", "test"]);
    }

    #[test]
    fn a_suite_that_could_be_missed_is_refused() {
        let one = "[[suite]]\nname = 'a'\ncommand = 'pytest'\n";
        for (text, cause) in [
            (String::new(), "from 1 to"),
            (one.repeat(2), "name of another"),
            (one.replace("[[suite]]", "[[suites]]"), "unknown field"),
            (one.replace("pytest", "pytest && mocha"), "one command"),
            (one.replace("'a'", "'../a'"), "needs a name"),
            (format!("{one}folder = '../b'"), "beneath"),
        ] {
            assert!(read(text.as_bytes()).unwrap_err().contains(cause), "{text}");
        }
    }
}
