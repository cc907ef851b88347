//! npm, pnpm and yarn, which are not started: what they would run is read from `package.json`.

use std::{collections::BTreeMap, path::Path};

use probate_protocol::testrun::Answer;
use regex::Regex;
use serde_json::Value;

use super::{Surroundings, file_name, shell::is_name};

const MANAGERS: [&str; 7] = ["npm", "npx", "pnpm", "yarn", "run-s", "npm-run-all", "npm-run-all2"];
/// Flags of a package manager that change nothing of what runs.
const HARMLESS: &str =
    "-- -s --silent -q --quiet --if-present --no-install --no -y --yes --offline --serial --sequential";

#[derive(Default)]
pub struct Package {
    manifest: Value,
    pub scripts: BTreeMap<String, String>,
    text: String,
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
    /// Something that is not followed, and why. Inside a script it can still be a step.
    Opaque(String),
}

impl Package {
    pub fn read(surroundings: &mut Surroundings) -> Answer<Option<Self>> {
        let Some(text) = surroundings.text("package.json") else { return Ok(None) };
        // As npm reads it: of a key that comes twice, the last counts.
        let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("package.json: {error}"))?;
        // People keep comments among them, in lists.
        let scripts = manifest["scripts"].as_object().into_iter().flatten();
        let scripts =
            scripts.filter_map(|(name, script)| Some((name.clone(), script.as_str()?.into()))).collect();
        Ok(Some(Self { manifest, scripts, text }))
    }

    pub fn variables(&self, script: &str) -> BTreeMap<String, String> {
        let config = self.manifest["config"].as_object().into_iter().flatten();
        let fields = ["name", "version"].map(|name| (name.to_owned(), &self.manifest[name]));
        let fields = fields.into_iter().chain(config.map(|(name, value)| (format!("config_{name}"), value)));
        let shown = |value: &Value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Number(_) | Value::Bool(true) => Some(value.to_string()),
            _ => None,
        };
        let fields = fields.filter_map(|(name, value)| Some((format!("npm_package_{name}"), shown(value)?)));
        fields
            .filter(|(name, _)| is_name(name))
            .chain([("npm_lifecycle_event".into(), script.into())])
            .collect()
    }

    /// The scripts that a pattern of npm-run-all names, in the order in which they are written. `*` stops at a colon.
    fn fitting(&self, pattern: &str) -> Vec<String> {
        let pattern = regex::escape(pattern).replace(r"\*\*", ".*").replace(r"\*", "[^:]*");
        let pattern = Regex::new(&format!("^{pattern}$")).ok();
        let mut names: Vec<_> = self
            .scripts
            .keys()
            .filter(|name| pattern.as_ref().is_some_and(|it| it.is_match(name)))
            .cloned()
            .collect();
        let (_, scripts) = self.text.split_once("\"scripts\"").unwrap_or_default();
        names.sort_by_cached_key(|name| scripts.find(&format!("\"{name}\"")));
        names
    }
}

/// `None` unless `words` ask a package manager to run a script or a program.
pub fn task(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Task>> {
    let Some((program, rest)) = words.split_first() else { return Ok(None) };
    let manager = file_name(program);
    let is_node = manager == "node" && rest.first().is_some_and(|flag| flag == "--run");
    if !MANAGERS.contains(&manager) && !is_node {
        return Ok(None);
    }
    if surroundings.target(".pnp.cjs").is_some() {
        return Err(
            "Yarn's Plug'n'Play hides the runner in an archive; set `nodeLinker: node-modules`".into()
        );
    }
    let package = Package::read(surroundings)?.unwrap_or_default();
    let hooks = !is_node && runs_hooks(manager, surroundings);
    Ok(interpret(manager, &rest[usize::from(is_node)..], &package, hooks)
        .unwrap_or_else(|why| Some(Task::Opaque(why))))
}

/// From the environment, or else from the project's `.npmrc`.
fn setting(name: &str, surroundings: &mut Surroundings) -> Option<String> {
    let variable = format!("npm_config_{}", name.replace('-', "_"));
    let inherited =
        surroundings.variable(&variable).or_else(|| surroundings.variable(&variable.to_uppercase()));
    inherited.or_else(|| {
        let text = surroundings.text(".npmrc")?;
        let mut lines = text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.split_once('='));
        let value = lines.rfind(|(key, _)| key.trim() == name)?.1.trim();
        let quoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
        Some(quoted.unwrap_or_else(|| value.split([';', '#']).next().unwrap_or(value).trim()).into())
    })
}

