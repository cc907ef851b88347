//! Source to bytecode. These rewrites come between the parse and the code generator:
//!
//! | Module | Why |
//! | --- | --- |
//! | `watch` | to notice every use of a placeholder |
//! | `defer`, `split`, `recipe` | to compile less, and in linear time |
//! | `slots` | to accept a class that CPython accepts |

mod defer;
mod expression;
mod recipe;
mod slots;
mod split;
mod watch;

use std::fs;

use probate_protocol::subject::{Compile, Deferred};
use rustpython_vm::{
    VirtualMachine,
    bytecode::{CodeFlags, CodeObject},
    compiler::{
        self, Mode,
        ast::{self, Mod, visitor::transformer::Transformer},
        codegen::{compile::compile_top, preprocess},
        core::{SourceFileBuilder, marshal},
        parser,
    },
};

use crate::driver::Python;

/// Nothing comes of a file that does not compile. Whoever imports it then compiles it the ordinary
/// way, and gets the ordinary `SyntaxError`.
pub fn from_file(request: &Compile, python: Python) -> Option<Vec<u8>> {
    let vm = python.vm;
    // One large step, so that the memory does not grow a page at a time.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(32 << 20)));
    let text = decode(fs::read(&request.path).ok()?, python)?;
    let parts = match request.function {
        None => compile(&request.path, &text, &request.watched, Part::Module, vm),
        Some(function) => {
            let (before, body) =
                text.get(..function.end as usize)?.split_at_checked(function.start as usize)?;
            // Blank lines keep the function at its own line numbers.
            let source = "\n".repeat(before.bytes().filter(|&byte| byte == b'\n').count()) + body;
            compile(&request.path, &source, &request.watched, Part::Function(function), vm)
        }
    }?;
    let mut bytes = Vec::new();
    parts.iter().for_each(|code| marshal::serialize_code(&mut bytes, code));
    Some(bytes)
}

pub fn from_text(path: &str, text: &str, watched: &[String], vm: &VirtualMachine) -> Option<CodeObject> {
    compile(path, text, watched, Part::Whole, vm)?.pop()
}

enum Part {
    /// A module, less the bodies of its large functions.
    Module,
    Function(Deferred),
    Whole,
}

fn compile(
    path: &str,
    text: &str,
    watched: &[String],
    part: Part,
    vm: &VirtualMachine,
) -> Option<Vec<CodeObject>> {
    let file = SourceFileBuilder::new(path, text).finish();
    let mut options = vm.compile_opts();
    let parsed = parser::parse_module(text).ok()?;
    let is_module = matches!(part, Part::Module);
    let can_defer = is_module && defer::is_unobserved(parsed.tokens(), text);
    let mut tree = Mod::Module(parsed.into_syntax());
    compiler::too_deeply_nested_error(&tree, &file, options.recursion_limit).ok()?;
    compiler::unsupported_grammar_error(&tree, &file).is_none().then_some(())?;
    options.future_features |= preprocess::checked_future_features(&tree).ok()?;
    if let Part::Function(Deferred { future_annotations: true, .. }) = part {
        options.future_features |= CodeFlags::FUTURE_ANNOTATIONS;
    }
    let future_annotations = options.future_features.contains(CodeFlags::FUTURE_ANNOTATIONS);

    let Mod::Module(module) = &mut tree else { return None };
    if can_defer {
        defer::defer_bodies(module, path, future_annotations);
    }
    watch::watch_globals(module, watched);
    slots::HashSlots.visit_body(&mut module.body);
    recipe::replace_tables(module, &file);
    let body = std::mem::take(&mut module.body);
    let parts = if is_module { split::parts(body, future_annotations) } else { vec![body.into()] };
    let generate = |body: Vec<_>| {
        let part = Mod::Module(ast::ModModule { body: body.into(), ..module.clone() });
        compile_top(part, file.clone(), Mode::Exec, options.clone()).ok()
    };
    parts.into_iter().map(generate).collect()
}

/// Python's own rules decide what a byte order mark, a coding line or a carriage return means.
/// Most files have none of them, and are their own text.
fn decode(bytes: Vec<u8>, python: Python) -> Option<String> {
    let has_coding_line = |line: &[u8]| line.windows(6).any(|window| window == b"coding");
    let is_plain = !bytes.starts_with(b"\xef\xbb\xbf")
        && !bytes.contains(&b'\r')
        && !bytes.split(|&byte| byte == b'\n').take(2).any(has_coding_line);
    let text = if is_plain {
        String::from_utf8(bytes).ok()?
    } else {
        python
            .drive("decode_source", (python.vm.ctx.new_bytes(bytes),))
            .ok()?
            .try_into_value(python.vm)
            .ok()?
    };
    (!text.as_bytes().contains(&0)).then_some(text)
}
