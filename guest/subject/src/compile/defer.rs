//! Compiling costs far more than parsing, and a suite calls few of a large module's functions.
//! So a large top-level function starts as a stub with the same signature and docstring, which
//! fetches the real code at its first call and installs it.
//!
//! Meaning is kept in two ways. A body is deferred only if it is made of constructs that cannot fail
//! to compile once they have parsed, so no syntax error is put off. And a module that looks at frames
//! or code objects, and so might see the stub, defers nothing.

use rustpython_vm::compiler::ast::{
    self, Expr, ModModule, Parameters, Stmt, StmtFunctionDef,
    token::{TokenKind, Tokens},
    visitor::{self, Visitor},
};

use super::expression::expression_at;

/// Below these sizes, a second trip to the compiler costs about what it saves.
const MODULE_BYTES: usize = 16 << 10;
const FUNCTION_BYTES: u32 = 400;

/// Python allows 20 nested blocks. A `try` can open three.
const BLOCK_DEPTH: usize = 20;

const INTROSPECTION: &[&str] = &[
    "__code__",
    "__traceback__",
    "_getframe",
    "currentframe",
    "dis",
    "exc_info",
    "inspect",
    "monitoring",
    "setprofile",
    "setrecursionlimit",
    "settrace",
    "stack_info",
    "stacklevel",
    "traceback",
    "__builtins__",
];

pub fn is_unobserved(tokens: &Tokens, text: &str) -> bool {
    let mut names = tokens.iter().map(|token| token.as_tuple()).filter(|(kind, _)| *kind == TokenKind::Name);
    text.len() >= MODULE_BYTES && !names.any(|(_, range)| INTROSPECTION.contains(&&text[range]))
}

pub fn defer_bodies(module: &mut ModModule, path: &str, future_annotations: bool) {
    // A JSON string is also a Python string.
    let path = serde_json::to_string(path).expect("a string is plain data");
    for statement in &mut module.body {
        let Stmt::FunctionDef(function) = statement else { continue };
        if function.range.len().to_u32() < FUNCTION_BYTES || !is_plain(function) {
            continue;
        }
        let (start, end) = (function.range.start().to_u32(), function.range.end().to_u32());
        let place = format!("('deferred', {start}, {end}, {})", u8::from(future_annotations));
        let call = format!("__probate_load__({path}, {place})({})", forwarded(&function.parameters));
        let has_docstring =
            function.body[0].as_expr_stmt().is_some_and(|first| first.value.is_string_literal_expr());
        function.body.truncate(usize::from(has_docstring));
        function.body.push(Stmt::Return(ast::StmtReturn {
            node_index: Default::default(),
            range: function.name.range,
            value: Some(Box::new(expression_at(&call, &function.name))),
        }));
    }
}

/// The arguments that hand each parameter on as it came.
fn forwarded(parameters: &Parameters) -> String {
    let positional = parameters.posonlyargs.iter().chain(&parameters.args).map(|p| p.name().to_string());
    let rest = parameters.vararg.iter().map(|p| format!("*{}", p.name));
    let named = parameters.kwonlyargs.iter().map(|p| format!("{0}={0}", p.name()));
    let named_rest = parameters.kwarg.iter().map(|p| format!("**{}", p.name));
    positional.chain(rest).chain(named).chain(named_rest).collect::<Vec<_>>().join(", ")
}

fn is_plain(function: &StmtFunctionDef) -> bool {
    let mut check = Plain { plain: true, blocks: 0, in_loop: false };
    check.function(function);
    check.plain && function.decorator_list.is_empty()
}

struct Plain {
    plain: bool,
    blocks: usize,
    in_loop: bool,
}

impl Plain {
    fn function(&mut self, function: &StmtFunctionDef) {
        self.plain &= !function.is_async && function.type_params.is_none() && &function.name != "__debug__";
        self.visit_parameters(&function.parameters);
        function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        function.returns.iter().for_each(|annotation| self.visit_expr(annotation));
        self.body(&function.body, false);
    }

