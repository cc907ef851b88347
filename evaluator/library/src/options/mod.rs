//! What each command is given. A field means what the flag of the same name does, and its default is the flag's.
//!
//! Later releases add fields, so end each literal with `..Default::default()`.

mod apply;
mod bundle;
mod evidence;
mod hunt;
mod limits;
pub(crate) mod raw_path;
mod testrun;

pub use apply::*;
pub use bundle::*;
pub use evidence::*;
pub use hunt::*;
pub use limits::*;
pub use probate_protocol::{
    bundle::{Attempt, Mutants, Mutation},
    ci::Shard,
};
pub use testrun::*;
