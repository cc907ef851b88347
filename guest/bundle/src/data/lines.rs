//! Cuts a stream into lines as its pieces arrive, holding no more than one line and one piece.

use memchr::{memchr, memchr2};

pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// How files begin that would be read as lines of nonsense.
const SIGNATURES: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a zip file or a workbook; save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "a workbook; save it as CSV"),
    (b"\x1f\x8b", "compressed; unpack it, or pipe it in through zcat"),
    (b"PAR1\x15", "a Parquet file; export it as CSV or JSON Lines"),
];

pub struct Line {
    /// From 1.
    pub number: u64,
    /// With its ending.
    pub bytes: Vec<u8>,
    /// A line beyond the limit comes in parts.
    pub is_start: bool,
    pub is_end: bool,
}

impl Line {
    pub fn is_whole(&self) -> bool {
        self.is_start && self.is_end
    }

    pub fn text(&self) -> &[u8] {
        split_ending(&self.bytes).0
    }
}

pub fn split_ending(line: &[u8]) -> (&[u8], &[u8]) {
    let text = line.strip_suffix(b"\n").unwrap_or(line);
    line.split_at(text.strip_suffix(b"\r").unwrap_or(text).len())
}

#[derive(Default)]
pub struct Lines {
    buffer: Vec<u8>,
    start: usize,
    /// How much beyond `start` is known to hold no ending.
    searched: usize,
    /// The first ending decides. In any other file a carriage return within a line is data.
    ends_at_return: Option<bool>,
    is_within_line: bool,
    number: u64,
    most: usize,
    pub has_bom: bool,
    pub has_ended: bool,
}

impl Lines {
    /// `most` is the length of the longest line that comes whole.
    pub fn new(most: usize) -> Self {
        Self { most, ..Self::default() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.start));
        self.buffer.extend(bytes);
    }

    /// Nothing until more has been pushed. An error says what the stream is, if it is no text.
    pub fn next(&mut self) -> Result<Option<Line>, &'static str> {
        let held = self.buffer.len() - self.start;
        let (len, is_end) = match self.find_ending() {
            Some(len) => (len, true),
            None if self.has_ended && (held > 0 || self.is_within_line) => (held, true),
            // The last byte may be half of an ending.
            None if held > self.most.saturating_add(2) => (held - 1, false),
            None => return Ok(None),
        };
        let mut bytes = &self.buffer[self.start..][..len];
        let is_start = !self.is_within_line;
        if self.number == 0 {
            refuse_other_than_text(bytes)?;
            self.has_bom = bytes.starts_with(BOM);
        }
        // Files that were joined have one each.
        while let Some(rest) = bytes.strip_prefix(BOM).filter(|_| is_start && self.has_bom) {
            bytes = rest;
        }
        let mut len_taken = len;
        let is_cut = is_start && is_end && split_ending(bytes).0.len() > self.most;
        if is_cut {
            let ending = split_ending(bytes).1.len();
            (bytes, len_taken) = (&bytes[..bytes.len() - ending], len - ending);
        }
        let (bytes, is_end) = (bytes.to_vec(), is_end && !is_cut);
        (self.start, self.searched, self.is_within_line) = (self.start + len_taken, 0, !is_end);
        self.number += u64::from(is_start);
        Ok(Some(Line { number: self.number, bytes, is_start, is_end }))
    }

    fn find_ending(&mut self) -> Option<usize> {
        let rest = &self.buffer[self.start..];
        let found = match self.ends_at_return {
            Some(false) => memchr(b'\n', &rest[self.searched..]),
            _ => memchr2(b'\r', b'\n', &rest[self.searched..]),
        };
        self.searched = found.map_or(rest.len(), |offset| self.searched + offset);
        let (len, is_return) = match rest[self.searched..] {
            [] => return None,
            [b'\r'] if self.ends_at_return.is_none() && !self.has_ended => return None,
            [b'\r', b'\n', ..] => (2, false),
            [ending, ..] => (1, ending == b'\r'),
        };
        self.ends_at_return.get_or_insert(is_return);
        Some(self.searched + len)
    }
}

fn refuse_other_than_text(start: &[u8]) -> Result<(), &'static str> {
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..] =
        start
    {
        return Err("UTF-16 text; save it as UTF-8");
    }
    SIGNATURES
        .iter()
        .find(|(signature, _)| start.starts_with(signature))
        .map_or(Ok(()), |(_, what)| Err(what))
}
