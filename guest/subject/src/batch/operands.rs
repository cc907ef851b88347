//! Reads the operands of a comparison, and runs no Python to do it.

use probate_protocol::subject::{Float, Value};
use rustpython_vm::{
    PyObject, PyObjectRef,
    builtins::{PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PyRange, PySet, PyStr, PyTuple},
};

use crate::describe::hex;

const MAX_BYTES: usize = 512;
const MAX_MEMBERS: usize = 48;

/// How far apart two numbers or texts are, from 0 to 127. Only the differences between its values mean anything.
pub fn distance(left: &PyObject, right: &PyObject) -> Option<u32> {
    let integer = |it: &PyObject| i64::try_from(it.downcast_ref::<PyInt>()?.as_bigint()).ok();
    if let (Some(left), Some(right)) = (integer(left), integer(right)) {
        return Some(64 - left.abs_diff(right).leading_zeros());
    }
    let shared =
        |left: &[u8], right: &[u8]| left.iter().zip(right).take(63).take_while(|(a, b)| a == b).count();
    let shared = match (left.downcast_ref::<PyStr>(), right.downcast_ref::<PyStr>()) {
        (Some(left), Some(right)) => shared(left.as_bytes(), right.as_bytes()),
        _ => shared(left.downcast_ref::<PyBytes>()?.as_bytes(), right.downcast_ref::<PyBytes>()?.as_bytes()),
    };
    Some(65 + shared as u32).filter(|_| shared > 0)
}

/// A number or a short text; a list of some members of a container; or else `None`.
pub fn sketch(object: &PyObject) -> Value {
    let some = |items: &[PyObjectRef]| {
        Value::List(items.iter().take(MAX_MEMBERS).filter_map(|it| scalar(it)).collect())
    };
    if let Some(tuple) = object.downcast_ref::<PyTuple>() {
        some(tuple.as_slice())
    } else if let Some(list) = object.downcast_ref::<PyList>() {
        some(&list.borrow_vec())
    } else if let Some(set) = object.downcast_ref::<PySet>() {
        some(&set.elements())
    } else if let Some(set) = object.downcast_ref::<PyFrozenSet>() {
        some(&set.elements())
    } else if let Some(dict) = object.downcast_ref::<PyDict>() {
        let entries = std::iter::successors(dict.next_entry(0), |(next, ..)| dict.next_entry(*next));
        some(&entries.take(MAX_MEMBERS).map(|(_, key, _)| key).collect::<Vec<_>>())
    } else if let Some(range) = object.downcast_ref::<PyRange>() {
        some(&[range.start.clone().into(), range.stop.clone().into()])
    } else {
        scalar(object).unwrap_or(Value::None)
    }
}

fn scalar(object: &PyObject) -> Option<Value> {
    if let Some(text) = object.downcast_ref::<PyStr>() {
        text.to_str().filter(|text| text.len() <= MAX_BYTES).map(|text| Value::Str(text.into()))
    } else if let Some(number) = object.downcast_ref::<PyInt>() {
        i128::try_from(number.as_bigint()).ok().map(|number| Value::Int(number.to_string()))
    } else if let Some(bytes) = object.downcast_ref::<PyBytes>() {
        let bytes = Some(bytes.as_bytes()).filter(|bytes| bytes.len() <= MAX_BYTES)?;
        Some(Value::Bytes(hex(bytes)))
    } else {
        Some(Value::Float(Float(object.downcast_ref::<PyFloat>()?.to_f64())))
    }
}
