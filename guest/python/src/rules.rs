//! The syntax errors that Python's compiler finds and its grammar does not, such as `return` outside
//! a function. The parser's own checker knows them; this tells it which scope each node is in.

use std::cell::OnceCell;

use ruff_python_ast::{
    Comprehension, Expr, ModModule, Parameters, PythonVersion, Stmt,
    visitor::{self, Visitor},
};
use ruff_python_parser::semantic_errors::{
    LazyImportContext, SemanticSyntaxChecker, SemanticSyntaxContext, SemanticSyntaxError,
};
use ruff_text_size::{TextRange, TextSize};

pub fn first_broken(tree: &ModModule, text: &str) -> Option<(TextSize, String)> {
    let place = Place { text, scopes: vec![Scope::Module], in_loop: false, error: OnceCell::new() };
    let mut walk = Walk { checker: SemanticSyntaxChecker::new(), place };
    walk.visit_body(&tree.body);
    walk.place.error.take().map(|error| (error.range.start(), error.to_string()))
}

#[derive(Clone, Copy)]
enum Scope<'a> {
    Module,
    Class,
    Function { is_async: bool, parameters: Option<&'a Parameters> },
    Comprehension { is_async: bool, is_generator: bool },
}

struct Place<'a> {
    text: &'a str,
    scopes: Vec<Scope<'a>>,
    in_loop: bool,
    error: OnceCell<SemanticSyntaxError>,
}

struct Walk<'a> {
    checker: SemanticSyntaxChecker,
    place: Place<'a>,
}

impl<'a> Walk<'a> {
    fn within(&mut self, scope: Scope<'a>, visit: impl FnOnce(&mut Self)) {
        self.place.scopes.push(scope);
        self.looping(false, visit);
        self.place.scopes.pop();
    }

    fn looping(&mut self, in_loop: bool, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.place.in_loop, in_loop);
        visit(self);
        self.place.in_loop = outer;
    }

    fn a_loop(&mut self, heads: &[&'a Expr], body: &'a [Stmt], orelse: &'a [Stmt]) {
        heads.iter().for_each(|head| self.visit_expr(head));
        self.looping(true, |this| this.visit_body(body));
        self.visit_body(orelse);
    }

    /// Only the first iterable is evaluated outside the comprehension's scope.
    fn comprehension(
        &mut self,
        clauses: &'a [Comprehension],
        results: &[Option<&'a Expr>],
        is_generator: bool,
    ) {
        clauses.iter().take(1).for_each(|first| self.visit_expr(&first.iter));
        let is_async = clauses.iter().any(|clause| clause.is_async);
        self.within(Scope::Comprehension { is_async, is_generator }, |this| {
            let iterables = clauses.iter().skip(1).map(|clause| &clause.iter);
            let others = clauses.iter().flat_map(|clause| clause.ifs.iter().chain([&clause.target]));
            iterables
                .chain(others)
                .chain(results.iter().flatten().copied())
                .for_each(|part| this.visit_expr(part));
        });
    }
}

impl<'a> Visitor<'a> for Walk<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.checker.visit_stmt(statement, &self.place);
        match statement {
            Stmt::FunctionDef(it) => {
                it.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.visit_parameters(&it.parameters);
                let scope = Scope::Function { is_async: it.is_async, parameters: Some(&it.parameters) };
                self.within(scope, |this| this.visit_body(&it.body));
            }
            Stmt::ClassDef(it) => {
                it.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                it.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
                self.within(Scope::Class, |this| this.visit_body(&it.body));
            }
            Stmt::For(it) => self.a_loop(&[&it.iter, &it.target], &it.body, &it.orelse),
            Stmt::While(it) => self.a_loop(&[&it.test], &it.body, &it.orelse),
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.checker.visit_expr(expression, &self.place);
        match expression {
            Expr::Lambda(it) => {
                it.parameters.iter().for_each(|parameters| self.visit_parameters(parameters));
                self.within(Scope::Function { is_async: false, parameters: None }, |this| {
                    this.visit_expr(&it.body)
                });
            }
            Expr::ListComp(it) => self.comprehension(&it.generators, &[Some(&it.elt)], false),
            Expr::SetComp(it) => self.comprehension(&it.generators, &[Some(&it.elt)], false),
            Expr::DictComp(it) => {
                self.comprehension(&it.generators, &[it.key.as_deref(), Some(&it.value)], false)
            }
            Expr::Generator(it) => self.comprehension(&it.generators, &[Some(&it.elt)], true),
            _ => visitor::walk_expr(self, expression),
        }
    }
}

impl<'a> Place<'a> {
    fn comprehensions(&self) -> impl Iterator<Item = &Scope<'a>> {
        self.scopes.iter().rev().take_while(|scope| matches!(scope, Scope::Comprehension { .. }))
    }

    /// The nearest scope that is not a comprehension.
    fn block(&self) -> Scope<'a> {
        self.scopes[self.scopes.len() - 1 - self.comprehensions().count()]
    }
}

/// Where an answer would need a symbol table, it is the one that raises no error. The subject's
/// compiler still finds those when it imports the module.
impl SemanticSyntaxContext for Place<'_> {
    fn future_annotations_or_stub(&self) -> bool {
        false
    }
    fn lazy_import_context(&self) -> Option<LazyImportContext> {
        None
    }
    fn python_version(&self) -> PythonVersion {
        crate::grammar::VERSION
    }
    fn source(&self) -> &str {
        self.text
    }
    fn global(&self, _: &str) -> Option<TextRange> {
        None
    }
    fn has_nonlocal_binding(&self, _: &str) -> bool {
        true
    }
    fn in_async_context(&self) -> bool {
        matches!(self.block(), Scope::Function { is_async: true, .. })
    }
    fn in_await_allowed_context(&self) -> bool {
        matches!(self.block(), Scope::Function { .. }) || self.in_generator_context()
    }
    fn in_yield_allowed_context(&self) -> bool {
        matches!(self.scopes.last(), Some(Scope::Function { .. }))
    }
    fn in_sync_comprehension(&self) -> bool {
        self.comprehensions().any(|scope| matches!(scope, Scope::Comprehension { is_async: false, .. }))
    }
    fn in_class_body_comprehension(&self) -> bool {
        self.comprehensions().next().is_some() && matches!(self.block(), Scope::Class)
    }
    fn in_module_scope(&self) -> bool {
        self.scopes.len() == 1
    }
    fn in_function_scope(&self) -> bool {
        self.in_yield_allowed_context()
    }
    fn in_generator_context(&self) -> bool {
        self.comprehensions().any(|scope| matches!(scope, Scope::Comprehension { is_generator: true, .. }))
    }
    fn in_notebook(&self) -> bool {
        false
    }
    fn report_semantic_error(&self, error: SemanticSyntaxError) {
        self.error.get_or_init(|| error);
    }
    fn in_loop_context(&self) -> bool {
        self.in_loop
    }
    fn is_bound_parameter(&self, name: &str) -> bool {
        matches!(self.scopes.last(), Some(Scope::Function { parameters: Some(parameters), .. }) if parameters.includes(name))
    }
}
