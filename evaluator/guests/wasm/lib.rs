//! All of this crate is its build script, which tells that of `probate-guests` where the two modules are.
