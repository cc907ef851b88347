//! How a probe's module is started, and the calls into the subject's driver that arrange it.

use probate_protocol::subject::{Arguments, Origin, Step, Target, Value};

/// Probes share an import only if they agree on this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Start {
    #[default]
    Import,
    /// It is imported, with a process's streams in place.
    EntryPoint,
    /// As by `python -m`. Each probe runs it anew.
    Main,
    /// The tests of `--tests` are collected, and import it themselves.
    Tests,
}

/// A call of `function` in the driver's module `_probate.<module>`.
pub fn driver_call(module: &str, function: &str, positional: Vec<Value>) -> Step {
    Step {
        target: Target { origin: Origin::Module(format!("_probate.{module}")), path: vec![function.into()] },
        arguments: Some(Arguments { positional, named: Vec::new() }),
    }
}
