//! Edits of numbers, strings, operators and regular expressions, which is where a validator's rules live. They
//! are also found in the constants of a module or a class. Each keeps every line where it was.
//!
//! | Module | Job |
//! | --- | --- |
//! | `finder` | walks the tree, and edits numbers and operators |
//! | `literal` | a string's characters, and where each is written |
//! | `pattern_uses` | which strings are regular expressions |
//! | `pattern` | the edits of one |

mod finder;
mod literal;
mod pattern;
mod pattern_uses;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use ruff_python_ast::visitor::Visitor;
use ruff_text_size::TextSize;

use crate::{edits::Edit, module::Module};

#[derive(Default)]
pub struct Values {
    /// By where each function's definition begins.
    pub functions: HashMap<TextSize, Part>,
    /// Each assignment outside a function, by a name such as `LIMIT` or `Class.LIMIT`.
    pub constants: Vec<(String, Part)>,
}

#[derive(Default)]
pub struct Part {
    pub edits: Vec<Edit>,
    /// Those in a function's default arguments, which are computed when it is defined.
    pub of_defaults: Vec<Edit>,
    /// The names and attributes that it reads.
    pub reads: HashSet<String>,
}

pub fn of(module: &Module) -> Values {
    let tree = module.tree();
    let mut finder = finder::Finder::new(&module.text, pattern_uses::of(module, &tree.body));
    finder.visit_body(&tree.body);
    finder.found
}

/// Keeps `most` of the edits from `first` on, evenly spaced.
fn thin(edits: &mut Vec<Edit>, first: usize, most: usize) {
    let step = (edits.len() - first).div_ceil(most);
    let kept: Vec<_> = edits.drain(first..).step_by(step.max(1)).collect();
    edits.extend(kept);
}
