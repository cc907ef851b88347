//! The arguments of `go test`, divided as Go divides them.

use probate_protocol::testrun::{Answer, request::Request};

use crate::command::Flags;

const RUNS_NOTHING: &str = "it runs no test";
#[rustfmt::skip]
pub const FLAGS: Flags = Flags {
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

pub fn is_end(word: &str) -> bool {
    matches!(word, "-args" | "--args" | "--")
}

fn is_known(flag: &str) -> bool {
    FLAGS.valued.contains(&flag) || SWITCHES.split(' ').any(|it| it == flag)
}

/// `--run` and `-test.run` are `-run`.
pub fn respelled(word: &str) -> String {
    let short = format!("-{}", word.trim_start_matches('-').trim_start_matches("test."));
    let is_flag = word.starts_with('-') && is_known(short.split('=').next().unwrap_or_default());
    if is_flag { short } else { word.into() }
}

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
}
