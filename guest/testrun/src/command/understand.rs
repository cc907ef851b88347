//! Peels a command until a profile recognises what is left.

use std::{collections::BTreeMap, io, path::Path};

use probate_protocol::{
    testrun::{
        Answer,
        command::{Ask, GIT, MAX_RUNNERS, SHELL, Understood},
        request::{Command, Part},
    },
    wire::Channel,
};

use super::{
    packages::{self, Package, Task},
    shell::{self, assignment},
    surroundings::{Surroundings, file_name},
    wrappers,
};
use crate::{
    catalogue,
    families::python::nearest,
    profile::{Field, Profile},
    request::tidy,
    runners::PROFILES,
};

/// Scripts that call scripts. More is a circle.
const MAX_DEPTH: usize = 12;
/// These change the shell that the later commands of a script run in.
const STATEFUL: [&str; 7] = ["cd", "export", "source", ".", "set", "unset", "pushd"];

/// A command that ends in a runner.
struct Found {
    profile: &'static Profile,
    /// The executable, then what comes before the profile's own arguments.
    start: Vec<String>,
    arguments: Vec<String>,
    environment: BTreeMap<String, String>,
    tools: Vec<(String, String)>,
    outputs: Vec<String>,
    command: Command,
}

/// Without `typed`, the project's own test script is meant.
pub fn serve(
    typed: Option<Vec<String>>,
    root: String,
    inherit: bool,
    part: Option<u32>,
    host: &mut Channel,
) -> io::Result<()> {
    let mut surroundings = Surroundings::through(root, host);
    let has_script = |it: Option<Package>| it.is_some_and(|package| package.scripts.contains_key("test"));
    let understood = match typed {
        Some(typed) => understand(typed, inherit, part, &mut surroundings),
        None if Package::read(&mut surroundings).is_ok_and(has_script) => {
            understand(vec!["npm".into(), "test".into()], inherit, part, &mut surroundings)
                .and_then(fit_for_request)
        }
        None => Err(nearest::unfollowed(&mut surroundings).unwrap_or_default()),
    };
    drop(surroundings);
    host.send(&Ask::Done(Box::new(understood)), &[])
}

/// Where a request's `arguments` have rules of their own, a script's flags cannot be taken over.
pub(super) fn fit_for_request(script: Understood) -> Answer<Understood> {
    if script.arguments.is_empty() || !catalogue::find(&script.runner)?.fields.contains(&Field::Arguments) {
        return Ok(script);
    }
    Err(format!("for its `{}`, end this command with `-- npm test`", script.arguments.join(" ")))
}

pub(super) fn understand(
    typed: Vec<String>,
    inherit: bool,
    part: Option<u32>,
    surroundings: &mut Surroundings,
) -> Answer<Understood> {
    let all = peel(&typed, 0, surroundings)?;
    if all.is_empty() {
        return Err(not_understood(&typed, surroundings));
    }
    let found = choose(all, part)?;
    let Found { profile, mut start, arguments, mut environment, tools, mut outputs, command } = found;
    let line = profile.command.as_ref().ok_or("the runner takes no command")?;
    for name in line.steering.iter().filter(|_| inherit) {
        if let Some(value) = surroundings.variable(name) {
            environment.entry(name.to_string()).or_insert(value);
        }
    }
    outputs.extend(line.outputs.iter().map(|it| it.to_string()));
    // As in `probate test -- pytest | tee test.log`.
    outputs.extend(surroundings.names(".").into_iter().filter(|name| name.ends_with(".log")));
    let parsed = [&arguments, &surroundings.configured_arguments].map(|words| line.flags.parse(words));
    for argument in parsed.iter().flatten().filter(|it| it.is(line.flags.writing)) {
        // Such as `xml:coverage.xml`.
        let path = tidy(argument.value.as_deref().unwrap_or_default().rsplit(':').next().unwrap_or_default());
        let name = path.strip_prefix(&format!("{}/", surroundings.root)).unwrap_or(&path);
        outputs.extend([name.into(), format!("{name}/*")]);
    }
    let mut tools: BTreeMap<_, _> = tools.into_iter().filter(|(_, path)| path.starts_with('/')).collect();
    surroundings.wrapper_finds_programs = false;
    surroundings.path_first.clear();
    if !command.before.is_empty() || !command.after.is_empty() {
        tools.insert(SHELL.into(), surroundings.program("sh")?);
    }
    let root = surroundings.root.clone();
    let depth = Path::new(&root)
        .ancestors()
        .position(|it| surroundings.target(&it.join(".git").display().to_string()).is_some());
    if depth.is_some() {
        tools.extend(surroundings.find("git").map(|path| (GIT.into(), path)));
    }
    let executable = start.remove(0);
    let in_subfolder = depth.is_some_and(|depth| depth > 0);
    let command = Command { typed, leading: start, outputs, in_subfolder, ..command };
    Ok(Understood { runner: profile.id.into(), executable, arguments, environment, tools, command })
}

