//! The help of every command, reviewed as a diff. `PROBATE_REWRITE=1` writes the snapshot again.

use std::{env, fs};

use crate::world::*;

fn help_of(world: &World, command: &str) -> String {
    let help = Said::from(
        world.command(PROBATE, &format!("{command} --help")).env("COLUMNS", "120").output().unwrap(),
    );
    let help = help.is(0, "Usage").stdout;
    let listed = help
        .lines()
        .skip_while(|line| !line.starts_with("Test runs and") && !line.starts_with("Steps"))
        .take_while(|line| if command.is_empty() { *line != "Options:" } else { !line.is_empty() });
    let names = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|it| !["", "help"].contains(it));
    let within: String = names.map(|name| help_of(world, &format!("{command} {name}"))).collect();
    format!("$ probate{command} --help\n{help}\n{within}")
}

#[test]
fn the_help_is_the_one_that_was_reviewed() {
    let (help, path) = (help_of(&World::new(), ""), repository("fixtures/help.txt"));
    if env::var_os("PROBATE_REWRITE").is_some() {
        fs::write(&path, &help).unwrap();
    }
    let reviewed = fs::read_to_string(path).unwrap();
    let change = help.lines().zip(reviewed.lines()).find(|(now, then)| now != then);
    assert!(
        help == reviewed,
        "first change: {change:#?}\nRun this test with PROBATE_REWRITE=1, and review the diff."
    );
}
