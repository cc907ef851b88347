//! A mutant's source: its function alone, to swap in, or its whole module, to import anew.

use probate_protocol::{
    bundle::{Content, Mount, RelativePath},
    subject::Patch,
};
use probate_python::{Definition, Module, edits::Edit, text};

use crate::{
    inputs::location::seen_at,
    live::{coverage::Function, layout::Layout},
    records::result::{Change, Survivor},
};

pub struct Mutant<'a> {
    /// Of its function or its constant.
    pub name: String,
    pub path: &'a RelativePath,
    pub module: &'a Module,
    /// Its function's place among all the bundle's. A constant has none.
    pub index: Option<usize>,
    pub definition: Option<&'a Definition>,
    /// It is in a constant or in a default argument, so no patch could swap it in.
    pub is_computed_at_import: bool,
    /// Its place in the order in which mutants are found, and listed.
    pub rank: usize,
    pub edit: Edit,
}

impl<'a> Mutant<'a> {
    pub fn of_constant(name: String, path: &'a RelativePath, module: &'a Module, edit: Edit) -> Self {
        Self { name, path, module, index: None, definition: None, is_computed_at_import: true, rank: 0, edit }
    }

    pub fn of_function(index: usize, function: &Function<'a>, edit: Edit) -> Self {
        Self {
            index: Some(index),
            definition: Some(function.definition),
            is_computed_at_import: false,
            ..Self::of_constant(function.name.clone(), function.path, function.module, edit)
        }
    }

    /// The definitions from the module down to the function.
    fn nesting(&self) -> Vec<&'a Definition> {
        let definitions = &self.module.definitions;
        let mut nesting: Vec<_> =
            std::iter::successors(self.definition, |it| Some(&definitions[it.parent?])).collect();
        nesting.reverse();
        nesting
    }

    /// The function that is swapped: the mutant's own, or the one that it is nested in.
    pub fn outermost(&self) -> Option<&'a Definition> {
        self.nesting().into_iter().find(|it| !it.is_class)
    }

    fn edited(&self, start: usize, end: usize) -> String {
        let text = &self.module.text;
        [
            &text[start..self.edit.range.start().into()],
            &self.edit.replacement(text),
            &text[self.edit.range.end().into()..end],
        ]
        .concat()
    }

    /// The function keeps its lines, and the classes around it, which its private names and `super()` depend on.
    pub fn patch(&self, layout: &Layout) -> Option<Patch> {
        let (module, outermost) = (self.module, self.outermost()?);
        let indent = |it: &Definition| &module.text[module.lines.start_of_line(it.start)..it.start.into()];
        let nesting = self.nesting();
        let mut head = Vec::new();
        if module
            .imports
            .iter()
            .any(|it| it.module == "__future__" && it.names.iter().any(|(name, _)| name == "annotations"))
        {
            head.push("from __future__ import annotations".to_owned());
        }
        head.extend((!indent(nesting[0]).is_empty()).then(|| "if 1:".to_owned()));
        head.extend(
            nesting
                .iter()
                .take_while(|it| it.is_class)
                .map(|class| format!("{}class {}:", indent(class), class.name)),
        );
        head.resize(head.len().max(module.lines.number(outermost.start) as usize - 1), String::new());
        head.push(self.edited(module.lines.start_of_line(outermost.start), outermost.end.into()));
        Some(Patch {
            path: seen_at(self.path.as_str()),
            line: outermost.first_line,
            source: head.join("\n"),
            watched: layout.mounts.get(self.path.as_str()).map(|it| it.watched.clone()).unwrap_or_default(),
        })
    }

    /// The subject's files, with this mutant's module in the place of the original.
    pub fn mounts(&self, layout: &Layout) -> Vec<Mount> {
        let mount = |(path, mount): (&String, &Mount)| match self.path.as_str() == path {
            true => Mount { content: Content::Text(self.whole_module()), ..mount.clone() },
            false => mount.clone(),
        };
        layout.mounts.iter().map(mount).collect()
    }

    pub fn whole_module(&self) -> String {
        text::without_coding_line(self.edited(0, self.module.text.len()))
    }

    /// `index` is its place among those that were tried.
    pub fn survivor(&self, index: usize) -> Survivor {
        let (module, at) = (self.module, self.edit.range.start());
        Survivor {
            function: self.name.clone(),
            path: self.path.to_string(),
            line: module.lines.number(at),
            column: module.text[module.lines.start_of_line(at)..at.into()].chars().count() as u32 + 1,
            kind: self.edit.kind,
            reason: None,
            change: Change {
                mutant: index,
                offer: None,
                range: self.edit.range.into(),
                texts: self.edit.new_text().map(|new| (module.text[self.edit.range].into(), new.into())),
            },
        }
    }
}