/// One of a command's runners, if all of them can be run.
fn choose(all: Vec<Found>, part: Option<u32>) -> Answer<Found> {
    for found in &all {
        found.profile.command.iter().try_for_each(|line| line.flags.check(&found.arguments))?;
    }
    let count = all.len() as u32;
    if count > 1 && part.is_none() {
        let each: Vec<_> = all.iter().map(|found| found.profile.id).collect();
        return Err(format!(
            "the script starts {count} runners ({}), and this needs one. Type that runner's own command",
            each.join(", ")
        ));
    }
    let index = part.unwrap_or(1);
    let chosen = (1..).zip(all).find(|(at, _)| *at == index);
    let (_, mut found) = chosen.ok_or("the package's scripts changed during the run")?;
    found.command.part = (count > 1).then_some(Part { index, count });
    Ok(found)
}

/// The runners that the words lead to, in order.
fn peel(words: &[String], depth: usize, surroundings: &mut Surroundings) -> Answer<Vec<Found>> {
    let Some(first) = words.first() else { return Ok(Vec::new()) };
    if depth > MAX_DEPTH {
        return Err("the package's scripts call each other in a circle".into());
    }
    if let Some((name, value)) = assignment(first) {
        surroundings.assigned.push((name.into(), value.into()));
        let found = peel(&words[1..], depth, surroundings);
        surroundings.assigned.pop();
        let mut found = found?;
        for found in &mut found {
            found.environment.entry(name.into()).or_insert(value.into());
            for step in found.command.before.iter_mut().chain(&mut found.command.after) {
                step.insert_str(0, &format!("export {name}={}; ", shell::quoted(value)));
            }
        }
        return Ok(found);
    }
    if matches!(file_name(first), "env" | "cross-env" | "exec") {
        return peel(&words[1..], depth, surroundings);
    }
    if let Some((wrapper, own)) = wrappers::find(words) {
        // `uv run -m` is short for this.
        if matches!(words[own - 1].as_str(), "-m" | "--module") {
            let spelled = [&words[..own - 1], &["python".into(), "-m".into()], &words[own..]].concat();
            return peel(&spelled, depth + 1, surroundings);
        }
        let program = surroundings.program(first);
        let outer = surroundings.wrapper_finds_programs;
        surroundings.wrapper_finds_programs |= wrapper.finds_programs;
        let found = peel(&words[own..], depth + 1, surroundings);
        surroundings.wrapper_finds_programs = outer;
        let mut found = found?;
        // Each would be measured apart, and then miss a threshold that they meet together.
        if found.len() > 1 && !wrapper.finds_programs {
            return Err(format!(
                "`{first}` measures {} runners at once; type one runner's command",
                found.len()
            ));
        }
        for found in &mut found {
            found.tools.push((file_name(&found.start[0]).into(), found.start[0].clone()));
            found.start = [&[program.clone()?], &words[1..own], &found.start].concat();
            found.outputs.extend(wrapper.outputs.iter().map(|it| it.to_string()));
        }
        return Ok(found);
    }
    if let Some(task) = packages::task(words, surroundings)? {
        surroundings.path_first = packages::program_folders(surroundings);
        let node_options = packages::node_options(first, surroundings)?;
        let outer = surroundings.assigned.len();
        surroundings.assigned.extend(node_options.clone());
        let mut found = match task {
            Task::Opaque(why) if depth == 0 => return Err(why),
            Task::Opaque(_) => Vec::new(),
            Task::Program(words) => peel(&words, depth + 1, surroundings)?,
            Task::Scripts { names, added, hooks } => scripts(&names, &added, hooks, depth, surroundings)?,
        };
        surroundings.assigned.truncate(outer);
        for found in &mut found {
            found.command.path_first = surroundings.path_first.clone();
            if let Some((name, value)) = node_options.clone() {
                found.environment.entry(name).or_insert(value);
            }
        }
        return Ok(found);
    }
    for profile in PROFILES {
        let Some(line) = &profile.command else { continue };
        if let Some(start) = (line.recognise)(words, surroundings)? {
            return Ok(vec![Found {
                profile,
                start: [vec![start.program.clone()], start.leading].concat(),
                arguments: start.arguments,
                environment: BTreeMap::new(),
                tools: start.tools,
                outputs: Vec::new(),
                command: Command { program: start.program, ..Command::default() },
            }]);
        }
    }
    Ok(Vec::new())
}

