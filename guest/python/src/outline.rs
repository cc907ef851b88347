//! Lists a module's definitions, imports and globals.

use std::{cell::Cell, collections::HashSet};

use ruff_python_ast::{
    Decorator, Expr, Identifier, Stmt,
    statement_visitor::{StatementVisitor, walk_stmt},
};
use ruff_text_size::{Ranged, TextRange, TextSize};
use serde::{Deserialize, Serialize};

use crate::{grammar::syntax, rules, text::Lines};

thread_local! {
    /// How many more bytes of source may leave their trees in memory.
    static UNFREED_SOURCE: Cell<usize> = const { Cell::new(1 << 20) };
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    pub definitions: Vec<Definition>,
    pub imports: Vec<Import>,
    pub bound: HashSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    /// As in `Class.method` or `function.inner`.
    pub dotted: String,
    pub is_class: bool,
    /// A statement of the module's own body: not nested, and under no condition.
    pub is_top_level: bool,
    /// An overload or an abstract method, which nothing is meant to call.
    pub is_declaration: bool,
    /// The definition that holds this one, by its index.
    pub parent: Option<usize>,
    /// That of its first decorator, as in a code object.
    pub first_line: u32,
    /// Where its first decorator begins.
    #[serde(with = "Offset")]
    pub start: TextSize,
    /// Where `def`, `async` or `class` begins.
    #[serde(with = "Offset")]
    pub keyword: TextSize,
    #[serde(with = "Offset")]
    pub end: TextSize,
}

/// One module of an `import` statement, or a whole `from` statement.
#[derive(Serialize, Deserialize)]
pub struct Import {
    pub line: u32,
    /// The number of leading dots.
    pub level: u32,
    pub module: String,
    /// For `from`: each name, and what it is bound as.
    pub names: Vec<(String, String)>,
    /// For `import`: what is bound.
    pub binds: Option<String>,
    /// A statement of the module's own body.
    pub is_unguarded: bool,
}

impl Import {
    /// The modules that the statement may import: its own, and each name after `from` as a submodule.
    pub fn candidates(&self, package: &[&str]) -> Vec<String> {
        let Some(module) = self.absolute(package) else { return Vec::new() };
        self.names.iter().map(|(name, _)| format!("{module}.{name}")).chain([module.clone()]).collect()
    }

    /// The module's full name, for a statement in `package`. None if the dots lead out of it.
    pub fn absolute(&self, package: &[&str]) -> Option<String> {
        if self.level == 0 {
            return Some(self.module.clone());
        }
        let kept = package.len().checked_sub(self.level as usize)? + 1;
        let names = package[..kept].iter().copied().chain(self.module.split_terminator('.'));
        Some(names.collect::<Vec<_>>().join("."))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TextSize")]
struct Offset(#[serde(getter = "TextSize::to_u32")] u32);

impl From<Offset> for TextSize {
    fn from(offset: Offset) -> Self {
        offset.0.into()
    }
}

impl Outline {
    /// Or the first syntax error, and where it is.
    pub fn of(text: &str, lines: &Lines) -> Result<Self, (TextSize, String)> {
        let tree = syntax(text)?;
        rules::first_broken(&tree, text).map_or(Ok(()), Err)?;
        let mut walk = Walk { text, lines, found: Self::default(), parent: None, depth: 0 };
        walk.visit_body(&tree.body);
        // Freeing a tree takes a fifth as long as building it, so the first few are left to the end of the job.
        if let Some(room) = UNFREED_SOURCE.get().checked_sub(text.len()) {
            UNFREED_SOURCE.set(room);
            std::mem::forget(tree);
        }
        Ok(walk.found)
    }

    /// Adds that of the text which follows `bytes` bytes and `lines` lines.
    pub fn append(&mut self, next: Self, bytes: TextSize, lines: u32) {
        let earlier = self.definitions.len();
        self.definitions.extend(next.definitions.into_iter().map(|it| Definition {
            parent: it.parent.map(|parent| parent + earlier),
            first_line: it.first_line + lines,
            start: it.start + bytes,
            keyword: it.keyword + bytes,
            end: it.end + bytes,
            ..it
        }));
        self.imports.extend(next.imports.into_iter().map(|it| Import { line: it.line + lines, ..it }));
        self.bound.extend(next.bound);
    }
}

struct Walk<'a> {
    text: &'a str,
    lines: &'a Lines,
    found: Outline,
    parent: Option<usize>,
    /// How many statements enclose this one.
    depth: usize,
}

impl Walk<'_> {
    fn define(&mut self, statement: &Stmt, name: &Identifier, decorators: &[Decorator]) {
        // The keyword opens the first line after the decorators that is not blank or a comment.
        let mut keyword = statement.start();
        if let Some(last) = decorators.last() {
            let between = &self.text[TextRange::new(last.end(), name.start())];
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
            self.found.bound.insert(name.to_string());
        }
        self.found.definitions.push(Definition {
            name: name.to_string(),
            dotted: self.parent.map_or_else(
                || name.to_string(),
                |parent| format!("{}.{name}", self.found.definitions[parent].dotted),
            ),
            is_class: statement.is_class_def_stmt(),
            is_top_level: self.depth == 0,
            is_declaration: decorators.iter().any(is_marked),
            parent: self.parent,
            first_line: self
                .lines
                .number(decorators.first().map_or(keyword, |first| first.expression.start())),
            start: statement.start(),
            keyword,
            end: statement.end(),
        });
        self.parent = Some(self.found.definitions.len() - 1);
    }

    fn import(
        &mut self,
        statement: &Stmt,
        level: u32,
        module: &str,
        names: Vec<(String, String)>,
        binds: Option<String>,
    ) {
        let line = self.lines.number(statement.start());
        if self.parent.is_none() && !module.is_empty() {
            self.found.bound.extend(names.iter().map(|(_, bound)| bound).chain(&binds).cloned());
        }
        self.found.imports.push(Import {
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
            Expr::Name(name) if self.parent.is_none() => drop(self.found.bound.insert(name.id.to_string())),
            Expr::Tuple(tuple) => tuple.elts.iter().for_each(|item| self.bind(item)),
            _ => {}
        }
    }
}

impl<'a> StatementVisitor<'a> for Walk<'_> {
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
