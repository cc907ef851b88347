//! Assembles the puppet, and compiles it for the evaluator's engine.

#[path = "src/calls.rs"]
mod calls;
#[path = "../../../evaluator/guests/src/config.rs"]
mod config;

use std::{env, fs, path::Path};

use wasm_encoder::{
    CodeSection, EntityType, ExportKind, ExportSection, Function, FunctionSection, ImportSection,
    MemorySection, MemoryType, Module, TypeSection, ValType,
};

fn main() -> wasmtime::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let (mut types, mut imports, mut functions) =
        (TypeSection::new(), ImportSection::new(), FunctionSection::new());
    let (mut memories, mut exports, mut code) =
        (MemorySection::new(), ExportSection::new(), CodeSection::new());
    for (index, (name, parameters)) in (0..).zip(calls::CALLS) {
        let kinds = parameters.bytes().map(|kind| if kind == b'l' { ValType::I64 } else { ValType::I32 });
        types.ty().function(kinds, (name != "proc_exit").then_some(ValType::I32));
        let module = if name == "bytecode" { "probate" } else { "wasi_snapshot_preview1" };
        imports.import(module, name, EntityType::Function(index));
        functions.function(index);
        exports.export(name, ExportKind::Func, calls::CALLS.len() as u32 + index);
        let mut body = Function::new([]);
        for parameter in 0..parameters.len() as u32 {
            body.instructions().local_get(parameter);
        }
        body.instructions().call(index).end();
        code.function(&body);
    }
    memories.memory(MemoryType {
        minimum: 1,
        maximum: Some(1),
        memory64: false,
        shared: false,
        page_size_log2: None,
    });
    exports.export("memory", ExportKind::Memory, 0);

    let mut module = Module::new();
    module
        .section(&types)
        .section(&imports)
        .section(&functions)
        .section(&memories)
        .section(&exports)
        .section(&code);
    let engine = wasmtime::Engine::new(config::config().target(&env::var("TARGET")?)?)?;
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("puppet.cwasm"),
        engine.precompile_module(&module.finish())?,
    )?)
}
