//! Derives the invocation from a request, and admits a plan only if it would be derived again.

use std::collections::BTreeMap;

use probate_common::json;
use probate_protocol::{
    Sha256,
    limits::{DOCUMENT_BYTES, MIB},
    testrun::{
        Admitted, Answer,
        plan::{self, Invocation, Output, PROFILE, Phase, Plan, RUN_VARIABLE, Reports},
        request::{Request, Tool},
    },
    wire::Blobs,
};
use serde_json::Value;

use super::{
    receipt,
    request::{self, refusal},
    runners, stored,
};

/// An invocation, as a profile builds it up.
pub struct Derivation<'a> {
    pub request: &'a Request,
    pub executable: &'a str,
    pub invocation: Invocation,
    files: BTreeMap<String, String>,
}

impl Derivation<'_> {
    /// The absolute path of `name` in the report folder.
    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.request.report_dir)
    }

    /// Adds one of the profile's own files, and returns its absolute path.
    pub fn file(&mut self, name: &str, content: impl Into<String>) -> String {
        self.file_in("profile", name, content)
    }

    /// The same in another folder of the report folder, such as `home`. Its parents are made.
    pub fn file_in(&mut self, folder: &str, name: &str, content: impl Into<String>) -> String {
        let content = content.into();
        let name = format!("{folder}/{name}");
        for (end, _) in name.match_indices('/') {
            if !self.invocation.folders.iter().any(|made| *made == name[..end]) {
                self.invocation.folders.push(name[..end].into());
            }
        }
        let path = self.path(&name);
        self.invocation.files.insert(name.clone(), Sha256::of(content.as_bytes()));
        self.files.insert(name, content);
        path
    }

    /// Sets a variable that the request may not.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.invocation.environment.insert(name.into(), value.into());
    }

    /// Sets a variable, unless the request does.
    pub fn suggest(&mut self, name: &str, value: impl Into<String>) {
        if !self.request.environment.contains_key(name) {
            self.set(name, value);
        }
    }

    /// Adds a phase. One that lists the tests comes before the one that runs them.
    pub fn phase(&mut self, name: &str, output: Output, arguments: Vec<String>) {
        self.invocation.phases.push(Phase { name: name.into(), arguments, output });
    }

    pub fn collect(&mut self, folder: &str, suffix: &str) {
        self.invocation.reports.push(Reports { folder: folder.into(), suffix: suffix.into() });
    }

    /// Names files that the runner loads if they exist, and that must then be pinned.
    pub fn watch(&mut self, paths: impl IntoIterator<Item = impl Into<String>>) {
        self.invocation.watched.extend(paths.into_iter().map(Into::into));
    }

    /// Declares a folder in the root that the runner cannot be kept from writing.
    pub fn build_folder(&mut self, name: &str) {
        self.invocation.writes_in_root.push(name.into());
        self.invocation.build_folders.extend(self.request.confine.then(|| name.into()));
    }

    /// The path of a program that the runner cannot do without.
    pub fn tool(&self, name: &str) -> Answer<String> {
        self.request.tools.get(name).map(|tool| tool.executable.clone()).ok_or_else(|| {
            let runner = &self.request.runner;
            refusal(
                "tools",
                format_args!("{runner} needs {name:?}; install it, and draft again with --tool {name}=PATH"),
            )
        })
    }

    pub fn pins(&self, name: &str) -> bool {
        self.request.input_files.contains_key(name)
    }

    /// The request's `config`, or else the first of the runner's usual names that is pinned.
    pub fn config_among(&mut self, names: &[&str]) -> Option<String> {
        if self.request.config.is_none() {
            self.watch(names.iter().copied());
        }
        self.request
            .config
            .clone()
            .or_else(|| names.iter().find(|name| self.pins(name)).map(|name| name.to_string()))
    }
}

pub fn args<const N: usize>(args: [&str; N]) -> Vec<String> {
    args.map(String::from).into()
}

