//! `go test` as people type it.

use probate_protocol::testrun::{Answer, request::Request};
use regex::Regex;

use crate::{
    command::{Flags, Start, Surroundings, file_name},
    profile::{CommandLine, Sharding},
};

pub const COMMAND: CommandLine = CommandLine {
    example: "go test ./...",
    recognise,
    flags: FLAGS,
    steering: &["GOFLAGS", "CGO_ENABLED", "GOOS", "GOARCH", "GOEXPERIMENT", "GOWORK"],
    outputs: &["*.test"],
    sharding: Some(Sharding { is_told_by_name: true, unit_of: |id, _| unit_of(id) }),
    echo: Some(super::echo::start),
};

const RUNS_NOTHING: &str = "it runs no test";
#[rustfmt::skip]
const FLAGS: Flags = Flags {
    valued: &[
        "-C", "-asmflags", "-bench", "-benchtime", "-blockprofile", "-blockprofilerate", "-buildmode", "-compiler",
        "-count", "-covermode", "-coverpkg", "-coverprofile", "-cpu", "-cpuprofile", "-exec", "-fuzz",
        "-fuzzminimizetime", "-fuzztime", "-gccgoflags", "-gcflags", "-installsuffix", "-ldflags", "-list",
        "-memprofile", "-memprofilerate", "-mod", "-modfile", "-mutexprofile", "-mutexprofilefraction", "-o",
        "-outputdir", "-overlay", "-p", "-parallel", "-pgo", "-pkgdir", "-run", "-shuffle", "-skip", "-tags",
        "-timeout", "-toolexec", "-trace", "-vet",
    ],
    writing: &[
        "-blockprofile", "-coverprofile", "-cpuprofile", "-memprofile", "-mutexprofile", "-o", "-trace",
    ],
    refused: &[
        ("-c", RUNS_NOTHING), ("-n", RUNS_NOTHING), ("-list", RUNS_NOTHING), ("-h", RUNS_NOTHING),
        ("-fuzz", "fuzzing has no set of tests to finish; without it, the seeds are run"),
        ("-overlay", "it builds other files in place of the pinned ones"),
    ],
    ..Flags::NONE
};
/// The rest of the flags that `go test` knows. Any other is the test binary's.
const SWITCHES: &str = "-a -artifacts -asan -benchmem -buildvcs -c -cover -failfast -fullpath -h -json -linkshared \
                        -modcacherw -msan -n -race -short -trimpath -v -work -x";
/// Those that decide which files a package has.
const CHOOSING_FILES: [&str; 7] = ["-tags", "-race", "-msan", "-asan", "-mod", "-modfile", "-compiler"];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let (program, folder, rest) = match words {
        [program, test, rest @ ..] if test == "test" => (program, &[][..], rest),
        [program, flag, _, test, rest @ ..] if flag == "-C" && test == "test" => {
            (program, &words[1..3], rest)
        }
        _ => return Ok(None),
    };
    // Such as `go1.25.3`, from golang.org/dl.
    if file_name(program) != "go" && !file_name(program).starts_with("go1.") {
        return Ok(None);
    }
    let own = rest.iter().take_while(|word| !is_end(word)).count();
    let respelled = rest[..own].iter().map(|word| respelled(word));
    let arguments = folder.iter().cloned().chain(respelled).chain(rest[own..].iter().cloned()).collect();
    Ok(Some(Start { program: surroundings.program(program)?, arguments, ..Start::default() }))
}

fn is_end(word: &str) -> bool {
    matches!(word, "-args" | "--args" | "--")
}

fn is_known(flag: &str) -> bool {
    FLAGS.valued.contains(&flag) || SWITCHES.split(' ').any(|it| it == flag)
}

/// `--run` and `-test.run` are `-run`.
fn respelled(word: &str) -> String {
    let short = format!("-{}", word.trim_start_matches('-').trim_start_matches("test."));
    let is_flag = word.starts_with('-') && is_known(short.split('=').next().unwrap_or_default());
    if is_flag { short } else { word.into() }
}

/// One `-run` applies to every package, so tests of one name stay together, with their subtests.
pub fn unit_of(id: &str) -> &str {
    let name = id.split_once("::").map_or(id, |(_, name)| name);
    name.split(['/', ' ']).next().unwrap_or(name)
}

/// The arguments, as `go test` divides them.
#[derive(Default)]
pub struct Arguments {
    /// Each as `-name` or `-name=value`.
    flags: Vec<String>,
    /// Those of `GOFLAGS`, which Go adds by itself.
    defaults: Vec<String>,
    pub packages: Vec<String>,
    /// What is handed to the test binary unread.
    pub passed_on: Vec<String>,
}

impl Arguments {
    pub fn of(request: &Request) -> Self {
        let mut this = Self::default();
        this.take_defaults(request.environment.get("GOFLAGS").map_or("", String::as_str));
        let (mut words, mut are_packages_over, mut may_be_value) = (request.arguments.iter(), false, false);
        while let Some(word) = words.next() {
            let (flag, is_value) = (respelled(word), std::mem::take(&mut may_be_value));
            if is_end(word) || !word.starts_with('-') && are_packages_over && !is_value {
                this.passed_on
                    .extend([word].into_iter().filter(|it| !it.ends_with("-args")).chain(words).cloned());
                break;
            } else if !word.starts_with('-') {
                if are_packages_over { &mut this.passed_on } else { &mut this.packages }.push(word.clone());
            } else if is_known(flag.split('=').next().unwrap_or_default()) {
                are_packages_over |= !this.packages.is_empty();
                let value = FLAGS.valued.contains(&&*flag).then(|| words.next()).flatten();
                this.flags.push(value.map_or(flag.clone(), |value| format!("{flag}={value}")));
            } else {
                (are_packages_over, may_be_value) = (true, !word.contains('='));
                this.passed_on.push(word.clone());
            }
        }
        this
    }

