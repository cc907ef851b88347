//! `sum`, which since Python 3.12 makes up for the rounding of floats: ten times 0.1 is 1.0.

use rustpython_vm::{
    AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine,
    builtins::{PyByteArray, PyBytes, PyComplex, PyFloat, PyInt, PyStr},
    function::{FuncArgs, OptionalArg},
    protocol::{PyIter, PyIterReturn},
};

/// Neumaier's summation.
struct Compensated {
    total: f64,
    lost: f64,
}

impl Compensated {
    fn new(total: f64) -> Self {
        Self { total, lost: 0.0 }
    }

    fn add(&mut self, term: f64) {
        let (larger, smaller) =
            if self.total.abs() >= term.abs() { (self.total, term) } else { (term, self.total) };
        self.total += term;
        self.lost += (larger - self.total) + smaller;
    }

    fn value(&self) -> f64 {
        if self.lost != 0.0 && self.lost.is_finite() { self.total + self.lost } else { self.total }
    }
}

/// As in CPython, the total passes through machine integers, floats and complex numbers in that order
/// and never back, and from there on is added to in the ordinary way.
pub fn sum(mut arguments: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let named_start = arguments.take_keyword("start");
    arguments.args.extend(named_start);
    let (iterator, start): (PyIter, OptionalArg) = arguments.bind_for(vm, "sum")?;
    let mut items = std::iter::from_fn(|| match iterator.next(vm) {
        Ok(PyIterReturn::Return(item)) => Some(Ok(item)),
        Ok(PyIterReturn::StopIteration(_)) => None,
        Err(error) => Some(Err(error)),
    })
    .fuse();
    let mut total = start.unwrap_or_else(|| vm.ctx.new_int(0).into());
    if total.downcastable::<PyStr>() || total.downcastable::<PyBytes>() || total.downcastable::<PyByteArray>()
    {
        return Err(vm.new_type_error("sum() can't sum strings or bytes [use join instead]"));
    }
    let add_other = |total: PyObjectRef, other: Option<PyObjectRef>| match other {
        Some(other) => vm._add(&total, &other),
        None => Ok(total),
    };

    if let Some(mut whole) = machine_integer(&total, vm).filter(|_| !total.class().is(vm.ctx.types.bool_type))
    {
        let other = first_refused(&mut items, |item| {
            Ok(machine_integer(item, vm).and_then(|it| whole.checked_add(it)).map(|it| whole = it).is_some())
        })?;
        total = add_other(vm.ctx.new_int(whole).into(), other)?;
    }
    if let Some(mut real) = total.downcast_ref_if_exact::<PyFloat>(vm).map(|it| Compensated::new(it.to_f64()))
    {
        let other =
            first_refused(&mut items, |item| Ok(as_real(item, vm)?.map(|it| real.add(it)).is_some()))?;
        total = add_other(vm.ctx.new_float(real.value()).into(), other)?;
    }
    if let Some(mut number) = total.downcast_ref_if_exact::<PyComplex>(vm).map(|it| it.to_complex()) {
        let (mut real, mut imaginary) = (Compensated::new(number.re), Compensated::new(number.im));
        let other = first_refused(&mut items, |item| {
            let term = item.downcast_ref_if_exact::<PyComplex>(vm).map(|it| it.to_complex());
            term.inspect(|term| imaginary.add(term.im));
            Ok(term.map(|term| term.re).or(as_real(item, vm)?).map(|it| real.add(it)).is_some())
        })?;
        (number.re, number.im) = (real.value(), imaginary.value());
        total = add_other(vm.ctx.new_complex(number).into(), other)?;
    }
    items.try_fold(total, |total, item| vm._add(&total, &*item?))
}

fn first_refused(
    items: &mut impl Iterator<Item = PyResult>,
    mut take: impl FnMut(&PyObject) -> PyResult<bool>,
) -> PyResult<Option<PyObjectRef>> {
    for item in items {
        let item = item?;
        if !take(&item)? {
            return Ok(Some(item));
        }
    }
    Ok(None)
}

fn machine_integer(value: &PyObject, vm: &VirtualMachine) -> Option<i64> {
    let is_exact = value.class().is(vm.ctx.types.int_type) || value.class().is(vm.ctx.types.bool_type);
    i64::try_from(value.downcast_ref::<PyInt>().filter(|_| is_exact)?.as_bigint()).ok()
}

fn as_real(value: &PyObject, vm: &VirtualMachine) -> PyResult<Option<f64>> {
    if value.downcast_ref::<PyInt>().is_some() {
        return Ok(Some(value.try_float(vm)?.to_f64()));
    }
    Ok(value.downcast_ref_if_exact::<PyFloat>(vm).map(|it| it.to_f64()))
}
