//! `probate test request` drafts a request. It only suggests programs: the operator chooses them at `plan`.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use probate_protocol::{
    Sha256,
    terminal::escape_controls,
    testrun::{
        Job, Recipe,
        request::{Request, Tool, Tools},
    },
};
use serde::Serialize;

use super::{
    Programs, ask, files,
    inputs::{self, Inputs},
    print, programs, quoted, recognise, refused, tell,
};
use crate::{Error, sandbox::Judge};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// One of the ids that `probate test runners` lists [default: the one that the project's files show]
    #[arg(long, value_name = "ID")]
    runner: Option<String>,
    /// The project's folder
    #[arg(long, value_name = "DIR")]
    root: PathBuf,
    /// A new folder outside the root, which the run will make for its reports and output
    #[arg(long, value_name = "DIR")]
    report_dir: PathBuf,
    /// Write the request here, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The executable to suggest [default: the project's own, or the one on PATH]
    #[arg(long, value_name = "PATH")]
    executable: Option<PathBuf>,
    /// A program that the tests start, to pin and put on their PATH (repeatable)
    #[arg(long, value_name = "NAME[=PATH]")]
    tool: Vec<String>,
    /// A variable for the run; without a value, yours is taken (repeatable)
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// What to run, in the runner's own terms (repeatable) [default: everything]
    #[arg(long, value_name = "SELECTOR")]
    selector: Vec<String>,
    /// The identity of a test that must be present, and not skipped (repeatable)
    #[arg(long, value_name = "ID")]
    expect: Vec<String>,
    /// For junit-xml and tap: one argument of the executable (repeatable)
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    arg: Vec<String>,
    /// For junit-xml and tap: where the runner writes a report, as the profile's page says (repeatable)
    #[arg(long, value_name = "NAME")]
    report_file: Vec<String>,
    /// The runner's configuration file, relative to the root
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
    /// The manifest, package or project, as the profile's page says
    #[arg(long)]
    project: Option<String>,
    /// What to build or test, as the profile's page says
    #[arg(long)]
    target: Option<String>,
    /// Run with no network but loopback, and a read-only file system (Linux)
    #[arg(long)]
    confine: bool,
    /// For all phases together, a build included
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    timeout: u64,
}

pub fn draft(args: Args) -> Result<(), Error> {
    let mut judge = Judge::start()?;
    let root = args.root.join(".").canonicalize().map_err(files::fault("--root", &args.root))?;
    let report_dir = report_dir(&args.report_dir, &root)?;
    let paths = inputs::walk(&root)?;
    let runner = args.runner.map_or_else(|| recognise::runner(&mut judge, &root, &paths), Ok)?;
    let (recipe, _): (Recipe, _) = ask(&mut judge, Job::Recipe { runner: runner.clone() }, &[])?;
    let found = args
        .executable
        .clone()
        .or_else(|| recipe.executables.iter().find_map(|name| programs::find(name, &root)));
    let executable = found.map(|path| programs::pin("--executable", &path)).transpose()?;

    let outputs = [Path::new("/dev/stdout"), Path::new("/dev/stderr")].into_iter().chain(args.out.as_deref());
    let outputs = outputs.filter_map(|path| path.metadata().ok()).collect();
    let mut inputs = Inputs { root: &root, outputs, pins: BTreeMap::new() };
    inputs.pin_all(&paths, &recipe.configuration)?;
    let mut request = Request {
        root: files::absolute("--root", &root)?,
        report_dir,
        timeout_seconds: args.timeout,
        tools: tools(&recipe, &args.tool, &root)?,
        environment: environment(&recipe, &args.env)?,
        input_files: inputs.pins.clone(),
        runner,
        selectors: args.selector,
        expected_tests: args.expect,
        arguments: args.arg,
        report_files: args.report_file,
        project: args.project,
        target: args.target,
        confine: args.confine,
        ..Request::default()
    };
    if let Some(config) = args.config {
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
            tell(&format!(
                "warning: the runner will load {}, which this request cannot pin\n",
                escape_controls(&name)
            ));
        }
    }
    request.input_files = inputs.pins;
    deliver(&request, &recipe, executable, args.out)
}

