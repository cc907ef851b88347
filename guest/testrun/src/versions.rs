//! The versions of a runner: those on which its cases passed, and those known not to work.

use std::{fmt, ops::Range};

pub struct Versions {
    /// Whose version a receipt's `runnerVersion` is.
    pub of: &'static str,
    /// Oldest first. `make quick` fails unless these are the versions that the runner's recordings were made on.
    /// A reader of a format has none.
    pub passed: &'static [&'static str],
    /// What else was in those runs, or `""`.
    pub beside: &'static str,
    /// Each with the reason. A run on one of them never passes.
    pub refused: &'static [(Range<&'static str>, &'static str)],
}

/// Up to the first part that is no number, as in `1.3.11-canary.1` or `1.21rc2`.
fn numbers(version: &str) -> Vec<u64> {
    let start = version.split(|it: char| it != '.' && !it.is_ascii_digit()).next().unwrap_or_default();
    start.split('.').map_while(|part| part.parse().ok()).collect()
}

impl Versions {
    /// Whether the cases passed on this version, or on one that differs only from its third number on.
    pub fn have_passed_on(&self, version: &str) -> bool {
        let series = |version| numbers(version).into_iter().take(2);
        self.passed.iter().any(|passed| series(passed).eq(series(version)))
    }

    pub fn reason_to_refuse(&self, version: &str) -> Option<&'static str> {
        let version = numbers(version);
        let holds = |range: &Range<&str>| (numbers(range.start)..numbers(range.end)).contains(&version);
        self.refused.iter().find(|(range, _)| holds(range)).map(|(_, why)| *why)
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", format!("{} {}", self.of, self.passed.join(", ")).trim_end())?;
        if self.beside.is_empty() { Ok(()) } else { write!(f, ", with {}", self.beside) }
    }
}

#[cfg(test)]
mod tests {
    use super::Versions;

    const VERSIONS: Versions = Versions {
        of: "Runner",
        passed: &["1.3.11", "10.2.0"],
        beside: "",
        refused: &[("0".."1.2", "old"), ("9".."10", "broken")],
    };

    #[test]
    fn a_series_passes_and_its_neighbours_do_not() {
        let found = ["1.3.0", "1.3.11-canary.1", "10.2", "1.30.0", "1.4.0", "10", "", "next"];
        let passed = found.map(|it| VERSIONS.have_passed_on(it));
        assert_eq!(passed, [true, true, true, false, false, false, false, false]);
    }

    #[test]
    fn versions_are_ordered_as_numbers() {
        let found = ["0.9", "1.1.99", "1.2.0", "1.10", "9.0.0rc1", "10.0.0", "next"];
        let refused = found.map(|it| VERSIONS.reason_to_refuse(it));
        assert_eq!(refused, [Some("old"), Some("old"), None, None, Some("broken"), None, None]);
    }
}
