//! Names what differs between a stored document and the one that today's judge builds.

use serde_json::Value;

use crate::pointer::step;
use crate::wording::shorten;

/// One edit near the start of a long list moves everything after it.
const MAX_DIFFERENCES: usize = 50;
const WIDTH: usize = 120;

#[derive(Clone, Copy, Default)]
pub struct Rules<'a> {
    /// Keys that are not compared, at any depth.
    pub ignored: &'a [&'a str],
    /// Whether the stored document may lack a key, as one from an earlier release does.
    pub allows_new_keys: bool,
}

/// Each is a JSON Pointer, then both values.
pub fn differences(stored: &Value, fresh: &Value, rules: Rules) -> Vec<String> {
    differences_except(stored, fresh, rules, &mut |_, _, _| false)
}

/// It is given the place of a difference, and both values.
pub type Excuse<'a> = &'a mut dyn FnMut(&str, Option<&Value>, Option<&Value>) -> bool;

pub fn differences_except(stored: &Value, fresh: &Value, rules: Rules, is_excused: Excuse) -> Vec<String> {
    let mut found = Vec::new();
    walk("", Some(stored), Some(fresh), rules, is_excused, &mut found);
    found
}

fn walk(
    at: &str,
    stored: Option<&Value>,
    fresh: Option<&Value>,
    rules: Rules,
    is_excused: Excuse,
    found: &mut Vec<String>,
) {
    if stored == fresh || found.len() == MAX_DIFFERENCES {
        return;
    }
    match (stored, fresh) {
        (Some(Value::Object(stored)), Some(Value::Object(fresh))) => {
            let new = fresh.keys().filter(|key| !rules.allows_new_keys && !stored.contains_key(*key));
            for key in stored.keys().chain(new).filter(|key| !rules.ignored.contains(&key.as_str())) {
                walk(
                    &format!("{at}/{}", step(key)),
                    stored.get(key),
                    fresh.get(key),
                    rules,
                    is_excused,
                    found,
                );
            }
        }
        (Some(Value::Array(stored)), Some(Value::Array(fresh))) => {
            for index in 0..stored.len().max(fresh.len()) {
                let (stored, fresh) = (stored.get(index), fresh.get(index));
                let id = stored.or(fresh).and_then(|item| item.get("id").or(item.get("engine_id"))?.as_str());
                let step = id.map_or_else(
                    || index.to_string(),
                    |id| format!("{index}({})", step(&shorten(id, WIDTH))),
                );
                walk(&format!("{at}/{step}"), stored, fresh, rules, is_excused, found);
            }
        }
        _ if is_excused(at, stored, fresh) => {}
        _ => found.push(format!("{at} is {}, and judged again it is {}", shown(stored), shown(fresh))),
    }
}

fn shown(value: Option<&Value>) -> String {
    value.map_or_else(|| "not there".into(), |value| shorten(&value.to_string(), WIDTH))
}

/// For a verdict that today's judge does not reach.
pub fn changed_verdict(kind: &str, stored: &str, fresh: &str) -> String {
    format!(
        "the verdict of the {kind} is {stored}, and today's judge gives {fresh}: \
         it was edited, or the judge has been corrected since it was made"
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Rules, differences};

    #[test]
    fn a_key_on_either_side_alone_is_named() {
        let (stored, fresh) =
            (json!({"a": [{"id": "x", "n": 1}], "b": 1}), json!({"a": [{"id": "x", "n": 2}], "c": 1}));
        let places = |rules| -> Vec<String> {
            differences(&stored, &fresh, rules)
                .iter()
                .map(|it| it.split(' ').next().unwrap().into())
                .collect()
        };
        assert_eq!(places(Rules::default()), ["/a/0(x)/n", "/b", "/c"]);
        assert_eq!(places(Rules { ignored: &["n"], allows_new_keys: true }), ["/b"]);
    }
}
