//! Turns literals into the values that cross to the subject, or that its answers are compared with.

use probate_protocol::{
    bundle::{Content, Mount, RelativePath, STATE_FOLDER},
    subject::{Float, Origin, Target, Value},
};
use probate_python::is_identifier;

use super::{
    corpus::{Field, Row},
    literal::{Literal, Table},
    scalars::{integer, isoformat},
};

const FORMS: &str = "$tree, $state, $none, $set, $tuple, $bytes, $int, $dict, $ref, $value and $field";

/// The module of the driver that keeps the results of the set-up.
pub const LAUNCH: &str = "_probate.launch";

/// What the literals of one probe can name, and what they turn out to need.
pub struct Context<'a> {
    /// The row's, then the suite's.
    values: [&'a Table; 2],
    /// The row of the probe's corpus.
    pub row: Option<&'a Row<'a>>,
    /// The `$value`s that are being expanded.
    expanding: Vec<&'a str>,
    /// The name of each step so far.
    pub given: Vec<Option<&'a str>>,
    /// The names of the set-up's steps.
    pub kept: Vec<&'a str>,
    pub mounts: Vec<Mount>,
    pub tree_folder: &'static str,
    trees: usize,
    pub needs_state: bool,
    /// Paths and references make sense only as arguments.
    pub is_expectation: bool,
}

impl<'a> Context<'a> {
    pub fn new(values: [&'a Table; 2]) -> Self {
        Self {
            values,
            row: None,
            expanding: Vec::new(),
            given: Vec::new(),
            kept: Vec::new(),
            mounts: Vec::new(),
            tree_folder: "trees",
            trees: 0,
            needs_state: false,
            is_expectation: false,
        }
    }

    pub fn list(&mut self, literals: &'a [Literal]) -> Result<Vec<Value>, String> {
        literals.iter().map(|literal| self.value(literal)).collect()
    }

    pub fn value(&mut self, literal: &'a Literal) -> Result<Value, String> {
        Ok(match literal {
            Literal::Null => Value::None,
            Literal::Bool(flag) => Value::Bool(*flag),
            Literal::Int(number) => Value::Int(number.to_string()),
            Literal::Float(number) => Value::Float(Float(*number)),
            Literal::Str(text) => Value::Str(text.clone()),
            Literal::Moment(moment) => Value::Moment(isoformat(moment)),
            Literal::Array(items) => Value::List(self.list(items)?),
            Literal::Table(table) if let Some(row) = self.row.filter(|_| table.get("$field").is_some()) => {
                self.field(row.field(table)?)?
            }
            Literal::Table(Table(entries)) => match entries.as_slice() {
                [(form, content)] if form.starts_with('$') => self.form(form, content)?,
                _ => Value::Dict(
                    entries
                        .iter()
                        .map(|(key, item)| Ok((Value::Str(key.clone()), self.value(item)?)))
                        .collect::<Result<_, String>>()?,
                ),
            },
        })
    }

    /// `name.path`, from the given step of that name, or else from the set-up's.
    pub fn reference(&self, written: &str) -> Result<Target, String> {
        let mut path = attribute_path(written)?;
        let name = path.remove(0);
        let index = self.given.iter().rposition(|given| *given == Some(&name));
        if index.is_none() && self.kept.contains(&name.as_str()) {
            return Ok(Target {
                origin: Origin::Module(LAUNCH.into()),
                path: [vec!["kept".into(), name], path].concat(),
            });
        }
        Ok(Target {
            origin: Origin::Given(
                index.ok_or_else(|| format!("no earlier `given` or `setup` step is named `{name}`"))?,
            ),
            path,
        })
    }

    fn form(&mut self, form: &str, content: &'a Literal) -> Result<Value, String> {
        let as_data = || format!("write a dict with that one key as {{ \"$dict\" = [[\"{form}\", ...]] }}");
        let takes = |what: &str| format!("`{form}` takes {what}");
        Ok(match (form, content) {
            ("$tree" | "$state" | "$ref", _) if self.is_expectation => {
                return Err(format!("`{form}` can be an argument, and cannot be expected; {}", as_data()));
            }
            ("$none", Literal::Bool(true)) => Value::None,
            ("$state", Literal::Bool(true)) => {
                self.needs_state = true;
                Value::Path(format!("/{STATE_FOLDER}"))
            }
            ("$tree", Literal::Table(files)) => self.tree(files)?,
            ("$set", Literal::Array(items)) => {
                Value::Set(self.list(items)?.into_iter().map(hashable).collect::<Result<_, _>>()?)
            }
            ("$tuple", Literal::Array(items)) => Value::Tuple(self.list(items)?),
            ("$dict", Literal::Array(pairs)) => {
                let pair = |pair: &'a Literal| match pair {
                    Literal::Array(pair) if pair.len() == 2 => {
                        Ok((hashable(self.value(&pair[0])?)?, self.value(&pair[1])?))
                    }
                    _ => Err(takes("an array of [key, value] pairs")),
                };
                Value::Dict(pairs.iter().map(pair).collect::<Result<_, _>>()?)
            }
            ("$bytes", Literal::Str(hex)) => {
                let hex: String = hex.split_whitespace().collect();
                let is_hex = hex.len().is_multiple_of(2) && hex.chars().all(|c| c.is_ascii_hexdigit());
                Value::Bytes(
                    is_hex.then(|| hex.to_ascii_lowercase()).ok_or_else(|| takes("pairs of hex digits"))?,
                )
            }
            ("$int", Literal::Str(text)) => Value::Int(integer(text).ok_or_else(|| takes("decimal digits"))?),
            ("$ref", Literal::Str(path)) => Value::Reference(
                self.reference(path.trim_start_matches('$'))
                    .map_err(|why| format!("{why}; {}", as_data()))?,
            ),
            ("$value", Literal::Str(name)) => {
                let found = self
                    .values
                    .iter()
                    .find_map(|values| values.get(name))
                    .ok_or_else(|| format!("`values` has no `{name}`"))?;
                if self.expanding.len() > 8 || self.expanding.contains(&name.as_str()) {
                    return Err(format!("the value `{name}` refers to itself, or through too many others"));
                }
                self.expanding.push(name);
                let value = self.value(found);
                self.expanding.pop();
                value?
            }
            ("$field", _) => return Err(format!("`$field` is for a probe with a `corpus`; {}", as_data())),
            ("$todo", _) => return Err("an argument is still to be filled in".into()),
            ("$none" | "$state", _) => return Err(takes("true")),
            ("$tree", _) => return Err(takes("a table of paths and texts")),
            ("$set" | "$tuple" | "$dict", _) => return Err(takes("an array")),
            ("$bytes" | "$int" | "$ref" | "$value", _) => return Err(takes("a string")),
            _ => {
                return Err(format!("`{form}` is not one of {FORMS}; {}", as_data()));
            }
        })
    }

