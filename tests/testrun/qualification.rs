//! The docs say what the profiles and their cases show. `make qualification` writes those parts again.

use std::{env, fmt::Write, fs, process::Command};

use serde_json::Value;

use crate::{
    case::{self, Case, cases_of},
    project::{PROBATE, repository},
    table,
};

/// What follows this line is generated.
const MARK: &str = "<!-- Written by `make qualification`, from each runner's cases. -->\n";
/// So is the line of a runner's page that starts with this.
const RUN_ON: &str = "\nRun on: ";
const COLUMNS: usize = 7;

type Page = Result<String, std::fmt::Error>;

fn runners(flags: &[&str]) -> String {
    let output = Command::new(PROBATE).args(["test", "runners"]).args(flags).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

/// Each profile's id, and what it was run on.
fn profiles() -> Vec<(String, String)> {
    let row = |line: &str| line.split_once(' ').map(|(id, rest)| (id.into(), rest.trim().into())).unwrap();
    runners(&[]).lines().map(row).collect()
}

fn cell(case: &Case) -> String {
    match case {
        Case { absent: Some(_), .. } => "n/a".into(),
        Case { unobserved: true, .. } => "**unseen**".into(),
        _ => case.verdict.join(" or ").to_lowercase(),
    }
}

fn verdicts() -> Page {
    let mut rows: Vec<_> = case::rows().into_iter().collect();
    let order = table::conformance();
    rows.sort_by_key(|(name, _)| order.find(&format!("[{name}]")));
    let profiles: Vec<_> = profiles().into_iter().map(|(id, _)| (cases_of(&id), id)).collect();

    let mut text = String::from("\n## The rows\n\n| Row | What happens |\n| --- | --- |\n");
    for (name, row) in &rows {
        writeln!(text, "| {name} | {} |", row.why)?;
    }
    text += "\n## The verdicts\n";
    for group in profiles.chunks(COLUMNS) {
        let heads = group.iter().map(|(_, id)| format!("[{id}](runners/{id}.md)"));
        let mut lines = vec![("Row", heads.collect()), ("---", vec!["---".into(); group.len()])];
        for (name, _) in &rows {
            lines.push((name, group.iter().map(|(cases, _)| cell(&cases[name])).collect()));
        }
        let others = group.iter().map(|(cases, _)| {
            let further = || cases.iter().filter(|(name, _)| rows.iter().all(|(row, _)| row != *name));
            let unseen = further().filter(|(_, case)| case.unobserved).map(|(name, _)| name);
            unseen.fold(further().count().to_string(), |cell, name| format!("{cell}; {name} is **unseen**"))
        });
        lines.push(("further cases", others.collect()));
        text += "\n";
        for (first, cells) in lines {
            writeln!(text, "| {first} | {} |", cells.join(" | "))?;
        }
    }
    text += "\n## Rows that cannot happen\n\n| Profile | Row | Why |\n| --- | --- | --- |\n";
    for (cases, id) in &profiles {
        for (name, why) in rows.iter().filter_map(|(name, _)| Some((name, cases[name].absent.as_ref()?))) {
            writeln!(text, "| {id} | {name} | {why} |")?;
        }
    }
    text += "\n## What differs on other versions\n\n| Table | Case | There |\n| --- | --- | --- |\n";
    for (usual, id) in &profiles {
        for other in table::with_versions(id).iter().skip(1) {
            for (name, case) in cases_of(other).iter().filter(|(name, it)| cell(it) != cell(&usual[*name])) {
                writeln!(text, "| {other} | {name} | {} |", case.absent.clone().unwrap_or(cell(case)))?;
            }
        }
    }
    Ok(text)
}

fn catalogue() -> Page {
    let listed: Value = serde_json::from_str(&runners(&["--json"])).unwrap();
    let code = |it: &str| format!("`{}`", it.replace('|', "\\|"));
    let mut text = String::from(
        "\n| Profile | After `probate test --` | A test's identity | Passed on |\n| --- | --- | --- | --- |\n",
    );
    let mut refused =
        String::from("\n## Refused versions\n\n| Runner | From | Below | Why |\n| --- | --- | --- | --- |\n");
    for (profile, (id, run_on)) in listed["runners"].as_array().unwrap().iter().zip(profiles()) {
        let command = profile["command"].as_str().map_or("needs [a request](reviewed-plans.md)".into(), code);
        let identity = cases_of(&id)["all-pass"].ids.last().map(|it| code(it)).expect("all-pass has `ids`");
        let run_on = run_on.rsplit_once(';').unwrap().0;
        writeln!(text, "| [`{id}`](runners/{id}.md) | {command} | {identity} | {run_on} |")?;
        for range in profile["refusedVersions"].as_array().unwrap() {
            let cells = [&profile["name"], &range["from"], &range["below"], &range["why"]];
            writeln!(refused, "| {} |", cells.map(|it| it.as_str().unwrap()).join(" | "))?;
        }
    }
    Ok(text + &refused)
}

fn assert_current(page: &str, write: impl Fn(&str) -> String) {
    let path = repository(page);
    let current = write(&fs::read_to_string(&path).expect(page));
    if env::var_os("PROBATE_REWRITE").is_some() {
        fs::write(&path, &current).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == current, "{page}: run `make qualification`");
}

#[test]
fn the_generated_tables_are_current() {
    for (page, tables) in [("docs/qualification.md", verdicts()), ("docs/runners.md", catalogue())] {
        assert_current(page, |old| {
            format!("{}{MARK}{}", old.split_once(MARK).unwrap().0, tables.as_ref().unwrap())
        });
    }
}

#[test]
fn each_folder_is_a_profile_and_has_a_page_that_says_what_it_ran_on() {
    let mut ids: Vec<_> = profiles().into_iter().map(|(id, _)| id).collect();
    ids.sort();
    assert_eq!(ids, table::runners(), "run scripts/list-runners");
    assert_eq!(ids.len(), fs::read_dir(repository("docs/runners")).unwrap().count());
    for (id, run_on) in profiles() {
        assert_current(&format!("docs/runners/{id}.md"), |old| {
            assert!(old.contains("## Not tried"), "{id}");
            let (before, rest) = old.split_once(RUN_ON).expect(&id);
            format!("{before}{RUN_ON}{run_on}.\n{}", rest.split_once('\n').unwrap().1)
        });
    }
}
