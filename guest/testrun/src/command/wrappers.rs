//! Programs that start the runner and stay in the command, since what they do cannot be done for them.

use probate_protocol::testrun::{plan::Plan, request::Command};

use super::file_name;

pub struct Wrapper {
    /// Its name, and any subcommand.
    words: &'static [&'static str],
    /// Its flags whose value may be the next word, with spaces between.
    valued: &'static str,
    /// It sets up an environment, and looks for the runner there.
    pub finds_programs: bool,
    pub outputs: &'static [&'static str],
}

const COVERAGE: Wrapper = Wrapper {
    words: &[],
    valued: "-r --reporter -x --exclude -n --include -e --extension -o --reports-dir --report-dir -t --temp-directory \
             --temp-dir -c --config --nycrc-path --src --lines --branches --functions --statements -i --require --cwd \
             --cache-dir --resolve",
    finds_programs: false,
    outputs: &["coverage/*", ".nyc_output/*"],
};
const ENVIRONMENT: Wrapper = Wrapper { words: &[], valued: "", finds_programs: true, outputs: &[] };

const WRAPPERS: [Wrapper; 7] = [
    Wrapper {
        words: &["uv", "run"],
        valued: "--with -w --with-editable --with-requirements --extra --no-extra --group --no-group --only-group \
                 --python -p --package --project --env-file --index --default-index --index-url -i --extra-index-url \
                 --find-links -f --resolution --prerelease --exclude-newer --upgrade-package -P --reinstall-package \
                 --cache-dir --config-file --color --link-mode --python-preference --index-strategy",
        outputs: &["uv.lock", "*.egg-info/*"],
        ..ENVIRONMENT
    },
    Wrapper { words: &["poetry", "run"], ..ENVIRONMENT },
    Wrapper { words: &["pdm", "run"], ..ENVIRONMENT },
    Wrapper { words: &["pipenv", "run"], ..ENVIRONMENT },
    Wrapper { words: &["bundle", "exec"], ..ENVIRONMENT },
    Wrapper { words: &["c8"], ..COVERAGE },
    Wrapper { words: &["nyc"], ..COVERAGE },
];

/// The wrapper with which `words` begin, and how many of them are its own.
pub fn find(words: &[String]) -> Option<(&'static Wrapper, usize)> {
    let (program, rest) = words.split_first()?;
    let wrapper = WRAPPERS.iter().find(|wrapper| {
        let (name, subcommand) = wrapper.words.split_at(1);
        name == [file_name(program)] && rest.get(..subcommand.len()).is_some_and(|it| it == subcommand)
    })?;
    let mut own = wrapper.words.len();
    while let Some(flag) = words.get(own).filter(|word| word.starts_with('-')) {
        let is_switched = words.get(own + 1).is_some_and(|next| next == "true" || next == "false");
        own += if is_switched || wrapper.valued.split(' ').any(|it| it == flag) { 2 } else { 1 };
    }
    Some((wrapper, own.min(words.len())))
}

/// The name of the wrapper that measures the run's coverage, if it has one.
pub fn coverage_wrapper<'a>(plan: &'a Plan, command: &'a Command) -> Option<&'a str> {
    let programs = [&plan.executable.executable].into_iter().chain(&command.leading);
    programs.map(|path| file_name(path)).find(|name| ["c8", "nyc"].contains(name))
}