    fn field(&mut self, field: Field) -> Result<Value, String> {
        match field {
            Field::Value(value) => Ok(value),
            Field::File(..) if self.is_expectation => {
                Err("the field `path` can be an argument, and cannot be expected".into())
            }
            Field::File(file, name) => {
                let path = self.next_tree()?.join(&name.try_into()?);
                self.mounts.push(Mount {
                    path: path.clone(),
                    content: Content::Sealed(file.id),
                    watched: Vec::new(),
                });
                Ok(Value::Path(format!("/{path}")))
            }
        }
    }

    fn next_tree(&mut self) -> Result<RelativePath, String> {
        self.trees += 1;
        Ok(format!("{}/{}", self.tree_folder, self.trees - 1).try_into()?)
    }

    pub fn tree(&mut self, files: &'a Table) -> Result<Value, String> {
        let root = self.next_tree()?;
        let mount = |path, content| Mount { path, content, watched: Vec::new() };
        self.mounts.push(mount(root.clone(), Content::Folder));
        let mut paths = std::collections::HashSet::new();
        for (written, text) in &files.0 {
            let path = RelativePath::tidy(written).filter(|_| written.len() < 4000);
            let path = path.ok_or_else(|| format!("`{written}` is not a path inside its `$tree`"))?;
            let Value::Str(text) = self.value(text)? else {
                return Err(format!("`{written}` must be a string; a path with a dot in it needs quotes"));
            };
            let is_folder = written.ends_with('/');
            self.mounts
                .push(mount(root.join(&path), if is_folder { Content::Folder } else { Content::Text(text) }));
            if !is_folder && !paths.insert(path) {
                return Err(format!("`{written}` stands twice in its `$tree`"));
            }
        }
        if let Some(file) = paths
            .iter()
            .flat_map(|path| std::iter::successors(path.parent(), RelativePath::parent))
            .filter(|it| paths.contains(it))
            .min()
        {
            return Err(format!("`{file}` is both a file and a folder in its `$tree`"));
        }
        Ok(Value::Path(format!("/{root}")))
    }
}

pub fn attribute_path(written: &str) -> Result<Vec<String>, String> {
    let names: Vec<String> = written.split('.').map(Into::into).collect();
    names
        .iter()
        .all(|name| is_identifier(name))
        .then_some(names)
        .ok_or_else(|| format!("`{written}` is not a dotted Python name"))
}

fn hashable(value: Value) -> Result<Value, String> {
    match value {
        Value::List(_) | Value::Set(_) | Value::Dict(_) => {
            Err("a list, set or dict cannot be a key or be in a set; use `$tuple`".into())
        }
        other => Ok(other),
    }
}
