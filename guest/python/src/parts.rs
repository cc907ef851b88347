//! A large file is parsed in parts, by several instances of the judge at once.
//!
//! Each cut is before a definition in the first column. If that is really inside a string, a bracket or another
//! statement, the part before it does not parse. So if every part parses, the whole does, and to the same statements.

use memchr::memmem;
use ruff_text_size::TextSize;

use crate::{module::Module, outline::Outline, text::Lines};

/// A smaller part is not worth the start of another instance.
pub const LEAST_BYTES: usize = 64 << 10;

/// At most `count` parts, of about one size.
pub fn cut(mut text: &str, count: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    for left in (2..=count).rev() {
        let from = text.len() / left;
        let opens =
            |at: &usize| ["def ", "async def ", "class ", "@"].iter().any(|it| text[*at..].starts_with(it));
        let after_blank_lines = memmem::find_iter(&text.as_bytes()[from..], "\n\n")
            .map(|at| from + at + 2)
            .map(|at| at + usize::from(text[at..].starts_with('\n')));
        let Some(at) = { after_blank_lines }.find(opens) else { break };
        parts.push(&text[..at]);
        text = &text[at..];
    }
    parts.push(text);
    parts
}

/// What an assistant makes of its part. It is empty if that does not parse.
pub fn assist(blobs: &[Vec<u8>]) -> Vec<u8> {
    let part = blobs.first().and_then(|part| str::from_utf8(part).ok());
    let outline = part.and_then(|part| Outline::of(part, &Lines::of(part)).ok());
    outline.and_then(|outline| serde_json::to_vec(&outline).ok()).unwrap_or_default()
}

/// Parses the first of the `parts` of `text`, then takes the others' outlines from `gather`, which is always called.
/// Nothing if any part fails: only a parse of the whole can say why.
pub fn join<E>(
    text: &str,
    parts: &[&str],
    gather: impl FnOnce() -> Result<Vec<Vec<u8>>, E>,
) -> Result<Option<Module>, E> {
    let lines = Lines::of(text);
    let first = parts.first().and_then(|first| Outline::of(first, &lines).ok());
    let others = gather()?;
    let Some(mut outline) = first.filter(|_| others.len() + 1 == parts.len()) else { return Ok(None) };
    let mut offset = TextSize::default();
    for (before, next) in parts.iter().zip(others) {
        offset += TextSize::of(*before);
        let Ok(next) = serde_json::from_slice(&next) else { return Ok(None) };
        outline.append(next, offset, lines.number(offset) - 1);
    }
    Ok(Some(Module::new(text.into(), lines, outline)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PIECES: [&str; 14] = [
        "import a.b\n\n",
        "from __future__ import annotations\n\n\n",
        "def f(x):\n    import é\n\n    def g(): ...\n\n\n",
        "class C:\n    def m(self): ...\n\n",
        "async def h(): ...\n\n",
        "@mark\n\n",
        "x, y = '''\n\n",
        "'''\n\n",
        "z = (\n\n",
        ")\n\n",
        "if x:\n\n",
        "w = 1 + \\\n\n",
        "return\n\n",
        "else: pass\n\n",
    ];

    fn facts(module: &Module) -> String {
        let bound: std::collections::BTreeSet<_> = module.bound.iter().collect();
        serde_json::to_string(&(&module.definitions, &module.imports, bound)).unwrap()
    }

    #[test]
    fn parts_that_all_parse_give_what_the_whole_gives() {
        let mut joined = 0;
        for choice in 0..PIECES.len().pow(4) {
            let text: String =
                (0..4).map(|place| PIECES[choice / PIECES.len().pow(place) % PIECES.len()]).collect();
            let parts = cut(&text, 2 + choice % 3);
            assert_eq!(parts.concat(), text);
            let gather =
                || Ok::<_, ()>(parts[1..].iter().map(|part| assist(&[part.as_bytes().into()])).collect());
            if let Some(module) = join(&text, &parts, gather).unwrap() {
                assert_eq!(
                    Some(facts(&module)),
                    Module::parse(text.as_bytes()).ok().as_ref().map(facts),
                    "{text}"
                );
                joined += usize::from(parts.len() > 1);
            }
        }
        assert!(joined > 100, "{joined}");
    }
}
