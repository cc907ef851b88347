//! Hosts the guests. They are separate modules and never share an instance.
//!
//! | Module | Job |
//! | --- | --- |
//! | `engine` | loads the embedded guests; the clock that interrupts them |
//! | `judge` | the judge, on its own thread, with two pipes and nothing else |
//! | `subject` | one instance of the subject, and its limits |
//! | `wasi` | what the subject's WASI calls do |
//! | `image` | snapshots of the subject's memory, and the way back to one |
//! | `compiler` | instances of the subject that only compile |
//! | `cache` | `--cache`: their bytecode, kept between runs |
//! | `rig` | for tests: another guest in the subject's place |

mod cache;
mod compiler;
mod engine;
mod image;
mod judge;
mod rig;
mod subject;
mod wasi;

pub use cache::Cache;
pub use compiler::Compiler;
pub use engine::{engine, guest_digests, guest_thread, load, on_guest_thread};
pub use judge::{Judge, THINKING_TIME};
pub use rig::Rig;
pub use subject::{Checkpoint, Subject, Task};
