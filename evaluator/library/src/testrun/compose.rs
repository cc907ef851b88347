//! Puts a request together: from the options, what the judge makes of a command, and the project's files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use probate_protocol::{
    Sha256,
    testrun::{
        Job, Recipe,
        command::Understood,
        request::{Request, Shard, Tool, Tools},
    },
};
use probate_sandbox::judge::Judge;

use super::{ask::ask, programs, recognise, understand::understand};
use crate::{
    error::{Code, Error},
    event::{Concern, Observer},
    files::{
        paths,
        project::{self, Entry, Inputs},
        read,
    },
    options::TestRequest,
};

pub fn root(given: &Path) -> Result<PathBuf, Error> {
    given.join(".").canonicalize().map_err(Error::reading("--root", given))
}

/// `None` if the options have no command.
pub fn typed(
    judge: &mut Judge,
    options: &TestRequest,
    root: &Path,
    part: Option<u32>,
) -> Result<Option<Understood>, Error> {
    let (typed, inherit) = (options.command.clone(), !options.typed.hermetic);
    let job = Job::Understand { typed, root: paths::absolute("--root", root)?, inherit, part };
    let understood = (!options.command.is_empty()).then(|| understand(judge, job, root)).transpose()?;
    understood.transpose().map_err(|why| Code::InvalidInput.says(why))
}

/// What git does not ignore, which includes all that it tracks.
pub fn checkout(judge: &mut Judge, root: &Path) -> Result<Vec<Entry>, Error> {
    let mut entries = project::walk(root)?;
    if let Some((index, folder)) = project::git_index(root) {
        project::add_ignored(root, &mut entries, ask(judge, Job::Tracked { folder }, &[&index])?.0);
    }
    Ok(entries)
}

/// The request, and the executable that it suggests.
pub fn compose(
    judge: &mut Judge,
    options: TestRequest,
    observer: Observer,
) -> Result<(Request, Option<Tool>), Error> {
    let opened = options.typed.writes.clone();
    compose_part(judge, options, None, opened, observer)
}

/// The same, where the command may start many runners: `part` says which is meant. Of the places that the run writes, a
/// confined one gets only those in `opened`, which are the operator's: a project cannot widen its own confinement.
pub fn compose_part(
    judge: &mut Judge,
    options: TestRequest,
    part: Option<u32>,
    opened: Vec<String>,
    observer: Observer,
) -> Result<(Request, Option<Tool>), Error> {
    let root = root(&options.root)?;
    let report_dir = report_dir(&options.report_dir, &root)?;
    let understood = typed(judge, &options, &root, part)?;
    let entries = if understood.is_some() { checkout(judge, &root)? } else { project::walk(&root)? };
    let runner = understood.as_ref().map(|it| it.runner.clone()).or(options.runner);
    let runner = runner.map_or_else(|| recognise::runner(judge, &root, &entries, observer), Ok)?;
    let (mut recipe, _): (Recipe, _) = ask(judge, Job::Recipe { runner: runner.clone() }, &[])?;
    let found = (understood.as_ref().map(|it| it.executable.clone().into()))
        .or(options.executable)
        .or_else(|| recipe.executables.iter().find_map(|name| programs::find(name, &root)));
    let executable = found.map(|path| programs::pin("--executable", &path)).transpose()?;

    let inherit = understood.is_some() && !options.typed.hermetic;
    if inherit {
        // Both are for an empty world.
        (recipe.tools, recipe.variables) = Default::default();
    }
    let shard = |it: crate::options::Shard| Shard {
        index: it.index,
        count: it.count,
        assigned: BTreeMap::new(),
        listing: false,
    };
    let mut request = Request {
        root: paths::absolute("--root", &root)?,
        report_dir,
        timeout_seconds: options.timeout.unwrap_or(TestRequest::DEFAULT_TIMEOUT),
        tools: tools(&recipe, &options.tool, &root, observer)?,
        environment: environment(&recipe, &options.env)?,
        runner,
        selectors: options.selector,
        expected_tests: options.expect,
        arguments: options.arg,
        report_files: options.report_file,
        project: options.project,
        target: options.target,
        confine: options.confine,
        writes: if options.confine { opened } else { Vec::new() },
        strict: options.strict,
        inherit,
        shard: options.typed.shard.map(shard),
        ..Request::default()
    };
    let names = options.typed.writes.iter().map(|name| {
        let name = Path::new(name).strip_prefix(&root).ok().and_then(Path::to_str).unwrap_or(name);
        name.trim_start_matches("./").trim_end_matches('/')
    });
    let named: Vec<_> = names.flat_map(|name| [name.into(), format!("{name}/*")]).collect();
    match understood {
        Some(understood) => take_command(&mut request, understood, &named)?,
        None => take_script(judge, &mut request, &root, observer)?,
    }
    if let Some(config) = options.config {
        set_config(&mut request, config)?;
    }

    let written = request.command.as_ref().map(|command| command.outputs.clone());
    let written = written.or((!named.is_empty()).then_some(named));
    let mut inputs = Inputs::new(&root, options.out.as_deref(), written.as_deref());
    inputs.pin_all(&entries, &recipe.configuration)?;
    // What the operator names, and what the runner looks for by name, is pinned whatever else is said of it.
    inputs.written = None;
    for given in &options.typed.pin {
        pin_named(&mut request, &mut inputs, given)?;
    }
    pin_watched(judge, &mut request, &mut inputs, executable.clone(), observer)?;
    request.input_files = inputs.pins;
    if executable.is_none() {
        let sought = recipe.executables.last().map_or(String::new(), |name| format!(", {name},"));
        observer(Concern::MissingProgram.warns(format!(
            "the runner{sought} was not found; install or build it, and draft again with \
             --executable PATH to have it hashed"
        )));
    }
    Ok((request, executable))
}

