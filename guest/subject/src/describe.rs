//! Describes Python objects as values. Built-in types are read here; the driver takes the others apart.

use std::{collections::BTreeSet, fmt::Write};

use probate_protocol::subject::{Float, OBSERVATION_BYTES, Object, Unobservable, VALUE_DEPTH, Value};
use rustpython_vm::{
    AsObject, PyObjectRef, PyResult, TryFromObject,
    builtins::{PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyStr, PyTuple},
};

use crate::interpreter::Python;

type Described<T> = Result<T, Unobservable>;

/// The least that a value adds to an answer, beside its text.
const VALUE_OVERHEAD: usize = 7;

/// The most items that an answer could hold.
pub const MAX_ITEMS: usize = OBSERVATION_BYTES / VALUE_OVERHEAD;

pub struct Describer<'a> {
    python: Python<'a>,
    attributes: &'a [BTreeSet<String>],
    /// The objects on the way from the root to the one being described.
    ancestors: Vec<usize>,
    /// How many of them are not built-in containers.
    enclosing_objects: usize,
    room: usize,
}

impl<'a> Describer<'a> {
    pub fn new(python: Python<'a>, attributes: &'a [BTreeSet<String>]) -> Self {
        Self { python, attributes, ancestors: Vec::new(), enclosing_objects: 0, room: OBSERVATION_BYTES }
    }

    pub fn value(&mut self, object: &PyObjectRef, depth: usize) -> Described<Value> {
        let wants_text =
            self.attributes.get(depth).is_some_and(|names| names.iter().any(|n| n.starts_with("__")));
        if !wants_text && let Some(value) = self.builtin(object, depth)? {
            return Ok(value);
        }
        Ok(Value::Object(Box::new(self.object(object, depth)?)))
    }

    pub fn object(&mut self, object: &PyObjectRef, depth: usize) -> Described<Object> {
        let vm = self.python.vm;
        // Objects point back at their owners as a matter of course. Such a link is left unexpanded.
        let expand = !self.ancestors.contains(&object.get_id());
        let names = self.attributes.get(depth).into_iter().flatten();
        let names = vm.ctx.new_list(names.map(|name| vm.ctx.new_str(name.as_str()).into()).collect());
        let parts = readable(self.python.drive("take_apart", (object.clone(), names, expand)))?;
        let part = |name: &'static str| readable(parts.get_attr(name, vm));

        let classes: Vec<String> = self.convert(part("classes")?)?;
        self.spend(classes.iter().map(String::len).sum())?;
        self.enclosing_objects += 1;
        let described = self.within(object, |this| {
            let plain = this.convert::<Vec<PyObjectRef>>(part("plain")?)?.pop();
            let moment = this.convert::<Option<String>>(part("moment")?)?.map(Value::Moment);
            let fields = this.convert::<Option<PyObjectRef>>(part("fields")?)?;
            Ok(Object {
                classes,
                truthy: this.convert(part("truthy")?)?,
                len: this.convert(part("length")?)?,
                plain: plain.map_or(Ok(moment), |plain| this.builtin(&plain, depth))?,
                fields: fields.map(|fields| this.named(&fields, depth)).transpose()?,
                attributes: this.named(&part("attributes")?, depth)?,
            })
        });
        self.enclosing_objects -= 1;
        described
    }

    /// Describes an instance of exactly a built-in type.
    fn builtin(&mut self, object: &PyObjectRef, depth: usize) -> Described<Option<Value>> {
        let vm = self.python.vm;
        self.spend(VALUE_OVERHEAD)?;
        if vm.is_none(object) {
            return Ok(Some(Value::None));
        }
        if object.class().is(vm.ctx.types.bool_type) {
            return Ok(Some(Value::Bool(object.is(&vm.ctx.true_value))));
        }
        Ok(if let Some(text) = object.downcast_ref_if_exact::<PyStr>(vm) {
            self.spend(text.byte_len())?;
            // A lone surrogate has no UTF-8 form, and a lossy one could equal a different string.
            text.to_str().map(|text| Value::Str(text.to_owned()))
        } else if let Some(number) = object.downcast_ref_if_exact::<PyInt>(vm) {
            let digits = number.to_str_radix_10();
            self.spend(digits.len())?;
            Some(Value::Int(digits))
        } else if let Some(number) = object.downcast_ref_if_exact::<PyFloat>(vm) {
            Some(Value::Float(Float(number.to_f64())))
        } else if let Some(bytes) = object.downcast_ref_if_exact::<PyBytes>(vm) {
            self.spend(bytes.as_bytes().len().saturating_mul(2))?;
            Some(Value::Bytes(bytes.as_bytes().iter().fold(String::new(), |mut hex, byte| {
                let _ = write!(hex, "{byte:02x}");
                hex
            })))
        } else if self.enclosing_objects > 0 && self.ancestors.contains(&object.get_id()) {
            None
        } else if let Some(list) = object.downcast_ref_if_exact::<PyList>(vm) {
            let items = list.borrow_vec().to_vec();
            Some(Value::List(self.items(object, &items, depth)?))
        } else if let Some(tuple) = object.downcast_ref_if_exact::<PyTuple>(vm) {
            Some(Value::Tuple(self.items(object, tuple.as_slice(), depth)?))
        } else if let Some(set) = object.downcast_ref_if_exact::<PySet>(vm) {
            Some(Value::Set(self.items(object, &set.elements(), depth)?))
        } else if let Some(set) = object.downcast_ref_if_exact::<PyFrozenSet>(vm) {
            Some(Value::Set(self.items(object, &set.elements(), depth)?))
        } else if let Some(dict) = object.downcast_ref_if_exact::<PyDict>(vm) {
            // No pointer leads into a key, so no attribute of one is wanted.
            let keys = self.items(object, &dict.keys_vec(), self.attributes.len())?;
            let items = self.items(object, &dict.values_vec(), depth)?;
            Some(Value::Dict(keys.into_iter().zip(items).collect()))
        } else {
            None
        })
    }

    fn items(
        &mut self,
        container: &PyObjectRef,
        items: &[PyObjectRef],
        depth: usize,
    ) -> Described<Vec<Value>> {
        if self.ancestors.contains(&container.get_id()) {
            return Err(Unobservable::Cyclic);
        }
        self.within(container, |this| items.iter().map(|item| this.value(item, depth + 1)).collect())
    }

    fn named(&mut self, dict: &PyObjectRef, depth: usize) -> Described<Vec<(String, Value)>> {
        let entries = dict.downcast_ref::<PyDict>().ok_or(Unobservable::Unreadable)?.items_vec();
        entries
            .into_iter()
            .map(|(name, item)| Ok((self.convert(name)?, self.value(&item, depth + 1)?)))
            .collect()
    }

    fn within<T>(
        &mut self,
        object: &PyObjectRef,
        work: impl FnOnce(&mut Self) -> Described<T>,
    ) -> Described<T> {
        if self.ancestors.len() == VALUE_DEPTH {
            return Err(Unobservable::TooDeep);
        }
        self.ancestors.push(object.get_id());
        let result = work(self);
        self.ancestors.pop();
        result
    }

    fn convert<T: TryFromObject>(&self, object: PyObjectRef) -> Described<T> {
        readable(object.try_into_value(self.python.vm))
    }

    fn spend(&mut self, bytes: usize) -> Described<()> {
        self.room = self.room.checked_sub(bytes).ok_or(Unobservable::TooLarge)?;
        Ok(())
    }
}

fn readable<T>(result: PyResult<T>) -> Described<T> {
    result.map_err(|_| Unobservable::Unreadable)
}
