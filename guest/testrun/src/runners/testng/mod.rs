//! TestNG's own runner, with a listener.

use probate_protocol::testrun::Answer;

use crate::{
    command::Flags,
    derivation::{Derivation, args},
    families::jvm::{
        command::{self, CLASS_PATH_VARIABLE, Java},
        direct::{self, Launch, Layout, Main},
    },
    profile::{CommandLine, Drafting, Field, Profile},
    refusal,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "testng",
    revisions: &[2],
    versions: Versions { of: "TestNG", passed: &["7.12.0"], beside: "OpenJDK 17", refused: &[] },
    rests_on: "a listener that announces each suite's methods before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Project, Field::Config],
    failure_codes: 1..=1,
    drafting: Drafting { executables: &["java"], signs: &[("*Test*.java", "org.testng.")], ..Drafting::NONE },
    command: Some(CommandLine {
        example: "java -cp CLASSES org.testng.TestNG testng.xml",
        recognise: |words, surroundings| {
            command::recognise(words, surroundings, |java, _| java.main == RUNNER)
        },
        flags: FLAGS,
        steering: &[CLASS_PATH_VARIABLE],
        outputs: &["test-output/*"],
        sharding: None,
        echo: None,
    }),
    derive,
    read: direct::read,
};

const RUNNER: &str = "org.testng.TestNG";
const SELECTING: [&str; 5] = ["-groups", "-excludegroups", "-methods", "-testnames", "-methodselectors"];
const FLAGS: Flags = Flags {
    valued: &["-d", "-groups", "-excludegroups", "-methods", "-testnames", "-methodselectors"],
    selecting: &SELECTING,
    writing: &["-d"],
    ..Flags::NONE
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let main = Main { name: "Suites", source: include_str!("Suites.java") };
    if let Some(java) = Java::of(request)? {
        let (layout, Java { options, arguments, .. }) = (Layout::of_command(&java), java);
        return Launch { main, layout, versioned: RUNNER, is_selected: true, options, arguments }
            .add_phases(derived);
    }
    if request.config.is_some() && !request.selectors.is_empty() {
        return Err(refusal("selectors", "cannot go with `config`, a suite file that chooses the tests"));
    }
    let suite = request.selectors.is_empty().then(|| derived.config_among(&["testng.xml"])).flatten();
    let is_selected = suite.is_some() || !request.selectors.is_empty();
    let options =
        vec![format!("-Dprobate.search={}", !is_selected), format!("-Dprobate.unique={}", suite.is_some())];
    let mut arguments = args(["-usedefaultlisteners", "false", "-d", &derived.path("tmp/test-output")]);
    arguments.extend(selection(&request.selectors)?.into_iter().chain(suite));
    let layout = Layout::of_request(derived, None).with_jars_inside();
    Launch { main, layout, versioned: RUNNER, is_selected, options, arguments }.add_phases(derived)
}

/// TestNG takes either classes or methods, and reads a method's name as a pattern.
fn selection(selectors: &[String]) -> Answer<Vec<String>> {
    if let Some(odd) = selectors.iter().find(|it| it.contains([',', '*', '(', '['])) {
        return Err(refusal("selectors", format_args!("{odd:?} is neither a class nor a `class#method`")));
    }
    let method = |selector: &String| match selector.split_once('#') {
        Some((class, method)) => format!("{class}.{method}"),
        None => format!("{selector}.*"),
    };
    Ok(if selectors.is_empty() {
        Vec::new()
    } else if selectors.iter().any(|it| it.contains('#')) {
        args(["-methods", &selectors.iter().map(method).collect::<Vec<_>>().join(",")])
    } else {
        args(["-testclass", &selectors.join(",")])
    })
}
