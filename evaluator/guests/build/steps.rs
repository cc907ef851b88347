//! Makes the subject count its work: every turn of every loop adds one to a global.
//!
//! Whatever takes long is a loop, be it the interpreter's, a pattern's or a search of a list. The count does not
//! depend on the machine, and no instruction of the subject's own can reach the global.

use wasm_encoder::{CodeSection, ConstExpr, GlobalSection, GlobalType, InstructionSink, ValType};
use wasmparser::{BinaryReader, CodeSectionReader, GlobalSectionReader, Operator};
use wasmtime::Result;

/// The module's globals, and the counter after them.
pub fn with_counter(wasm: &[u8], globals: GlobalSectionReader) -> Result<GlobalSection> {
    let end = globals.range().end;
    let starts = globals.into_iter_with_offsets().map(|it| Ok(it?.0)).chain([Ok(end)]);
    let mut section = GlobalSection::new();
    for bounds in starts.collect::<Result<Vec<usize>>>()?.windows(2) {
        section.raw(&wasm[bounds[0]..bounds[1]]);
    }
    let kind = GlobalType { val_type: ValType::I64, mutable: true, shared: false };
    section.global(kind, &ConstExpr::i64_const(0));
    Ok(section)
}

/// `code` is the contents of a code section.
pub fn counting(code: &[u8], counter: u32) -> Result<CodeSection> {
    let mut section = CodeSection::new();
    for body in CodeSectionReader::new(BinaryReader::new(code, 0))? {
        let body = body?;
        let (mut operators, mut copied, mut counted) =
            (body.get_operators_reader()?, body.range().start, Vec::new());
        while !operators.eof() {
            if let Operator::Loop { .. } = operators.read()? {
                counted.extend(&code[copied..operators.original_position()]);
                copied = operators.original_position();
                InstructionSink::new(&mut counted)
                    .global_get(counter)
                    .i64_const(1)
                    .i64_add()
                    .global_set(counter);
            }
        }
        counted.extend(&code[copied..body.range().end]);
        section.raw(&counted);
    }
    Ok(section)
}
