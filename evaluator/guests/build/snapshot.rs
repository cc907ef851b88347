//! Starts Python once, here, and keeps its memory.
//!
//! Between calls, a Rust guest's whole state is its memory: its table never changes, and its one
//! mutable global, the stack pointer, is back where it began (the host resets the count of steps). So the subject is split into code
//! without data, and a memory image that the host maps in.

mod inline;

use std::io::Write;

use wasm_encoder::{ExportKind, ExportSection, RawSection};
use wasmparser::{DataKind, ExternalKind, Operator, Parser, Payload};
use wasmtime::{Caller, Extern, Linker, Module, Result, Store, Val, bail, ensure, error::Context};

use crate::steps;

const WASM_PAGE: usize = 1 << 16;
/// The C libraries in the subject export their functions too, for which the host has no use.
const CALLED: [&str; 3] = ["initialize", "request_buffer", "serve"];
const ERRNO_BADF: i32 = 8;

pub struct Subject {
    pub code: Vec<u8>,
    data: Vec<(usize, Vec<u8>)>,
}

impl Subject {
    pub fn split(wasm: &[u8]) -> Result<Self> {
        let wasm = &inline::small_functions(wasm)?;
        let (mut code, mut data) = (wasm_encoder::Module::new(), Vec::new());
        let mut counter = 0;
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::DataSection(segments) => {
                    for segment in segments {
                        let segment = segment?;
                        let DataKind::Active { offset_expr, .. } = segment.kind else {
                            bail!("a passive segment")
                        };
                        let Operator::I32Const { value } = offset_expr.get_operators_reader().read()? else {
                            bail!("a segment without a fixed address")
                        };
                        data.push((value as usize, segment.data.to_vec()));
                    }
                }
                Payload::ExportSection(exports) => {
                    let mut section = ExportSection::new();
                    for export in exports {
                        let export = export?;
                        match export.kind {
                            ExternalKind::Func if CALLED.contains(&export.name) => {
                                section.export(export.name, ExportKind::Func, export.index)
                            }
                            ExternalKind::Memory => {
                                section.export(export.name, ExportKind::Memory, export.index)
                            }
                            _ => continue,
                        };
                    }
                    section.export("stack_pointer", ExportKind::Global, 0);
                    code.section(section.export("steps", ExportKind::Global, counter));
                }
                Payload::GlobalSection(globals) => {
                    for global in globals.clone().into_iter().skip(1) {
                        ensure!(!global?.ty.mutable, "the subject has state that a snapshot would miss");
                    }
                    counter = globals.count();
                    code.section(&steps::with_counter(wasm, globals)?);
                }
                Payload::CodeSectionStart { range, .. } => {
                    code.section(&steps::counting(&wasm[range], counter)?);
                }
                Payload::CustomSection(_) | Payload::DataCountSection { .. } => {}
                other => {
                    if let Some((id, range)) = other.as_section() {
                        code.section(&RawSection { id, data: &wasm[range] });
                    }
                }
            }
        }
        Ok(Self { code: code.finish(), data })
    }

    /// The address at which the image begins, and the image.
    pub fn snapshot(&self, module: &Module, driver: &str) -> Result<(usize, Vec<u8>)> {
        let mut store = Store::new(module.engine(), ());
        store.set_epoch_deadline(1);
        let instance = empty_world(module)?.instantiate(&mut store, module)?;
        let memory = instance.get_memory(&mut store, "memory").context("no memory")?;
        for (address, bytes) in &self.data {
            memory.write(&mut store, *address, bytes)?;
        }
        let buffer = instance.get_typed_func::<u32, u32>(&mut store, "request_buffer")?;
        let address = buffer.call(&mut store, driver.len().try_into()?)?;
        memory.write(&mut store, address as usize, driver.as_bytes())?;
        instance.get_typed_func::<(), ()>(&mut store, "initialize")?.call(&mut store, ())?;

        let stack_pointer = instance.get_global(&mut store, "stack_pointer").context("no stack pointer")?;
        let stack_top = stack_pointer.get(&mut store).unwrap_i32() as usize;
        ensure!(
            stack_top.is_multiple_of(WASM_PAGE) && self.data.iter().all(|(address, _)| *address >= stack_top),
            "the subject's stack does not lie below its data"
        );
        Ok((stack_top, memory.data(&store)[stack_top..].to_vec()))
    }
}

/// A WASI with no files, no environment and no time, so that every build takes the same snapshot.
fn empty_world(module: &Module) -> Result<Linker<()>> {
    let mut linker = Linker::new(module.engine());
    for import in module.imports() {
        let name = import.name().to_owned();
        let signature = import.ty().func().context("the subject imports more than functions")?.clone();
        linker.func_new(
            import.module(),
            import.name(),
            signature,
            move |mut caller, arguments, results| {
                let errno = answer(&name, &mut caller, arguments)?;
                results.fill(Val::I32(errno));
                Ok(())
            },
        )?;
    }
    Ok(linker)
}

fn answer(name: &str, caller: &mut Caller<()>, arguments: &[Val]) -> Result<i32> {
    let memory =
        caller.get_export("memory").and_then(Extern::into_memory).context("no memory")?.data_mut(caller);
    let argument = |index: usize| arguments[index].unwrap_i32() as usize;
    match name {
        "args_sizes_get" | "environ_sizes_get" => {
            memory[argument(0)..][..4].fill(0);
            memory[argument(1)..][..4].fill(0);
        }
        "args_get" | "environ_get" => {}
        "clock_time_get" => memory[argument(2)..][..8].fill(0),
        "random_get" => {
            memory[argument(0)..][..argument(1)].iter_mut().zip(1..).for_each(|(byte, n)| *byte = n as u8)
        }
        // The standard streams exist, as pipes of no known type.
        "fd_fdstat_get" if argument(0) < 3 => memory[argument(1)..][..24].fill(0),
        "fd_filestat_get" if argument(0) < 3 => memory[argument(1)..][..64].fill(0),
        "fd_write" => {
            let word = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|byte| memory[at + byte]));
            let (start, len) = (word(argument(1)), word(argument(1) + 4));
            std::io::stderr().write_all(&memory[start as usize..][..len as usize])?;
            memory[argument(3)..][..4].copy_from_slice(&len.to_le_bytes());
        }
        "proc_exit" => bail!("the subject exited"),
        _ => return Ok(ERRNO_BADF),
    }
    Ok(0)
}
