//! To CTest, a program that exits early with status 0 has passed. A test framework that prints a line as it starts, and
//! another as it ends, shows the difference.

use crate::derivation::{Derivation, args};

/// How a line starts that is printed before tests, a text that it holds, and the same for each line that can follow them all.
type Marks = ((&'static str, &'static str), &'static [(&'static str, &'static str)]);

const FRAMEWORKS: [Marks; 3] = [
    // GoogleTest and cmocka.
    (("[ RUN      ] ", ""), &[("[==========] ", "")]),
    (("[==========] ", "Running "), &[("[==========] ", " ran"), ("[==========] ", " run.")]),
    // Catch2 3.
    (("Randomness seeded to: ", ""), &[("All tests passed", ""), ("test cases: ", ""), ("No tests ran", "")]),
];
/// What CTest puts in the place of output that it does not keep.
const CUT: &str = "test output was removed since it exceeds";

/// Of a pass, CTest would keep only the first kibibyte.
pub fn arguments(derived: &Derivation) -> Vec<String> {
    let both_ends = args(["--test-output-size-passed", "16384", "--test-output-truncation", "middle"]);
    if derived.revision > 1 { both_ends } else { Vec::new() }
}

pub fn are_missing(output: &str) -> bool {
    let last = output.trim_end().lines().next_back().unwrap_or_default();
    // Before 3.24, CTest keeps only the start.
    if last.contains(CUT) {
        return false;
    }
    // A line may be in colour, and a test's own output need not end in a line break.
    let fits = |line: &str, (start, rest): (&str, &str)| {
        line.split_once(start).is_some_and(|it| it.1.contains(rest))
    };
    // Boost.Test's line is one that any program might print, so it counts only if nothing follows it.
    fits(last, ("Running ", " test case")) && last.ends_with("...")
        || FRAMEWORKS.iter().any(|(opening, closings)| {
            let lines = output.lines().rev();
            lines
                .take_while(|line| !closings.iter().any(|it| fits(line, *it)))
                .any(|line| fits(line, *opening))
        })
}
