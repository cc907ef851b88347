//! Corrects `int()`, `float()`, `/` and `**` in their slots, where a correction in Python would slow every use.

use std::sync::OnceLock;

use rustpython_vm::{
    AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine,
    builtins::{PyByteArray, PyBytes, PyFloat, PyInt, PyIntRef, PyStr, PyTypeRef},
    function::FuncArgs,
    protocol::{PyNumberBinaryFunc, PyNumberTernaryFunc},
};

use super::New;

struct Originals {
    int: New,
    float: New,
    divide: PyNumberBinaryFunc,
    power: PyNumberTernaryFunc,
}

static ORIGINALS: OnceLock<Originals> = OnceLock::new();

pub fn correct_slots(vm: &VirtualMachine) {
    let (int, float) = (vm.ctx.types.int_type.slots(), vm.ctx.types.float_type.slots());
    ORIGINALS.get_or_init(|| Originals {
        int: int.new.swap(Some(new_int)).expect("int has a constructor"),
        float: float.new.swap(Some(new_float)).expect("float has a constructor"),
        divide: int.as_number.true_divide.swap(Some(divide)).expect("an int divides"),
        power: float.as_number.power.swap(Some(power)).expect("a float has powers"),
    });
    float.as_number.right_power.store(Some(power));
    for class in [int, vm.ctx.types.bool_type.slots()] {
        class.as_number.true_divide.store(Some(divide));
        class.as_number.right_true_divide.store(Some(divide));
    }
    // A subclass may call the method by its name, and that holds the slot as it was.
    let (class, name) = (vm.ctx.types.int_type, "__truediv__");
    let method =
        |left: PyIntRef, right: PyObjectRef, vm: &VirtualMachine| divide(left.as_object(), &right, vm);
    class.set_str_attr(name, vm.new_method(name, class, method), &vm.ctx);
}

fn originals() -> &'static Originals {
    ORIGINALS.get().expect("the slots were corrected")
}

fn new_int(class: PyTypeRef, mut arguments: FuncArgs, vm: &VirtualMachine) -> PyResult {
    space_for_vertical_tab(&mut arguments, vm);
    // With base 0, RustPython does not hold a run of zeros to the limit on digits. With base 10 it does.
    if let [text, base] = arguments.args.as_mut_slice()
        && base.downcast_ref::<PyInt>().is_some_and(|base| base.as_bigint().bits() == 0)
        && text
            .downcast_ref::<PyStr>()
            .is_some_and(|it| it.as_bytes().iter().all(|byte| b"0_+- ".contains(byte)))
    {
        *base = vm.ctx.new_int(10).into();
    }
    (originals().int)(class, arguments, vm)
}

fn new_float(class: PyTypeRef, mut arguments: FuncArgs, vm: &VirtualMachine) -> PyResult {
    space_for_vertical_tab(&mut arguments, vm);
    (originals().float)(class, arguments, vm)
}

/// In bytes, RustPython does not count it as white space.
fn space_for_vertical_tab(arguments: &mut FuncArgs, vm: &VirtualMachine) {
    let Some(first) = arguments.args.first_mut() else { return };
    let spaced = |bytes: &[u8]| -> Option<PyObjectRef> {
        let replaced = bytes.iter().map(|&byte| if byte == 0x0b { b' ' } else { byte });
        bytes.contains(&0x0b).then(|| vm.ctx.new_bytes(replaced.collect()).into())
    };
    let replacement = match first.downcast_ref_if_exact::<PyBytes>(vm) {
        Some(bytes) => spaced(bytes.as_bytes()),
        None => first.downcast_ref_if_exact::<PyByteArray>(vm).and_then(|bytes| spaced(&bytes.borrow_buf())),
    };
    if let Some(replacement) = replacement {
        *first = replacement;
    }
}

/// Zero over a negative number is negative zero.
fn divide(left: &PyObject, right: &PyObject, vm: &VirtualMachine) -> PyResult {
    if left.downcast_ref::<PyInt>().is_some_and(|it| it.as_bigint().bits() == 0)
        && right.downcast_ref::<PyInt>().is_some_and(|it| *it.as_bigint() < 0.into())
    {
        return Ok(vm.ctx.new_float(-0.0).into());
    }
    (originals().divide)(left, right, vm)
}

fn power(left: &PyObject, right: &PyObject, modulus: &PyObject, vm: &VirtualMachine) -> PyResult {
    let real = |value: &PyObject| match value.downcast_ref::<PyFloat>() {
        Some(float) => Some(float.to_f64()),
        None => value.downcast_ref::<PyInt>().and_then(|_| value.try_float(vm).ok()).map(|it| it.to_f64()),
    };
    if let (Some(base), Some(exponent), true) = (real(left), real(right), vm.is_none(modulus)) {
        // Here Python follows C, and RustPython raises or turns to complex numbers.
        if base.is_infinite() || !exponent.is_finite() || exponent == 0.0 {
            return Ok(vm.ctx.new_float(base.powf(exponent)).into());
        }
        if base < 0.0 && exponent.fract() != 0.0 {
            let complex = vm.ctx.types.complex_type.as_object().call((base,), vm)?;
            return vm._pow(&complex, right, modulus);
        }
    }
    (originals().power)(left, right, modulus, vm)
}
