//! What a profile knows of its runner's flags. A flag that it does not know passes through, and takes no value.

use probate_protocol::testrun::Answer;

use crate::findings::Findings;

/// Each flag is spelled with its dashes, in every way that the runner takes it.
pub struct Flags {
    /// Those whose value may be the next word. A flag of the lists below that has a value is here too.
    pub valued: &'static [&'static str],
    /// Those that leave tests out.
    pub selecting: &'static [&'static str],
    /// Those whose value is a file or a folder that the run writes.
    pub writing: &'static [&'static str],
    /// Those that would defeat the reporter, or never end, each with the reason and what to do.
    pub refused: &'static [(&'static str, &'static str)],
    /// `-xk a` is `-x -k a`.
    pub clusters: bool,
}

#[derive(Debug, PartialEq)]
pub struct Argument {
    /// `None` for a path or a name.
    pub flag: Option<String>,
    pub value: Option<String>,
    /// As it is handed on. A cluster comes apart.
    pub words: Vec<String>,
}

impl Argument {
    pub fn is(&self, flags: &[&str]) -> bool {
        self.flag.as_deref().is_some_and(|flag| flags.contains(&flag))
    }
}

impl Flags {
    pub const NONE: Self = Self { valued: &[], selecting: &[], writing: &[], refused: &[], clusters: false };

    pub fn parse(&self, words: &[String]) -> Vec<Argument> {
        let (mut parsed, mut words) = (Vec::new(), words.iter());
        while let Some(word) = words.next() {
            if !word.starts_with('-') || word == "-" {
                parsed.push(Argument { flag: None, value: Some(word.clone()), words: vec![word.clone()] });
                continue;
            }
            for (flag, attached, spelling) in self.split(word) {
                let next =
                    (attached.is_none() && self.valued.contains(&&*flag)).then(|| words.next()).flatten();
                let value = attached.map(String::from).or(next.cloned());
                parsed.push(Argument {
                    flag: Some(flag),
                    value,
                    words: [spelling].into_iter().chain(next.cloned()).collect(),
                });
            }
        }
        parsed
    }

    /// Each flag in a word, with any value that is attached to it, and its own spelling.
    fn split<'a>(&self, word: &'a str) -> Vec<(String, Option<&'a str>, String)> {
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        if !self.clusters || word.starts_with("--") || self.valued.contains(&name) {
            return vec![(name.into(), value, word.into())];
        }
        let mut flags = Vec::new();
        for (at, letter) in word.char_indices().skip(1) {
            let (flag, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
            if self.valued.contains(&&*flag) || rest.starts_with('=') {
                let value = Some(rest.trim_start_matches('=')).filter(|_| !rest.is_empty());
                flags.push((flag.clone(), value, flag + rest));
                break;
            }
            flags.push((flag.clone(), None, flag));
        }
        flags
    }

    pub fn check(&self, words: &[String]) -> Answer<()> {
        for argument in self.parse(words) {
            let is_off = argument.value.as_deref() == Some("false");
            if let Some((flag, why)) = self.refused.iter().find(|(flag, _)| argument.is(&[flag]) && !is_off) {
                return Err(format!("`{flag}` cannot be used here: {why}"));
            }
        }
        Ok(())
    }

    /// Says how these words narrow a run.
    pub fn note(&self, words: &[String], findings: &mut Findings) {
        for argument in self.parse(words) {
            findings.chose_files |= argument.flag.is_none();
            if argument.is(self.selecting) {
                findings.narrowed.insert(argument.words.join(" "));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Flags;
    use crate::derivation::args;

    #[test]
    fn a_value_is_found_however_it_is_attached() {
        let flags = Flags { valued: &["-k", "--only"], clusters: true, ..Flags::NONE };
        let parsed = flags.parse(&args(["-xk", "a", "-kb=c", "--only=d", "--only", "-e", "--odd", "path"]));
        let pairs: Vec<_> = parsed.iter().map(|it| (it.flag.as_deref(), it.value.as_deref())).collect();
        let valued =
            [("-k", "a"), ("-k", "b=c"), ("--only", "d"), ("--only", "-e")].map(|(a, b)| (Some(a), Some(b)));
        assert_eq!(
            pairs,
            [&[(Some("-x"), None)], &valued[..], &[(Some("--odd"), None), (None, Some("path"))]].concat()
        );
    }
}
