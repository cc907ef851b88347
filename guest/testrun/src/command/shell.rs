//! As much of `sh` as a package's test script needs: commands joined by `&&`, quotes, variables and patterns.

use probate_protocol::testrun::Answer;
use regex::Regex;

use super::Surroundings;

/// A character, and whether quotes or a backslash took away any meaning that it has.
type Letter = (char, bool);

/// Their values may stand in a plan. Any other that is inherited could be a secret.
const RECORDED: [&str; 2] = ["NODE_OPTIONS", "NODE_PATH"];

/// Each character with its place, the quote that it stands in, and whether it is that quote itself. A backslash
/// counts as a quote.
fn scan(text: &str) -> Vec<(usize, char, Option<char>, bool)> {
    let (mut letters, mut quote, mut chars) = (Vec::new(), None, text.char_indices().peekable());
    while let Some((at, c)) = chars.next() {
        let escapes = |next: char| quote.is_none() || quote == Some('"') && "$`\"\\".contains(next);
        match c {
            '\\' if chars.peek().is_some_and(|(_, next)| escapes(*next)) => {
                letters.extend(chars.next().map(|(at, next)| (at, next, Some('\\'), false)));
            }
            '"' | '\'' if quote.is_none_or(|open| open == c) => {
                quote = quote.xor(Some(c));
                letters.push((at, c, Some(c), true));
            }
            _ => letters.push((at, c, quote, false)),
        }
    }
    letters
}

/// The commands of a script. Any other way of joining them could hide a failure, or a second run.
pub fn commands(script: &str) -> Answer<Vec<&str>> {
    let (mut commands, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, c, quote, _) in scan(script) {
        let (before, rest) = script.split_at(at);
        match c {
            _ if quote.is_some() || at < start => {}
            '#' if before.ends_with(' ') && !rest.contains('\n') => {
                return Ok([commands, vec![script[start..at].trim()]].concat());
            }
            '(' | ')' => depth += if c == '(' { 1 } else { -1 },
            _ if depth > 0 => {}
            '&' if rest.starts_with("&&") => {
                commands.push(script[start..at].trim());
                start = at + 2;
            }
            '&' if before.ends_with(['>', '<']) => {}
            ';' | '\n' if rest[1..].trim().is_empty() => {
                return Ok([commands, vec![script[start..at].trim()]].concat());
            }
            '|' if !rest.starts_with("||") => {}
            ';' | '\n' | '&' | '|' => {
                let sign = if c == '|' { "||".into() } else { c.escape_default().to_string() };
                return Err(format!(
                    "the script `{script}` joins commands with `{sign}`, and only `&&` keeps a failure"
                ));
            }
            _ => {}
        }
    }
    commands.push(script[start..].trim());
    Ok(commands)
}

pub struct Words {
    pub words: Vec<String>,
    /// The first thing in the command that only a real shell can do, such as a pipe.
    pub beyond: Option<char>,
}

/// The words of one command, as `sh` would expand them in the root.
pub fn words(command: &str, surroundings: &mut Surroundings) -> Words {
    let (mut words, mut beyond, mut word) = (Vec::<String>::new(), None, None::<Vec<Letter>>);
    let mut resume = 0;
    for (at, c, quote, is_quote) in scan(command).into_iter().chain([(command.len(), ' ', None, false)]) {
        match (c, quote) {
            _ if at < resume => {}
            _ if is_quote => drop(word.get_or_insert_default()),
            ('#', None) if word.is_none() => break,
            (' ' | '\t' | '\n', None) => {
                words.extend(word.take().into_iter().flat_map(|it| expand(&it, surroundings)))
            }
            ('$', None | Some('"')) if let Some((name, default, length)) = variable(&command[at + 1..]) => {
                resume = at + 1 + length;
                let value =
                    value_of(name, surroundings).map(|it| if it.is_empty() { default.into() } else { it });
                beyond = beyond.or(value.is_none().then_some(c));
                let so_far: String = word.iter().flatten().map(|(c, _)| c).collect();
                let is_assigned =
                    words.iter().chain([&so_far]).all(|word| word == "export" || assignment(word).is_some());
                for c in value.unwrap_or_default().chars() {
                    if quote.is_none() && !is_assigned && c.is_whitespace() {
                        words.extend(word.take().into_iter().flat_map(|it| expand(&it, surroundings)));
                    } else {
                        word.get_or_insert_default().push((c, quote.is_some()));
                    }
                }
            }
            ('$', None | Some('"')) if command[at + 1..].starts_with(['(', '{']) => {
                beyond = beyond.or(Some(c))
            }
            ('`', None | Some('"')) | ('|' | '<' | '>' | '(' | ')', None) => {
                words.extend(word.take().into_iter().flat_map(|it| expand(&it, surroundings)));
                beyond = beyond.or(Some(c));
            }
            _ => word.get_or_insert_default().push((c, quote.is_some())),
        }
    }
    Words { words, beyond }
}

