//! Rewrites a regular expression from Python's dialect into that of the `regex` crate.

/// Python's own numbers for its flags.
pub mod flag {
    pub const IGNORECASE: u32 = 2;
    pub const DOTALL: u32 = 16;
    pub const VERBOSE: u32 = 64;
    pub const ASCII: u32 = 256;
}

/// That crate has no look-around, so each becomes a group whose name begins with one of these.
pub const LOOKS: [(&str, &str); 4] =
    [("?=", "look_ahead"), ("?!", "look_not_ahead"), ("?<=", "look_behind"), ("?<!", "look_not_behind")];

pub struct Translated {
    pub text: String,
    pub looks_around: bool,
    /// In any part of it.
    pub ignores_case: bool,
    /// Something that was left out or loosened. Such a pattern can be drawn from, and cannot be a rule.
    pub lost: Option<&'static str>,
}

pub fn translate(pattern: &str, flags: u32) -> Translated {
    let ignores_case = flags & flag::IGNORECASE != 0;
    let mut out = Translated { text: String::new(), looks_around: false, ignores_case, lost: None };
    out.text += if ignores_case { "(?i)" } else { "" };
    out.text += if flags & flag::DOTALL != 0 { "(?s)" } else { "" };
    let mut reader = Reader { rest: pattern, flags, out };
    let mut is_repeated = false;
    while let Some(c) = reader.next() {
        match c {
            _ if reader.flags & flag::VERBOSE != 0 && c.is_ascii_whitespace() => continue,
            '#' if reader.flags & flag::VERBOSE != 0 => reader.skip_past('\n'),
            '\\' => reader.escape(false),
            '[' => reader.class(),
            '(' => reader.group(),
            '{' => reader.braces(),
            '+' if is_repeated => reader.out.lost = Some("a possessive repetition"),
            _ => reader.out.text.push(c),
        }
        is_repeated = matches!(c, '*' | '+' | '?' | '{');
    }
    reader.out
}

struct Reader<'a> {
    rest: &'a str,
    flags: u32,
    out: Translated,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).inspect(|rest| self.rest = rest).is_some()
    }

    fn skip_past(&mut self, end: char) {
        self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
    }

    fn literal(&mut self, code: u32) {
        // No text of ours holds a surrogate, so a range may as well end beside them.
        let code = if (0xd800..0xe000).contains(&code) { 0xe000 } else { code };
        self.out.text += &format!("\\x{{{code:x}}}");
    }

    fn number(&mut self, radix: u32, most: usize, mut code: u32) {
        for _ in 0..most {
            let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(radix)) else { break };
            code = code.saturating_mul(radix).saturating_add(digit);
            self.next();
        }
        self.literal(code);
    }

    fn escape(&mut self, is_in_class: bool) {
        let Some(c) = self.next() else { return self.out.text.push('\\') };
        let is_ascii = self.flags & flag::ASCII != 0;
        let members = match c.to_ascii_lowercase() {
            'd' => Some(if is_ascii { "0-9" } else { r"\d" }),
            'w' => Some(if is_ascii { "0-9A-Za-z_" } else { r"\p{L}\p{N}_" }),
            's' => Some(if is_ascii { r"\t-\r\x20" } else { r"\s\x1c-\x1f" }),
            _ => None,
        };
        if let Some(members) = members {
            return self.out.text += &format!("[{}{members}]", if c.is_uppercase() { "^" } else { "" });
        }
        match c {
            'Z' => self.out.text += r"\z",
            'b' if is_in_class => self.literal(8),
            'x' | 'u' | 'U' if !self.rest.starts_with('{') => {
                self.number(16, [2, 4, 8][usize::from(c != 'x') + usize::from(c == 'U')], 0);
            }
            '0'..='7' if c == '0' || is_in_class => self.number(8, 2, c as u32 - '0' as u32),
            '1'..='9' => self.out.lost = Some("a backreference"),
            'p' | 'P' | 'x' if self.rest.starts_with('{') => {
                let end = self.rest.find('}').map_or(self.rest.len(), |at| at + 1);
                self.out.text += &format!("\\{c}{}", &self.rest[..end]);
                self.rest = &self.rest[end..];
            }
            _ if c.is_ascii_alphabetic() => self.out.text.extend(['\\', c]),
            _ => self.literal(c.into()),
        }
    }

    fn class(&mut self) {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.text += opening;
        let (mut is_first, mut can_begin_a_range) = (true, false);
        while let Some(c) = self.next() {
            let mut is_a_member = true;
            match c {
                ']' if !is_first => return self.out.text.push(']'),
                '-' if can_begin_a_range && !self.rest.starts_with(']') => {
                    self.out.text.push('-');
                    match self.next() {
                        Some('\\') => self.escape(true),
                        end => end.into_iter().for_each(|end| self.literal(end.into())),
                    }
                    is_a_member = false;
                }
                '\\' => {
                    is_a_member = !self.rest.starts_with(['d', 'D', 'w', 'W', 's', 'S', 'p', 'P']);
                    self.escape(true);
                }
                _ if c.is_alphanumeric() => self.out.text.push(c),
                _ => self.literal(c.into()),
            }
            (is_first, can_begin_a_range) = (false, is_a_member);
        }
    }

    fn group(&mut self) {
        if let Some((_, name)) = LOOKS.iter().find(|(mark, _)| self.eat(mark)) {
            self.out.looks_around = true;
            self.out.text += &format!("(?P<{name}{}>", self.rest.len());
        } else if self.eat("?#") {
            self.skip_past(')');
        } else if self.eat("?P=") {
            self.out.lost = Some("a backreference");
            self.skip_past(')');
        } else if self.eat("?P<") || self.eat("?<") {
            self.skip_past('>');
            self.out.text += "(?:";
        } else if self.eat("?(") {
            self.out.lost = Some("a condition");
            self.skip_past(')');
            self.out.text += "(?:";
        } else if self.eat("?>") {
            self.out.lost = Some("an atomic group");
            self.out.text += "(?:";
        } else if let Some(end) = self.rest.find([':', ')']).filter(|_| self.rest.starts_with('?')) {
            let (letters, is_scoped) = (&self.rest[1..end], self.rest[end..].starts_with(':'));
            if is_scoped && letters.contains(['a', 'x']) {
                self.out.lost = Some("the flag `a` or `x` on a part of it");
            }
            self.flags |= if letters.contains('a') { flag::ASCII } else { 0 };
            self.flags |= if letters.contains('x') { flag::VERBOSE } else { 0 };
            self.out.ignores_case |= letters.contains('i');
            let kept = letters.replace(['a', 'x', 'u', 'L'], "");
            let kept = kept.trim_end_matches('-');
            if is_scoped || !kept.is_empty() {
                self.out.text += &format!("(?{kept}{}", &self.rest[end..=end]);
            }
            self.rest = &self.rest[end + 1..];
        } else {
            self.out.text += "(?:";
        }
    }

    /// Python takes a brace that begins no count for itself.
    fn braces(&mut self) {
        let is_count = |it: &&str| {
            !it.is_empty() && it.splitn(2, ',').all(|part| part.bytes().all(|byte| byte.is_ascii_digit()))
        };
        match self.rest.split_once('}').map(|(count, _)| count).filter(is_count) {
            Some(count) => {
                self.out.text += &format!("{{{}{count}}}", if count.starts_with(',') { "0" } else { "" });
                self.skip_past('}');
            }
            None => self.literal('{'.into()),
        }
    }
}
