//! What the runners of one language share.

pub mod cargo;
pub mod node;
pub mod python;
