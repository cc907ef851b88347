//! The guests are handed in when the program starts, so that a change to one recompiles none of the host.

use std::sync::OnceLock;

use probate_protocol::bundle::Guests;

pub struct Embedded {
    pub judge: Guest,
    pub subject: Guest,
    /// The subject's memory, just after Python has started.
    pub snapshot: &'static [u8],
    /// Where the snapshot belongs. What lies below it is the stack, and is zero.
    pub snapshot_offset: usize,
    /// The version of a package that was built into the host or a guest.
    pub locked_version: fn(&str) -> &'static str,
}

pub struct Guest {
    pub compiled: &'static [u8],
    pub sha256: &'static str,
}

static EMBEDDED: OnceLock<Embedded> = OnceLock::new();

/// For the `probate` package alone, which passes what `evaluator/guests` built: each `compiled` is run as native
/// code, where it lies. Only the first call counts.
pub fn install(guests: Embedded) {
    EMBEDDED.get_or_init(|| guests);
}

pub(crate) fn get() -> &'static Embedded {
    EMBEDDED.get().expect("the guests are installed before any command runs")
}

pub fn digests() -> Guests {
    let digest = |guest: &Guest| guest.sha256.parse().expect("the build script wrote a digest");
    Guests { judge: digest(&get().judge), subject: digest(&get().subject) }
}
