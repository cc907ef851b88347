//! A mutant's source: its function alone, to swap in, or its whole module, to import anew.

use probate_protocol::subject::Patch;
use probate_python::{Definition, edits::Edit, text};

use crate::{inputs::location::seen_at, live::coverage::Function, records::result::Survivor};

pub struct Mutant<'a> {
    /// Its place among all the bundle's functions.
    pub index: usize,
    pub function: &'a Function<'a>,
    pub edit: Edit,
}

impl<'a> Mutant<'a> {
    /// The definitions from the module down to the function.
    fn nesting(&self) -> Vec<&'a Definition> {
        let definitions = &self.function.module.definitions;
        let mut nesting: Vec<_> =
            std::iter::successors(Some(self.function.definition), |it| Some(&definitions[it.parent?]))
                .collect();
        nesting.reverse();
        nesting
    }

    /// The function that is swapped: the mutant's own, or the one that it is nested in.
    pub fn outermost(&self) -> &'a Definition {
        self.nesting().into_iter().find(|it| !it.is_class).unwrap_or(self.function.definition)
    }

    fn edited(&self, start: usize, end: usize) -> String {
        let text = &self.function.module.text;
        [
            &text[start..self.edit.range.start().into()],
            &self.edit.replacement(text),
            &text[self.edit.range.end().into()..end],
        ]
        .concat()
    }

    /// The function keeps its lines, and the classes around it, which its private names and `super()` depend on.
    pub fn patch(&self, watched: &[String]) -> Patch {
        let (module, outermost) = (self.function.module, self.outermost());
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
        Patch {
            path: seen_at(self.function.path.as_str()),
            line: outermost.first_line,
            source: head.join("\n"),
            watched: watched.to_vec(),
        }
    }

    pub fn whole_module(&self) -> String {
        let mut source = self.edited(0, self.function.module.text.len());
        // The text is UTF-8 now, whatever its coding line says.
        while let Some((at, _)) = text::coding(source.as_bytes()) {
            source.replace_range(at..=at, "_");
        }
        source
    }

    pub fn survivor(&self) -> Survivor {
        let (module, at) = (self.function.module, self.edit.range.start());
        Survivor {
            function: self.function.name.clone(),
            path: self.function.path.to_string(),
            line: module.lines.number(at),
            column: module.text[module.lines.start_of_line(at)..at.into()].chars().count() as u32 + 1,
            kind: self.edit.kind,
            reason: None,
        }
    }
}
