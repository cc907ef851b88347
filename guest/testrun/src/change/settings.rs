//! What the operator says of a comparison: the table `[against]` of the base's `probate.toml`, and the acceptances.

use probate_common::json;
use probate_protocol::testrun::{Answer, command::SUITES_FILE, plan::fits};
use serde::Deserialize;

use super::{
    git::Checkout,
    host::{Host, beneath, join, parent, upwards},
};
use crate::{command::file_name, request::tidy};

const MAX_RETRIES: usize = 10;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    tests: Vec<String>,
    code: Vec<String>,
    no_hunks: Vec<String>,
    pub retries: usize,
    /// The one that holds the file.
    #[serde(skip)]
    folder: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self { tests: Vec::new(), code: Vec::new(), no_hunks: Vec::new(), retries: 2, folder: String::new() }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    against: Settings,
    #[serde(rename = "suite")]
    _suites: Option<toml::Value>,
}

impl Settings {
    /// From the nearest file at or above `folder`.
    pub fn of_base(host: &mut Host, checkout: &Checkout, folder: &str) -> Answer<Self> {
        let found = upwards(folder).find_map(|it| Some((it, checkout.base_path(&join(it, SUITES_FILE))?)));
        let Some((folder, path)) = found else { return Ok(Self::default()) };
        let refusal = |why: &str| format!("the base's {}: {why}", join(folder, SUITES_FILE));
        let bytes = host.read(&path).ok_or_else(|| refusal("it is not a regular file"))?;
        let text = json::text(&bytes).map_err(|error| refusal(&error.to_string()))?;
        let file: File = toml::from_str(text).map_err(|error: toml::de::Error| refusal(error.message()))?;
        if file.against.retries > MAX_RETRIES {
            return Err(refusal(&format!("`retries` is at most {MAX_RETRIES}")));
        }
        Ok(Self { folder: folder.into(), ..file.against })
    }

    /// Where the operator has said. The longer pattern decides.
    pub fn is_test(&self, path: &str) -> Option<bool> {
        let (tests, code) = (self.longest(&self.tests, path), self.longest(&self.code, path));
        tests.or(code).map(|_| tests > code)
    }

    pub fn has_no_hunks(&self, path: &str) -> bool {
        self.longest(&self.no_hunks, path).is_some()
    }

    fn longest(&self, patterns: &[String], path: &str) -> Option<usize> {
        let name = beneath(&self.folder, path)?;
        let is_meant = |pattern: &&String| {
            let pattern = tidy(&pattern.replace('\\', "/"));
            let spellings = [pattern.replace("**/", ""), pattern];
            upwards(name).any(|name| spellings.iter().any(|it| !name.is_empty() && fits(it, name)))
        };
        patterns.iter().filter(is_meant).map(String::len).max()
    }
}

/// One name on each line. A test's name may hold a `#`, but none starts with one.
pub fn names_in(file: &str, bytes: &[u8]) -> Answer<Vec<String>> {
    let text = json::text(bytes).map_err(|error| format!("--accept-file {file}: {error}"))?;
    let lines = text.split(['\n', '\r']).map(str::trim);
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(Into::into).collect())
}

pub fn acceptances(host: &mut Host, checkout: &Checkout) -> Answer<Vec<String>> {
    let mut names = host.order.accept.clone();
    for path in &host.order.accept_files {
        let unreadable = || format!("--accept-file {path} is not a file that can be read");
        let target = host.target(path).ok_or_else(unreadable)?;
        let is_the_bases = |name: &str| checkout.base.contains(name) && !checkout.changed.contains_key(name);
        if ways_to(host, path).iter().any(|name| !is_the_bases(name)) {
            return Err(format!(
                "--accept-file {path} is in the checkout and not as the base has it, so the change could have written \
                 it. Keep it outside the checkout, or use --accept"
            ));
        }
        names.extend(names_in(path, &host.read(&target).ok_or_else(unreadable)?)?);
    }
    Ok(names)
}

/// The names in the checkout by which a path is reached: as it is written, and as its links lead.
pub fn ways_to(host: &mut Host, path: &str) -> Vec<String> {
    let written = (!path.contains("/../")).then(|| path.to_owned());
    let in_its_folder = host.target(parent(path)).map(|folder| join(&folder, file_name(path)));
    let ways = [written, in_its_folder, host.target(path)];
    ways.iter().flatten().filter_map(|way| beneath(&host.order.top, way)).map(Into::into).collect()
}
