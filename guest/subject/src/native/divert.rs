//! Sends the calls that a built-in gets wrong to a correction in Python, at almost no cost to the others.

use std::{cell::RefCell, ops::RangeInclusive};

use rustpython_vm::{
    PyObject, PyObjectRef, PyResult, TryFromObject, VirtualMachine,
    builtins::{PyByteArray, PyBytes, PyInt, PyStr, PyStrRef, PyTypeRef, descriptor::PyMethodDescriptor},
    function::{Callee, FuncArgs, PyMethodDef},
};

use super::New;

thread_local! {
    /// A slot is a bare function, so it looks its class up here.
    static CONSTRUCTORS: RefCell<Vec<(PyTypeRef, New, &'static Diversion)>> = const { RefCell::new(Vec::new()) };
}

/// `corrections/tools.py` describes each.
enum When {
    Always,
    Fails,
    Before,
    IntegerOutside(RangeInclusive<i64>),
    BytesBeyondAscii,
    /// The edges of ranges of code points, in order.
    Holds(Vec<u32>),
}

struct Diversion {
    original: PyObjectRef,
    correction: PyObjectRef,
    when: When,
}

pub fn divert(
    original: PyObjectRef,
    correction: PyObjectRef,
    when: PyStrRef,
    numbers: PyObjectRef,
    vm: &VirtualMachine,
) -> PyResult {
    let diversion =
        Diversion { original: original.clone(), correction, when: When::read(&when, numbers, vm)? };
    if let Some(descriptor) = original.downcast_ref::<PyMethodDescriptor>() {
        let method = descriptor.method;
        let call = move |vm: &VirtualMachine, arguments: FuncArgs, callee: Callee| {
            diversion.call(arguments, vm, |arguments| (method.func)(vm, arguments, callee))
        };
        let diverted = Box::leak(Box::new(PyMethodDef { func: Box::leak(Box::new(call)), ..method.clone() }));
        return Ok(diverted.build_method(&vm.ctx, descriptor.common.typ).into());
    }
    let name = String::try_from_object(vm, original.get_attr("__name__", vm)?)?.leak();
    let call = move |arguments: FuncArgs, vm: &VirtualMachine| {
        diversion.call(arguments, vm, |arguments| diversion.original.call(arguments, vm))
    };
    Ok(vm.new_function(name, call).into())
}

pub fn divert_constructor(
    class: PyTypeRef,
    correction: PyObjectRef,
    when: PyStrRef,
    numbers: PyObjectRef,
    vm: &VirtualMachine,
) -> PyResult<()> {
    let when = When::read(&when, numbers, vm)?;
    let new = class.slots().new.swap(Some(construct)).expect("the class has a constructor");
    class.slots().vectorcall.store(None);
    let original =
        move |class: PyTypeRef, arguments: FuncArgs, vm: &VirtualMachine| new(class, arguments, vm);
    let diversion = Diversion { original: vm.new_function("__new__", original).into(), correction, when };
    CONSTRUCTORS.with_borrow_mut(|all| all.push((class, new, Box::leak(Box::new(diversion)))));
    Ok(())
}

fn construct(class: PyTypeRef, mut arguments: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let found = CONSTRUCTORS
        .with_borrow(|all| all.iter().find(|(base, ..)| class.fast_issubclass(base)).map(|it| (it.1, it.2)));
    let (new, diversion) = found.expect("only a listed class and its heirs have this slot");
    arguments.prepend_arg(class.clone().into());
    diversion.call(arguments, vm, |mut arguments| {
        arguments.shift();
        new(class, arguments, vm)
    })
}

impl When {
    fn read(name: &PyStrRef, numbers: PyObjectRef, vm: &VirtualMachine) -> PyResult<Self> {
        Ok(match (name.to_str(), Vec::<i64>::try_from_object(vm, numbers)?.as_slice()) {
            (Some("always"), []) => Self::Always,
            (Some("fails"), []) => Self::Fails,
            (Some("before"), []) => Self::Before,
            (Some("integer outside"), &[low, high]) => Self::IntegerOutside(low..=high),
            (Some("bytes beyond ASCII"), []) => Self::BytesBeyondAscii,
            (Some("holds"), edges) => Self::Holds(edges.iter().map(|&edge| edge as u32).collect()),
            _ => return Err(vm.new_value_error("no such condition")),
        })
    }
}

impl Diversion {
    fn call(
        &self,
        mut arguments: FuncArgs,
        vm: &VirtualMachine,
        original: impl FnOnce(FuncArgs) -> PyResult,
    ) -> PyResult {
        let any = |test: &dyn Fn(&PyObject) -> bool| {
            arguments.args.iter().any(|it| test(it)) || arguments.kwargs.values().any(|it| test(it))
        };
        let is_diverted = match &self.when {
            When::Always => true,
            When::Fails => match original(arguments.clone()) {
                Ok(result) => return Ok(result),
                Err(error) => {
                    arguments.prepend_arg(self.original.clone());
                    arguments.prepend_arg(error.into());
                    return self.correction.call(arguments, vm);
                }
            },
            When::Before => {
                if let Some(first) = arguments.args.first_mut() {
                    *first = self.correction.call((first.clone(),), vm)?;
                }
                false
            }
            When::IntegerOutside(range) => any(&|it| is_outside(it, range)),
            When::BytesBeyondAscii => any(&is_beyond_ascii),
            When::Holds(edges) => any(&|it| holds(it, edges)),
        };
        if !is_diverted {
            return original(arguments);
        }
        arguments.prepend_arg(self.original.clone());
        self.correction.call(arguments, vm)
    }
}

fn is_outside(value: &PyObject, range: &RangeInclusive<i64>) -> bool {
    value
        .downcast_ref::<PyInt>()
        .is_some_and(|it| !i64::try_from(it.as_bigint()).is_ok_and(|it| range.contains(&it)))
}

fn is_beyond_ascii(value: &PyObject) -> bool {
    value.downcast_ref::<PyBytes>().is_some_and(|it| !it.as_bytes().is_ascii())
        || value.downcast_ref::<PyByteArray>().is_some_and(|it| !it.borrow_buf().is_ascii())
}

fn holds(value: &PyObject, edges: &[u32]) -> bool {
    let is_listed = |code: u32| code >= edges[0] && edges.partition_point(|&edge| edge <= code) % 2 == 1;
    value
        .downcast_ref::<PyStr>()
        .is_some_and(|text| !text.isascii() && text.as_wtf8().code_points().any(|it| is_listed(it.to_u32())))
}
