//! Builds a long table from its constants and its recipe, which is a sequence of steps for a stack of objects.

use rustpython_vm::{
    PyObjectRef, PyPayload, PyResult, VirtualMachine,
    builtins::{PyBytes, PyBytesRef, PySet, PyStr, PyTupleRef},
    common::wtf8::Wtf8,
};

/// The built-in that compiled code calls.
pub const BUILDER: &str = "__probate_table__";

/// Each is a byte, followed by a little-endian `u32`. That says how many objects it pops, to push one.
pub mod step {
    /// Pops none: the number is the constant's.
    pub const CONSTANT: u8 = 0;
    pub const LIST: u8 = 1;
    pub const TUPLE: u8 = 2;
    pub const SET: u8 = 3;
    /// Pops keys and values in turn.
    pub const DICT: u8 = 4;
    /// Pops a function and its arguments.
    pub const CALL: u8 = 5;
    /// Pops a name.
    pub const GLOBAL: u8 = 6;
    pub const NEGATIVE: u8 = 7;
    /// Pops the bytes of a string that has a lone surrogate.
    pub const STRING: u8 = 8;
}

pub fn export(vm: &VirtualMachine) -> PyResult<()> {
    vm.builtins.set_attr(BUILDER, vm.new_function(BUILDER, build), vm)
}

/// It has no frame, so a function that the table calls sees the module as its caller.
fn build(recipe: PyBytesRef, constants: PyTupleRef, vm: &VirtualMachine) -> PyResult {
    let damaged = || vm.new_value_error("not the recipe of a table");
    let mut stack = Vec::new();
    for &[kind, ref number @ ..] in recipe.as_bytes().as_chunks::<5>().0 {
        let number = u32::from_le_bytes(*number) as usize;
        let object = if kind == step::CONSTANT {
            constants.as_slice().get(number).ok_or_else(damaged)?.clone()
        } else {
            let parts = stack.split_off(stack.len().checked_sub(number).ok_or_else(damaged)?);
            made_of(kind, parts, vm).ok_or_else(damaged)??
        };
        stack.push(object);
    }
    stack.pop().ok_or_else(damaged)
}

fn made_of(kind: u8, mut parts: Vec<PyObjectRef>, vm: &VirtualMachine) -> Option<PyResult> {
    let ctx = &vm.ctx;
    Some(match kind {
        step::LIST => Ok(ctx.new_list(parts).into()),
        step::TUPLE => Ok(ctx.new_tuple(parts).into()),
        step::SET => {
            let set = PySet::default().into_ref(ctx);
            parts.into_iter().try_for_each(|item| set.add(item, vm)).map(|()| set.into())
        }
        step::DICT => {
            let (dict, pairs) = (ctx.new_dict(), parts.as_chunks::<2>().0);
            let filled = pairs.iter().try_for_each(|[key, value]| dict.set_item(&**key, value.clone(), vm));
            filled.map(|()| dict.into())
        }
        step::CALL if !parts.is_empty() => parts.remove(0).call(parts, vm),
        step::GLOBAL => {
            let name = parts.pop()?.downcast::<PyStr>().ok()?;
            let found = [vm.current_globals(), vm.builtins.dict()]
                .iter()
                .find_map(|names| names.get_item_opt(&*name, vm).transpose());
            found.unwrap_or_else(|| Err(vm.new_name_error(format!("name '{name}' is not defined"), name)))
        }
        step::NEGATIVE => vm._neg(parts.first()?),
        step::STRING => {
            let text = Wtf8::from_bytes(parts.first()?.downcast_ref::<PyBytes>()?.as_bytes())?;
            Ok(ctx.new_str(text.to_owned()).into())
        }
        _ => return None,
    })
}
