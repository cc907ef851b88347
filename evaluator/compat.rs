//! For programs that were written against the first release. New ones depend on `probate`.

pub use probate::main;
