//! The default limits, and what each guards against.

pub const MIB: u64 = 1 << 20;

/// A JSON or TOML document is parsed whole, so its size bounds the judge's memory.
pub const DOCUMENT_BYTES: u64 = 16 * MIB;
/// Nesting in a JSON or TOML document, which would otherwise exhaust the judge's stack.
pub const DOCUMENT_DEPTH: usize = 128;
