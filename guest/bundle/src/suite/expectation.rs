//! An expectation, checked for sense and ready to be judged.

use std::{cell::RefCell, cmp::Ordering, collections::HashMap, rc::Rc};

use probate_common::pointer;
use probate_protocol::subject::{Call, Look, VALUE_DEPTH, Value};
use regex::bytes::Regex;

use super::{format, values::Context};

#[derive(Default)]
pub struct Expectation {
    /// The positional argument that it looks at, in place of the result.
    pub arg: Option<usize>,
    pub at: Vec<String>,
    pub raises: Option<String>,
    pub tests: Vec<Test>,
    /// Each has this one's `arg` and `at` folded in.
    pub any_of: Vec<Expectation>,
    /// The same.
    pub not: Option<Box<Expectation>>,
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
    Matches(Rc<Regex>),
    /// `allows` is given the observed value's order to `value`.
    Bound {
        key: &'static str,
        value: Value,
        allows: fn(Ordering) -> bool,
    },
}

const UNFILLED: &str = "an expectation is still to be filled in; write it, or delete the probe";

impl Expectation {
    pub fn read<'a>(
        written: &'a format::Expectation,
        context: &mut Context<'a>,
        arguments: usize,
    ) -> Result<Self, String> {
        if written.when.is_some() && context.row.is_none() {
            return Err("`when` is for a probe with a `corpus`".into());
        }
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
        if written.any_of.iter().flatten().chain(written.not.as_deref()).any(|it| it.when.is_some()) {
            return Err("`when` cannot stand within `any_of` or `not`".into());
        }
        let arg = written.arg.or(outer_arg);
        if let Some(index) = arg.filter(|index| *index >= arguments) {
            return Err(format!(
                "`arg = {index}` counts from 0, and the call has {arguments} positional arguments"
            ));
        }
        let at = [outer_at, &pointer::parse(written.at.as_deref().unwrap_or(""))?].concat();
        let contains = written.contains.as_ref().map(|item| context.value(item)).transpose()?;
        if matches!(&contains, Some(Value::Str(text) | Value::Bytes(text)) if text.is_empty()) {
            return Err("every string contains the empty one, so this cannot fail".into());
        }
        let tests = [
            written.r#type.clone().map(Test::Type),
            written.equals.as_ref().map(|value| context.value(value)).transpose()?.map(Test::Equals),
            contains.map(Test::Contains),
            written.matches.as_deref().map(pattern).transpose()?.map(Test::Matches),
            written.truthy.map(Test::Truthy),
            written.len.map(Test::Len),
            written.min_len.map(Test::MinLen),
            written.str.clone().map(|text| Test::Text("__str__", text)),
            written.repr.clone().map(|text| Test::Text("__repr__", text)),
        ];
        let any_of =
            written.any_of.iter().flatten().map(|one| Self::within(one, arg, &at, context, arguments));
        let any_of = any_of.collect::<Result<Vec<_>, _>>()?;
        let not =
            written.not.as_ref().map(|it| Self::within(it, arg, &at, context, arguments)).transpose()?;
        let read = Self {
            arg,
            at,
            raises: written.raises.clone(),
            tests: tests.into_iter().flatten().chain(bounds(written, context)?).collect(),
            any_of,
            not: not.map(Box::new),
        };

        let says_nothing = read.tests.is_empty() && read.any_of.is_empty() && read.not.is_none();
        if written.any_of.as_ref().is_some_and(Vec::is_empty) {
            Err("`any_of` is empty".into())
        } else if says_nothing && (read.raises.is_none() || written.at.is_some() || written.arg.is_some()) {
            Err("an expectation needs one of equals, contains, matches, less_than, at_most, greater_than, at_least, truthy, len, min_len, type, str, repr, raises, any_of and not".into())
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
                // For an exception's message, and for a `Decimal`.
                Test::Matches(_) | Test::Bound { .. } => _ = beneath(look, &["__str__".into()]),
                Test::Type(_) => {}
            }
        }
        self.any_of.iter().chain(self.not.as_deref()).for_each(|one| one.add_looks(call));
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

/// Every row of a probe has the same patterns, and compiling one is slow.
fn pattern(written: &str) -> Result<Rc<Regex>, String> {
    thread_local!(static COMPILED: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(written) {
            let pattern = Regex::new(written).map_err(|error| error.to_string())?;
            if matches_everything(written) {
                return Err("this pattern is found in every string, so it cannot fail; `^` and `$` make it mean all of one".into());
            }
            compiled.insert(written.into(), Rc::new(pattern));
        }
        Ok(compiled[written].clone())
    })
}

/// It matches nothing at all, and asks at most that this be at the start, or else at the end.
fn matches_everything(pattern: &str) -> bool {
    use regex_syntax::hir::Look::{End, Start};
    regex_syntax::ParserBuilder::new().utf8(false).build().parse(pattern).is_ok_and(|parsed| {
        let looks = parsed.properties().look_set();
        parsed.properties().minimum_len() == Some(0)
            && [Start, End].into_iter().any(|it| looks.remove(it).is_empty())
    })
}

fn bounds<'a>(written: &'a format::Expectation, context: &mut Context<'a>) -> Result<Vec<Test>, String> {
    let keys = [
        ("less_than", &written.less_than, Ordering::is_lt as fn(Ordering) -> bool),
        ("at_most", &written.at_most, Ordering::is_le),
        ("greater_than", &written.greater_than, Ordering::is_gt),
        ("at_least", &written.at_least, Ordering::is_ge),
    ];
    let given = keys.into_iter().filter_map(|(key, literal, allows)| Some((key, literal.as_ref()?, allows)));
    given
        .map(|(key, literal, allows)| match context.value(literal)? {
            Value::Str(text) | Value::Bytes(text) if text.is_empty() && key == "at_least" => {
                Err("every string is at least the empty one, so this cannot fail".into())
            }
            value @ (Value::Int(_) | Value::Str(_) | Value::Bytes(_) | Value::Moment(_)) => {
                Ok(Test::Bound { key, value, allows })
            }
            value @ Value::Float(number) if !number.0.is_nan() => Ok(Test::Bound { key, value, allows }),
            _ => Err(format!("`{key}` takes a number, a string, bytes, a date or a time")),
        })
        .collect()
}
