//! How people start a Python runner: by its script, by `python -m`, or by either under `coverage run`.
//!
//! The plan starts the same interpreter with the same flags. The rest of the command, up to the runner's own
//! arguments, goes to the launcher as `-X probate_command`, and `probate_command.py` acts it out.

use probate_protocol::testrun::Answer;

use crate::command::{Start, Surroundings, file_name};

/// Those of `coverage run` whose value may be the next word.
const COVERAGE_VALUED: [&str; 9] = [
    "--concurrency",
    "--context",
    "--data-file",
    "--debug",
    "--include",
    "--omit",
    "--rcfile",
    "--save-signal",
    "--source",
];

/// `scripts` are the names of the programs that start `module`.
pub fn recognise(
    words: &[String],
    module: &str,
    scripts: &[&str],
    surroundings: &mut Surroundings,
) -> Answer<Option<Start>> {
    let Some((first, rest)) = words.split_first() else { return Ok(None) };
    let name = file_name(first);
    let (flags, started, rest) = match module_run(rest).filter(|_| is_python(name)) {
        Some((flags, started, rest)) => (Some(flags), started, rest),
        None if scripts.contains(&name) => (None, module, rest),
        None if ["coverage", "coverage3"].contains(&name) => (None, "coverage", rest),
        None => return Ok(None),
    };
    let between = match started {
        "coverage" => measuring(rest, module),
        _ => (started == module).then_some(0),
    };
    let Some((between, arguments)) = between.map(|count| rest.split_at(count)) else { return Ok(None) };
    let typed = surroundings.program(first)?;
    let (program, mut leading, start) = match flags {
        Some(flags) => (typed, flags, vec!["-m".into(), started.into()]),
        None => {
            let (program, flags, script) = interpreter_of(typed, started, surroundings)?;
            (program, flags, vec![script])
        }
    };
    let command = serde_json::json!([&start[..], between].concat());
    leading.extend(["-X".into(), format!("probate_command={command}")]);
    // A shim of pyenv or asdf needs its shell on PATH, even in an empty world.
    let is_shim = surroundings.text(&program).is_some_and(|text| text.starts_with("#!/usr/bin/env bash"));
    let tools = is_shim.then(|| surroundings.find("bash")).flatten().map(|path| ("bash".into(), path));
    Ok(Some(Start { program, leading, arguments: arguments.into(), tools: tools.into_iter().collect() }))
}

pub fn is_python(name: &str) -> bool {
    let version = ["python", "pypy"].iter().find_map(|start| name.strip_prefix(start));
    version.is_some_and(|it| it.trim_end_matches(['t', 'd']).chars().all(|c| c.is_ascii_digit() || c == '.'))
}

/// Python's own flags, the module of its `-m`, and what follows.
fn module_run(mut words: &[String]) -> Option<(Vec<String>, &str, &[String])> {
    let mut flags = Vec::new();
    loop {
        let word = words.split_off_first()?;
        let letters = word.strip_prefix('-')?;
        let rest = letters.trim_start_matches(|letter| "bBdEIOPqRsSuv".contains(letter));
        let plain = &word[..word.len() - rest.len()];
        flags.extend((plain.len() > 1).then(|| plain.into()));
        let Some((letter, attached)) = rest.split_at_checked(1) else { continue };
        let value = if attached.is_empty() { words.split_off_first()? } else { attached };
        match letter {
            "m" => return Some((flags, value, words)),
            "W" | "X" => flags.push(format!("-{letter}{value}")),
            _ => return None,
        }
    }
}

/// How many of coverage's words come before the runner's own, if they run `module`.
fn measuring(words: &[String], module: &str) -> Option<usize> {
    let (mut at, mut is_module) = (1, false);
    words.first().filter(|word| *word == "run")?;
    while let Some(flag) = words.get(at).filter(|word| word.starts_with('-')) {
        is_module |= flag == "--module" || !flag.starts_with("--") && flag.contains('m');
        at += 1 + usize::from(COVERAGE_VALUED.contains(&flag.as_str()));
    }
    (is_module && words.get(at)? == module).then_some(at + 1)
}

