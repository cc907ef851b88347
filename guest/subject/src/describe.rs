//! Describes Python objects as values. Built-in types are read here; the driver takes the others apart.

mod asked;

use std::fmt::Write;

use asked::Asked;
use probate_protocol::subject::{
    Driven, Float, Look, OBSERVATION_BYTES, Object, TEXTS, Unobservable, VALUE_DEPTH, Value,
};
use rustpython_vm::{
    AsObject, PyObjectRef, PyResult, TryFromObject,
    builtins::{
        PyBaseExceptionRef, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyStr, PyTuple,
    },
};

use crate::driver::Python;

type Described<T> = Result<T, Unobservable>;

/// The least that a value adds to an answer, beside its text.
const VALUE_OVERHEAD: usize = 7;

const MESSAGE_CHARS: usize = 16 << 10;

/// The most items that an answer could hold.
pub const MAX_ITEMS: usize = OBSERVATION_BYTES / VALUE_OVERHEAD;

pub struct Describer<'a> {
    python: Python<'a>,
    /// The objects on the way from the root to the one being described.
    ancestors: Vec<usize>,
    /// How many of them are not built-in containers.
    enclosing_objects: usize,
    room: usize,
    /// What the returned iterator raised as it was read.
    raised: Option<PyBaseExceptionRef>,
    pub driven: Driven,
}

impl<'a> Describer<'a> {
    pub fn new(python: Python<'a>) -> Self {
        Self {
            python,
            ancestors: Vec::new(),
            enclosing_objects: 0,
            room: OBSERVATION_BYTES,
            raised: None,
            driven: Driven::default(),
        }
    }

    /// A generator has checked nothing until it is read, so what it raises is what the call raised.
    pub fn result(&mut self, object: &PyObjectRef, look: &Look) -> Described<PyResult<Value>> {
        let value = self.value(object, &Asked::result(look))?;
        Ok(self.raised.take().map_or(Ok(value), Err))
    }

    pub fn argument(&mut self, object: &PyObjectRef, look: &Look) -> Described<Value> {
        self.value(object, &Asked::new(look))
    }

    pub fn exception(&mut self, object: &PyObjectRef, look: &Look) -> Described<Object> {
        self.object(object, &Asked::new(look), None)
    }

    fn value(&mut self, object: &PyObjectRef, asked: &Asked) -> Described<Value> {
        match self.builtin(object, asked)? {
            Some(value) if !asked.names().any(is_read_of_a_builtin) => Ok(value),
            builtin => Ok(Value::Object(Box::new(self.object(object, asked, builtin)?))),
        }
    }

    /// `builtin` is its description as an instance of exactly a built-in type, if it is one.
    fn object(&mut self, object: &PyObjectRef, asked: &Asked, builtin: Option<Value>) -> Described<Object> {
        let expand = builtin.is_none() && !self.is_link_back(object, asked);
        let parts = readable(
            self.python.drive("take_apart", (object.clone(), expand, asked.compared, asked.looks_at_each())),
        )?;
        let classes: Vec<String> = self.part(&parts, "classes")?;
        self.spend(classes.iter().map(String::len).sum())?;
        self.enclosing_objects += 1;
        let described = self.within(object, |this| this.contents(&parts, asked, builtin));
        self.enclosing_objects -= 1;
        let (truthy, len) = (self.part(&parts, "truthy")?, self.part(&parts, "length")?);
        let mut described = Object { classes, truthy, len, ..described? };
        if asked.whole && described.plain.is_none() && described.fields.is_none() {
            described.attributes.extend(self.text_of(object)?);
        }
        Ok(described)
    }

    /// Its `str()`, as an attribute. An exception may quote the whole of a large input, so that is cut short.
    fn text_of(&mut self, object: &PyObjectRef) -> Described<Option<(String, Value)>> {
        let vm = self.python.vm;
        let Ok(text) = object.str(vm) else { return Ok(None) };
        let most = if object.fast_isinstance(vm.ctx.exceptions.base_exception_type) {
            MESSAGE_CHARS
        } else {
            usize::MAX
        };
        let text: String = text.as_wtf8().to_string_lossy().chars().take(most).collect();
        self.spend(text.len())?;
        Ok(Some((TEXTS[0].to_owned(), Value::Str(text))))
    }

    fn contents(&mut self, parts: &PyObjectRef, asked: &Asked, builtin: Option<Value>) -> Described<Object> {
        let vm = self.python.vm;
        let is_builtin = builtin.is_some();
        let mut plain = builtin.map_or_else(|| self.plain(parts, asked), |value| Ok(Some(value)))?;
        let fields: Option<PyObjectRef> = self.part(parts, "fields")?;
        let fields = fields.map(|fields| self.named(&fields, asked)).transpose()?;

        let is_described = |name: &str| {
            plain.iter().any(|it| it.item(name).is_some())
                || fields.iter().flatten().any(|(field, _)| field == name)
        };
        let names = asked.names().filter(|name| TEXTS.contains(name) || !is_described(name));
        let names = names.filter(|name| !is_builtin || is_read_of_a_builtin(name));
        let names: Vec<PyObjectRef> = names.map(|name| vm.ctx.new_str(name).into()).collect();
        let mut attributes = Vec::new();
        if !names.is_empty() {
            attributes = self
                .named(&readable(vm.call_method(parts, "attributes", (vm.ctx.new_list(names),)))?, asked)?;
        }

        // Last, since reading an iterator changes it.
        if plain.is_none() && self.drain(parts, asked) {
            plain = self.plain(parts, asked)?;
        }
        let (equal_to, members): (Vec<PyObjectRef>, Vec<PyObjectRef>) =
            (self.part(parts, "equal_to")?, self.part(parts, "members")?);
        Ok(Object {
            plain,
            fields,
            attributes,
            is_unlike_plain: self.part(parts, "is_unlike_plain")?,
            equal_to: equal_to.iter().map(|it| self.value(it, &asked.key())).collect::<Described<_>>()?,
            members: members.iter().map(|it| self.value(it, &asked.item(None))).collect::<Described<_>>()?,
            ..Object::default()
        })
    }

