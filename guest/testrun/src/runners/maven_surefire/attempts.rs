//! Which cases of a report are attempts at one test. TestNG and JUnit Pioneer report a failed attempt as a skip.

use std::collections::{BTreeMap, HashSet};

use crate::{families::jvm, findings::State, formats::junit::Case};

/// The class and the method, without parameters or a number.
pub fn origin(case: &Case) -> (&str, &str) {
    (without_suffix(&case.class), jvm::bare_method(&case.name))
}

/// `reportNameSuffix` puts a word in brackets after each class.
pub fn without_suffix(class: &str) -> &str {
    class.split('(').next().unwrap_or(class)
}

pub struct Retries<'a> {
    /// The classes and methods that TestNG says it retried.
    known: &'a HashSet<(&'a str, &'a str)>,
    waiting: BTreeMap<(String, String), Vec<Case>>,
}

impl<'a> Retries<'a> {
    pub fn new(known: &'a HashSet<(&'a str, &'a str)>) -> Self {
        Self { known, waiting: BTreeMap::new() }
    }

    /// Holds back a failed attempt. The method's next case gets those attempts, and the name of the first.
    pub fn join(&mut self, mut case: Case) -> Option<Case> {
        let (class, method) = origin(&case);
        let is_retried = case.state() == State::Skipped
            && (self.known.contains(&(class, method)) || is_failure(&case.skip_message));
        let key = (class.into(), method.into());
        if is_retried {
            self.waiting.entry(key).or_default().push(case);
            return None;
        }
        // The rows of a parameterised test may be skipped for one reason after another.
        if let Some(mut failed) =
            (case.state() != State::Skipped).then(|| self.waiting.remove(&key)).flatten()
        {
            case.retries += failed.len();
            let first = failed.swap_remove(0);
            case.name = first.name;
            if !case.failed {
                case.text = first.skip_message;
            }
        }
        Some(case)
    }

    /// What nothing followed was a skip after all.
    pub fn rest(self) -> impl Iterator<Item = Case> {
        self.waiting.into_values().flatten()
    }
}

/// Whether a skip's reason is Pioneer's, or an exception other than those by which a test asks to be skipped.
fn is_failure(reason: &str) -> bool {
    let line = reason.lines().next().unwrap_or_default();
    let kind = line.split(':').next().unwrap_or_default();
    let is_thrown = kind.contains('.')
        && !kind.contains(' ')
        && ["Error", "Exception"].iter().any(|it| kind.ends_with(it));
    line.contains("~> will retry")
        || is_thrown && !["Skip", "Abort", "Assum"].iter().any(|it| kind.contains(it))
}

#[cfg(test)]
mod tests {
    use super::is_failure;

    #[test]
    fn a_skip_that_was_asked_for_is_no_failure() {
        for (reason, expected) in [
            ("java.lang.AssertionError: expected [2]", true),
            ("java.util.concurrent.TimeoutException\n\tat x.A.a", true),
            (
                "org.opentest4j.TestAbortedException: Test execution #1 (of up to 2) failed ~> will retry",
                true,
            ),
            ("org.opentest4j.TestAbortedException: Assumption failed", false),
            ("org.junit.AssumptionViolatedException: got: <false>", false),
            ("org.testng.SkipException: not this row", false),
            ("It throws java.io.IOException: see the tracker", false),
            ("", false),
        ] {
            assert_eq!(is_failure(reason), expected, "{reason}");
        }
    }
}
