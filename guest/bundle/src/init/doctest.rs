//! Splits a docstring into its `>>>` examples.

#[derive(Clone)]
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

/// Those of a page such as a README, a paragraph at a time. Each paragraph begins with the imports before it.
pub fn paragraphs(page: &str) -> Vec<Vec<Example>> {
    const MAX_IMPORTS: usize = 32;
    let (lines, mut imports) = (Vec::from_iter(page.lines()), Vec::<Example>::new());
    let paragraph = |lines: &[&str]| {
        let (earlier, own) = (imports.clone(), examples(&lines.join("\n")));
        let is_import = |it: &&Example| it.source.starts_with("import ") || it.source.starts_with("from ");
        imports.extend(own.iter().filter(is_import).take(MAX_IMPORTS - earlier.len()).cloned());
        (!own.is_empty()).then(|| [earlier, own].concat())
    };
    lines.split(|line| line.trim().is_empty()).filter_map(paragraph).collect()
}