/// The Python that runs a script, its flags, and the script as the launcher is to find it.
fn interpreter_of(
    script: String,
    module: &str,
    surroundings: &mut Surroundings,
) -> Answer<(String, Vec<String>, String)> {
    if surroundings.wrapper_finds_programs {
        return Ok(("python".into(), Vec::new(), script));
    }
    let beside = |path: &str, name: &str| format!("{}{name}", &path[..path.len() - file_name(path).len()]);
    let text = surroundings.text(&script).unwrap_or_default();
    let found = match shebang(&text) {
        Some((python, flags)) if python.starts_with("./") => {
            let place = surroundings.target(&script).unwrap_or_default();
            surroundings.find(&beside(&place, &python[2..])).map(|python| (python, flags, script.clone()))
        }
        Some((python, flags)) => surroundings.find(&python).map(|python| (python, flags, script.clone())),
        // A shim picks an installation when it starts, and the shim beside it picks the same.
        None if beside(&script, "").ends_with("/shims/") => {
            let python = ["python", "python3"].iter().find_map(|it| surroundings.find(&beside(&script, it)));
            python.map(|python| (python, Vec::new(), file_name(&script).into()))
        }
        None => None,
    };
    found.ok_or_else(|| {
        format!(
            "{script} names no Python that is here; type `python -m {module}` with the Python that has it"
        )
    })
}

/// The Python in a script's first lines, and its flags. One that starts with `./` lies beside the script.
fn shebang(text: &str) -> Option<(String, Vec<String>)> {
    let mut lines = text.lines();
    let first = lines.next()?.strip_prefix("#!")?.trim();
    // What installers write for a path that is long or has spaces, and for an environment that can be moved.
    if let Some(line) = lines.next().and_then(|line| line.strip_prefix("'''exec' ")) {
        let command = line.strip_suffix(r#" "$0" "$@""#)?;
        let moved = command.strip_prefix(r#""$(dirname -- "$(realpath -- "$0")")"/"#);
        let command = moved.unwrap_or(command);
        let (path, flags) = match command.chars().next()? {
            quote @ ('"' | '\'') => command[1..].rsplit_once(quote)?,
            _ => command.split_once(' ').unwrap_or((command, "")),
        };
        let path = format!("{}{}", moved.map_or("", |_| "./"), path.replace(r#"'"'"'"#, "'"));
        return is_python(file_name(&path))
            .then(|| (path, flags.split_whitespace().map(Into::into).collect()));
    }
    let mut words = first.split_whitespace().skip_while(|word| file_name(word) == "env" || *word == "-S");
    let python = words.next().filter(|word| is_python(file_name(word)))?;
    Some((python.into(), words.map(Into::into).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(Into::into).collect()
    }

    #[test]
    fn an_interpreter_is_found_however_the_installer_wrote_it() {
        let long = |python: &str| format!("#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n");
        for (text, python, flags) in [
            ("#!/a/python3.13t\nimport sys".into(), "/a/python3.13t", ""),
            ("#! /usr/bin/python3 -sP\r\n".into(), "/usr/bin/python3", "-sP"),
            ("#!/usr/bin/env -S python -E".into(), "python", "-E"),
            (long("/a/python"), "/a/python", ""),
            (long(r#""/a b/python" -E"#), "/a b/python", "-E"),
            (long("'/a b/python'"), "/a b/python", ""),
            (long(r#""$(dirname -- "$(realpath -- "$0")")"/'python'"#), "./python", ""),
        ] {
            let found = shebang(&text).map(|(python, flags)| (python, flags.join(" ")));
            assert_eq!(found, Some((python.into(), flags.into())), "{text}");
        }
        assert_eq!(shebang("#!/usr/bin/env bash\nset -e"), None);
    }

    #[test]
    fn pythons_flags_end_at_its_module() {
        let typed = words("-bb -W error -Xdev -Impytest -m slow");
        assert_eq!(module_run(&typed), Some((words("-bb -Werror -Xdev -I"), "pytest", &typed[5..])));
        for other in ["script.py -m pytest", "-c pass -m pytest", "-i -m pytest", "-m", "-é"] {
            assert_eq!(module_run(&words(other)), None, "{other}");
        }
    }

    #[test]
    fn coverage_must_run_the_runner_as_a_module() {
        assert_eq!(measuring(&words("run --source pytest -pm pytest -q"), "pytest"), Some(5));
        for other in ["report -m pytest", "run pytest", "run -m other", "run --source"] {
            assert_eq!(measuring(&words(other), "pytest"), None, "{other}");
        }
    }
}
