use std::ops::Range;

/// Something wrong at a place in the suite's text.
pub struct Mistake {
    pub offset: usize,
    pub message: String,
}

impl Mistake {
    pub fn at(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { offset: span.start, message: message.into() }
    }
}
