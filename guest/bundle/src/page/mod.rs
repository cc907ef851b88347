//! What `--html` writes: one page that needs nothing else, and has no script.
//!
//! | Module | Job |
//! | --- | --- |
//! | `html` | markup, in which any other text stays text |
//! | `frame` | what every page has: the verdict, the figures and the sections |
//! | `source` | the bundle's files, with what ran, and notes under their lines |
//! | `check`, `survivors` | the page of `check` |
//! | `search`, `plot` | that of `hunt` and `diff` |

#[macro_use]
mod html;
pub mod check;
mod frame;
mod plot;
pub mod search;
mod source;
mod survivors;
