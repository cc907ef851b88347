//! What a real parse of a Python file shows.

use std::collections::HashSet;

use ruff_python_ast::ModModule;

use crate::{
    grammar::syntax,
    outline::{Definition, Import, Outline},
    text,
};

pub struct Module {
    /// Decoded, with every line ending in `\n`.
    pub text: String,
    pub lines: text::Lines,
    /// Every `def` and `class`, in order.
    pub definitions: Vec<Definition>,
    pub imports: Vec<Import>,
    /// The names bound in the module's scope, but for those of `from . import name`, which may be missing modules.
    pub(crate) bound: HashSet<String>,
}

#[derive(Debug)]
pub enum Unparsed {
    NotText(String),
    Syntax {
        line: u32,
        message: String,
    },
    TooComplex,
    /// Another file stopped the parser, and already blocks the bundle.
    NotTried,
}

impl Module {
    pub fn parse(bytes: &[u8]) -> Result<Self, Unparsed> {
        Self::of_text(text::decode(bytes).map_err(Unparsed::NotText)?)
    }

    /// `text` is decoded, and its lines end in `\n`.
    pub fn of_text(text: String) -> Result<Self, Unparsed> {
        let lines = text::Lines::of(&text);
        match Outline::of(&text, &lines) {
            Ok(outline) => Ok(Self::new(text, lines, outline)),
            Err((at, message)) => Err(Unparsed::Syntax { line: lines.number(at), message }),
        }
    }

    pub(crate) fn new(
        text: String,
        lines: text::Lines,
        Outline { definitions, imports, bound }: Outline,
    ) -> Self {
        Self { text, lines, definitions, imports, bound }
    }

    /// The tree is many times the size of the text, so it is parsed again when it is needed.
    pub fn tree(&self) -> ModModule {
        syntax(&self.text).expect("it parsed before")
    }

    pub fn functions(&self) -> impl Iterator<Item = (usize, &Definition)> {
        self.definitions.iter().enumerate().filter(|(_, it)| !it.is_class && !it.is_declaration)
    }

    /// Whether anything in the module binds `name`, as far as a parse shows.
    pub fn binds(&self, name: &str) -> bool {
        self.bound.contains(name)
    }

    /// Whether the module's own body defines `dotted`, or the class that does.
    pub fn defines(&self, dotted: &str) -> bool {
        let holder = |it: &Definition| it.parent.map(|parent| &self.definitions[parent]);
        self.definitions.iter().any(|it| {
            it.dotted == dotted
                && (it.is_top_level || holder(it).is_some_and(|class| class.is_class && class.is_top_level))
        })
    }

    /// A `def` or `class` anchor counts only where such a definition begins. Any other is a substring.
    pub fn has_anchor(&self, anchor: &str) -> bool {
        let start = anchor.trim_start();
        if !["def ", "async def ", "class "].iter().any(|keyword| start.starts_with(keyword)) {
            return self.text.contains(anchor);
        }
        let is_word = |c: char| c == '_' || c.is_alphanumeric();
        self.definitions.iter().any(|definition| {
            let text = &self.text[definition.keyword.to_usize()..];
            let rest = text.strip_prefix(start).or_else(|| text.strip_prefix("async ")?.strip_prefix(start));
            // `def check` is not found in `def check_nothing`.
            rest.is_some_and(|rest| !(start.ends_with(is_word) && rest.starts_with(is_word)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Module, Unparsed};

    fn parsed(source: &str) -> Module {
        Module::parse(source.as_bytes()).unwrap()
    }

    #[test]
    fn a_definition_anchor_counts_only_at_a_definition() {
        let module = parsed(
            "# def a(\n'def b('\n@mark\nasync def c(x: int): ...\nclass Dog:\n    def eat(self): ...\n",
        );
        for anchor in ["def c(x: int)", "async def c(", "class Dog", "    def eat(", "# def a("] {
            assert!(module.has_anchor(anchor), "{anchor}");
        }
        for anchor in ["def a(", "def b(", "class Do", "def c(x: in", "def c(y"] {
            assert!(!module.has_anchor(anchor), "{anchor}");
        }
    }

    #[test]
    fn what_parses_but_would_not_compile_is_a_syntax_error() {
        for source in [
            "\nreturn 1",
            "def f():\n break",
            "def f():\n await g()",
            "\ndef f(a, a): pass",
            "\nnonlocal x",
            "class A:\n yield",
        ] {
            assert!(
                matches!(Module::parse(source.as_bytes()), Err(Unparsed::Syntax { line: 2, .. })),
                "{source}"
            );
        }
    }

    #[test]
    fn legal_uses_of_the_same_keywords_parse() {
        parsed(
            "async def f(a):\n    for x in a:\n        if x: continue\n    else: return [await y async for y in a]\n",
        );
        parsed(
            "def f():\n    g = (await x for x in y)\n    h = lambda: (yield)\n    while 1:\n        try: pass\n        finally: break\n",
        );
    }

    #[test]
    fn relative_imports_resolve_within_their_package() {
        let module = parsed("from .. import a\nfrom .b.c import d\nfrom ... import e\n");
        let names: Vec<_> = module.imports.iter().map(|import| import.absolute(&["top", "sub"])).collect();
        assert_eq!(names, [Some("top".into()), Some("top.sub.b.c".into()), None]);
    }
}
