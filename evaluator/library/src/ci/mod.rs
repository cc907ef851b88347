//! What a CI job needs. The judge builds every report and summary; this side runs the checks, and writes.
//!
//! | Module | Job |
//! | --- | --- |
//! | `reports` | has the judge render `--junit`, `--sarif` and `--markdown` |
//! | `batch` | `check` on many bundles, each in a process of its own |
//! | `merge` | joins the summaries of shards |

pub mod batch;
pub mod merge;
pub mod reports;
