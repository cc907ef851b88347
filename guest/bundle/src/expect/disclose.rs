//! How much of what a subject says may be repeated.
//!
//! A record gets a string or a number only if the same one stands in the suite, and otherwise a type,
//! from the judge's own list, and a length. `--explain` gets everything, for the terminal alone.

use probate_common::wording::shorten;
use probate_protocol::subject::{Call, Float, Object, Observation, Outcome, Value};
use serde_json::json;

use super::observed::{built_in_class, is_exit, len, type_name};
use crate::{records::result::Reported, suite::Vocabulary};

/// An exception is recorded as the nearest of these among its bases.
const BUILT_IN_EXCEPTIONS: &str = "
    ArithmeticError AssertionError AttributeError BaseException EOFError Exception ExceptionGroup FileExistsError
    FileNotFoundError ImportError IndentationError IndexError IsADirectoryError KeyError KeyboardInterrupt
    LookupError MemoryError ModuleNotFoundError NameError NotADirectoryError NotImplementedError OSError
    OverflowError PermissionError RecursionError RuntimeError StopIteration SyntaxError SystemError SystemExit
    TimeoutError TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError
    ValueError ZeroDivisionError
";

/// The same, for any other object.
const BUILT_IN_CLASSES: &str = "
    async_generator bool bytearray bytes complex coroutine dict filter float frozenset function generator int list map
    memoryview NoneType range set str tuple type zip
";

#[derive(Clone, Copy)]
pub struct Disclosure<'a>(pub &'a Vocabulary);

impl Disclosure<'_> {
    pub fn may_repeat(self, value: &Value) -> bool {
        match value {
            Value::None | Value::Bool(_) => true,
            Value::Str(text) => self.0.strings.contains(text),
            Value::Int(digits) => self.0.integers.contains(digits),
            _ => false,
        }
    }

    /// For a sentence.
    pub fn describe(self, value: &Value) -> String {
        if self.may_repeat(value.plain()) {
            return python(value.plain(), 80);
        }
        let kind = type_name(value.plain());
        let article = if kind.starts_with(['i', 'o']) { "an" } else { "a" };
        len(value)
            .map_or_else(|| format!("{article} {kind}"), |len| format!("{article} {kind} of length {len}"))
    }

    /// For an engine's row.
    pub fn copy(self, value: &Value) -> serde_json::Value {
        match value.plain() {
            Value::None => json!(null),
            Value::Bool(flag) => json!(flag),
            it @ Value::Str(text) if self.may_repeat(it) => json!(text),
            it @ Value::Int(digits)
                if let Some(number) = digits.parse::<i64>().ok().filter(|_| self.may_repeat(it)) =>
            {
                json!(number)
            }
            other => json!({ "type": type_name(other), "length": len(value) }),
        }
    }

    pub fn exception(self, exception: &Object) -> String {
        self.nearest_class(exception, BUILT_IN_EXCEPTIONS).unwrap_or_else(|| "an exception".into())
    }

    pub fn class(self, value: &Value) -> String {
        match value {
            Value::Object(object) => {
                let nearest = [BUILT_IN_CLASSES, BUILT_IN_EXCEPTIONS]
                    .iter()
                    .find_map(|known| self.nearest_class(object, known));
                nearest.unwrap_or_else(|| "a class that the suite does not name".into())
            }
            _ => built_in_class(value).into(),
        }
    }

    /// The first of its classes that is one of `built_in`, or that the suite names.
    fn nearest_class(self, object: &Object, built_in: &str) -> Option<String> {
        let name = |class: &String| {
            let built_in = class
                .strip_prefix("builtins.")
                .filter(|name| built_in.split_whitespace().any(|it| it == *name));
            let own = class.rsplit('.').next().filter(|name| self.0.strings.contains(*name));
            built_in.or(own).map(ToOwned::to_owned)
        };
        let (index, name) =
            object.classes.iter().enumerate().find_map(|(index, class)| Some((index, name(class)?)))?;
        Some(if index == 0 { name } else { format!("a subclass of {name}") })
    }
}

pub fn reported(observation: &Observation) -> Reported {
    let (outcome, value) = match &observation.outcome {
        Outcome::Returned(value) => ("returned", Some(value)),
        Outcome::Raised(raised) if is_exit(&raised.exception) => ("exited", None),
        Outcome::Raised(_) => ("raised", None),
        Outcome::Unprepared { .. } => ("not_called", None),
        Outcome::Exited => ("exited", None),
        Outcome::Unobservable(_) => ("unobservable", None),
    };
    Reported {
        outcome,
        r#type: value.map(|value| type_name(value.plain())),
        length: value.and_then(len),
        awaited: observation.driven.awaited,
        drained: observation.driven.drained,
    }
}

