use std::ops::Range;

use probate_common::Stop;

/// Something wrong at a place in the suite's text.
pub struct Mistake {
    pub offset: usize,
    pub message: String,
}

impl Mistake {
    pub fn at(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { offset: span.start, message: message.into() }
    }

    /// `text` is the suite's, and `name` its file's.
    pub fn refusal(self, name: &str, text: &str) -> Stop {
        let line = text.as_bytes().iter().take(self.offset).filter(|&&byte| byte == b'\n').count() + 1;
        Stop::Refused(format!("{name}:{line}: {}", self.message))
    }
}