/// A command of the scripts that is no runner becomes a step of the next runner, or else of the last. Of a step, only
/// the exit status is seen.
fn scripts(
    names: &[String],
    added: &[String],
    hooks: bool,
    depth: usize,
    surroundings: &mut Surroundings,
) -> Answer<Vec<Found>> {
    let package = Package::read(surroundings)?.unwrap_or_default();
    let (mut before, mut found) = (Vec::new(), Vec::<Found>::new());
    let mut stateful = None;
    for (name, when) in names.iter().flat_map(|name| ["pre", "", "post"].map(|when| (name, when))) {
        let script = package.scripts.get(&format!("{when}{name}")).filter(|_| hooks || when.is_empty());
        let Some(mut script) = script.cloned() else { continue };
        added
            .iter()
            .filter(|_| when.is_empty())
            .for_each(|word| script += &format!(" {}", shell::quoted(word)));
        // A hook is one step however it is written, unless it holds the runner.
        let commands = match shell::commands(&script) {
            Ok(commands) => commands,
            Err(why) if holds_runner(&script, depth, surroundings) => {
                return Err(format!("{why}; type the runner's own command"));
            }
            Err(_) => vec![script.as_str()],
        };
        let (mut parsed, mut exported, mut exports) = (Vec::new(), Vec::new(), String::new());
        let outer = surroundings.assigned.len();
        surroundings.assigned.extend(package.variables(&format!("{when}{name}")));
        for text in commands {
            let shell::Words { words, beyond } = shell::words(text, surroundings);
            if let Some(assignments) = shell::exported(&words).filter(|_| beyond.is_none()) {
                surroundings.assigned.extend(assignments);
                exported.extend_from_slice(&words[1..]);
                exports += &format!("{text}; ");
                continue;
            }
            let inner = peel(&[&exported[..], &words].concat(), depth + 1, surroundings)?;
            if let Some(sign) = beyond.filter(|_| !inner.is_empty()) {
                return Err(format!(
                    "`{text}` needs a shell for its `{sign}`; type the runner's own command without it"
                ));
            }
            let is_stateful = words.first().is_some_and(|it| STATEFUL.contains(&it.as_str()));
            let is_stateful = is_stateful || words.iter().all(|word| assignment(word).is_some());
            parsed.push((format!("{exports}{text}"), inner, is_stateful));
        }
        surroundings.assigned.truncate(outer);
        if parsed.iter().all(|(_, inner, _)| inner.is_empty()) {
            parsed = vec![(script.clone(), Vec::new(), false)];
        }
        for (text, inner, is_stateful) in parsed {
            stateful = stateful.or(is_stateful.then(|| text.clone()));
            if inner.is_empty() {
                before.push(text);
            }
            for mut inner in inner {
                inner.command.before.splice(..0, before.drain(..));
                if inner.command.script_variables.is_empty() {
                    inner.command.script_variables = package.variables(&format!("{when}{name}"));
                }
                found.push(inner);
            }
            if found.len() > MAX_RUNNERS {
                return Err(format!("the scripts start more than {MAX_RUNNERS} runners"));
            }
        }
    }
    if let Some(last) = found.last_mut() {
        last.command.after.extend(before);
    }
    match stateful {
        Some(text) => Err(format!(
            "the script's `{text}` changes the shell; do that yourself, and type the runner's command"
        )),
        None => Ok(found),
    }
}

