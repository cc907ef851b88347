//! What a call left in its arguments. A batch describes only results, so the driver makes the call and returns both.

use std::collections::BTreeMap;

use probate_protocol::subject::{Call, Look, Value};

use super::likeness::Depth;
use crate::{draw::input, suite::driver_call};

/// The keys of what `_probate.effects.call` returns.
const RESULT: &str = "probate: result";
const ARGUMENTS: &str = "probate: arguments";
const CHANGED: &str = "probate: changed";

/// How many arguments [`watch`] puts before the call's own.
pub const LEADING: usize = 3;

#[derive(Clone, Default)]
pub struct Effects {
    /// The positional arguments that the suite looks at.
    pub named: BTreeMap<usize, Value>,
    /// Any others that were changed, by position or by name.
    pub changed: Vec<(Value, Value)>,
}

/// Gives whether it changed the call, which it does only if there is anything to watch.
pub fn watch(call: &mut Call, sees_all: bool) -> bool {
    let looks = std::mem::take(&mut call.arguments);
    let Some(own) = call.step.arguments.take_if(|_| sees_all || !looks.is_empty()) else { return false };
    let named = Value::List(looks.keys().map(|it| input::integer(*it as i128)).collect());
    let leading: [Value; LEADING] =
        [Value::Reference(call.step.target.clone()), named, Value::Bool(sees_all)];
    call.step = driver_call("effects", "call", leading.into_iter().chain(own.positional).collect());
    call.step.arguments.iter_mut().for_each(|it| it.named.clone_from(&own.named));
    let named = looks.into_iter().map(|(index, look)| (index.to_string(), look)).collect();
    let parts = [(RESULT.into(), call.result.clone()), (ARGUMENTS.into(), Look { named, ..Look::default() })];
    call.result.named.extend(parts);
    true
}

impl Effects {
    /// Leaves what the call itself returned.
    pub fn take_from(returned: &mut Value) -> Self {
        let Value::Dict(entries) = returned.plain() else { return Self::default() };
        let (3, Some(result), Some(Value::Dict(named)), Some(Value::Dict(changed))) =
            (entries.len(), returned.item(RESULT), returned.item(ARGUMENTS), returned.item(CHANGED))
        else {
            return Self::default();
        };
        let named = named.iter().filter_map(|(index, it)| Some((index.as_step()?.parse().ok()?, it.clone())));
        let effects = Self { named: named.collect(), changed: changed.clone() };
        *returned = result.clone();
        effects
    }

    /// The reverse of [`Self::take_from`].
    pub fn put_beside(self, returned: Value) -> Value {
        if self.named.is_empty() && self.changed.is_empty() {
            return returned;
        }
        let named = self.named.into_iter().map(|(index, it)| (Value::Str(index.to_string()), it));
        let parts = [
            (RESULT, returned),
            (ARGUMENTS, Value::Dict(named.collect())),
            (CHANGED, Value::Dict(self.changed)),
        ];
        Value::Dict(parts.map(|(name, it)| (Value::Str(name.into()), it)).into())
    }

    /// By position or by name, each as its outline.
    pub fn outlines(&self, depth: Depth, with_changed: bool) -> Vec<(Value, Value)> {
        let named = self.named.iter().map(|(index, it)| (input::integer(*index as i128), it));
        let changed = self.changed.iter().filter(|_| with_changed).map(|(key, it)| (key.clone(), it));
        named.chain(changed).map(|(key, it)| (key, depth.outline(it))).collect()
    }
}
