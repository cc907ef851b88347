//! A Python file's text: UTF-8, or what its coding line says.

use encoding_rs::Encoding;
use ruff_text_size::TextSize;

/// The error says why the bytes are not text, and quotes none of them.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (bytes, has_mark) = bytes.strip_prefix(b"\xef\xbb\xbf").map_or((bytes, false), |rest| (rest, true));
    let label =
        coding(bytes).map_or_else(|| "utf-8".into(), |(_, name)| name.to_ascii_lowercase().replace('_', "-"));
    let text = match label.as_str() {
        name if name == "utf8" || name.starts_with("utf-8") => str::from_utf8(bytes).ok().map(Into::into),
        _ if has_mark => {
            return Err("has a UTF-8 byte order mark, and a coding line that names another encoding".into());
        }
        // Python reads these two strictly, where the web reads both as Windows-1252.
        "ascii" | "us-ascii" => str::from_utf8(bytes).ok().filter(|text| text.is_ascii()).map(Into::into),
        "latin-1" | "latin1" | "latin" | "iso-8859-1" | "iso8859-1" | "iso-latin-1" => {
            Some(encoding_rs::mem::decode_latin1(bytes))
        }
        name => Encoding::for_label_no_replacement(
            name.replace("cp932", "ms932").replace("cp936", "gbk").as_bytes(),
        )
        .filter(|encoding| encoding.is_ascii_compatible())
        .ok_or("has a coding line that names an encoding in which it cannot be read; save it as UTF-8")?
        .decode_without_bom_handling_and_without_replacement(bytes),
    };
    let text = text.filter(|text| memchr::memchr(0, text.as_bytes()).is_none());
    Ok(unix_lines(&text.ok_or(
        "is not text: Python source is UTF-8, or in the encoding of its coding line, and holds no NUL",
    )?))
}

pub fn unix_lines(text: &str) -> String {
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    }
}

/// Where the word `coding` stands in a coding line (PEP 263), and the name that follows it.
pub fn coding(bytes: &[u8]) -> Option<(usize, &str)> {
    let mut offset = 0;
    for line in bytes.split_inclusive(|&byte| byte == b'\n').take(2) {
        if line.trim_ascii_start().first().is_some_and(|&first| first != b'#') {
            return None;
        }
        if let Some(at) = line.windows(7).position(|window| window == b"coding:" || window == b"coding=") {
            let rest = line[at + 7..].trim_ascii_start();
            let len =
                rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
            if len > 0 {
                return Some((offset + at, str::from_utf8(&rest[..len]).ok()?));
            }
        }
        offset += line.len();
    }
    None
}

/// For text that is UTF-8 now, whatever its coding line says.
pub fn without_coding_line(mut source: String) -> String {
    while let Some((at, _)) = coding(source.as_bytes()) {
        source.replace_range(at..=at, "_");
    }
    source
}

/// Where each line begins.
pub struct Lines(Vec<u32>);

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(
            [0].into_iter()
                .chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1))
                .collect(),
        )
    }

    /// Counted from 1.
    pub fn number(&self, at: TextSize) -> u32 {
        self.0.partition_point(|&start| start <= at.to_u32()) as u32
    }

    pub fn start_of_line(&self, at: TextSize) -> usize {
        self.0[self.number(at) as usize - 1] as usize
    }
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn reads_source_as_python_does() {
        assert_eq!(decode(b"\xef\xbb\xbfa\r\nb\rc").unwrap(), "a\nb\nc");
        assert_eq!(
            decode(b"#!python\n# -*- coding: Latin_1 -*-\n'\xe9\x80'").unwrap().split('\'').nth(1),
            Some("\u{e9}\u{80}")
        );
        assert!(decode(b"# coding=cp1252\n'\x80'").unwrap().contains('€'));
    }

    #[test]
    fn refuses_what_python_would() {
        for bytes in [
            &b"'\xe9'"[..],
            b"x = 1\n# coding: latin-1\n'\xe9'",
            b"a\0",
            b"\xff\xfea\0",
            b"# coding: klingon\n",
        ] {
            assert!(decode(bytes).is_err(), "{bytes:?}");
        }
    }
}
