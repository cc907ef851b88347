//! Reads the file in which rustc lists the source of a binary.

/// The paths, the crate's root first. Each has a line of its own that ends in a colon.
pub fn sources(text: &str) -> impl Iterator<Item = String> {
    text.lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| Some(line.strip_suffix(':')?.replace("\\ ", " ")))
}
