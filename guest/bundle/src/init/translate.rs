//! Turns the examples of one docstring into probes, without running them. What it cannot express exactly, it leaves out.

use std::collections::{HashMap, HashSet};

use probate_python::{Module, syntax};
use ruff_python_ast::{CmpOp, Expr, ExprCall, Stmt};

use super::{
    doctest::{self, Example},
    literals::literal,
};
use crate::{
    stdlib,
    suite::literal::{Literal, Table},
};

/// An example's source is one short statement. Anything longer could nest too deeply to follow.
const SOURCE_BYTES: usize = 2000;
/// Each probe repeats the steps before it, so their number is bounded.
const MAX_STEPS: usize = 32;

/// What a name stands for.
#[derive(Clone)]
enum Bound {
    /// An attribute path in a module.
    Imported(String, Vec<String>),
    /// `name.path`, from a step.
    Step(String),
    Constant(Literal),
}

/// Positional, then named.
type Arguments = (Vec<Literal>, Vec<(String, Literal)>);

pub struct Probe {
    pub given: Vec<Table>,
    /// The keys `module`, `call` or `get`, `args` and `kwargs`.
    pub step: Table,
    pub expect: Table,
}

pub struct Translator<'a> {
    /// Every module and package of the bundle.
    modules: &'a HashSet<String>,
    own: (&'a str, &'a Module),
    /// Nothing, for a name whose assignment could not be followed.
    names: HashMap<String, Option<Bound>>,
    given: Vec<Table>,
}

