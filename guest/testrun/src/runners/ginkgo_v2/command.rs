//! Ginkgo's own program, as people start it.

use probate_protocol::testrun::Answer;

use crate::{
    command::{Flags, Start, Surroundings, file_name},
    families::excerpts::SHELL,
    profile::CommandLine,
};

const OURS: &str = "Probate needs it for its own report, which is kept with the evidence";
const ENDLESS: &str = "the run would never end; use --repeat";
const RUNS_NOTHING: &str = "no spec would run";

pub const COMMAND: CommandLine = CommandLine {
    example: "ginkgo -r",
    recognise,
    // The report says which filters were in force.
    flags: Flags {
        valued: &["--skip-package", "-skip-package"],
        selecting: &["--skip-package", "-skip-package"],
        refused: &[
            ("--json-report", OURS),
            ("-json-report", OURS),
            ("--output-dir", OURS),
            ("-output-dir", OURS),
            ("--keep-separate-reports", OURS),
            ("-keep-separate-reports", OURS),
            ("--until-it-fails", ENDLESS),
            ("-until-it-fails", ENDLESS),
            ("--dry-run", RUNS_NOTHING),
            ("-dry-run", RUNS_NOTHING),
        ],
        ..Flags::NONE
    },
    steering: &["GOFLAGS", "GOWORK"],
    outputs: &["*.test"],
    sharding: None,
    echo: None,
};

const OTHER_TASKS: [&str; 9] =
    ["bootstrap", "build", "generate", "help", "labels", "outline", "unfocus", "version", "watch"];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let is_ginkgo = |word: &String| file_name(word).split('@').next() == Some("ginkgo");
    let own = match words {
        [program, ..] if is_ginkgo(program) => 1,
        [go, task, package, ..]
            if file_name(go) == "go" && ["run", "tool"].contains(&&**task) && is_ginkgo(package) =>
        {
            3
        }
        _ => return Ok(None),
    };
    let task = words.get(own).map_or("", String::as_str);
    if OTHER_TASKS.contains(&task) && task != "watch" && surroundings.is_in_script() {
        return Ok(None);
    } else if OTHER_TASKS.contains(&task) {
        return Err(format!("`ginkgo {task}` is no run of the specs that ends; type `ginkgo -r`"));
    }
    let (start, arguments) = words.split_at(own + usize::from(task == "run"));
    let tools =
        ["go", SHELL].into_iter().filter_map(|name| Some((name.into(), surroundings.find(name)?))).collect();
    let program = surroundings.program(&start[0])?;
    Ok(Some(Start { program, leading: start[1..].into(), arguments: arguments.into(), tools }))
}