    fn body(&mut self, body: &[Stmt], in_loop: bool) {
        let outer = std::mem::replace(&mut self.in_loop, in_loop);
        self.visit_body(body);
        self.in_loop = outer;
    }

    fn nested(&mut self, blocks: usize, visit: impl FnOnce(&mut Self)) {
        self.blocks += blocks;
        self.plain &= self.blocks < BLOCK_DEPTH;
        visit(self);
        self.blocks -= blocks;
    }

    fn a_loop(&mut self, heads: &[&Expr], body: &[Stmt], orelse: &[Stmt]) {
        heads.iter().for_each(|head| self.visit_expr(head));
        self.nested(1, |this| this.body(body, true));
        self.visit_body(orelse);
    }

    /// Where `*x` may stand.
    fn items(&mut self, items: &[Expr]) {
        for item in items {
            match item {
                Expr::Starred(starred) if starred.ctx.is_load() => self.visit_expr(&starred.value),
                _ => self.visit_expr(item),
            }
        }
    }

    fn names<'a>(&mut self, names: impl Iterator<Item = &'a ast::Identifier>) {
        let mut seen = std::collections::HashSet::new();
        self.plain &=
            { names }.all(|name| name.is_ascii() && name != "__debug__" && seen.insert(name.as_str()));
    }
}

impl<'a> Visitor<'a> for Plain {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::For(it) if !it.is_async => self.a_loop(&[&it.target, &it.iter], &it.body, &it.orelse),
            Stmt::While(it) => self.a_loop(&[&it.test], &it.body, &it.orelse),
            Stmt::Break(_) | Stmt::Continue(_) => self.plain &= self.in_loop,
            Stmt::With(it) if !it.is_async => {
                self.nested(it.items.len(), |this| visitor::walk_stmt(this, statement))
            }
            Stmt::Try(it) if !it.is_star => {
                for (index, ast::ExceptHandler::ExceptHandler(handler)) in it.handlers.iter().enumerate() {
                    self.plain &= handler.type_.is_some() || index + 1 == it.handlers.len();
                    self.names(handler.name.iter());
                }
                self.nested(3, |this| visitor::walk_stmt(this, statement));
            }
            Stmt::Return(_)
            | Stmt::Assign(_)
            | Stmt::AugAssign(_)
            | Stmt::AnnAssign(_)
            | Stmt::Delete(_)
            | Stmt::If(_)
            | Stmt::Raise(_)
            | Stmt::Assert(_)
            | Stmt::Expr(_)
            | Stmt::Pass(_) => {
                visitor::walk_stmt(self, statement);
            }
            _ => self.plain = false,
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => self.items(elts),
            Expr::Name(name) => self.plain &= name.id != "__debug__",
            Expr::Attribute(it) if &it.attr == "__debug__" => self.plain = false,
            Expr::DictComp(it) if it.key.is_none() => self.plain = false,
            Expr::Await(_) | Expr::Yield(_) | Expr::YieldFrom(_) | Expr::Named(_) | Expr::Starred(_) => {
                self.plain = false
            }
            _ => visitor::walk_expr(self, expression),
        }
    }

    fn visit_arguments(&mut self, arguments: &'a ast::Arguments) {
        self.items(&arguments.args);
        self.names(arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref()));
        arguments.keywords.iter().for_each(|keyword| self.visit_keyword(keyword));
    }

    fn visit_parameters(&mut self, parameters: &'a Parameters) {
        self.names(parameters.iter().map(|parameter| parameter.name()));
        visitor::walk_parameters(self, parameters);
    }

    fn visit_comprehension(&mut self, comprehension: &'a ast::Comprehension) {
        self.plain &= !comprehension.is_async;
        visitor::walk_comprehension(self, comprehension);
    }
}