/// Whether any part of a script that is not understood as a whole starts a runner.
fn holds_runner(script: &str, depth: usize, surroundings: &mut Surroundings) -> bool {
    script.split([';', '\n', '&', '|']).any(|part| {
        let words = shell::words(part, surroundings).words;
        peel(&words, depth + 1, surroundings).map_or(true, |found| !found.is_empty())
    })
}

/// The refusal names the nearest thing that would work.
fn not_understood(typed: &[String], surroundings: &mut Surroundings) -> String {
    let shown = typed.iter().map(|word| shell::quoted(word)).collect::<Vec<_>>().join(" ");
    let lines = PROFILES.iter().filter_map(|profile| Some((*profile, profile.command.as_ref()?.example)));
    let names = surroundings.names(".");
    let is_named = |example: &str| {
        let is_like = |part: &str| {
            typed.iter().any(|word| word != "test" && part.len() > 1 && is_near(file_name(word), part))
        };
        example
            .split(' ')
            .filter(|part| !matches!(*part, "test" | "tests" | "run" | "exec" | "npx" | "python"))
            .any(is_like)
    };
    let mut is_signed = |profile: &Profile| {
        let mut signs = profile.drafting.signs.iter().filter(|(name, _)| names.iter().any(|it| it == name));
        signs.any(|(name, text)| surroundings.text(name).is_some_and(|it| it.contains(text)))
    };
    let mut near: Vec<_> = lines.clone().filter(|(_, example)| is_named(example)).collect();
    if near.is_empty() {
        near = lines.clone().filter(|(profile, _)| is_signed(profile)).collect();
    }
    let script =
        Package::read(surroundings).ok().flatten().and_then(|mut package| package.scripts.remove("test"));
    let script =
        script.filter(|_| typed.first().is_some_and(|it| ["npm", "pnpm", "yarn"].contains(&it.as_str())));
    let leads = script.map(|text| format!(" (the script `test` is `{text}`)")).unwrap_or_default();
    let offer = if let Some(command) = nearest::command(typed, surroundings) {
        format!("Try `probate test -- {command}`")
    } else if near.is_empty() {
        "`probate test runners` lists those that it knows".into()
    } else {
        let each: Vec<_> = near.iter().map(|(_, example)| format!("`probate test -- {example}`")).collect();
        format!("Try {}", each.join(" or "))
    };
    let untyped = PROFILES.iter().filter(|profile| profile.command.is_none() && profile.id != "junit-xml");
    let untyped = untyped.map(|profile| format!("`{}`", profile.id)).collect::<Vec<_>>().join(", ");
    format!(
        "`{shown}` does not lead to a runner that Probate knows{leads}, and nothing was run. {offer}. Any other runner \
         can be run through its report: see `probate test request --runner junit-xml`, or one of {untyped}"
    )
}

/// The same but for one slip of the hand, or two letters that changed places. `make` is no slip for `rake`.
fn is_near(typed: &str, name: &str) -> bool {
    let same_start = typed.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
    if same_start == 0 {
        return false;
    }
    let (typed, name) = (&typed.as_bytes()[same_start..], &name.as_bytes()[same_start..]);
    let same_end = typed.iter().rev().zip(name.iter().rev()).take_while(|(a, b)| a == b).count();
    let (typed, name) = (&typed[..typed.len() - same_end], &name[..name.len() - same_end]);
    typed.len().max(name.len()) <= 1 || typed.len() == 2 && typed.iter().eq(name.iter().rev())
}
