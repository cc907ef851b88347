//! Calls into the driver, which is written in Python.

use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine, function::IntoFuncArgs};

/// The interpreter, with the driver's entry module.
#[derive(Clone, Copy)]
pub struct Python<'a> {
    pub vm: &'a VirtualMachine,
    pub driver: &'a PyObjectRef,
}

impl Python<'_> {
    /// Calls a function of `_probate.driver`.
    pub fn drive(&self, function: &'static str, arguments: impl IntoFuncArgs) -> PyResult {
        self.driver.get_attr(function, self.vm)?.call(arguments, self.vm)
    }
}