fn table<const N: usize>(entries: [(&str, Literal); N]) -> Table {
    Table(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

impl<'a> Translator<'a> {
    pub fn new(modules: &'a HashSet<String>, own: (&'a str, &'a Module)) -> Self {
        Self { modules, own, names: HashMap::new(), given: Vec::new() }
    }

    /// The probes, and how many examples with an expected output were left out.
    pub fn translate(mut self, examples: &[Example]) -> (Vec<Probe>, usize) {
        let mut probes = Vec::new();
        for example in examples.iter().filter(|example| !example.is_skipped) {
            let tree =
                Some(&example.source).filter(|it| it.len() <= SOURCE_BYTES).and_then(|it| syntax(it).ok());
            let followed = tree.is_some_and(|tree| {
                tree.body.iter().all(|it| self.statement(it, &example.want, &mut probes).is_some())
            });
            // What could not be followed may have changed what later examples see.
            if !followed || self.given.len() > MAX_STEPS {
                break;
            }
        }
        let left_out =
            examples.iter().filter(|example| !example.want.is_empty()).count().saturating_sub(probes.len());
        (probes, left_out)
    }

    fn statement(&mut self, statement: &Stmt, want: &str, probes: &mut Vec<Probe>) -> Option<()> {
        let kept = self.given.len();
        match statement {
            Stmt::Import(it) => {
                for alias in &it.names {
                    let module =
                        if alias.asname.is_some() { &alias.name } else { alias.name.split('.').next()? };
                    self.names.insert(
                        alias.asname.as_deref().unwrap_or(module).into(),
                        Some(Bound::Imported(module.into(), Vec::new())),
                    );
                }
            }
            Stmt::ImportFrom(it) if it.level == 0 => {
                for alias in &it.names {
                    let bound = self
                        .attribute(Bound::Imported(it.module.as_ref()?.to_string(), Vec::new()), &alias.name);
                    self.names.insert(alias.asname.as_ref().unwrap_or(&alias.name).to_string(), bound);
                }
            }
            Stmt::Assign(it) if want.is_empty() && it.targets.len() == 1 => {
                let bound = self.bound(&it.value);
                self.names.insert(it.targets[0].as_name_expr()?.id.to_string(), bound);
            }
            Stmt::Expr(it) if want.is_empty() => drop(self.bound(&it.value)?),
            Stmt::Expr(it) => {
                let probe = self.probe(&it.value, want);
                self.given.truncate(kept);
                probes.extend(probe);
                // A method of an object that the docstring keeps may change it, so later examples repeat the call.
                let on_kept_object = |call: &ExprCall| {
                    let name = call.func.as_attribute_expr().and_then(|method| method.value.as_name_expr());
                    name.is_some_and(|name| {
                        matches!(self.names.get(name.id.as_str()), Some(Some(Bound::Step(_))))
                    })
                };
                if doctest::raised(want).is_none() && it.value.as_call_expr().is_some_and(on_kept_object) {
                    self.bound(&it.value)?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn probe(&mut self, expression: &Expr, want: &str) -> Option<Probe> {
        let wrapper =
            expression.as_call_expr().filter(|call| call.arguments.keywords.is_empty()).and_then(|call| {
                let name = call
                    .func
                    .as_name_expr()
                    .map(|name| name.id.as_str())
                    .filter(|name| self.name(name).is_none())?;
                if let [inner] = &*call.arguments.args { Some((name, inner)) } else { None }
            });
        let wanted = Some(want).filter(|want| want.len() <= SOURCE_BYTES).and_then(|want| syntax(want).ok());
        let wanted = wanted.and_then(|tree| {
            if let [Stmt::Expr(it)] = &*tree.body { literal(&it.value, &mut |_| None) } else { None }
        });
        let inner = wrapper.map_or(expression, |(_, inner)| inner);
        let expect = match (wrapper.map(|(name, _)| name), wanted) {
            (None | Some("print" | "str" | "repr" | "list"), _)
                if let Some(class) = doctest::raised(want) =>
            {
                ("raises", Literal::Str(class.into()))
            }
            _ if want.contains("...") || want.starts_with("Traceback") || want.contains(" at 0x") => {
                return None;
            }
            (None, Some(value)) => ("equals", value),
            (None, None) if !want.contains('\n') => ("repr", Literal::Str(want.into())),
            (Some("print"), _) => ("str", Literal::Str(want.into())),
            (Some(name @ ("str" | "repr")), Some(text @ Literal::Str(_))) => (name, text),
            (Some("list"), Some(items @ Literal::Array(_))) => ("equals", items),
            (Some("len"), Some(len @ Literal::Int(0..))) => ("len", len),
            (Some("bool"), Some(flag @ Literal::Bool(_))) => ("truthy", flag),
            _ => return None,
        };
        let step = self.step(inner)?;
        // A probe's own module has to be the bundle's.
        step.get("module")
            .and_then(Literal::as_str)
            .is_none_or(|module| self.modules.contains(module))
            .then_some(())?;
        Some(Probe { given: self.given.clone(), step, expect: table([expect]) })
    }

    fn step(&mut self, expression: &Expr) -> Option<Table> {
        let (target, arguments) = match expression {
            Expr::Call(call) => {
                let target = self.bound(&call.func)?;
                let args = call.arguments.args.iter().map(|it| self.argument(it)).collect::<Option<_>>()?;
                let keyword = |it: &ruff_python_ast::Keyword| {
                    Some((it.arg.as_ref()?.to_string(), self.argument(&it.value)?))
                };
                (target, Some((args, call.arguments.keywords.iter().map(keyword).collect::<Option<_>>()?)))
            }
            Expr::Compare(it) if let ([operator], [right]) = (&*it.ops, &*it.comparators) => {
                let (method, left, right) = match operator {
                    CmpOp::Eq => ("__eq__", &*it.left, right),
                    CmpOp::NotEq => ("__ne__", &*it.left, right),
                    CmpOp::Lt => ("__lt__", &*it.left, right),
                    CmpOp::LtE => ("__le__", &*it.left, right),
                    CmpOp::Gt => ("__gt__", &*it.left, right),
                    CmpOp::GtE => ("__ge__", &*it.left, right),
                    CmpOp::In => ("__contains__", right, &*it.left),
                    CmpOp::NotIn | CmpOp::Is | CmpOp::IsNot => return None,
                };
                let object = self.bound(left).filter(|it| matches!(it, Bound::Step(_)))?;
                (self.attribute(object, method)?, Some((vec![self.argument(right)?], Vec::new())))
            }
            Expr::Name(_) | Expr::Attribute(_) => (self.bound(expression)?, None),
            _ => return None,
        };
        self.table_for(target, arguments)
    }

    fn table_for(&self, target: Bound, arguments: Option<Arguments>) -> Option<Table> {
        let verb = if arguments.is_some() { "call" } else { "get" };
        let mut step = match target {
            Bound::Imported(module, path)
                if !path.is_empty()
                    && (self.modules.contains(&module) || stdlib::is_present(module.split('.').next()?)) =>
            {
                table([("module", Literal::Str(module)), (verb, Literal::Str(path.join(".")))])
            }
            Bound::Step(reference) => table([(verb, Literal::Str(format!("${reference}")))]),
            Bound::Imported(..) | Bound::Constant(_) => return None,
        };
        let (args, kwargs) = arguments.unwrap_or_default();
        step.0.extend((!args.is_empty()).then(|| ("args".into(), Literal::Array(args))));
        step.0.extend((!kwargs.is_empty()).then(|| ("kwargs".into(), Literal::Table(Table(kwargs)))));
        Some(step)
    }

    fn argument(&mut self, expression: &Expr) -> Option<Literal> {
        literal(expression, &mut |other| {
            // `...` or `1j`, which `bound` would only hand back.
            (!other.is_literal_expr()).then_some(())?;
            Some(match self.bound(other)? {
                Bound::Constant(value) => value,
                Bound::Step(reference) => Literal::tagged("$ref", Literal::Str(reference)),
                imported @ Bound::Imported(..) => {
                    let step = self.table_for(imported, None)?;
                    Literal::tagged("$ref", Literal::Str(self.keep(step)))
                }
            })
        })
    }

    fn bound(&mut self, expression: &Expr) -> Option<Bound> {
        match expression {
            Expr::Name(name) => self.name(&name.id),
            Expr::Attribute(it) => self.bound(&it.value).and_then(|object| self.attribute(object, &it.attr)),
            Expr::Call(_) => self.step(expression).map(|step| Bound::Step(self.keep(step))),
            _ if expression.is_literal_expr()
                || matches!(expression, Expr::List(_) | Expr::Tuple(_) | Expr::Dict(_) | Expr::Set(_)) =>
            {
                self.argument(expression)
                    .filter(|value| value.to_string().len() <= 4 * SOURCE_BYTES)
                    .map(Bound::Constant)
            }
            _ => None,
        }
    }

    fn keep(&mut self, mut step: Table) -> String {
        let name = format!("v{}", self.given.len() + 1);
        step.0.insert(0, ("name".into(), Literal::Str(name.clone())));
        self.given.push(step);
        name
    }

    /// As doctest does, examples see the module's globals. Many also take the package's own name for granted.
    fn name(&self, name: &str) -> Option<Bound> {
        match self.names.get(name) {
            Some(bound) => bound.clone(),
            None if let Some(origin) = self.guarded_import(name) => Some(origin),
            None if self.own.1.binds(name) => Some(Bound::Imported(self.own.0.into(), vec![name.into()])),
            None => self.modules.contains(name).then(|| Bound::Imported(name.into(), Vec::new())),
        }
    }

    /// A name that the module imports only for type checkers is not there when it runs.
    fn guarded_import(&self, name: &str) -> Option<Bound> {
        let own: Vec<_> = self.own.0.split('.').collect();
        self.own.1.imports.iter().filter(|import| !import.is_unguarded).find_map(|import| {
            let (original, _) = import.names.iter().find(|(_, bound)| bound == name)?;
            let packages = [&own[..own.len() - 1], &own[..]];
            let module =
                packages.iter().filter_map(|it| import.absolute(it)).find(|it| self.modules.contains(it))?;
            self.attribute(Bound::Imported(module, Vec::new()), original)
        })
    }

    fn attribute(&self, object: Bound, name: &str) -> Option<Bound> {
        Some(match object {
            Bound::Imported(module, path)
                if path.is_empty()
                    && self.modules.contains(&format!("{module}.{name}"))
                    && !module.ends_with(name) =>
            {
                Bound::Imported(format!("{module}.{name}"), path)
            }
            Bound::Imported(module, path) => Bound::Imported(module, [path, vec![name.into()]].concat()),
            Bound::Step(reference) => Bound::Step(format!("{reference}.{name}")),
            Bound::Constant(_) => return None,
        })
    }
}
