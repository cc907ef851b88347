//! How people start Node, and the runners that it runs.

use probate_protocol::testrun::{Answer, request::Request};

use crate::command::{Flags, Start, Surroundings, file_name};

pub const WATCHES: &str = "it would never end; leave it out";
pub const RUNS_NOTHING: &str = "it runs no test";
pub const WAITS: &str = "it waits for a debugger";
pub const STEERING: &[&str] = &["NODE_OPTIONS", "NODE_PATH"];

/// Node's own, and so those of `node --test`.
pub const FLAGS: Flags = Flags {
    valued: &[
        "-r",
        "--require",
        "--import",
        "--loader",
        "--experimental-loader",
        "-C",
        "--conditions",
        "--env-file",
        "--env-file-if-exists",
        "--disable-warning",
        "--unhandled-rejections",
        "--experimental-config-file",
        "--experimental-default-type",
        "--experimental-specifier-resolution",
        "--dns-result-order",
        "--tsconfig",
        "--test-concurrency",
        "--test-timeout",
        "--test-reporter",
        "--test-reporter-destination",
        "--test-name-pattern",
        "--test-skip-pattern",
        "--experimental-test-tag-filter",
        "--test-shard",
        "--test-global-setup",
        "--test-isolation",
        "--experimental-test-isolation",
        "--test-random-seed",
        "--test-rerun-failures",
        "--test-coverage-include",
        "--test-coverage-exclude",
        "--test-coverage-lines",
        "--test-coverage-branches",
        "--test-coverage-functions",
    ],
    selecting: &[
        "--test-name-pattern",
        "--test-skip-pattern",
        "--experimental-test-tag-filter",
        "--test-shard",
        "--test-only",
    ],
    writing: &["--test-reporter-destination"],
    refused: &[
        ("--watch", WATCHES),
        ("--inspect-brk", WAITS),
        ("--inspect-wait", WAITS),
        ("--test-rerun-failures", "it reports a test as passed that an earlier run passed; leave it out"),
    ],
    clusters: false,
};

/// For `node [FLAGS] FILE...`: the flags, and the rest.
pub fn after_node<'a>(words: &'a [String], programs: &[&str]) -> Option<(&'a [String], &'a [String])> {
    let (_, rest) = words.split_first().filter(|(program, _)| programs.contains(&file_name(program)))?;
    let flags = FLAGS.parse(rest).into_iter().take_while(|argument| argument.flag.is_some());
    rest.split_at_checked(flags.map(|argument| argument.words.len()).sum())
}

/// A runner that is one of the files `names`, whether it is started itself or handed to Node.
pub fn packaged(names: &[&str], words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let (flags, rest) =
        after_node(words, &["node", "nodejs"]).map_or((None, words), |(flags, rest)| (Some(flags), rest));
    let Some((script, arguments)) =
        rest.split_first().filter(|(script, _)| names.contains(&file_name(script)))
    else {
        return Ok(None);
    };
    let arguments = arguments.to_vec();
    let Some(flags) = flags else {
        let tools = surroundings.find("node").map(|node| ("node".into(), node)).into_iter().collect();
        return Ok(Some(Start {
            program: surroundings.program(script)?,
            leading: Vec::new(),
            arguments,
            tools,
        }));
    };
    FLAGS.check(flags)?;
    let target = surroundings.target(script).or_else(|| surroundings.target(&format!("{script}.js")));
    let target = target.ok_or_else(|| format!("there is no {script}; install the project's dependencies"))?;
    let leading = [flags, std::slice::from_ref(script)].concat();
    Ok(Some(Start {
        program: surroundings.program(&words[0])?,
        leading,
        arguments,
        tools: vec![(names[0].into(), target)],
    }))
}

/// `PROGRAM test ...`, for a runtime that has its runner built in.
pub fn built_in(name: &str, words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    match words {
        [program, test, arguments @ ..] if file_name(program) == name && test == "test" => {
            let program = surroundings.program(program)?;
            Ok(Some(Start { program, arguments: arguments.into(), ..Start::default() }))
        }
        _ => Ok(None),
    }
}

/// Whether the request's arguments have one of these flags.
pub fn has_flag(request: &Request, flags: &Flags, names: &[&str]) -> bool {
    flags.parse(&request.arguments).iter().any(|argument| argument.is(names))
}

/// The values that the request's arguments give to these flags.
pub fn values_of(request: &Request, flags: &Flags, names: &[&str]) -> Vec<String> {
    flags.parse(&request.arguments).into_iter().filter(|it| it.is(names)).filter_map(|it| it.value).collect()
}