/// The variable that npm and pnpm set for whatever they start.
pub fn node_options(manager: &str, surroundings: &mut Surroundings) -> Answer<Option<(String, String)>> {
    let is_read = matches!(file_name(manager), "npm" | "npx" | "pnpm");
    match setting("node-options", surroundings).filter(|it| is_read && !it.is_empty()) {
        Some(value) if value.contains("${") => Err(format!(
            "`node-options` in .npmrc holds a variable, `{value}`; set NODE_OPTIONS yourself, and type the runner's command"
        )),
        value => Ok(value.map(|value| ("NODE_OPTIONS".into(), value))),
    }
}

fn runs_hooks(manager: &str, surroundings: &mut Surroundings) -> bool {
    match manager {
        // Yarn has had none since version 2, whose file this is.
        "yarn" => surroundings.target(".yarnrc.yml").is_none(),
        "pnpm" => setting("enable-pre-post-scripts", surroundings).is_none_or(|it| it != "false"),
        _ => setting("ignore-scripts", surroundings).is_none_or(|it| it != "true"),
    }
}

fn interpret(manager: &str, words: &[String], package: &Package, mut hooks: bool) -> Answer<Option<Task>> {
    let mut rest = skip_flags(manager, words, &mut hooks)?;
    let Some(first) = rest.first().map(String::as_str) else { return Ok(None) };
    let name = match (manager, first) {
        ("node", _) => first,
        ("npx", _) => return Ok(Some(Task::Program(rest.into()))),
        ("run-s" | "npm-run-all" | "npm-run-all2", _) => {
            let each: Vec<_> = rest.iter().map(|pattern| package.fitting(pattern)).collect();
            if let Some((word, _)) = rest.iter().zip(&each).find(|(_, names)| names.is_empty()) {
                return Err(format!(
                    "`{word}` is not the name of a script, and {manager} is followed only through those"
                ));
            }
            return Ok(Some(Task::Scripts { names: each.concat(), added: Vec::new(), hooks }));
        }
        (_, "exec" | "x") => {
            let mut words = skip_flags(manager, &rest[1..], &mut hooks)?.to_vec();
            if manager == "npm" && rest.get(1).is_some_and(|word| word != "--") {
                words = arguments_for_script(manager, &words, &mut hooks)?;
            }
            return Ok(Some(Task::Program(words)));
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
    if !package.scripts.contains_key(name) {
        if matches!(manager, "pnpm" | "yarn") && name != "test" {
            return Ok(Some(Task::Program(rest.into())));
        }
        let known = package.scripts.keys().cloned().collect::<Vec<_>>().join(", ");
        return Err(format!(
            "there is no package.json here with a script `{name}`; the scripts are: {known}"
        ));
    }
    let added = arguments_for_script(manager, &rest[1..], &mut hooks)?;
    Ok(Some(Task::Scripts { names: vec![name.into()], added, hooks }))
}

/// npm keeps the flags before `--` for itself, and pnpm hands even that on.
fn arguments_for_script(manager: &str, words: &[String], hooks: &mut bool) -> Answer<Vec<String>> {
    let (own, added) = match (manager, words.iter().position(|word| word == "--")) {
        ("npm" | "node", Some(at)) | ("yarn", Some(at @ 0)) => (&words[..at], &words[at + 1..]),
        ("npm" | "node", None) => (words, &[][..]),
        _ => (&[][..], words),
    };
    let (flags, plain): (Vec<_>, Vec<_>) = own.iter().cloned().partition(|word| word.starts_with('-'));
    skip_flags(manager, &flags, hooks)?;
    Ok([&plain[..], added].concat())
}

fn skip_flags<'a>(manager: &str, mut words: &'a [String], hooks: &mut bool) -> Answer<&'a [String]> {
    while let Some(flag) = words.first().filter(|word| word.starts_with('-')) {
        *hooks &= flag != "--ignore-scripts";
        if !HARMLESS.split(' ').any(|it| it == flag) && flag != "--ignore-scripts" {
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
