//! The runner's own command, for someone who starts it by way of tox or as a script, or who drafts without one.

use super::command::is_python;
use crate::command::{Surroundings, file_name};

/// What would work in place of a command that was not understood.
pub fn command(typed: &[String], surroundings: &mut Surroundings) -> Option<String> {
    if typed.iter().any(|word| file_name(word) == "tox") {
        let words = tox_command(surroundings)?;
        return Some(words.join(" ")).filter(|command| !command.contains('{'));
    }
    let [python, script, ..] = typed else { return None };
    let text = is_python(file_name(python)).then(|| surroundings.text(script))??;
    let runner = ["pytest", "unittest"].into_iter().find(|it| text.contains(&format!("{it}.main(")))?;
    Some(format!("{python} -m {runner} {script}"))
}

/// What to tell whoever drafts without a command, if tox gives the runner any arguments.
pub fn unfollowed(surroundings: &mut Surroundings) -> Option<String> {
    let words = tox_command(surroundings).filter(|words| !words.last().is_some_and(|it| is_runner(it)))?;
    let command = words.join(" ");
    Some(format!(
        "tox.ini runs `{command}`; for the same tests, end this command with `--` and the runner's own"
    ))
}

fn is_runner(word: &str) -> bool {
    ["pytest", "py.test", "unittest"].contains(&word)
}

/// The first command of the default environment that starts a runner.
fn tox_command(surroundings: &mut Surroundings) -> Option<Vec<String>> {
    let text = surroundings.text("tox.ini")?.replace("{envpython}", "python").replace("{posargs}", "");
    let section = text.lines().skip_while(|line| line.trim_end() != "[testenv]").skip(1);
    let mut lines = section.take_while(|line| !line.starts_with('['));
    let first = lines.find_map(|line| line.strip_prefix("commands")?.trim_start().strip_prefix('='))?;
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let commands = [first].into_iter().chain(rest).collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    commands.lines().find_map(|line| {
        let words: Vec<String> = line.split_whitespace().map(Into::into).collect();
        let runner = words.iter().position(|word| is_runner(word))?;
        (!words[0].starts_with('#') && (runner == 0 || words[runner - 1] == "-m")).then_some(words)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::derivation::args;

    /// Every file has this text.
    fn with(text: &str) -> Surroundings<'_> {
        Surroundings::new("/project".into(), Box::new(move |_| vec![text.into()]))
    }

    #[test]
    fn a_draft_points_out_only_arguments_of_the_runner() {
        let told = |rest: &str| unfollowed(&mut with(&format!("[tox]\n[testenv]\n{rest}")));
        for (rest, shown) in [
            ("commands = pytest -v --doctest-modules {posargs}", "`pytest -v --doctest-modules`"),
            (
                "commands =\n  pip install pytest x\n  {envpython} -m pytest \\\n    docs",
                "`python -m pytest docs`",
            ),
        ] {
            assert!(told(rest).unwrap().contains(shown), "{rest}");
        }
        for rest in ["commands = pytest {posargs}", "deps =\n  pytest x", "[testenv:x]\ncommands = pytest -x"]
        {
            assert_eq!(told(rest), None, "{rest}");
        }
    }

    #[test]
    fn only_a_command_that_can_be_typed_is_offered() {
        let (tox, script) = (args(["tox", "-e", "py"]), args(["python3", "test_a.py"]));
        for (typed, text, offer) in [
            (&tox, "[testenv]\ncommands = pytest -q {posargs}", Some("pytest -q")),
            (&tox, "[testenv]\ncommands = pytest --basetemp {envtmpdir}", None),
            (&script, "unittest.main()", Some("python3 -m unittest test_a.py")),
            (&script, "print()", None),
        ] {
            assert_eq!(command(typed, &mut with(text)).as_deref(), offer, "{text}");
        }
    }
}