/// How the line begins that the host adds to a subject's output.
pub const FIRST_WRITE: &str = "the first refused write: ";

pub fn explain(observation: Option<&Observation>, output: &str) -> Vec<String> {
    const WIDTH: usize = 2000;
    let mut lines = Vec::new();
    if let Some(Observation { outcome, arguments, .. }) = observation {
        match outcome {
            Outcome::Returned(value) => lines.push(format!("returned {}", python(value, WIDTH))),
            Outcome::Raised(raised) | Outcome::Unprepared { raised, .. } => {
                lines.extend(
                    raised
                        .traceback
                        .iter()
                        .flat_map(|text| text.lines())
                        .take(200)
                        .map(|line| shorten(line, WIDTH)),
                );
                lines.extend(
                    raised
                        .exception
                        .attributes
                        .iter()
                        .take(20)
                        .map(|(name, it)| format!("{}: {}", shorten(name, 80), python(it, WIDTH))),
                );
            }
            Outcome::Exited | Outcome::Unobservable(_) => {}
        }
        lines.extend(
            arguments
                .iter()
                .take(20)
                .map(|(index, value)| format!("argument {index} is now {}", python(value, WIDTH))),
        );
    }
    let (output, write) =
        output.rsplit_once(&format!("\n{FIRST_WRITE}")).map_or((output, None), |it| (it.0, Some(it.1)));
    lines.extend(write.map(|it| format!("{FIRST_WRITE}{}", shorten(it, WIDTH))));
    lines.extend(output.lines().take(40).map(|line| format!("printed: {}", shorten(line, WIDTH))));
    lines
}

/// The arguments of a call and of its steps, for the terminal.
pub fn data_given(call: &Call) -> Option<String> {
    let arguments = call.given.iter().chain([&call.step]).flat_map(|step| &step.arguments);
    let values = arguments.flat_map(|it| it.positional.iter().chain(it.named.iter().map(|(_, value)| value)));
    // A file is named in the probe's id.
    let is_data = |it: &&Value| !matches!(it, Value::Reference(_) | Value::Path(_) | Value::Bytes(_));
    let shown: Vec<_> = values.filter(is_data).take(8).map(|it| python(it, 200)).collect();
    (!shown.is_empty()).then(|| format!("called with {}", shown.join(", ")))
}

/// Much as Python would print it, in at most about `width` characters.
pub fn python(value: &Value, width: usize) -> String {
    let mut text = String::new();
    write(value, &mut text, 4 * width);
    shorten(&text, width)
}

fn write(value: &Value, out: &mut String, most: usize) {
    let mut sequence = |open: &str, items: &mut dyn Iterator<Item = (String, &Value)>, close: &str| {
        out.push_str(open);
        for (index, (label, item)) in items.enumerate() {
            if out.len() > most {
                break;
            }
            out.push_str(if index == 0 { "" } else { ", " });
            out.push_str(&label);
            write(item, out, most);
        }
        out.push_str(close);
    };
    let bare = |item| (String::new(), item);
    match value {
        Value::List(items) => sequence("[", &mut items.iter().map(bare), "]"),
        Value::Tuple(items) => sequence("(", &mut items.iter().map(bare), ")"),
        Value::Set(items) | Value::FrozenSet(items) => {
            sequence(&format!("{}(", built_in_class(value)), &mut items.iter().map(bare), ")")
        }
        Value::Dict(entries) => {
            sequence("{", &mut entries.iter().map(|(key, item)| (python(key, 80) + ": ", item)), "}")
        }
        Value::Object(object) => {
            let class = object.classes.first().and_then(|class| class.rsplit('.').next()).unwrap_or("object");
            let named = object
                .fields
                .iter()
                .flatten()
                .chain(&object.attributes)
                .map(|(name, item)| (format!("{name}="), item));
            sequence(
                &format!("{class}("),
                &mut object.plain.iter().filter(|_| object.fields.is_none()).map(bare).chain(named),
                ")",
            );
        }
        Value::None => out.push_str("None"),
        Value::Bool(flag) => out.push_str(if *flag { "True" } else { "False" }),
        Value::Float(Float(number)) => out.push_str(&format!("{number:?}")),
        Value::Str(text) => out.push_str(&probate_common::json::quoted(&shorten(text, most))),
        Value::Bytes(hex) => out.push_str(&format!("bytes.fromhex(\"{hex}\")")),
        Value::Int(text) | Value::Moment(text) | Value::Path(text) => out.push_str(text),
        Value::Reference(_) => out.push_str("..."),
    }
}
