//! `probate test request` drafts a request. It only suggests programs: the operator chooses them at `plan`.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use probate_protocol::{
    Sha256,
    testrun::{
        Job, Recipe,
        request::{Request, Tool, Tools},
    },
};
use probate_sandbox::judge::Judge;
use serde::Serialize;

use super::{
    ask::ask,
    inputs::{self, Inputs},
    programs, recognise,
};
use crate::{
    error::{Code, Error},
    event::{Concern, Observer},
    files::{paths, read, write},
    options::TestRequest,
    outcome::Drafted,
};

const REQUEST_START: &str = "{\n  \"runner\": \"";

pub fn draft(options: TestRequest, observer: Observer) -> Result<Drafted, Error> {
    let mut judge = Judge::start()?;
    let root = options.root.join(".").canonicalize().map_err(Error::reading("--root", &options.root))?;
    let report_dir = report_dir(&options.report_dir, &root)?;
    let files = inputs::walk(&root)?;
    let runner = options.runner.map_or_else(|| recognise::runner(&mut judge, &root, &files, observer), Ok)?;
    let (recipe, _): (Recipe, _) = ask(&mut judge, Job::Recipe { runner: runner.clone() }, &[])?;
    let found = options
        .executable
        .clone()
        .or_else(|| recipe.executables.iter().find_map(|name| programs::find(name, &root)));
    let executable = found.map(|path| programs::pin("--executable", &path)).transpose()?;

    let outputs =
        [Path::new("/dev/stdout"), Path::new("/dev/stderr")].into_iter().chain(options.out.as_deref());
    let outputs = outputs.filter_map(|path| path.metadata().ok()).collect();
    let mut inputs = Inputs { root: &root, outputs, pins: BTreeMap::new() };
    inputs.pin_all(&files, &recipe.configuration)?;
    let mut request = Request {
        root: paths::absolute("--root", &root)?,
        report_dir,
        timeout_seconds: options.timeout.unwrap_or(TestRequest::DEFAULT_TIMEOUT),
        tools: tools(&recipe, &options.tool, &root, observer)?,
        environment: environment(&recipe, &options.env)?,
        input_files: inputs.pins.clone(),
        runner,
        selectors: options.selector,
        expected_tests: options.expect,
        arguments: options.arg,
        report_files: options.report_file,
        project: options.project,
        target: options.target,
        confine: options.confine,
        ..Request::default()
    };
    if let Some(config) = options.config {
        set_config(&mut request, config)?;
    }

    let stand_in = || Tool { executable: "/unchosen".into(), sha256: Sha256::of(b"") };
    let job = Job::Draft {
        request: Box::new(request.clone()),
        executable: executable.clone().unwrap_or_else(stand_in),
    };
    let (watched, _): (Vec<String>, _) = ask(&mut judge, job, &[])?;
    for name in watched.into_iter().filter(|name| root.join(name).is_file()) {
        if root.join(&name).starts_with(&root) {
            inputs.pin(&root.join(&name))?;
        } else if request.config.is_none() && name.contains("/config") {
            set_config(&mut request, name)?;
        } else if request.config.as_ref() != Some(&name) {
            observer(
                Concern::UnpinnedFile
                    .warns(format!("the runner will load {name}, which this request cannot pin")),
            );
        }
    }
    request.input_files = inputs.pins;
    if executable.is_none() {
        let sought = recipe.executables.last().map_or(String::new(), |name| format!(", {name},"));
        observer(Concern::MissingProgram.warns(format!(
            "the runner{sought} was not found; install or build it, and draft again with \
             --executable PATH to have it hashed"
        )));
    }
    deliver(request, executable, options.out)
}

fn report_dir(given: &Path, root: &Path) -> Result<String, Error> {
    let path = PathBuf::from(paths::absolute("--report-dir", given)?);
    let resolved = paths::resolved(&path);
    if resolved.starts_with(root) {
        return Err(Code::InvalidOption
            .says(format!("--report-dir {} is inside the root; name a folder outside it", given.display())));
    }
    if path.symlink_metadata().is_ok() {
        return Err(Code::InvalidOption.says(format!(
            "--report-dir {} already exists; the run makes it, so name a new one",
            given.display()
        )));
    }
    paths::absolute("--report-dir", &resolved)
}

fn set_config(request: &mut Request, name: String) -> Result<(), Error> {
    let path = Path::new(&request.root).join(&name);
    request.config_sha256 = Some(read::digest(&path).map_err(Error::reading("--config", &path))?);
    request.config = Some(name);
    Ok(())
}

fn tools(recipe: &Recipe, flags: &[String], root: &Path, observer: Observer) -> Result<Tools, Error> {
    let mut paths: BTreeMap<&str, PathBuf> =
        recipe.tools.iter().filter_map(|name| Some((name.as_str(), programs::find(name, root)?))).collect();
    for flag in flags {
        let named = flag.split_once('=').map(|(name, path)| (name, path.into()));
        let found = named.or_else(|| Some((flag, programs::find(flag, root)?)));
        paths.extend([found.ok_or_else(|| {
            Code::InvalidOption.says(format!("--tool {flag} is not on PATH; write it as NAME=PATH"))
        })?]);
    }
    for name in recipe.tools.iter().filter(|name| !paths.contains_key(name.as_str())) {
        observer(
            Concern::MissingProgram
                .warns(format!("{name} is not on PATH; install it, or draft again with --tool {name}=PATH")),
        );
    }
    paths.into_iter().map(|(name, path)| Ok((name.into(), programs::pin("--tool", &path)?))).collect()
}

fn environment(recipe: &Recipe, flags: &[String]) -> Result<BTreeMap<String, String>, Error> {
    let carried = recipe
        .variables
        .iter()
        .filter_map(|(name, folder)| Some(Ok((name.clone(), programs::variable(name, folder.as_deref())?))));
    let given = flags.iter().map(|flag| match flag.split_once('=') {
        Some((name, value)) => Ok((name.into(), value.into())),
        None => match programs::variable(flag, None) {
            Some(value) => Ok((flag.clone(), value)),
            None => Err(Code::InvalidOption.says(format!("--env {flag} is not set; write it as NAME=VALUE"))),
        },
    });
    carried.chain(given).collect()
}

/// Writes the request, and its tools file beside the report folder.
fn deliver(request: Request, executable: Option<Tool>, out: Option<PathBuf>) -> Result<Drafted, Error> {
    let tools =
        (!request.tools.is_empty()).then(|| PathBuf::from(format!("{}.tools.json", request.report_dir)));
    if let Some(path) = &tools {
        let text = json(&request.tools)?;
        let written =
            fs::create_dir_all(paths::folder_of(path)).and_then(|()| write::replace(path, text.as_bytes()));
        written.map_err(Error::writing("the tools file", path))?;
    }
    let text = json(&request)?;
    out.iter().try_for_each(|path| write::over_its_like("--out", path, text.as_bytes(), REQUEST_START))?;
    Ok(Drafted {
        request: text,
        pinned_files: request.input_files.len(),
        report_dir: request.report_dir,
        executable,
        tools,
    })
}

fn json(document: &impl Serialize) -> Result<String, Error> {
    Ok(serde_json::to_string_pretty(document).map_err(|error| Error::internal(error.to_string()))? + "\n")
}
