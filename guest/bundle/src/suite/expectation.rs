//! An expectation, checked for sense and ready to be judged.

use probate_protocol::subject::{Call, Look, VALUE_DEPTH, Value};

use super::{format, values::Context};

pub struct Expectation {
    /// The positional argument that it looks at, in place of the result.
    pub arg: Option<usize>,
    pub at: Vec<String>,
    pub raises: Option<String>,
    pub tests: Vec<Test>,
    /// Each has this one's `arg` and `at` folded in.
    pub any_of: Vec<Expectation>,
}

pub enum Test {
    Equals(Value),
    Contains(Value),
    Truthy(bool),
    Len(u64),
    MinLen(u64),
    Type(String),
    /// `__str__` or `__repr__`, and what it gives.
    Text(&'static str, String),
}

const UNFILLED: &str = "an expectation is still to be filled in; write it, or delete the probe";

impl Expectation {
    pub fn read<'a>(
        written: &'a format::Expectation,
        context: &mut Context<'a>,
        arguments: usize,
    ) -> Result<Self, String> {
        Self::within(written, None, &[], context, arguments)
    }

    fn within<'a>(
        written: &'a format::Expectation,
        outer_arg: Option<usize>,
        outer_at: &[String],
        context: &mut Context<'a>,
        arguments: usize,
    ) -> Result<Self, String> {
        if written.todo.is_some() {
            return Err(UNFILLED.into());
        }
        let arg = written.arg.or(outer_arg);
        if let Some(index) = arg.filter(|index| *index >= arguments) {
            return Err(format!(
                "`arg = {index}` counts from 0, and the call has {arguments} positional arguments"
            ));
        }
        let at = [outer_at, &pointer(written.at.as_deref().unwrap_or(""))?].concat();
        let contains = written.contains.as_ref().map(|item| context.value(item)).transpose()?;
        if matches!(&contains, Some(Value::Str(text) | Value::Bytes(text)) if text.is_empty()) {
            return Err("every string contains the empty one, so this cannot fail".into());
        }
        let tests = [
            written.r#type.clone().map(Test::Type),
            written.equals.as_ref().map(|value| context.value(value)).transpose()?.map(Test::Equals),
            contains.map(Test::Contains),
            written.truthy.map(Test::Truthy),
            written.len.map(Test::Len),
            written.min_len.map(Test::MinLen),
            written.str.clone().map(|text| Test::Text("__str__", text)),
            written.repr.clone().map(|text| Test::Text("__repr__", text)),
        ];
        let any_of =
            written.any_of.iter().flatten().map(|one| Self::within(one, arg, &at, context, arguments));
        let any_of = any_of.collect::<Result<Vec<_>, _>>()?;
        let read = Self {
            arg,
            at,
            raises: written.raises.clone(),
            tests: tests.into_iter().flatten().collect(),
            any_of,
        };

        let says_nothing = read.tests.is_empty() && read.any_of.is_empty();
        if written.any_of.as_ref().is_some_and(Vec::is_empty) {
            Err("`any_of` is empty".into())
        } else if says_nothing && (read.raises.is_none() || written.at.is_some() || written.arg.is_some()) {
            Err("an expectation needs one of equals, contains, truthy, len, min_len, type, str, repr, raises and any_of".into())
        } else if read.raises.iter().any(|class| super::values::attribute_path(class).is_err()) {
            Err("`raises` takes the name of a class".into())
        } else {
            Ok(read)
        }
    }

    /// Adds the places at which it looks to what the subject is asked to describe.
    pub fn add_looks(&self, call: &mut Call) {
        // A lazy result raises, and changes an argument, only as it is read.
        call.result.items |= self.raises.is_some() || self.arg.is_some();
        let look = look_at(call, self.arg, &self.at);
        for test in &self.tests {
            match test {
                Test::Equals(_) => look.compared = true,
                Test::Contains(Value::Dict(entries)) => {
                    look.items = true;
                    // The value itself may have these entries, or one of its items may.
                    let each = look.each.get_or_insert_default();
                    // No pointer names such a key, as `Decimal(1)` is one for `1`.
                    if entries.iter().any(|(key, _)| !matches!(key, Value::Str(_))) {
                        (look.compared, each.compared) = (true, true);
                    }
                    for name in entries.iter().filter_map(|(key, _)| key.as_step()) {
                        look.named.entry(name.into()).or_default().compared = true;
                        each.named.entry(name.into()).or_default().compared = true;
                    }
                }
                Test::Contains(_) => {
                    look.items = true;
                    look.each.get_or_insert_default().compared = true;
                }
                Test::Len(_) | Test::MinLen(_) => look.items = true,
                Test::Truthy(_) => look.truth = true,
                Test::Text(method, _) => _ = beneath(look, &[method.to_string()]),
                Test::Type(_) => {}
            }
        }
        self.any_of.iter().for_each(|one| one.add_looks(call));
    }

    pub fn can_accept_an_exception(&self) -> bool {
        self.raises.is_some() || self.any_of.iter().any(Self::can_accept_an_exception)
    }
}

pub fn look_at<'a>(call: &'a mut Call, arg: Option<usize>, at: &[String]) -> &'a mut Look {
    beneath(
        match arg {
            Some(index) => call.arguments.entry(index).or_default(),
            None => &mut call.result,
        },
        at,
    )
}

/// No description is deeper than the steps that are taken.
pub fn beneath<'a>(look: &'a mut Look, steps: &[String]) -> &'a mut Look {
    steps.iter().take(VALUE_DEPTH + 1).fold(look, |look, name| {
        look.items |= name.parse::<usize>().is_ok();
        look.named.entry(name.clone()).or_default()
    })
}

/// RFC 6901.
pub fn pointer(written: &str) -> Result<Vec<String>, String> {
    if written.is_empty() {
        return Ok(Vec::new());
    }
    let steps = written
        .strip_prefix('/')
        .ok_or_else(|| format!("a JSON Pointer begins with a slash, as in \"/{written}\""))?;
    if steps.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1'])) {
        return Err("in a JSON Pointer, `~` is written `~0`".into());
    }
    Ok(steps.split('/').map(|step| step.replace("~1", "/").replace("~0", "~")).collect())
}
