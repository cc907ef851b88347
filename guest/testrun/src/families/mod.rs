//! What several runners share.

pub mod cargo;
pub mod cmake;
pub mod excerpts;
pub mod generic;
pub mod jvm;
pub mod node;
pub mod paths;
pub mod programs;
pub mod python;
pub mod ruby;
pub mod sources;
