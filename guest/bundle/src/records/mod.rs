//! The four records and the card. They hold metadata only.

mod header;
pub mod manifest;
pub mod result;
mod scan;
mod set;
pub mod summaries;
pub mod unchecked;

pub use header::{Evidence, Header, timestamp};
pub use scan::BodyScan;
pub use set::Set;
