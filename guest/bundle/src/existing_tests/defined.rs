//! What a file's source says of its tests, so that one which is not collected is missed.

use std::collections::HashSet;

use probate_python::{Definition, Module};
use ruff_python_ast::{
    Expr, Stmt,
    visitor::{Visitor, walk_expr},
};

/// A function whose name begins with `test`.
pub struct Defined {
    /// Empty for a function of the module.
    pub class: String,
    pub name: String,
    /// Whether its class derives from none.
    is_plain: bool,
}

#[derive(Default)]
pub struct Outline {
    /// Those of the module, and of its classes that have `Test` in their own name or in a base's.
    pub tests: Vec<Defined>,
    /// The classes that have a test of any kind, even one within a condition. Empty for the module itself.
    holders: Vec<String>,
    /// The classes that unittest may find tests in.
    cases: Vec<String>,
    /// The words in every list of base classes.
    pub bases: Vec<String>,
    imports_pytest: bool,
    has_load_tests: bool,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

fn bases_of<'a>(module: &'a Module, class: &Definition) -> Vec<&'a str> {
    let after_name = module.text[class.keyword.to_usize() + "class".len()..].split_once(&class.name);
    let list = after_name.and_then(|it| it.1.split(':').next()).unwrap_or_default();
    words(list).filter(|it| !["", "object"].contains(it)).collect()
}

/// Those whose values some code reads.
#[derive(Default)]
struct Names<'a>(HashSet<&'a str>);

impl<'a> Visitor<'a> for Names<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0.extend(expr.as_name_expr().filter(|it| it.ctx.is_load()).map(|it| it.id.as_str()));
        walk_expr(self, expr);
    }
}

/// The functions that only have a test's name, as `test_data` may: each ends by giving a value, asserts nothing,
/// and is used in a class.
fn helpers(module: &Module) -> HashSet<String> {
    let mut outermost = module.definitions.iter().filter(|it| it.is_top_level);
    if !outermost.any(|it| !it.is_class && it.name.starts_with("test")) {
        return HashSet::new();
    }
    let (body, mut used) = (module.tree().body, Names::default());
    body.iter().filter(|it| it.is_class_def_stmt()).for_each(|class| used.visit_stmt(class));
    let gives_a_value = |last: &Stmt| match last {
        Stmt::Return(it) => it.value.is_some(),
        Stmt::Expr(it) => matches!(*it.value, Expr::Yield(_) | Expr::YieldFrom(_)),
        _ => false,
    };
    let functions = body.iter().filter_map(Stmt::as_function_def_stmt);
    functions
        .filter(|it| it.body.last().is_some_and(gives_a_value) && used.0.contains(it.name.as_str()))
        .filter(|it| !module.text[it.range].contains("assert"))
        .map(|it| it.name.to_string())
        .collect()
}

impl Outline {
    pub fn of(module: &Module) -> Self {
        let imports_pytest = module.imports.iter().any(|it| it.module == "pytest");
        let mut outline = Self { imports_pytest, ..Self::default() };
        let helpers = helpers(module);
        for it in &module.definitions {
            if it.is_class {
                let bases = bases_of(module, it);
                outline.cases.extend(bases.iter().any(|it| it.contains("TestCase")).then(|| it.name.clone()));
                outline.bases.extend(bases.into_iter().map(String::from));
            } else if it.name.starts_with("test") && !(it.is_top_level && helpers.contains(&it.name)) {
                outline.add(module, it);
            }
            outline.has_load_tests |= it.name == "load_tests";
        }
        outline
    }

    fn add(&mut self, module: &Module, test: &Definition) {
        let decorators = &module.text[test.start.to_usize()..test.keyword.to_usize()];
        let is_no_test = |line: &str| {
            let name = line.split('(').next().unwrap_or_default().trim();
            name.starts_with('@') && (name.ends_with("fixture") || name.ends_with("property"))
        };
        let parent = test.parent.map(|index| &module.definitions[index]);
        if decorators.lines().any(is_no_test) || parent.map_or(test.name == "test_suite", |it| !it.is_class) {
            return;
        }
        let (class, bases) = parent.map(|it| (it.name.clone(), bases_of(module, it))).unwrap_or_default();
        let is_meant = class.contains("Test") || bases.iter().any(|it| it.contains("Test"));
        self.holders.push(class.clone());
        self.cases.extend((!bases.is_empty()).then(|| class.clone()));
        // A condition may hold on CPython and not here.
        if parent.is_none_or(|it| it.parent.is_none() && is_meant) {
            self.tests.push(Defined { class, name: test.name.clone(), is_plain: bases.is_empty() });
        }
    }

    /// unittest would pass over a plain function, and over a plain class unless another derives from it.
    pub fn is_for_pytest(&self, bases: &HashSet<String>) -> bool {
        let is_named = |it: &Defined| it.class.is_empty() || it.class.starts_with("Test");
        self.imports_pytest
            || self.tests.iter().any(|it| it.is_plain && is_named(it) && !bases.contains(&it.class))
    }

    /// Whether it has tests that it does not just lend to other classes.
    pub fn has_own_tests(&self, bases: &HashSet<String>) -> bool {
        self.holders.iter().any(|class| !bases.contains(class))
    }

    /// For a file whose name does not say so. unittest's own search takes every class of an `__init__.py`.
    pub fn is_worth_loading(&self, is_package: bool, bases: &HashSet<String>) -> bool {
        is_package && self.has_load_tests
            || self.cases.iter().any(|class| is_package || !bases.contains(class))
    }
}
