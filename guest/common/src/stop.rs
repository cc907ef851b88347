use std::io;

/// Why a job ends without a verdict.
#[derive(Debug)]
pub enum Stop {
    /// The operator's own input is at fault.
    Refused(String),
    /// Stored evidence names a format of a later release.
    UnknownFormat(String),
    /// The host hung up.
    Channel(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Channel(error)
    }
}
