//! npm, pnpm and yarn, which are not started: what they would run is read from `package.json`.

use std::{collections::BTreeMap, path::Path};

use probate_common::json;
use probate_protocol::testrun::{Answer, plan::fits};
use serde::Deserialize;

use super::{Surroundings, file_name};

const QUIET: [&str; 8] = ["-s", "--silent", "-q", "--quiet", "--if-present", "--no-install", "-y", "--yes"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Package {
    name: Option<String>,
    version: Option<String>,
    pub scripts: BTreeMap<String, String>,
}

/// What a package manager is asked to do.
pub enum Task {
    /// Each script with the words that are added to it. With `hooks`, `preNAME` and `postNAME` run too.
    Scripts {
        names: Vec<String>,
        added: Vec<String>,
        hooks: bool,
    },
    Program(Vec<String>),
}

impl Package {
    pub fn read(surroundings: &mut Surroundings) -> Answer<Option<Self>> {
        let text = surroundings.text("package.json");
        text.map(|text| json::parse(text.as_bytes()).map_err(|error| format!("package.json: {error}")))
            .transpose()
    }

    pub fn variables(&self, script: &str) -> BTreeMap<String, String> {
        let values = [
            ("npm_lifecycle_event", Some(script)),
            ("npm_package_name", self.name.as_deref()),
            ("npm_package_version", self.version.as_deref()),
        ];
        values.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect()
    }
}

/// `None` unless `words` ask a package manager to run a script or a program.
pub fn task(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Task>> {
    let Some((program, rest)) = words.split_first() else { return Ok(None) };
    let manager = file_name(program);
    if !["npm", "npx", "pnpm", "yarn", "run-s", "npm-run-all"].contains(&manager) {
        return Ok(None);
    }
    if surroundings.target(".pnp.cjs").is_some() {
        return Err(
            "Yarn's Plug'n'Play hides the runner in an archive; set `nodeLinker: node-modules`".into()
        );
    }
    let scripts = Package::read(surroundings)?.unwrap_or_default().scripts;
    let mut hooks = true;
    let mut rest = skip_flags(manager, rest, &mut hooks)?;
    let Some(first) = rest.first().map(String::as_str) else { return Ok(None) };
    let name = match (manager, first) {
        ("npx", _) => return Ok(Some(Task::Program(rest.into()))),
        (_, "exec" | "x") => {
            return Ok(Some(Task::Program(skip_flags(manager, &rest[1..], &mut hooks)?.into())));
        }
        ("run-s" | "npm-run-all", _) => {
            let fitting = |pattern: &String| -> Vec<_> {
                scripts.keys().filter(|it| fits(pattern, it)).cloned().collect()
            };
            return Ok(Some(Task::Scripts {
                names: rest.iter().flat_map(fitting).collect(),
                added: Vec::new(),
                hooks,
            }));
        }
        (_, "run" | "run-script") => {
            rest = skip_flags(manager, &rest[1..], &mut hooks)?;
            let Some(name) = rest.first() else { return Ok(None) };
            name
        }
        (_, "test" | "t" | "tst") => "test",
        ("npm", _) => return Ok(None),
        _ => first,
    };
    if !scripts.contains_key(name) {
        if manager != "npm" && name != "test" {
            return Ok(Some(Task::Program(rest.into())));
        }
        let known = scripts.keys().cloned().collect::<Vec<_>>().join(", ");
        return Err(format!(
            "there is no package.json here with a script `{name}`; the scripts are: {known}"
        ));
    }
    // npm keeps the flags before `--` for itself, and pnpm hands even that on.
    let (own, added) = match rest[1..].iter().position(|word| word == "--") {
        Some(at) if manager == "npm" || manager == "yarn" && at == 0 => (&rest[1..=at], &rest[at + 2..]),
        None if manager == "npm" => (&rest[1..], &[][..]),
        _ => (&[][..], &rest[1..]),
    };
    let (flags, plain): (Vec<_>, Vec<_>) = own.iter().cloned().partition(|word| word.starts_with('-'));
    skip_flags(manager, &flags, &mut hooks)?;
    Ok(Some(Task::Scripts { names: vec![name.into()], added: [&plain[..], added].concat(), hooks }))
}

fn skip_flags<'a>(manager: &str, mut words: &'a [String], hooks: &mut bool) -> Answer<&'a [String]> {
    while let Some(flag) = words.first().filter(|word| word.starts_with('-')) {
        *hooks &= flag != "--ignore-scripts";
        if !QUIET.contains(&flag.as_str()) && flag != "--" && flag != "--ignore-scripts" {
            return Err(format!(
                "`{flag}` would go to {manager}, and not to the runner. Put the runner's flags after `--`; for a \
                 workspace, start in the package's folder, or name each package in probate.toml"
            ));
        }
        words = &words[1..];
    }
    Ok(words)
}

/// The folders in which a package manager looks for programs first.
pub fn program_folders(surroundings: &mut Surroundings) -> Vec<String> {
    let root = surroundings.root.clone();
    let folders =
        Path::new(&root).ancestors().map(|folder| folder.join("node_modules/.bin").display().to_string());
    folders.filter(|folder| surroundings.target(folder).is_some()).collect()
}
