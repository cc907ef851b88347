//! Reads and checks a request. Every refusal names its field.

use std::collections::BTreeMap;

use probate_common::json;
use probate_protocol::{
    Sha256,
    testrun::{
        Answer,
        limits::TIMEOUT_SECONDS,
        request::{Request, Tool, Tools},
    },
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{
    profile::{Field, Profile},
    refusal,
};

struct Fields(Map<String, Value>);

impl Fields {
    /// Programs that write requests spell an absent field as `null` or `""`.
    fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Answer<Option<T>> {
        let value = self.0.remove(name).filter(|value| !value.is_null() && value != "");
        value.map(serde_json::from_value).transpose().map_err(|error| refusal(name, error))
    }

    fn required<T: DeserializeOwned>(&mut self, name: &str) -> Answer<T> {
        self.optional(name)?.ok_or_else(|| refusal(name, "is required"))
    }
}

fn entries<T: DeserializeOwned>(map: Map<String, Value>) -> Answer<BTreeMap<String, T>> {
    let entry = |(name, value): (String, Value)| match serde_json::from_value(value) {
        Ok(value) => Ok((name, value)),
        Err(error) => Err(format!("entry {name:?}: {error}")),
    };
    map.into_iter().map(entry).collect()
}

pub fn read(bytes: &[u8], executable: &Tool) -> Answer<Request> {
    let mut fields =
        Fields(json::parse(bytes).map_err(|error| format!("the request cannot be read: {error}"))?);
    let known = "runner root reportDir timeoutSeconds inputFiles selectors expectedTests expectedSelection arguments project target \
                 config configSha256 reporter reporterSha256 reportFiles tools environment confine writes strict inherit command \
                 shard outsideFiles executable executableSha256";
    if let Some(name) = fields.0.keys().find(|name| !known.split(' ').any(|known| known == *name)) {
        return Err(refusal(name, format_args!("is unknown; the fields are {}", known.replace(' ', ", "))));
    }
    // Earlier releases took an empty list for no reporter.
    fields.0.retain(|name, value| !name.starts_with("reporter") || *value != Value::Array(Vec::new()));
    let inputs = entries(fields.required("inputFiles")?).map_err(|why| refusal("inputFiles", why))?;
    let mut input_files = BTreeMap::new();
    for (name, sha256) in inputs {
        if input_files.insert(tidy(&name), sha256).is_some_and(|other| other != sha256) {
            return Err(refusal("inputFiles", format_args!("{name:?} is pinned twice, with two digests")));
        }
    }
    let request = Request {
        runner: fields.required("runner")?,
        root: tidy(&fields.required::<String>("root")?),
        report_dir: tidy(&fields.required::<String>("reportDir")?),
        timeout_seconds: fields.required("timeoutSeconds")?,
        selectors: fields.optional("selectors")?.unwrap_or_default(),
        expected_tests: fields.optional("expectedTests")?.unwrap_or_default(),
        expected_selection: fields.optional("expectedSelection")?,
        arguments: fields.optional("arguments")?.unwrap_or_default(),
        report_files: fields.optional("reportFiles")?.unwrap_or_default(),
        project: fields.optional("project")?,
        target: fields.optional("target")?,
        config: fields.optional::<String>("config")?.as_deref().map(tidy),
        config_sha256: fields.optional("configSha256")?,
        reporter: fields.optional::<String>("reporter")?.as_deref().map(tidy),
        reporter_sha256: fields.optional("reporterSha256")?,
        tools: entries(fields.optional("tools")?.unwrap_or_default()).map_err(|why| refusal("tools", why))?,
        environment: fields.optional("environment")?.unwrap_or_default(),
        confine: fields.optional("confine")?.unwrap_or_default(),
        writes: fields.optional("writes")?.unwrap_or_default(),
        strict: fields.optional("strict")?.unwrap_or_default(),
        inherit: fields.optional("inherit")?.unwrap_or_default(),
        command: fields.optional("command")?,
        shard: fields.optional("shard")?,
        outside_files: fields.optional("outsideFiles")?.unwrap_or_default(),
        input_files,
    };
    // A request may repeat the operator's choice of executable, but it never makes that choice.
    if fields.optional::<String>("executable")?.is_some_and(|path| path != executable.executable) {
        return Err(refusal("executable", "differs from --executable"));
    }
    if fields.optional::<Sha256>("executableSha256")?.is_some_and(|sha256| sha256 != executable.sha256) {
        return Err(refusal("executableSha256", "differs from --executable-sha256"));
    }
    Ok(request)
}

pub fn unused(field: &str, runner: &str) -> String {
    refusal(field, format_args!("is not used by the {runner} profile; remove it"))
}

/// `path` without the `.` and the spare slashes that change nothing.
pub fn tidy(path: &str) -> String {
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

pub fn require_tools(request: &Request, file: Option<&[u8]>) -> Answer<()> {
    let tools: Tools = file
        .map_or(Ok(Map::new()), |file| json::parse(file).map_err(|error| error.to_string()))
        .and_then(entries)
        .map_err(|why| format!("the --tools file cannot be read: {why}"))?;
    match request.tools.keys().chain(tools.keys()).find(|name| request.tools.get(*name) != tools.get(*name)) {
        None => Ok(()),
        Some(name) if file.is_none() => {
            Err(refusal("tools", format_args!("names {name:?}, so --tools is required")))
        }
        Some(name) => Err(refusal("tools", format_args!("differs from the --tools file in {name:?}"))),
    }
}

/// Checks what can be checked without a file system.
pub fn check(request: &Request, profile: &Profile, revision: u32) -> Answer<()> {
    absolute(&request.root).map_err(|why| refusal("root", why))?;
    absolute(&request.report_dir).map_err(|why| refusal("reportDir", why))?;
    if request.report_dir.split('/').any(|part| part == "..") {
        return Err(refusal("reportDir", "must not hold `..`"));
    }
    if std::path::Path::new(&request.report_dir).starts_with(&request.root) {
        return Err(refusal("reportDir", "is inside the root; name a folder outside it"));
    }
    if !(1..=TIMEOUT_SECONDS).contains(&request.timeout_seconds) {
        return Err(refusal("timeoutSeconds", format_args!("must be from 1 to {TIMEOUT_SECONDS}")));
    }
    each("inputFiles", request.input_files.keys(), beneath)?;
    each("outsideFiles", request.outside_files.keys(), absolute)?;
    let typed = profile.typed_arguments(request).filter(|_| revision > 1);
    for (name, is_given) in [
        ("command", request.command.is_some()),
        ("inherit", request.inherit),
        ("shard", request.shard.is_some()),
    ] {
        if is_given && (profile.command.is_none() || revision == 1) {
            return Err(unused(name, profile.id));
        }
    }
    if let Some(command) = &request.command {
        let texts = [&command.leading, &command.before, &command.after];
        each("command", texts.into_iter().flatten().chain(command.script_variables.values()), without_nul)?;
        each("command", &command.path_first, |folder| program(&format!("{folder}/")))?;
    }
    typed.map(|(flags, arguments)| flags.check(arguments)).transpose()?;
    each("selectors", &request.selectors, argument)?;
    each("expectedTests", &request.expected_tests, |id| ensure(!id.is_empty(), "is empty"))?;
    each("tools", request.tools.values().map(|tool| &tool.executable), program)?;
    each("environment", request.environment.keys(), |name| {
        ensure(!name.is_empty() && !name.contains(['=', '\0']), "is not the name of a variable")
    })?;
    each("environment", request.environment.values(), without_nul)?;
    for (name, field, values, rule) in [
        ("project", Field::Project, request.project.as_slice(), argument as fn(&str) -> Rule),
        ("target", Field::Target, request.target.as_slice(), argument),
        ("config", Field::Config, request.config.as_slice(), argument),
        ("reporter", Field::Reporter, request.reporter.as_slice(), absolute),
        ("arguments", Field::Arguments, &request.arguments, without_nul),
        ("reportFiles", Field::ReportFiles, &request.report_files, without_nul),
    ] {
        let is_used = profile.fields.contains(&field) || field == Field::Arguments && typed.is_some();
        if !values.is_empty() && !is_used {
            return Err(unused(name, profile.id));
        }
        each(name, values, rule)?;
    }
    pinned("config", &request.config, request.config_sha256)?;
    pinned("reporter", &request.reporter, request.reporter_sha256)
}

fn pinned(field: &str, path: &Option<String>, sha256: Option<Sha256>) -> Answer<()> {
    let pin = format!("{field}Sha256");
    match (path, sha256) {
        (Some(_), None) => Err(refusal(&pin, format_args!("is required with `{field}`"))),
        (None, Some(_)) => Err(refusal(field, format_args!("is required with `{pin}`"))),
        _ => Ok(()),
    }
}

type Rule = Result<(), &'static str>;

fn each<'a>(field: &str, values: impl IntoIterator<Item = &'a String>, rule: fn(&str) -> Rule) -> Answer<()> {
    values
        .into_iter()
        .try_for_each(|value| rule(value).map_err(|why| refusal(field, format_args!("{value:?} {why}"))))
}

fn ensure(holds: bool, otherwise: &'static str) -> Rule {
    holds.then_some(()).ok_or(otherwise)
}

fn without_nul(text: &str) -> Rule {
    ensure(!text.contains('\0'), "holds a NUL")
}

fn absolute(path: &str) -> Rule {
    ensure(path.starts_with('/') && !path.contains('\0'), "must be an absolute path")
}

pub fn program(path: &str) -> Rule {
    absolute(path)?;
    ensure(
        !path.rsplit_once('/').is_some_and(|(folder, _)| folder.contains(':')),
        "is in a folder with a colon, which PATH cannot hold",
    )
}

fn beneath(name: &str) -> Rule {
    let plain = !name.contains('\0') && name.split('/').all(|part| !matches!(part, "" | "." | ".."));
    ensure(plain, "must be a name relative to the root, without `..`")
}

/// pytest reads more arguments from a file named after `@`.
fn argument(text: &str) -> Rule {
    ensure(!text.trim().is_empty(), "is empty")?;
    without_nul(text)?;
    ensure(!text.starts_with(['-', '@']), "would be read as a flag; write a path that starts so as ./NAME")
}
