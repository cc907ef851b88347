//! The operator's files. Whatever is written appears whole or not at all.
//!
//! | Module | Job |
//! | --- | --- |
//! | `paths` | where a path leads, and whether an output would change an input |
//! | `read` | documents, digests, and the files that evidence names |
//! | `write` | one file, or one bundle |
//! | `project` | finds and hashes a project's files |
//! | `sites` | finds where Python distributions are installed |
//! | `run_folder` | the evidence of a typed command |
//! | `scratch`, `linked` | the temporary trees of a comparison; what those only link to |
//! | `records` | a bundle's four records, as a set |
//! | `outputs` | reports, summaries and attestations, none of which may outlive a later run |
//! | `streams` | the input and the outputs of `apply`, which alone grow as it runs |
//! | `clerk` | reads and writes those for a process that has confined itself |

pub mod clerk;
mod linked;
pub mod outputs;
pub mod paths;
pub mod project;
pub mod read;
pub mod records;
pub mod run_folder;
pub mod scratch;
pub mod sites;
pub mod streams;
pub mod write;
