//! The branches of the bundles that are searched: where each is, and whether any call has taken it.

use std::collections::{BTreeMap, HashMap};

use probate_common::wording::shorten;
use probate_protocol::{
    bundle::RelativePath,
    subject::{BRANCH, OPERAND},
};
use probate_python::{
    Module,
    constants::{self, Constants},
    tracing::{Branch, Tracer},
};
use schemars::JsonSchema;
use serde::Serialize;

/// A set of small numbers.
#[derive(Clone, Default)]
pub struct Bits(Vec<bool>);

impl Bits {
    pub fn has(&self, number: u32) -> bool {
        self.0.get(number as usize) == Some(&true)
    }

    pub fn count(&self) -> usize {
        self.0.iter().filter(|it| **it).count()
    }

    /// Whether it is new.
    pub fn add(&mut self, number: u32) -> bool {
        self.0.resize(self.0.len().max(number as usize + 1), false);
        !std::mem::replace(&mut self.0[number as usize], true)
    }
}

/// One way that a call can go.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Way {
    /// In a comparison, `old` or `new`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Option<&'static str>,
    pub path: String,
    pub line: u32,
    pub function: String,
    /// The source of the condition, or the head of the block.
    pub text: String,
    /// `true` or `false` of a condition; or the block that is entered: `loop`, `handler` or `case`.
    pub outcome: &'static str,
}

impl Way {
    /// `verb` is "is" or "is never".
    pub fn said(&self, verb: &str) -> String {
        let outcome = if matches!(self.outcome, "true" | "false") { self.outcome } else { "entered" };
        format!("`{}` {verb} {outcome}", self.text)
    }
}

/// Of the functions that ran, as the subject reports.
#[derive(Default, Serialize, JsonSchema)]
pub struct Branches {
    pub total: usize,
    pub reached: usize,
    pub unreached: Vec<Way>,
    /// The other functions of the files that were traced.
    pub functions_never_called: Vec<String>,
    #[serde(skip)]
    pub taken: Vec<Way>,
}

struct File<'a> {
    bundle: Option<&'static str>,
    path: &'a RelativePath,
    module: &'a Module,
    first_branch: usize,
    traced: String,
    /// By where each function begins.
    constants: BTreeMap<Option<u32>, Constants>,
}

pub struct Atlas<'a> {
    tracer: Tracer,
    files: Vec<File<'a>>,
    pub reached: Bits,
}

impl<'a> Atlas<'a> {
    pub fn new() -> Self {
        Self { tracer: Tracer::new(BRANCH, OPERAND), files: Vec::new(), reached: Bits::default() }
    }

    /// One more than any number in a path.
    pub fn ways(&self) -> u32 {
        2 * self.tracer.branches.len() as u32
    }

    /// The module's traced source.
    pub fn trace(
        &mut self,
        bundle: Option<&'static str>,
        path: &'a RelativePath,
        module: &'a Module,
    ) -> &str {
        let known = self.files.iter().position(|it| std::ptr::eq(it.module, module));
        let index = known.unwrap_or_else(|| {
            let (tree, first_branch) = (module.tree(), self.tracer.branches.len());
            let traced = self.tracer.trace(module, &tree.body);
            let constants =
                constants::of(&tree.body).into_iter().map(|(at, it)| (at.map(Into::into), it)).collect();
            self.files.push(File { bundle, path, module, first_branch, traced, constants });
            self.files.len() - 1
        });
        &self.files[index].traced
    }

    fn find(&self, way: u32) -> (&File<'a>, &Branch) {
        let number = way as usize / 2;
        (
            &self.files[self.files.partition_point(|it| it.first_branch <= number) - 1],
            &self.tracer.branches[number],
        )
    }

    /// If `way` enters a function: its constants, and those of its module.
    pub fn constants_behind(&self, way: u32) -> impl Iterator<Item = &Constants> {
        let (file, branch) = self.find(way);
        let keys =
            [Some(branch.function.into()), None].into_iter().filter(|_| branch.block == Some("function"));
        keys.filter_map(|key| file.constants.get(&key))
    }

    /// Whether one of `taken` lies in the function that begins on this line. The path is as the subject sees it.
    pub fn has_entered(&self, taken: &Bits, path: &str, line: u32) -> bool {
        (0..self.ways()).filter(|way| taken.has(*way)).map(|way| self.find(way)).any(|(file, branch)| {
            let mut functions = file.module.definitions.iter();
            path.ends_with(file.path.as_str())
                && functions.any(|it| it.start == branch.function && it.first_line == line)
        })
    }

    /// Those of every file whose text holds one of these words.
    pub fn constants_near(&self, words: &[&str]) -> Vec<&Constants> {
        let files = self.files.iter().filter(|it| words.iter().any(|word| it.module.text.contains(word)));
        files.flat_map(|it| it.constants.values()).collect()
    }

    pub fn way(&self, way: u32) -> Way {
        let (File { bundle, path, module, .. }, branch) = self.find(way);
        let function = module.definitions.binary_search_by_key(&branch.function, |it| it.start);
        let source = shorten(&module.text[branch.range], 400);
        Way {
            bundle: *bundle,
            path: path.to_string(),
            line: module.lines.number(branch.range.start()),
            function: function.map_or_else(|_| "<lambda>".into(), |at| module.definitions[at].dotted.clone()),
            text: shorten(&source.split_whitespace().collect::<Vec<_>>().join(" "), 80),
            outcome: branch.block.unwrap_or(if way % 2 == 1 { "true" } else { "false" }),
        }
    }

    pub fn branches(&self) -> Branches {
        let possible = || (0..self.ways()).filter(|way| way % 2 == 1 || self.find(*way).1.block.is_none());
        let function = |way: u32| (self.find(way).0.first_branch, self.find(way).1.function);
        let mut has_run = HashMap::new();
        possible().for_each(|way| *has_run.entry(function(way)).or_default() |= self.reached.has(way));
        let mut all = Branches::default();
        for way in possible() {
            let is_entry = self.find(way).1.block == Some("function");
            match (has_run[&function(way)], self.reached.has(way)) {
                (false, _) if is_entry => all.functions_never_called.push(self.way(way).function),
                (false, _) => {}
                (true, true) => all.taken.push(self.way(way)),
                (true, false) => all.unreached.push(self.way(way)),
            }
        }
        let reached = all.taken.iter().filter(|it| it.outcome != "function").count();
        Branches { total: reached + all.unreached.len(), reached, ..all }
    }
}