    pub fn take_defaults(&mut self, variable: &str) {
        self.defaults =
            variable.split_whitespace().map(|word| respelled(word.trim_matches(['\'', '"']))).collect();
    }

    pub fn check(&self) -> Answer<()> {
        FLAGS.check(&self.flags)?;
        FLAGS.check(&self.defaults).map_err(|why| format!("in GOFLAGS, {why}"))
    }

    /// The last value that a flag is given, wherever that is. A switch has `true`.
    pub fn value(&self, flag: &str) -> Option<&str> {
        let long = format!("test.{}", &flag[1..]);
        let mut passed_on = self.passed_on.iter().enumerate().rev();
        let late =
            passed_on.find_map(|(at, word)| match word.trim_start_matches('-').strip_prefix(&long)? {
                "" if FLAGS.valued.contains(&flag) => self.passed_on.get(at + 1).map(String::as_str),
                rest => attached(rest),
            });
        late.or_else(|| {
            self.defaults.iter().chain(&self.flags).rev().find_map(|it| attached(it.strip_prefix(flag)?))
        })
    }

    pub fn is_on(&self, flag: &str) -> bool {
        self.value(flag).is_some_and(|value| !matches!(value, "false" | "0"))
    }

    /// `-C`, which has to come first.
    pub fn folder(&self) -> Vec<String> {
        self.chosen(|name| name == "-C")
    }

    pub fn for_go_list(&self) -> Vec<String> {
        self.chosen(|name| CHOOSING_FILES.contains(&name))
    }

    pub fn for_go_test(&self) -> Vec<String> {
        self.chosen(|name| !matches!(name, "-C" | "-json"))
    }

    fn chosen(&self, is_chosen: impl Fn(&str) -> bool) -> Vec<String> {
        self.flags.iter().filter(|it| is_chosen(it.split('=').next().unwrap_or_default())).cloned().collect()
    }
}

fn attached(rest: &str) -> Option<&str> {
    if rest.is_empty() { Some("true") } else { rest.strip_prefix('=') }
}

/// `-run` and `-skip`, as far as they choose among the top-level tests.
pub struct Filter {
    run: Vec<(Regex, bool)>,
    skip: Vec<(Regex, bool)>,
}

impl Filter {
    /// `None` for an expression that only Go reads.
    pub fn of(arguments: &Arguments) -> Option<Self> {
        let read =
            |flag| arguments.value(flag).filter(|it| !it.is_empty()).map_or(Some(Vec::new()), alternatives);
        Some(Self { run: read("-run")?, skip: read("-skip")? })
    }

    pub fn selects(&self, name: &str) -> bool {
        let skipped = self.skip.iter().find(|(top, _)| top.is_match(name));
        (self.run.is_empty() || self.run.iter().any(|(top, _)| top.is_match(name)))
            && skipped.is_none_or(|(_, goes_deeper)| *goes_deeper)
    }
}

/// The first level of each alternative, and whether it has more. Go splits at `|` and `/` outside any bracket.
fn alternatives(pattern: &str) -> Option<Vec<(Regex, bool)>> {
    let mut parts = vec![(String::new(), false)];
    let (mut squares, mut rounds, mut is_escaped) = (0, 0, false);
    for character in pattern.chars() {
        let is_outside = squares == 0 && rounds == 0;
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '[' => squares += 1,
            ']' => squares = 0.max(squares - 1),
            '(' if squares == 0 => rounds += 1,
            ')' if squares == 0 => rounds -= 1,
            '/' if is_outside => parts.last_mut()?.1 = true,
            '|' if is_outside => {
                parts.push((String::new(), false));
                continue;
            }
            _ => {}
        }
        if let Some((top, false)) = parts.last_mut() {
            top.push(character);
        }
    }
    parts.into_iter().map(|(top, goes_deeper)| Some((Regex::new(&top).ok()?, goes_deeper))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(line: &str) -> Arguments {
        Arguments::of(&Request { arguments: line.split(' ').map(Into::into).collect(), ..Request::default() })
    }

    #[test]
    fn words_are_divided_as_go_divides_them() {
        let arguments = typed("--tags x ./a ./b -golden new -test.run A -args -test.skip B");
        assert_eq!(arguments.for_go_test(), ["-tags=x", "-run=A"]);
        assert_eq!(arguments.packages, ["./a", "./b"]);
        assert_eq!(arguments.passed_on, ["-golden", "new", "-test.skip", "B"]);
        assert_eq!((arguments.value("-skip"), arguments.value("-c")), (Some("B"), None));
    }

    #[test]
    fn a_filter_is_read_one_level_deep() {
        let filter = Filter::of(&typed("-run=^Test(A|B)$/x|C|D -skip=B/y|[/C]")).unwrap();
        let chosen = ["TestA", "TestB", "TestC", "TestD", "TestE"].map(|name| filter.selects(name));
        assert_eq!(chosen, [true, true, false, true, false]);
    }
}
