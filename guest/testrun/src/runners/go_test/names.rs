//! How Go names its tests.

pub fn top_level(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}

/// Go's own rule for the name of a function that `go test` runs.
pub fn is_test(name: &str) -> bool {
    let rest = ["Test", "Example", "Fuzz"].iter().find_map(|kind| name.strip_prefix(kind));
    rest.is_some_and(|rest| {
        !rest.starts_with(char::is_lowercase) && rest.chars().all(|c| c.is_alphanumeric() || c == '_')
    })
}
