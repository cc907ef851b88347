//! What the runners of one language share.

pub mod cargo;
pub mod cmake;
pub mod generic;
pub mod node;
pub mod python;
pub mod sources;
