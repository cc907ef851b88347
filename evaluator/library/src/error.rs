use std::{io, path::Path};

/// Why there is no verdict. What is wrong with a bundle is not an error: it is a finding, in a record.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The operator's own input is at fault.
    #[error("{0}")]
    Operator(String),
    /// Probate failed.
    #[error("internal error: {0}")]
    Tool(String),
}

impl Error {
    /// For `map_err`, where the operator named `path` as `what`.
    pub fn at<'a>(what: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |error| Self::Operator(format!("{what} {}: {error}", path.display()))
    }
}

impl From<wasmtime::Error> for Error {
    fn from(error: wasmtime::Error) -> Self {
        Self::Tool(format!("{error:#}"))
    }
}