fn report_dir(given: &Path, root: &Path) -> Result<String, Error> {
    let path = PathBuf::from(files::absolute("--report-dir", given)?);
    let resolve = |old: &Path| Some(old.canonicalize().ok()?.join(path.strip_prefix(old).ok()?));
    let resolved = path.ancestors().find_map(resolve).unwrap_or(path.clone());
    if resolved.starts_with(root) {
        return Err(refused(&format!(
            "--report-dir {} is inside the root; name a folder outside it",
            given.display()
        )));
    }
    if path.symlink_metadata().is_ok() {
        return Err(refused(&format!(
            "--report-dir {} already exists; the run makes it, so name a new one",
            given.display()
        )));
    }
    files::absolute("--report-dir", &resolved)
}

fn set_config(request: &mut Request, name: String) -> Result<(), Error> {
    let path = Path::new(&request.root).join(&name);
    request.config_sha256 = Some(files::digest(&path).map_err(files::fault("--config", &path))?);
    request.config = Some(name);
    Ok(())
}

fn tools(recipe: &Recipe, flags: &[String], root: &Path) -> Result<Tools, Error> {
    let mut paths: BTreeMap<&str, PathBuf> =
        recipe.tools.iter().filter_map(|name| Some((name.as_str(), programs::find(name, root)?))).collect();
    for flag in flags {
        let named = flag.split_once('=').map(|(name, path)| (name, path.into()));
        let found = named.or_else(|| Some((flag, programs::find(flag, root)?)));
        paths
            .extend([found
                .ok_or_else(|| refused(&format!("--tool {flag} is not on PATH; write it as NAME=PATH")))?]);
    }
    for name in recipe.tools.iter().filter(|name| !paths.contains_key(name.as_str())) {
        tell(&format!(
            "warning: {name} is not on PATH; install it, or draft again with --tool {name}=PATH\n"
        ));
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
            None => Err(refused(&format!("--env {flag} is not set; write it as NAME=VALUE"))),
        },
    });
    carried.chain(given).collect()
}

/// Writes the request, and its tools file beside the report folder, then prints the next command.
fn deliver(
    request: &Request,
    recipe: &Recipe,
    executable: Option<Tool>,
    out: Option<PathBuf>,
) -> Result<(), Error> {
    let tools =
        (!request.tools.is_empty()).then(|| PathBuf::from(format!("{}.tools.json", request.report_dir)));
    if let Some(path) = &tools {
        let text = json(&request.tools)?;
        let written = fs::create_dir_all(files::folder_of(path)).and_then(|()| files::replace(path, &text));
        written.map_err(files::fault("the tools file", path))?;
    }
    match &out {
        Some(path) => files::write_over("--out", path, &json(request)?, files::is_drafted_request)?,
        None => print(&json(request)?)?,
    }
    let saved = out.or_else(|| Path::new("/dev/stdout").canonicalize().ok().filter(|path| path.is_file()));
    let flags = match executable {
        Some(tool) => {
            Programs { executable: tool.executable.into(), executable_sha256: tool.sha256, tools }.flags()
        }
        None => {
            let sought = recipe.executables.last().map_or(String::new(), |name| format!(", {name},"));
            tell(&format!(
                "warning: the runner{sought} was not found; install or build it, and draft again with \
                 --executable PATH to have it hashed\n"
            ));
            let tools = tools.map(|path| format!(" --tools {}", quoted(path))).unwrap_or_default();
            format!("--executable PATH --executable-sha256 HEX{tools}")
        }
    };
    let beside = Path::new(&request.report_dir).parent().is_some_and(Path::is_dir);
    tell(&format!(
        "Pinned files: {}. {}:\n  probate test plan --request {} {flags} --out {}\n",
        request.input_files.len(),
        if saved.is_some() {
            "Check the executable, then plan"
        } else {
            "Save this as request.json, check the executable, then plan"
        },
        quoted(saved.unwrap_or("request.json".into())),
        quoted(if beside { format!("{}.plan.json", request.report_dir) } else { "plan.json".into() }),
    ));
    Ok(())
}

fn json(document: &impl Serialize) -> Result<Vec<u8>, Error> {
    let text = serde_json::to_string_pretty(document).map_err(|error| Error::Tool(error.to_string()))?;
    Ok((text + "\n").into())
}