pub fn derive<'a>(request: &'a Request, executable: &'a Tool) -> Answer<Derivation<'a>> {
    let profile = runners::find(&request.runner).map_err(|why| refusal("runner", why))?;
    request::check(request, profile)?;
    request::program(&executable.executable).map_err(|why| format!("--executable {why}"))?;

    let invocation =
        Invocation { folders: args(["home", "tmp", "profile", "reports"]), ..Invocation::default() };
    let mut derived =
        Derivation { request, executable: &executable.executable, invocation, files: BTreeMap::new() };
    let mut folders = Vec::new();
    for program in [executable].into_iter().chain(request.tools.values()) {
        let folder = program.executable.rsplit_once('/').map_or("/", |(folder, _)| folder.max("/"));
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    derived.set("PATH", folders.join(":"));
    derived.set("HOME", derived.path("home"));
    derived.set("TMPDIR", derived.path("tmp"));
    (profile.derive)(&mut derived)?;
    for (name, value) in &request.environment {
        if name == RUN_VARIABLE
            || derived.invocation.environment.insert(name.clone(), value.clone()).is_some()
        {
            return Err(refusal(
                "environment",
                format_args!("{name} is set by Probate, and never by a request"),
            ));
        }
    }
    Ok(derived)
}

/// Returns the plan, its digest and its text.
pub fn make(request: Request, executable: Tool) -> Answer<(Plan, Sha256, Vec<u8>)> {
    let invocation = derive(&request, &executable)?.invocation;
    let plan = Plan { profile: PROFILE.into(), executable, invocation, request };
    let text = stored(&plan)?;
    if text.len() as u64 > DOCUMENT_BYTES {
        return Err(format!(
            "the plan would be larger than the limit of {} MiB for a document",
            DOCUMENT_BYTES / MIB
        ));
    }
    let digest = serde_json::to_value(&plan).and_then(|document| plan::digest(&document));
    Ok((plan, digest.map_err(|error| error.to_string())?, text))
}

pub fn read(bytes: &[u8]) -> Answer<(Plan, Sha256)> {
    let unreadable = |error: &dyn std::fmt::Display| format!("the plan cannot be read: {error}");
    let document: Value = json::parse(bytes).map_err(|error| unreadable(&error))?;
    match document.get("profile").and_then(Value::as_str) {
        Some(PROFILE) => {}
        Some(other) => return Err(format!("the plan's format is {other:?}; this release reads {PROFILE}")),
        None => return Err("--plan is not a plan; `probate test plan` makes one from a request".into()),
    }
    let digest = plan::digest(&document).map_err(|error| unreadable(&error))?;
    Ok((serde_json::from_value(document).map_err(|error| unreadable(&error))?, digest))
}

pub fn admit(
    plan: &[u8],
    tools: Option<&[u8]>,
    approve: Sha256,
    executable: &Tool,
) -> Answer<(Admitted, Blobs)> {
    let (plan, digest) = read(plan)?;
    // The right digest is withheld: it is for whoever has reviewed the plan.
    if digest != approve {
        return Err(
            "--approve is not this plan's digest; review the plan again with `probate test plan`".into()
        );
    }
    if plan.executable.executable != executable.executable {
        return Err(format!("--executable is not the plan's executable, {}", plan.executable.executable));
    }
    if plan.executable.sha256 != executable.sha256 {
        return Err("--executable-sha256 is not the digest that the plan pins for its executable".into());
    }
    request::require_tools(&plan.request, tools)?;
    let derived = derive(&plan.request, executable)?;
    if derived.invocation != plan.invocation {
        return Err(
            "the plan's invocation is not the one that its request gives: it was edited, or made by \
                    another release; make it again with `probate test plan`"
                .into(),
        );
    }
    let mut blobs = vec![receipt::reservation(&plan, digest)?];
    blobs.extend(derived.files.into_values().map(Vec::from));
    Ok((facts(&plan), blobs))
}

pub fn facts(Plan { request, .. }: &Plan) -> Admitted {
    Admitted {
        root: request.root.clone(),
        report_dir: request.report_dir.clone(),
        tools: request.tools.clone(),
    }
}
