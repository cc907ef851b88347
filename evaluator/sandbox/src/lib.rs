//! All that contains a guest: Wasmtime, the files that a guest can see, and the kernel's hold on the host itself.
//! It parses no flag, prints nothing, and has the evaluator's only `unsafe`.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`embedded`] | takes the two compiled guests from the program that carries them |
//! | [`engine`] | loads them; the clock that interrupts them |
//! | [`judge`] | the judge, with two pipes and nothing else |
//! | [`subject`] | one instance of the subject |
//! | `subject_state` | what the host keeps for one of its tasks, and that task's limits |
//! | [`meter`] | counts its steps, call by call |
//! | `wasi` | what the subject's calls do |
//! | [`sealed`] | reads files once, and holds them as the tree that the subject sees |
//! | `image` | snapshots of the subject's memory, and the way back to one |
//! | [`compiler`] | instances of the subject that only compile |
//! | [`cache`] | their bytecode, kept between runs |
//! | [`self_confine`] | has the kernel confine the process that hosts all this |
//! | [`surface`] | lists what crosses between host and guest |
//! | [`test_guest`] | for tests: another guest in the subject's place |

pub mod cache;
pub mod compiler;
#[path = "../../guests/src/config.rs"]
pub mod config;
pub mod embedded;
pub mod engine;
pub mod error;
mod image;
pub mod judge;
pub mod meter;
pub mod sealed;
pub mod self_confine;
pub mod subject;
mod subject_state;
pub mod surface;
pub mod test_guest;
mod wasi;
