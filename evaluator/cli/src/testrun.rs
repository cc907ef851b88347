//! What `probate test` says, and the command that comes next.

use std::{
    io::{self, Write},
    path::Path,
    time::Duration,
};

use probate_library::{
    command::Command as _,
    event::Event,
    options::{Programs, Test, TestPlan, TestProfiles, TestRequest, TestRun, TestRunners},
    outcome::{Drafted, Planned, Tested},
};
use probate_protocol::{exit::Exit, terminal::escape_controls};

use crate::{
    flags::testrun::{Command, Testing},
    progress::watch,
    stream::Stream,
    terminal::{Failure, defuse_log_commands, print_document, tell},
};

pub fn run(Testing { step, typed }: Testing) -> Result<Exit, Failure> {
    let Some(step) = step else { return run_typed(typed.into()) };
    match step {
        Command::Runners { json: true } => print_document(&watch(TestProfiles {})?).map(|()| Exit::Pass),
        Command::Runners { json: false } => print_document(&watch(TestRunners {})?).map(|()| Exit::Pass),
        Command::Request(flags) => request((*flags).into()).map(|()| Exit::Pass),
        Command::Plan(flags) => plan(&flags.into()).map(|()| Exit::Pass),
        Command::Run(flags) => run_plan(&flags.into()),
    }
}

fn run_typed(options: Test) -> Result<Exit, Failure> {
    let stream = Stream::start(Duration::from_secs(options.timeout.unwrap_or(Test::DEFAULT_TIMEOUT)));
    let tested = options.run_here(&|event| match event {
        Event::Printed { is_stderr, bytes } => stream.pass(is_stderr, bytes),
        Event::Stopped => stream.lose_patience(),
        Event::Suite { name } => stream.say(false, &format!("== {}\n", escape_controls(&name))),
        Event::Comparing { step } => stream.say(false, &format!("== {}\n", escape_controls(&step))),
        Event::SuiteJudged { summary } => stream.say(false, &format!("\n{summary}\n")),
        Event::Warning { message, .. } => {
            stream.say(true, &format!("warning: {}\n", escape_controls(&message)))
        }
        _ => {}
    });
    if let Ok(Tested { summary, report_dir, .. }) = &tested {
        stream.say(false, &format!("\n{summary}Evidence: {}\n", escape_controls(report_dir)));
    }
    stream.finish();
    let Tested { exit, reports, .. } = tested?;
    reports?;
    Ok(exit)
}

fn request(options: TestRequest) -> Result<(), Failure> {
    let out = options.out.clone();
    let Drafted { request, pinned_files, report_dir, executable, tools, .. } = watch(options)?;
    if out.is_none() {
        print_document(&request)?;
    }
    let saved = out.or_else(|| Path::new("/dev/stdout").canonicalize().ok().filter(|path| path.is_file()));
    let flags = match executable {
        Some(tool) => {
            flags_for(&Programs { executable: tool.executable.into(), executable_sha256: tool.sha256, tools })
        }
        None => format!("--executable PATH --executable-sha256 HEX{}", tools_flag(tools.as_deref())),
    };
    let beside = Path::new(&report_dir).parent().is_some_and(Path::is_dir);
    tell(&format!(
        "Pinned files: {pinned_files}. {}:\n  probate test plan --request {} {flags} --out {}\n",
        if saved.is_some() {
            "Check the executable, then plan"
        } else {
            "Save this as request.json, check the executable, then plan"
        },
        quoted(saved.unwrap_or("request.json".into())),
        quoted(if beside { format!("{report_dir}.plan.json") } else { "plan.json".into() }),
    ));
    Ok(())
}

fn plan(options: &TestPlan) -> Result<(), Failure> {
    let Planned { digest, display, report_dir, .. } = watch(options.clone())?;
    let report_dir = Path::new(&report_dir);
    let existing =
        report_dir.ancestors().find(|path| path.parent().is_some_and(Path::is_dir)).unwrap_or(report_dir);
    tell(&format!(
        "{display}\nIf you trust this project and approve this plan, run it:\n  \
         probate test run --plan {} --approve {digest} {} --experimental --trusted-local --out {}\n\n\
         planSha256: {digest}\n",
        quoted(&options.out),
        flags_for(&options.programs),
        quoted(format!("{}.receipt.json", existing.display())),
    ));
    Ok(())
}

fn run_plan(options: &TestRun) -> Result<Exit, Failure> {
    let Tested { exit, summary, report_dir, reports, .. } = watch(options.clone())?;
    let (receipt, output) = (escape_controls(&options.out.to_string_lossy()), escape_controls(&report_dir));
    let text = defuse_log_commands(&format!("{summary}Receipt: {receipt}\nOutput:  {output}\n"));
    if io::stdout().write_all(text.as_bytes()).is_err() {
        tell("warning: the summary could not be printed; the receipt holds the verdict\n");
    }
    reports?;
    Ok(exit)
}

fn flags_for(Programs { executable, executable_sha256, tools }: &Programs) -> String {
    format!(
        "--executable {} --executable-sha256 {executable_sha256}{}",
        quoted(executable),
        tools_flag(tools.as_deref())
    )
}

fn tools_flag(tools: Option<&Path>) -> String {
    tools.map(|path| format!(" --tools {}", quoted(path))).unwrap_or_default()
}

/// A path as one word of a shell command, which is never taken for a flag and never acts on the terminal.
fn quoted(path: impl AsRef<Path>) -> String {
    let text = path.as_ref().to_string_lossy();
    let text = if text.starts_with('-') { format!("./{text}").into() } else { text };
    if escape_controls(&text) == text {
        return shlex::try_quote(&text).unwrap_or_default().into();
    }
    format!("$'{}'", text.as_bytes().escape_ascii())
}
