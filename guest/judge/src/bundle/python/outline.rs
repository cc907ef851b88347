//! Lists a module's definitions, imports and globals.

use ruff_python_ast::{
    Decorator, Expr, Identifier, ModModule, Stmt,
    statement_visitor::{StatementVisitor, walk_stmt},
};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::{Definition, Import, Module};

pub fn fill(module: &mut Module, tree: &ModModule) {
    Outline { module, parent: None, depth: 0 }.visit_body(&tree.body);
}

struct Outline<'a> {
    module: &'a mut Module,
    parent: Option<usize>,
    /// How many statements enclose this one.
    depth: usize,
}

impl Outline<'_> {
    fn define(&mut self, statement: &Stmt, name: &Identifier, decorators: &[Decorator]) {
        let module = &mut *self.module;
        // The keyword opens the first line after the decorators that is not blank or a comment.
        let mut keyword = statement.start();
        if let Some(last) = decorators.last() {
            let between = &module.text[TextRange::new(last.end(), name.start())];
            let skipped = between
                .split_inclusive('\n')
                .take_while(|line| !line.trim_start().starts_with(char::is_alphabetic));
            let skipped: usize = skipped.map(str::len).sum();
            keyword =
                last.end() + TextSize::of(&between[..between.len() - between[skipped..].trim_start().len()]);
        }
        let is_marked = |decorator: &Decorator| {
            let name = match &decorator.expression {
                Expr::Name(name) => name.id.as_str(),
                Expr::Attribute(attribute) => attribute.attr.as_str(),
                _ => "",
            };
            matches!(name, "overload" | "abstractmethod")
        };
        if self.parent.is_none() {
            module.bound.insert(name.to_string());
        }
        module.definitions.push(Definition {
            name: name.to_string(),
            dotted: self.parent.map_or_else(
                || name.to_string(),
                |parent| format!("{}.{name}", module.definitions[parent].dotted),
            ),
            is_class: statement.is_class_def_stmt(),
            is_top_level: self.depth == 0,
            is_declaration: decorators.iter().any(is_marked),
            parent: self.parent,
            range: TextRange::new(keyword, statement.end()),
            first_line: module
                .lines
                .number(decorators.first().map_or(keyword, |first| first.expression.start())),
            start: statement.start(),
        });
        self.parent = Some(module.definitions.len() - 1);
    }

    fn import(
        &mut self,
        statement: &Stmt,
        level: u32,
        module: &str,
        names: Vec<(String, String)>,
        binds: Option<String>,
    ) {
        let line = self.module.lines.number(statement.start());
        if self.parent.is_none() && !module.is_empty() {
            self.module.bound.extend(names.iter().map(|(_, bound)| bound).chain(&binds).cloned());
        }
        self.module.imports.push(Import {
            line,
            level,
            module: module.into(),
            names,
            binds,
            is_unguarded: self.depth == 0,
        });
    }

    fn bind(&mut self, target: &Expr) {
        match target {
            Expr::Name(name) if self.parent.is_none() => drop(self.module.bound.insert(name.id.to_string())),
            Expr::Tuple(tuple) => tuple.elts.iter().for_each(|item| self.bind(item)),
            _ => {}
        }
    }
}

impl<'a> StatementVisitor<'a> for Outline<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let parent = self.parent;
        match statement {
            Stmt::FunctionDef(it) => self.define(statement, &it.name, &it.decorator_list),
            Stmt::ClassDef(it) => self.define(statement, &it.name, &it.decorator_list),
            Stmt::Assign(it) => it.targets.iter().for_each(|target| self.bind(target)),
            Stmt::AnnAssign(it) if it.value.is_some() => self.bind(&it.target),
            Stmt::Import(it) => {
                for alias in &it.names {
                    let binds = alias.asname.as_deref().or_else(|| alias.name.split('.').next());
                    self.import(statement, 0, &alias.name, Vec::new(), binds.map(Into::into));
                }
            }
            Stmt::ImportFrom(it) => {
                let names = it.names.iter().map(|alias| {
                    (alias.name.to_string(), alias.asname.as_ref().unwrap_or(&alias.name).to_string())
                });
                self.import(statement, it.level, it.module.as_deref().unwrap_or(""), names.collect(), None);
            }
            _ => {}
        }
        self.depth += 1;
        walk_stmt(self, statement);
        self.depth -= 1;
        self.parent = parent;
    }
}
