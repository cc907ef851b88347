//! The docs say what the live cases show. `make qualification` writes the table again.

use std::{env, fmt::Write, fs, process::Command};

use crate::{
    case::{self, Case, cases_of, load},
    project::{PROBATE, repository},
};

const PAGE: &str = "docs/qualification.md";
/// What follows this line is generated.
const MARK: &str = "<!-- Written by `make qualification`, from each runner's cases. -->\n";
const COLUMNS: usize = 7;

/// Each profile's id, and what it was run on.
fn profiles() -> Vec<(String, String)> {
    let table = Command::new(PROBATE).args(["test", "runners"]).output().unwrap().stdout;
    let row = |line: &str| line.split_once(' ').map(|(id, rest)| (id.into(), rest.trim().into())).unwrap();
    str::from_utf8(&table).unwrap().lines().map(row).collect()
}

fn cell(case: &Case) -> String {
    match case {
        Case { absent: Some(_), .. } => "n/a".into(),
        Case { unobserved: true, .. } => "**unseen**".into(),
        _ => case.verdict.join(" or ").to_lowercase(),
    }
}

fn tables() -> Result<String, std::fmt::Error> {
    let mut rows: Vec<_> = load("conformance").into_iter().collect();
    let order = case::text_of("conformance");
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
    Ok(text)
}

#[test]
fn the_qualification_page_is_current() {
    let page = fs::read_to_string(repository(PAGE)).unwrap();
    let current = format!("{}{MARK}{}", page.split_once(MARK).unwrap().0, tables().unwrap());
    if env::var_os("PROBATE_REWRITE").is_some() {
        fs::write(repository(PAGE), &current).unwrap();
    }
    assert!(fs::read_to_string(repository(PAGE)).unwrap() == current, "run `make qualification`");
}

#[test]
fn each_profile_is_tried_live_and_has_a_page_that_says_what_runners_says() {
    assert_eq!(profiles().len(), fs::read_dir(repository("docs/runners")).unwrap().count());
    for (id, qualified) in profiles() {
        assert!(case::runners().contains(&id), "{id} has no folder of that name");
        let page = fs::read_to_string(repository(&format!("docs/runners/{id}.md"))).unwrap();
        assert!(page.contains(&qualified) && page.contains("## Not tried"), "{id}");
    }
}
