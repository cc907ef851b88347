//! The sealed tree. No guest holds a host descriptor: each file is read once, here, and served from
//! memory, so the bytes that were hashed are the bytes that run. Nothing in this module writes.
//!
//! | Module | Job |
//! | --- | --- |
//! | `folder` | the only code that opens the operator's folders, always beneath their root |
//! | `file_store` | the files of the bundle and of `--with`, read all at once |
//! | `state` | the state folder, read as the subject asks for it |
//! | `tree` | both, arranged as the subject sees them |
//! | `descriptors` | what the subject has open in that tree |

pub mod descriptors;
mod file_store;
mod folder;
mod state;
mod tree;

pub use file_store::FileStore;
pub use folder::Sealed;
pub use state::State;
pub use tree::{Missing, Node, Tree};
