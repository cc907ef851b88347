//! Loads the bytecode that the host holds, and notes which of its functions have run.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    sync::atomic::Ordering,
};

use probate_protocol::subject::Deferred;
use rustpython_vm::{
    AsObject, PyObject, PyObjectRef, PyRef, PyResult, VirtualMachine,
    builtins::{PyCode, PyInt, PyStr, PyTuple},
    bytecode::{BasicBag, CodeFlags},
    compiler::core::marshal,
};

use crate::bytecode;

thread_local! {
    /// The functions that have been loaded and have not yet run.
    static UNCALLED: RefCell<Vec<PyRef<PyCode>>> = const { RefCell::new(Vec::new()) };
    static EXPECTED: RefCell<BTreeSet<String>> = const { RefCell::new(BTreeSet::new()) };
}

/// Fills the module `_probate_native`.
pub fn export(module: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    module.set_attr("load_module", vm.new_function("load_module", load_module), vm)?;
    module.set_attr("load_function", vm.new_function("load_function", load_function), vm)
}

pub fn expect_calls(names: BTreeSet<String>) {
    EXPECTED.set(names);
}

/// The module's parts, to be run in order. There are none if it does not compile.
fn load_module(path: String, vm: &VirtualMachine) -> Vec<PyObjectRef> {
    let parts = load(&path, None, vm);
    EXPECTED.with_borrow(|expected| {
        for function in parts.iter().flat_map(nested).filter(|it| expected.contains(it.obj_name.as_str())) {
            if let Some(deferred) = constants(&function).find_map(deferred) {
                bytecode::announce(&path, Some(deferred));
            }
        }
    });
    parts.into_iter().map(Into::into).collect()
}

fn load_function(path: String, place: PyObjectRef, vm: &VirtualMachine) -> Option<PyRef<PyCode>> {
    functions(load(&path, Some(deferred(&place)?), vm).first()?).into_iter().next()
}

/// Reads the constant by which a stub names its function: `("deferred", start, end, future_annotations)`.
fn deferred(constant: &PyObject) -> Option<Deferred> {
    let [tag, numbers @ ..] = constant.downcast_ref::<PyTuple>()?.as_slice() else { return None };
    (tag.downcast_ref::<PyStr>()?.to_str()? == "deferred").then_some(())?;
    let number = |index: usize| Some(numbers.get(index)?.downcast_ref::<PyInt>()?.as_u32_mask());
    Some(Deferred { start: number(0)?, end: number(1)?, future_annotations: number(2)? != 0 })
}

fn load(path: &str, function: Option<Deferred>, vm: &VirtualMachine) -> Vec<PyRef<PyCode>> {
    let bytes = bytecode::fetch(path, function);
    let (mut unread, mut parts) = (bytes.as_slice(), Vec::new());
    while !unread.is_empty() {
        let Ok(code) = marshal::deserialize_code(&mut unread, BasicBag) else { return Vec::new() };
        parts.push(PyCode::new_ref_from_bytecode(vm, code));
    }
    UNCALLED.with_borrow_mut(|uncalled| uncalled.extend(parts.iter().flat_map(functions)));
    parts
}

fn constants(code: &PyRef<PyCode>) -> impl Iterator<Item = &PyObject> {
    code.constants.iter().map(|constant| constant.as_object())
}

fn nested(code: &PyRef<PyCode>) -> impl Iterator<Item = PyRef<PyCode>> {
    constants(code).filter_map(|constant| constant.downcast_ref::<PyCode>()).map(ToOwned::to_owned)
}

/// The code of every `def` within `code`, outer ones first.
pub fn functions(code: &PyRef<PyCode>) -> Vec<PyRef<PyCode>> {
    let mut found = Vec::new();
    for inner in nested(code) {
        let name = inner.obj_name.as_str();
        let within = functions(&inner);
        if inner.flags.contains(CodeFlags::OPTIMIZED) && !name.starts_with('<') && name != "__annotate__" {
            found.push(inner);
        }
        found.extend(within);
    }
    found
}

pub fn first_line(code: &PyRef<PyCode>) -> u32 {
    code.first_line_number.map_or(0, |line| line.get() as u32)
}

/// RustPython marks a code object the first time that it runs, so coverage needs no tracing.
pub fn newly_called() -> BTreeMap<String, BTreeSet<u32>> {
    let mut called = BTreeMap::<_, BTreeSet<_>>::new();
    UNCALLED.with_borrow_mut(|uncalled| {
        for code in uncalled.extract_if(.., |code| code.quickened.load(Ordering::Relaxed)) {
            called.entry(code.source_path().as_str().to_owned()).or_default().insert(first_line(&code));
        }
    });
    called
}
