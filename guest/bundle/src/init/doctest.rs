//! Splits a docstring into its `>>>` examples.

pub struct Example {
    pub source: String,
    pub want: String,
    /// Marked `+SKIP`.
    pub is_skipped: bool,
}

pub fn examples(docstring: &str) -> Vec<Example> {
    let mut examples = Vec::new();
    let mut lines = docstring.lines().peekable();
    while let Some(line) = lines.next() {
        let Some(first) = line.trim_start().strip_prefix(">>> ") else { continue };
        let indent = &line[..line.len() - line.trim_start().len()];
        let mut source = first.trim_start().to_owned();
        while let Some(more) =
            lines.next_if(|line| line.trim() == "..." || line.trim_start().starts_with("... "))
        {
            source = format!("{source}\n{}", more.trim_start().get(4..).unwrap_or(""));
        }
        let is_output = |line: &&str| {
            !line.trim().is_empty() && ![">>>", "```"].iter().any(|it| line.trim_start().starts_with(it))
        };
        let want = std::iter::from_fn(|| lines.next_if(is_output))
            .map(|line| line.strip_prefix(indent).unwrap_or(line.trim_start()).trim_end());
        let want = want.collect::<Vec<_>>().join("\n").replace("<BLANKLINE>", "");
        examples.push(Example { is_skipped: source.contains("+SKIP"), source, want });
    }
    examples
}

/// The class that an expected traceback ends in.
pub fn raised(want: &str) -> Option<&str> {
    let mut lines = want.strip_prefix("Traceback (")?.lines().skip(1);
    let last = lines.find(|line| {
        line.starts_with(|c: char| c.is_alphabetic() || c == '_') && !line.starts_with("File ")
    })?;
    last.split(':').next()?.trim().rsplit('.').next().filter(|name| probate_python::is_identifier(name))
}