/// The words of a line that needs no shell. A pattern is left for the runner.
pub fn plain_words(line: &str) -> Option<Vec<String>> {
    let has_variable =
        scan(line).iter().any(|(_, c, quote, _)| *c == '$' && matches!(quote, None | Some('"')));
    let Words { words, beyond } =
        words(line, &mut Surroundings::new(String::new(), Box::new(|_| Vec::new())));
    (!has_variable && beyond.is_none() && commands(line).is_ok_and(|it| it.len() == 1)).then_some(words)
}

pub fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| is_name(name))
}

/// The variables of a command such as `export A=1 B=2`.
pub fn exported(words: &[String]) -> Option<Vec<(String, String)>> {
    let (_, rest) = words.split_first().filter(|(first, _)| *first == "export")?;
    rest.iter().map(|word| assignment(word).map(|(name, value)| (name.into(), value.into()))).collect()
}

/// `None` for a value that only the package manager knows, or that no plan may hold.
fn value_of(name: &str, surroundings: &mut Surroundings) -> Option<String> {
    if let Some((_, value)) = surroundings.assigned.iter().rfind(|(assigned, _)| assigned == name) {
        return Some(value.clone());
    }
    match surroundings.variable(name) {
        _ if name == "PWD" => Some(surroundings.root.clone()),
        _ if name.starts_with("npm_") => None,
        Some(value) => (value.is_empty() || RECORDED.contains(&name)).then_some(value),
        None => Some(String::new()),
    }
}

/// The name after a `$`, the plain default of a `${NAME:-default}`, and how many bytes they take up.
fn variable(text: &str) -> Option<(&str, &str, usize)> {
    let Some(inner) = text.strip_prefix('{') else {
        let length = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        return (length > 0).then(|| (&text[..length], "", length));
    };
    let (inner, _) = inner.split_once('}')?;
    let (name, default) = inner.split_once(":-").unwrap_or((inner, ""));
    let is_plain = !default.contains(['$', '`', '"', '\'', '\\', '~']);
    (is_name(name) && is_plain).then_some((name, default, inner.len() + 2))
}

/// A pattern that fits nothing stays as it is, and `**` is no more than `*`.
fn expand(word: &[Letter], surroundings: &mut Surroundings) -> Vec<String> {
    let text = |letters: &[Letter]| letters.iter().map(|(c, _)| c).collect::<String>();
    let is_pattern = |letters: &[Letter]| letters.iter().any(|(c, is_plain)| !is_plain && "*?[".contains(*c));
    if !is_pattern(word) {
        return vec![text(word)];
    }
    let mut paths = vec![String::new()];
    for (index, part) in word.split(|(c, _)| *c == '/').enumerate() {
        let folders = paths.iter().map(|path| if index == 0 { String::new() } else { format!("{path}/") });
        paths = match pattern(part).filter(|_| is_pattern(part)) {
            None => folders.map(|folder| folder + &text(part)).collect(),
            Some(pattern) => {
                let is_seen = |name: &String| !name.starts_with('.') || part[0].0 == '.';
                let fitting = |folder: String| {
                    let names = surroundings.names(if folder.is_empty() { "." } else { &folder }).into_iter();
                    names
                        .filter(|it| is_seen(it) && pattern.is_match(it))
                        .map(|it| format!("{folder}{it}"))
                        .collect::<Vec<_>>()
                };
                folders.flat_map(fitting).collect()
            }
        };
    }
    paths.retain(|path| surroundings.target(path).is_some());
    paths.sort();
    if paths.is_empty() { vec![text(word)] } else { paths }
}

fn pattern(part: &[Letter]) -> Option<Regex> {
    let (mut pattern, mut previous) = (String::from("(?s)^"), ' ');
    for &(c, is_plain) in part {
        match c {
            '*' if !is_plain => pattern += ".*",
            '?' if !is_plain => pattern += ".",
            '[' | ']' | '-' if !is_plain => pattern.push(c),
            '!' if !is_plain && previous == '[' => pattern += "^",
            _ => pattern += &regex::escape(c.encode_utf8(&mut [0; 4])),
        }
        previous = c;
    }
    Regex::new(&(pattern + "$")).ok()
}

/// `word`, such that a shell reads it back as it is.
pub fn quoted(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=,@+%".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
