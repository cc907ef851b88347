//! JUnit's console launcher, which serves each library that has an engine for the JUnit Platform.

use probate_protocol::testrun::{Answer, request::Request};

use super::{
    command::{self, CLASS_PATH_FLAGS, CLASS_PATH_VARIABLE, Java, split_path},
    direct::{self, Launch, Layout, Main, folders_among},
    is_unique_id,
};
use crate::{
    command::{Flags, Start, Surroundings, file_name},
    derivation::{Derivation, args},
    findings::Findings,
    profile::CommandLine,
    refusal,
    run::Run,
};

pub const RESTS_ON: &str =
    "a listener that announces the discovered tests before any runs, and marks the end";
/// A row of `unobserved`.
pub const OTHER_KOTLIN: (&str, &str) =
    ("other-source", "whether the compiled classes are those of the pinned Kotlin source");
const SERVICE: &str = "META-INF/services/org.junit.platform.launcher.TestExecutionListener";
/// The classes that the launcher searches unless it is told otherwise.
pub const USUAL_NAMES: &str = r"(.*\.)?Test[^.$]*|[^$]*Tests?";
pub const ALL_NAMES: &str = ".+";
/// A jar that starts so on the class path makes a command that profile's, and not `junit-platform`'s.
const PROFILES_BY_JAR: [(&str, &str); 2] = [("kotest-runner", "kotest"), ("kotlin-test", "kotlin-test")];

const SELECTING: &[&str] = &[
    "-u",
    "--select-uri",
    "-f",
    "--select-file",
    "-d",
    "--select-directory",
    "-o",
    "--select-module",
    "-p",
    "--select-package",
    "-c",
    "--select-class",
    "-m",
    "--select-method",
    "-r",
    "--select-resource",
    "-i",
    "--select-iteration",
    "--uid",
    "--select-unique-id",
    "--select",
    "-N",
    "--exclude-classname",
    "--include-package",
    "--exclude-package",
    "--include-methodname",
    "--exclude-methodname",
    "-t",
    "--include-tag",
    "-T",
    "--exclude-tag",
    "-e",
    "--include-engine",
    "-E",
    "--exclude-engine",
];
const NAMING: [&str; 2] = ["-n", "--include-classname"];
const SCANNING: [&str; 2] = ["--scan-classpath", "--scan-class-path"];
const FLAGS: Flags = Flags {
    valued: &[
        "-cp",
        "-classpath",
        "--class-path",
        "--classpath",
        "-n",
        "--include-classname",
        "--reports-dir",
    ],
    writing: &["--reports-dir"],
    ..Flags::NONE
};

/// Each profile has its own `example` and `recognise`.
pub const COMMAND: CommandLine = CommandLine {
    example: "",
    recognise: |_, _| Ok(None),
    flags: FLAGS,
    steering: &[CLASS_PATH_VARIABLE],
    outputs: &[],
    sharding: None,
    echo: None,
};

/// What sets one profile apart from the others on this launcher.
pub struct Library {
    /// See [`Launch::versioned`].
    pub versioned: &'static str,
    /// The only one to run. Without it, all that are on the class path.
    pub engine: Option<&'static str>,
    /// The names of the classes that are searched.
    pub searched: &'static str,
    /// Its tests are compiled beforehand, and its own jars may lie beside them.
    pub is_prebuilt: bool,
}

pub fn recognise(id: &str, words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    command::recognise(words, surroundings, |java, surroundings| {
        let is_launcher = java.main == "org.junit.platform.console.ConsoleLauncher"
            || file_name(&java.main).starts_with("junit-platform-console");
        let jars = if is_launcher { java.jars(surroundings) } else { return false };
        let found = PROFILES_BY_JAR.iter().find(|(start, _)| jars.iter().any(|jar| jar.starts_with(start)));
        id == found.map_or("junit-platform", |(_, id)| id)
    })
}

/// The launcher's jar.
pub fn jar(derived: &Derivation) -> Answer<String> {
    let jar = derived.request.reporter.clone().map_or_else(|| derived.tool("junit"), Ok).map_err(|why| {
        format!("{why}, the console launcher's jar; Debian's is /usr/share/java/junit-platform-console-standalone.jar")
    })?;
    if jar.contains(':') {
        let field = if derived.request.reporter.is_some() { "reporter" } else { "tools" };
        return Err(refusal(field, "the jar's path holds a colon, which a class path cannot"));
    }
    Ok(jar)
}

pub fn register_listener(derived: &mut Derivation) {
    derived.file(SERVICE, "probate.Console\n");
}