fn take_command(request: &mut Request, understood: Understood, written: &[String]) -> Result<(), Error> {
    let Understood { arguments, environment, tools, mut command, .. } = understood;
    for (name, path) in tools {
        request.tools.insert(name, programs::pin("the program", path.as_ref())?);
    }
    command.outputs.extend_from_slice(written);
    request.environment.extend(environment);
    (request.arguments, request.command) = (arguments, Some(command));
    Ok(())
}

/// Without the flags of the package's test script, the draft would be of another suite than the project's.
fn take_script(
    judge: &mut Judge,
    request: &mut Request,
    root: &Path,
    observer: Observer,
) -> Result<(), Error> {
    let job = Job::UnderstandScript { root: request.root.clone() };
    let say = |message: String| observer(Concern::TestScript.warns(message));
    match understand(judge, job, root)? {
        Ok(script) if script.runner == request.runner => {
            let command = &script.command;
            let is_free = request.selectors.is_empty() && request.arguments.is_empty();
            let flags = script.arguments.join(" ");
            if !command.leading.is_empty() || !command.before.is_empty() || !command.after.is_empty() {
                say("the test script does more than start the runner; for all of it, end this command with `-- npm test`".into());
            }
            if !flags.is_empty() {
                let fate =
                    if is_free { "are in this draft" } else { "are left out, since the draft has its own" };
                say(format!("the arguments of the test script, `{flags}`, {fate}"));
            }
            request.arguments.extend(script.arguments.into_iter().filter(|_| is_free));
            for (name, value) in script.environment {
                request.environment.entry(name).or_insert(value);
            }
        }
        Err(why) if !why.is_empty() => {
            say(format!("this draft does not follow the package's test script: {why}"))
        }
        _ => {}
    }
    Ok(())
}

fn pin_named(request: &mut Request, inputs: &mut Inputs, given: &Path) -> Result<(), Error> {
    let path = given.canonicalize().map_err(Error::reading("--pin", given))?;
    let walk = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
    walk.filter(|entry| entry.path().is_file())
        .try_for_each(|entry| pin_anywhere(request, inputs, entry.path()))
}

fn pin_anywhere(request: &mut Request, inputs: &mut Inputs, path: &Path) -> Result<(), Error> {
    if path.starts_with(inputs.root) {
        return inputs.pin(path);
    }
    let Tool { executable, sha256 } = programs::pin("the file", path)?;
    request.outside_files.insert(executable, sha256);
    Ok(())
}

/// Pins the files that the runner loads if they exist.
fn pin_watched(
    judge: &mut Judge,
    request: &mut Request,
    inputs: &mut Inputs,
    executable: Option<Tool>,
    observer: Observer,
) -> Result<(), Error> {
    let executable = executable.unwrap_or(Tool { executable: "/unchosen".into(), sha256: Sha256::of(b"") });
    // Its units are not dealt yet.
    let shard = request.shard.clone().map(|shard| Shard { listing: true, ..shard });
    let draft = Request { input_files: inputs.pins.clone(), shard, ..request.clone() };
    let (watched, _): (Vec<String>, _) =
        ask(judge, Job::Draft { request: Box::new(draft), executable }, &[])?;
    let root = inputs.root;
    for name in watched.into_iter().filter(|name| root.join(name).is_file()) {
        if root.join(&name).starts_with(root) || request.command.is_some() {
            pin_anywhere(request, inputs, &root.join(&name))?;
        } else if request.config.is_none() && name.contains("/config") {
            set_config(request, name)?;
        } else if request.config.as_ref() != Some(&name) {
            observer(
                Concern::UnpinnedFile
                    .warns(format!("the runner will load {name}, which this request cannot pin")),
            );
        }
    }
    Ok(())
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
