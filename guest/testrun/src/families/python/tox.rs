//! A Python project often keeps its runner's flags in `tox.ini`, which a draft without a command does not follow.

/// What to tell whoever drafts, if the default environment gives pytest or unittest any arguments.
pub fn advice(text: &str) -> Option<String> {
    let section = text.lines().skip_while(|line| line.trim_end() != "[testenv]").skip(1);
    let mut lines = section.take_while(|line| !line.starts_with('['));
    let first = lines.find_map(|line| line.strip_prefix("commands")?.trim_start().strip_prefix('='))?;
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let commands = [first].into_iter().chain(rest).collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    commands.lines().find_map(|line| {
        let words: Vec<_> = line.split_whitespace().filter(|word| *word != "{posargs}").collect();
        let runner = words.iter().position(|word| ["pytest", "py.test", "unittest"].contains(word))?;
        let is_run = !words[0].starts_with('#') && (runner == 0 || words[runner - 1] == "-m");
        (is_run && runner + 1 < words.len()).then(|| {
            let command = words.join(" ");
            format!("tox.ini runs `{command}`; for the same tests, end this command with `--` and the runner's own")
        })
    })
}

#[cfg(test)]
mod tests {
    use super::advice;

    #[test]
    fn only_arguments_of_the_runner_are_pointed_out() {
        for (commands, shown) in [
            ("= pytest -v --doctest-modules {posargs}", "`pytest -v --doctest-modules`"),
            (
                "=\n  pip install pytest x\n  python -m pytest \\\n    docs\ndeps = a",
                "`python -m pytest docs`",
            ),
        ] {
            assert!(advice(&format!("[tox]\n[testenv]\ncommands {commands}")).unwrap().contains(shown));
        }
        for rest in ["commands = pytest {posargs}", "deps =\n  pytest x", "[testenv:x]\ncommands = pytest -x"]
        {
            assert_eq!(advice(&format!("[testenv]\n{rest}")), None, "{rest}");
        }
    }
}
