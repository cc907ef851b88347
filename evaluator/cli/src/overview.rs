//! The first page of the help: the three jobs that people come for, and then the commands in groups.

use clap::{Command, CommandFactory};

use crate::flags::Cli;

const START: [(&str, &str); 3] = [
    ("Gate a test run", "probate test -- pytest"),
    ("Prove a change", "probate test --against main -- pytest"),
    ("Vet a validator", "probate pack PACKAGE --out bundle && probate check bundle --tests tests"),
];

/// A command that is in none is listed under `Other`.
const GROUPS: [(&str, &[&str]); 4] = [
    ("Test runs and changes", &["test", "compare"]),
    ("Python validators", &["pack", "init", "record", "check", "hunt", "diff", "apply"]),
    ("A bundle's manifest", &["inspect", "validate-bundle", "run"]),
    ("Evidence", &["verify", "attest", "merge"]),
];

/// Clap has one heading for all commands, so the list is written here.
pub fn command() -> Command {
    let command = Cli::command();
    let (heading, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let mut page = String::from("{about-with-newline}\n");
    for (job, line) in START {
        page += &format!("  {job:17}{literal}{line}{literal:#}\n");
    }
    page += "\n{usage-heading} {usage}\n";
    let is_grouped = |name: &&str| GROUPS.iter().any(|(_, names)| names.contains(name));
    let others: Vec<_> =
        command.get_subcommands().map(Command::get_name).filter(|it| !is_grouped(it)).collect();
    for (title, names) in GROUPS.into_iter().chain([("Other", &others[..])]) {
        page += &format!("\n{heading}{title}:{heading:#}\n");
        for found in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let (name, about) = (found.get_name(), found.get_about().unwrap_or_default());
            page += &format!("  {literal}{name:17}{literal:#}{about}\n");
        }
    }
    page += &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(page)
}
