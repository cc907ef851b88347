//! The functions that the pinned Go files declare, from the lines that `outline.sh` copies out.

use std::collections::BTreeMap;

use probate_protocol::testrun::Answer;

use super::{names::is_test, packages::Package};
use crate::{command::file_name, derivation::Derivation, families::excerpts, refusal, run::Run};

pub const REPORT: &str = "reports/outline.txt";
pub const MENTIONS: &str = "reports/mentions.txt";
pub const COPIES: &str = "reports/copies.txt";

/// The flag that has each test binary started through the script, and then through the operator's `own` program.
pub fn exec_flag(derived: &mut Derivation, own: Option<&str>) -> Answer<String> {
    let is_own = |name: &str| !name.split('/').any(|part| part == "testdata") && !name.starts_with("vendor/");
    excerpts::list_pinned(derived, "tests", |name| name.ends_with("_test.go") && is_own(name));
    excerpts::list_pinned(derived, "sources", |name| {
        name.ends_with(".go") && !name.ends_with("_test.go") && is_own(name)
    });
    if excerpts::list_pinned(derived, "modules", |name| file_name(name) == "go.mod" && is_own(name)) > 1 {
        derived.file("nested", "");
    }
    derived.file("root", &derived.request.root);
    derived.collect("reports", ".txt");
    let script = derived.file("outline.sh", include_str!("outline.sh"));
    let quote = ['\'', '"'].into_iter().find(|quote| !script.contains(*quote));
    let quote =
        quote.ok_or_else(|| refusal("reportDir", "holds both kinds of quote, which Go cannot be given"))?;
    Ok(format!("-exec=/bin/sh {quote}{script}{quote} {}", own.unwrap_or_default()).trim_end().into())
}

pub struct Function {
    pub name: String,
    pub line: u32,
    /// It takes a `*testing.T` alone, and returns nothing.
    pub has_test_signature: bool,
    is_main: bool,
}

#[derive(Default)]
pub struct File {
    pub functions: Vec<Function>,
    /// Its `//go:build` line, less those words.
    pub constraint: String,
    /// What a `go.mod` declares.
    pub module: Option<String>,
}

impl File {
    pub fn tests(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| is_test(&function.name) && !function.is_main)
    }
}

/// By the files' names in the root.
#[derive(Default)]
pub struct Outline(pub BTreeMap<String, File>);

impl Outline {
    pub fn read(run: &Run) -> Self {
        Self::of(&String::from_utf8_lossy(run.reports.get(REPORT).copied().unwrap_or_default()))
    }

    fn of(report: &str) -> Self {
        let lines: Vec<_> = excerpts::lines(report).collect();
        let files = lines.chunk_by(|a, b| a.0 == b.0).map(|lines| {
            let (mut file, mut closer) = (File::default(), None);
            for &(name, number, text) in lines {
                if closer.is_none() {
                    file.functions.extend(function(text, number));
                    text.strip_prefix("//go:build").inspect(|rest| file.constraint = rest.trim().into());
                    let module = text.strip_prefix("module").and_then(|rest| rest.split_whitespace().next());
                    file.module = file.module.or(module.map(|path| path.trim_matches('"').into()));
                }
                // Of other files, the lines that would close a string are not there.
                closer = still_open(text, closer).filter(|_| name.ends_with("_test.go"));
            }
            (lines[0].0.into(), file)
        });
        Self(files.collect())
    }

    /// Each with its file.
    pub fn tests_of<'a>(
        &'a self,
        run: &Run,
        package: &Package,
    ) -> impl Iterator<Item = (&'a str, &'a Function)> {
        let files = package.test_files().filter_map(|path| self.0.get_key_value(&run.name_of(&path)));
        files.flat_map(|(name, file)| file.tests().map(move |function| (name.as_str(), function)))
    }
}

fn function(text: &str, line: u32) -> Option<Function> {
    let (name, rest) = text.trim_start().strip_prefix("func ")?.split_once('(')?;
    let (parameters, after) = rest.split_once(')').unwrap_or((rest, ""));
    let name = name.trim();
    let takes_one = !parameters.contains(',') && after.trim_start().starts_with('{');
    (!name.is_empty()).then(|| Function {
        name: name.into(),
        line,
        has_test_signature: takes_one && parameters.ends_with("*testing.T"),
        is_main: name == "TestMain" && !parameters.ends_with('T'),
    })
}

/// What has to come to end the raw string or the comment that is open after this line, given that of its start.
fn still_open(mut text: &str, mut closer: Option<&'static str>) -> Option<&'static str> {
    loop {
        if let Some(end) = closer {
            let Some((_, after)) = text.split_once(end) else { return closer };
            text = after;
        }
        let mut rest = text[text.find(['`', '"', '\'', '/'])?..].chars();
        closer = match rest.next()? {
            '`' => Some("`"),
            '/' if rest.as_str().starts_with('/') => return None,
            '/' if rest.as_str().starts_with('*') => rest.next().and(Some("*/")),
            '/' => None,
            quote => {
                while let Some(inner) = rest.next().filter(|inner| *inner != quote) {
                    if inner == '\\' {
                        rest.next();
                    }
                }
                None
            }
        };
        text = rest.as_str();
    }
}

#[cfg(test)]
mod tests {
    use super::Outline;

    #[test]
    fn what_a_string_or_a_comment_holds_is_no_test() {
        let source = [
            "const a = \"`\\\"/*\" + string('`') // `",
            "func TestA(t *testing.T) { x := `",
            "func TestInString(t *testing.T) {}",
            "` + \"`\" /* ` */ /*",
            "func TestInComment(t *testing.T) {}",
            "*/ }",
            "func TestMain(m *testing.M) {}",
            "func FuzzB(f *testing.F) {}",
        ];
        let report: String =
            (1..).zip(source).map(|(line, text)| format!("a_test.go\0{line}:{text}\r\n")).collect();
        let outline = Outline::of(&report);
        let tests: Vec<_> = outline.0["a_test.go"].tests().map(|it| (it.name.as_str(), it.line)).collect();
        assert_eq!(tests, [("TestA", 2), ("FuzzB", 8)]);
    }
}
