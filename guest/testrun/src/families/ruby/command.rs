//! `ruby` and `rake` as people type them. Neither says which runner the tests are for, so the project's files must.

use probate_protocol::testrun::Answer;

use crate::command::{Start, Surroundings, file_name};

/// How many of the files in `test` are read.
const LOOKS: usize = 20;

#[derive(PartialEq)]
pub enum Runner {
    Minitest,
    TestUnit,
    Rails,
}

pub fn is_rake(program: &str) -> bool {
    file_name(program) == "rake"
}

pub fn recognise(runner: Runner, words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some((first, rest)) = words.split_first() else { return Ok(None) };
    let is_tool = |word: &String| word == "-S" || ["rspec", "rake", "rails"].contains(&file_name(word));
    let names_tests = rest.iter().any(|word| word.contains("test") || word.contains("spec"));
    let is_ruby = file_name(first) == "ruby" && names_tests && !rest.iter().any(is_tool);
    if !is_ruby && !is_rake(first) || runner_of(rest, surroundings) != runner {
        return Ok(None);
    }
    if is_ruby {
        let program = surroundings.program(first)?;
        return Ok(Some(Start { program, arguments: rest.into(), ..Start::default() }));
    }
    if is_for_rspec(rest, surroundings) {
        return Ok(None);
    }
    script(first, rest, surroundings).map(Some)
}

/// Whether Rake is to start RSpec with these words. A project may have other tests beside its specs.
pub fn is_for_rspec(words: &[String], surroundings: &mut Surroundings) -> bool {
    let has_rspec = surroundings.target(".rspec").is_some()
        || surroundings.text("Rakefile").is_some_and(|text| text.contains("rspec/core/rake_task"));
    let names_specs = words.iter().any(|word| word.split(':').any(|part| part == "spec" || part == "rspec"));
    has_rspec && (names_specs || surroundings.target("test").is_none())
}

/// Rake or Rails. The usual task chooses no files, and so is no argument of the runner's.
pub fn script(program: &str, words: &[String], surroundings: &mut Surroundings) -> Answer<Start> {
    let is_usual =
        words.first().is_some_and(|task| ["test", "t", "spec", "default"].contains(&task.as_str()));
    let (leading, arguments) = words.split_at(usize::from(is_usual));
    Ok(Start {
        program: surroundings.program(program)?,
        leading: leading.into(),
        arguments: arguments.into(),
        tools: surroundings.find("ruby").map(|path| ("ruby".into(), path)).into_iter().collect(),
    })
}

/// By the first file that names one: those that were typed, the helpers, some tests, and then the manifests.
fn runner_of(words: &[String], surroundings: &mut Surroundings) -> Runner {
    let in_folder = |surroundings: &mut Surroundings, folder: &str| {
        let mut names = surroundings.names(folder);
        names.sort_by_key(|name| (!name.contains("helper"), name.clone()));
        names.iter().take(LOOKS).map(|name| format!("{folder}/{name}")).collect::<Vec<_>>()
    };
    let top = in_folder(surroundings, "test");
    let below: Vec<_> = top.iter().flat_map(|folder| in_folder(surroundings, folder)).take(LOOKS).collect();
    let sources = words.iter().cloned().chain(top).chain(below).filter(|name| name.ends_with(".rb"));
    let named = sources.chain(["Gemfile".into()]).find_map(|name| {
        let text = surroundings.text(&name)?;
        let mut code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        code.find_map(|line| {
            let has = |signs: &[&str]| signs.iter().any(|sign| line.contains(sign));
            let signs = [
                (has(&["rails/test_help"]), Runner::Rails),
                (has(&["minitest", "Minitest", "MiniTest"]), Runner::Minitest),
                (has(&["test/unit'", "test/unit\"", "test-unit", "Test::Unit"]), Runner::TestUnit),
            ];
            signs.into_iter().find_map(|(is_there, runner)| is_there.then_some(runner))
        })
    });
    named.unwrap_or(Runner::Minitest)
}
