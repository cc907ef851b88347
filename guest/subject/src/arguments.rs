//! Turns a probe's arguments into Python objects.

use probate_protocol::subject::{Arguments, Origin, Target, Value};
use rustpython_vm::{PyObjectRef, PyPayload, PyResult, builtins::PySet, function::FuncArgs};

use crate::driver::Python;

/// The results of the steps so far.
pub struct Scope<'a> {
    pub python: Python<'a>,
    pub given: Vec<PyObjectRef>,
}

impl Scope<'_> {
    pub fn find(&self, target: &Target) -> PyResult {
        let vm = self.python.vm;
        let origin = match &target.origin {
            Origin::Module(name) => self.python.drive("module", (name.as_str(),))?,
            Origin::Given(index) => self.given[*index].clone(),
        };
        target
            .path
            .iter()
            .try_fold(origin, |object, name| object.get_attr(&vm.ctx.new_str(name.as_str()), vm))
    }

    pub fn arguments(&self, arguments: &Arguments) -> PyResult<FuncArgs> {
        let mut built = FuncArgs::from(self.objects(&arguments.positional)?);
        for (name, value) in &arguments.named {
            built.kwargs.insert(name.as_str().into(), self.object(value)?);
        }
        Ok(built)
    }

    fn objects(&self, values: &[Value]) -> PyResult<Vec<PyObjectRef>> {
        values.iter().map(|value| self.object(value)).collect()
    }

    fn object(&self, value: &Value) -> PyResult {
        let Python { vm, .. } = self.python;
        Ok(match value {
            Value::None => vm.ctx.none(),
            Value::Bool(flag) => vm.ctx.new_bool(*flag).into(),
            Value::Int(digits) => match digits.parse::<i64>() {
                Ok(number) => vm.ctx.new_int(number).into(),
                Err(_) => self.python.drive("integer", (digits.as_str(),))?,
            },
            Value::Float(number) => vm.ctx.new_float(number.0).into(),
            Value::Str(text) => vm.ctx.new_str(text.as_str()).into(),
            Value::Bytes(hex) => self.python.drive("octets", (hex.as_str(),))?,
            Value::Moment(text) => self.python.drive("moment", (text.as_str(),))?,
            Value::Path(path) => self.python.drive("path", (path.as_str(),))?,
            Value::List(items) => vm.ctx.new_list(self.objects(items)?).into(),
            Value::Tuple(items) => vm.ctx.new_tuple(self.objects(items)?).into(),
            Value::Set(items) => {
                let set = PySet::default().into_ref(&vm.ctx);
                items.iter().try_for_each(|item| set.add(self.object(item)?, vm))?;
                set.into()
            }
            Value::Dict(entries) => {
                let dict = vm.ctx.new_dict();
                for (key, item) in entries {
                    dict.set_item(&*self.object(key)?, self.object(item)?, vm)?;
                }
                dict.into()
            }
            Value::Reference(target) => self.find(target)?,
            Value::Object(_) | Value::FrozenSet(_) => {
                return Err(vm.new_type_error("a description is not an argument"));
            }
        })
    }
}
