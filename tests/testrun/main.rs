//! `probate test`, end to end: through both binaries, with real runners.

#[path = "../../guest/testrun/tests/recorded/case.rs"]
mod case;
#[path = "../common/mod.rs"]
mod common;
#[path = "../../guest/testrun/tests/recorded/recording.rs"]
mod recording;

mod admission;
mod against;
mod changes;
mod confinement;
mod drafting;
mod evidence;
mod joining;
mod limits;
mod live;
mod project;
mod qualification;
mod recognition;
mod recorder;
mod released;
mod supervision;
#[path = "../../guest/testrun/tests/recorded/table.rs"]
mod table;
mod typed;