    fn plain(&mut self, parts: &PyObjectRef, asked: &Asked) -> Described<Option<Value>> {
        match self.part::<Vec<PyObjectRef>>(parts, "plain")?.pop() {
            Some(plain) => self.builtin(&plain, asked),
            None => Ok(self.part::<Option<String>>(parts, "moment")?.map(Value::Moment)),
        }
    }

    /// Whether it was an iterator, and gave all its items.
    fn drain(&mut self, parts: &PyObjectRef, asked: &Asked) -> bool {
        let (vm, items) = (self.python.vm, asked.needs_items());
        if !items && !asked.is_result {
            return false;
        }
        let read = vm.call_method(parts, "drain", (asked.is_result, items, asked.needs_truth()));
        let read = read.map(|was_read| was_read.is(&vm.ctx.true_value));
        self.driven.drained |= !matches!(read, Ok(false));
        read.unwrap_or_else(|error| {
            if asked.is_result {
                self.raised = Some(error);
            }
            false
        })
    }

    /// Objects point back at their owners as a matter of course. Such a link is followed only where a pointer leads.
    fn is_link_back(&self, object: &PyObjectRef, asked: &Asked) -> bool {
        asked.is_off_every_path() && self.ancestors.contains(&object.get_id())
    }

    /// Describes an instance of exactly a built-in type.
    fn builtin(&mut self, object: &PyObjectRef, asked: &Asked) -> Described<Option<Value>> {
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
            Some(Value::Bytes(hex(bytes.as_bytes())))
        } else if self.enclosing_objects > 0 && self.is_link_back(object, asked) {
            None
        } else if let Some(list) = object.downcast_ref_if_exact::<PyList>(vm) {
            let items = list.borrow_vec().to_vec();
            Some(Value::List(self.items(object, &items, asked, |index| asked.item(Some(index)))?))
        } else if let Some(tuple) = object.downcast_ref_if_exact::<PyTuple>(vm) {
            Some(Value::Tuple(self.items(object, tuple.as_slice(), asked, |index| asked.item(Some(index)))?))
        } else if let Some(set) = object.downcast_ref_if_exact::<PySet>(vm) {
            Some(Value::Set(self.items(object, &set.elements(), asked, |_| asked.item(None))?))
        } else if let Some(set) = object.downcast_ref_if_exact::<PyFrozenSet>(vm) {
            Some(Value::FrozenSet(self.items(object, &set.elements(), asked, |_| asked.item(None))?))
        } else if let Some(dict) = object.downcast_ref_if_exact::<PyDict>(vm) {
            let (keys, items): (Vec<_>, Vec<_>) = dict.items_vec().into_iter().unzip();
            let keys = self.items(object, &keys, asked, |_| asked.key())?;
            let items = self.items(object, &items, asked, |index| asked.named(keys[index].as_step()))?;
            Some(Value::Dict(keys.into_iter().zip(items).collect()))
        } else {
            None
        })
    }

    /// `of_item` gives what is asked of the item at an index.
    fn items<'l>(
        &mut self,
        container: &PyObjectRef,
        items: &[PyObjectRef],
        asked: &Asked,
        of_item: impl Fn(usize) -> Asked<'l>,
    ) -> Described<Vec<Value>> {
        if self.is_link_back(container, asked) {
            return Err(Unobservable::Cyclic);
        }
        self.within(container, |this| {
            items.iter().enumerate().map(|(index, item)| this.value(item, &of_item(index))).collect()
        })
    }

    fn named(&mut self, dict: &PyObjectRef, asked: &Asked) -> Described<Vec<(String, Value)>> {
        let entries = dict.downcast_ref::<PyDict>().ok_or(Unobservable::Unreadable)?.items_vec();
        let describe = |(name, item): (PyObjectRef, PyObjectRef)| {
            let name: String = readable(name.try_into_value(self.python.vm))?;
            let value = self.value(&item, &asked.named(Some(&name)))?;
            Ok((name, value))
        };
        entries.into_iter().map(describe).collect()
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

    fn part<T: TryFromObject>(&self, parts: &PyObjectRef, name: &'static str) -> Described<T> {
        readable(parts.get_attr(name, self.python.vm).and_then(|part| part.try_into_value(self.python.vm)))
    }

    fn spend(&mut self, bytes: usize) -> Described<()> {
        self.room = self.room.checked_sub(bytes).ok_or(Unobservable::TooLarge)?;
        Ok(())
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// Its other attributes would stand in for a key that is missing.
fn is_read_of_a_builtin(name: &str) -> bool {
    name == "__class__" || TEXTS.contains(&name)
}

fn readable<T>(result: PyResult<T>) -> Described<T> {
    result.map_err(|_| Unobservable::Unreadable)
}