/// The launcher's arguments that choose the tests.
pub fn selection(request: &Request, layout: &Layout, revision: u32) -> Vec<String> {
    let mut arguments = args(["--disable-banner", "--disable-ansi-colors"]);
    if request.selectors.is_empty() {
        arguments.push(format!("--scan-class-path={}", layout.scanned.join(":")));
    }
    arguments.extend(request.selectors.iter().map(|selector| match selector.strip_suffix(".*") {
        _ if revision > 1 && is_unique_id(selector) => format!("--select-unique-id={selector}"),
        Some(package) => format!("--select-package={package}"),
        None if selector.contains('#') => format!("--select-method={selector}"),
        None => format!("--select-class={selector}"),
    }));
    arguments
}

pub fn derive(derived: &mut Derivation, library: &Library) -> Answer<()> {
    register_listener(derived);
    let main = Main { name: "Console", source: include_str!("Console.java") };
    match Java::of(derived.request)? {
        Some(java) => typed(java, main, library),
        None => reviewed(derived, main, library)?,
    }
    .add_phases(derived)
}

fn reviewed(derived: &mut Derivation, main: Main, library: &Library) -> Answer<Launch> {
    let request = derived.request;
    let jar = jar(derived)?;
    let mut layout = Layout::of_request(derived, Some(jar));
    if library.is_prebuilt {
        if request.project.is_none() {
            return Err(refusal(
                "project",
                "is required: the folder of compiled tests, and the jars that they need",
            ));
        }
        layout = layout.with_jars_inside();
    }
    let mut arguments = selection(request, &layout, derived.revision);
    arguments.extend(library.engine.map(|engine| format!("--include-engine={engine}")));
    arguments.extend(
        (library.searched != USUAL_NAMES).then(|| format!("--include-classname={}", library.searched)),
    );
    let names_unique_ids = request.reporter.is_some() || request.selectors.iter().any(|it| is_unique_id(it));
    let options = vec![
        format!("-Dprobate.searched={}", library.searched),
        format!("-Dprobate.unique={names_unique_ids}"),
    ];
    let is_selected = !request.selectors.is_empty();
    Ok(Launch { main, layout, versioned: library.versioned, is_selected, options, arguments })
}

fn typed(java: Java, main: Main, library: &Library) -> Launch {
    let (mut layout, choice) = (Layout::of_command(&java), Choice::of(&java));
    layout.scanned.extend(folders_among(&choice.class_path));
    if !choice.scanned.is_empty() {
        layout.scanned = folders_among(&choice.scanned);
    }
    let searched = if choice.names.is_empty() { USUAL_NAMES.into() } else { choice.names.join("|") };
    let Java { mut options, arguments, .. } = java;
    options.push(format!("-Dprobate.searched={searched}"));
    options.push(format!("-Dprobate.path={}", choice.class_path.join(":")));
    let is_selected = !choice.narrowing.is_empty();
    Launch { main, layout, versioned: library.versioned, is_selected, options, arguments }
}

/// What the operator told the launcher.
#[derive(Default)]
struct Choice {
    class_path: Vec<String>,
    scanned: Vec<String>,
    /// Patterns of the classes to search.
    names: Vec<String>,
    narrowing: Vec<String>,
}

impl Choice {
    fn of(java: &Java) -> Self {
        let (mut choice, parsed) = (Self::default(), FLAGS.parse(&java.arguments));
        for (at, argument) in parsed.iter().enumerate() {
            let next = parsed.get(at + 1).filter(|next| next.flag.is_none() && argument.value.is_none());
            let value = argument.value.as_ref().or(next.and_then(|it| it.value.as_ref()));
            // A short flag may run into its value.
            let short = argument.flag.as_deref().and_then(|flag| flag.get(..2));
            let spelled = || [&argument.words[..], next.map_or(&[], |it| &it.words)].concat().join(" ");
            if argument.is(&CLASS_PATH_FLAGS) || argument.is(&["--classpath"]) {
                choice.class_path.extend(value.into_iter().flat_map(|it| split_path(it)));
            } else if argument.is(&SCANNING) {
                choice.scanned.extend(value.into_iter().flat_map(|it| split_path(it)));
            } else if argument.is(&NAMING)
                && value.is_some_and(|it| [".*", ".+", "^.*$"].contains(&it.as_str()))
            {
                choice.names.extend(value.cloned());
            } else if argument.is(&NAMING)
                || argument.is(SELECTING)
                || short.is_some_and(|it| it == NAMING[0] || SELECTING.contains(&it))
            {
                choice.narrowing.push(spelled());
            }
        }
        choice
    }
}

pub fn read(run: &Run, findings: &mut Findings) {
    if let Ok(Some(java)) = Java::of(&run.plan.request) {
        // The name of the launcher's class is no file.
        findings.chose_files = false;
        findings.narrowed.extend(Choice::of(&java).narrowing);
    }
    direct::read(run, findings);
}
