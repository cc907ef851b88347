//! Copies the subject's small functions into their callers.
//!
//! Rust does so between crates only with link-time optimisation, which would take many minutes. Wasmtime can, but
//! keeps each function's check of the deadline. The result is validated and compiled as any module is, so every loop,
//! and every call that remains, still has that check.

use std::{collections::HashSet, iter::repeat_n};

use wasm_encoder::{BlockType, CodeSection, InstructionSink, RawSection, ValType};
use wasmparser::{
    BinaryReader, FuncType, FunctionBody, KnownCustom, Name, Operator, OperatorsReader, Parser, Payload,
};
use wasmtime::{Result, bail};

/// Such a function only passes its arguments on, so a copy is no larger than a call.
const TINY_BYTES: usize = 16;
const SMALL_BYTES: usize = 272;
/// Where most of any program's time goes, as parts of mangled names. Only these take in the small functions, since
/// the subject would otherwise grow by half.
const BUSY: &[&str] = &[
    "malachite_nz7integer10conversion26primitive_int_from_integer",
    "rustpython_sre_engine6engine",
    "rustpython_vm10dict_inner",
    "rustpython_vm2vm14VirtualMachine",
    "rustpython_vm5frame",
    "rustpython_vm6object4core15default_dealloc",
    "rustpython_vm8builtins3int",
    "rustpython_vm8builtins4dict",
    "rustpython_vm8builtins8function",
    "rustpython_vm8gc_state",
    "rustpython_vm8protocol",
    "rustpython_vm9coroutine",
];
const UNREACHABLE: u8 = 0;

pub fn small_functions(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut inliner = Inliner::read(wasm)?;
    let mut code = CodeSection::new();
    for index in 0..inliner.functions.len() {
        if let Some(Function { parameters, locals, code: bytes, .. }) = inliner.expanded(index)? {
            let locals = locals[*parameters..].iter().copied();
            code.function(wasm_encoder::Function::new_with_locals_types(locals).raw(bytes.iter().copied()));
        }
    }
    let mut module = wasm_encoder::Module::new();
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        if let Payload::CodeSectionStart { .. } = payload {
            module.section(&code);
        } else if let Some((id, range)) = payload.as_section() {
            module.section(&RawSection { id, data: &wasm[range] });
        }
    }
    Ok(module.finish())
}

struct Inliner<'a> {
    wasm: &'a [u8],
    functions: Vec<State<'a>>,
    busy: HashSet<usize>,
}

enum State<'a> {
    Original(FuncType, FunctionBody<'a>),
    /// It is imported, or is being expanded and so calls itself.
    Opaque,
    Expanded(Function),
}

struct Function {
    parameters: usize,
    results: Vec<ValType>,
    /// The parameters, its own, and then those that its copies of other functions share.
    locals: Vec<ValType>,
    own_locals: usize,
    code: Vec<u8>,
    /// Such a call is short here, and long in machine code.
    calls_indirectly: bool,
}

impl<'a> Inliner<'a> {
    fn read(wasm: &'a [u8]) -> Result<Self> {
        let mut this = Self { wasm, functions: Vec::new(), busy: HashSet::new() };
        let (mut types, mut declared) = (Vec::new(), Vec::new().into_iter());
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::TypeSection(all) => {
                    types = all.into_iter_err_on_gc_types().collect::<Result<_, _>>()?
                }
                // The snapshot makes sure that each is a function.
                Payload::ImportSection(all) => {
                    this.functions.extend(all.into_imports().map(|_| State::Opaque))
                }
                Payload::FunctionSection(all) => {
                    declared = all.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter()
                }
                Payload::CodeSectionEntry(body) => this
                    .functions
                    .extend(declared.next().map(|it| State::Original(types[it as usize].clone(), body))),
                Payload::CustomSection(section) if let KnownCustom::Name(names) = section.as_known() => {
                    for names in names {
                        let Name::Function(names) = names? else { continue };
                        let busy = names
                            .into_iter()
                            .flatten()
                            .filter(|it| BUSY.iter().any(|part| it.name.contains(part)));
                        this.busy.extend(busy.map(|it| it.index as usize));
                    }
                }
                _ => {}
            }
        }
        Ok(this)
    }

    fn expanded(&mut self, index: usize) -> Result<Option<&Function>> {
        self.functions[index] = match std::mem::replace(&mut self.functions[index], State::Opaque) {
            State::Original(signature, body) => State::Expanded(self.expand(index, &signature, &body)?),
            other => other,
        };
        Ok(if let State::Expanded(function) = &self.functions[index] { Some(function) } else { None })
    }

    fn expand(&mut self, index: usize, signature: &FuncType, body: &FunctionBody) -> Result<Function> {
        let most_bytes = if self.busy.contains(&index) { SMALL_BYTES } else { TINY_BYTES };
        let mut function = Function::empty(signature, body)?;
        let (wasm, mut operators) = (self.wasm, body.get_operators_reader()?);
        let mut copied = operators.original_position();
        while !operators.eof() {
            let (operator, start) = operators.read_with_offset()?;
            function.calls_indirectly |= matches!(operator, Operator::CallIndirect { .. });
            let Operator::Call { function_index } = operator else { continue };
            let end = operators.original_position();
            // What does not return is a panic.
            if wasm[end] != UNREACHABLE
                && let Some(callee) = self.expanded(function_index as usize)?
                && callee.code.len() <= most_bytes
                && !callee.calls_indirectly
                && callee.results.len() <= 1
            {
                function.code.extend(&wasm[copied..start]);
                function.take_in(callee)?;
                copied = end;
            }
        }
        function.code.extend(&wasm[copied..body.range().end]);
        Ok(function)
    }
}

impl Function {
    fn empty(signature: &FuncType, body: &FunctionBody) -> Result<Self> {
        let mut locals = signature.params().iter().map(encoded).collect::<Result<Vec<_>>>()?;
        for group in body.get_locals_reader()? {
            let (count, kind) = group?;
            locals.extend(repeat_n(encoded(&kind)?, count as usize));
        }
        Ok(Self {
            parameters: signature.params().len(),
            results: signature.results().iter().map(encoded).collect::<Result<_>>()?,
            own_locals: locals.len(),
            locals,
            code: Vec::new(),
            calls_indirectly: false,
        })
    }

    /// Adds a block that does what a call of `callee` would.
    fn take_in(&mut self, callee: &Self) -> Result<()> {
        let places = self.places_for(&callee.locals);
        let mut sink = InstructionSink::new(&mut self.code);
        for (index, place) in places.iter().enumerate().rev() {
            match callee.locals[index] {
                _ if index < callee.parameters => &mut sink,
                ValType::I32 => sink.i32_const(0),
                ValType::I64 => sink.i64_const(0),
                ValType::F32 => sink.f32_const(0.0.into()),
                ValType::F64 => sink.f64_const(0.0.into()),
                _ => sink.v128_const(0),
            }
            .local_set(*place);
        }
        // The callee's last `end` closes it.
        sink.block(callee.results.first().map_or(BlockType::Empty, |kind| BlockType::Result(*kind)));
        let (mut operators, mut depth) = (OperatorsReader::new(BinaryReader::new(&callee.code, 0)), 0_u32);
        while !operators.eof() {
            let (operator, start) = operators.read_with_offset()?;
            let mut sink = InstructionSink::new(&mut self.code);
            match operator {
                Operator::LocalGet { local_index } => _ = sink.local_get(places[local_index as usize]),
                Operator::LocalSet { local_index } => _ = sink.local_set(places[local_index as usize]),
                Operator::LocalTee { local_index } => _ = sink.local_tee(places[local_index as usize]),
                Operator::Return => _ = sink.br(depth),
                Operator::ReturnCall { .. }
                | Operator::ReturnCallIndirect { .. }
                | Operator::TryTable { .. } => {
                    bail!("the subject has tail calls or exceptions")
                }
                _ => self.code.extend(&callee.code[start..operators.original_position()]),
            }
            match operator {
                Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => depth += 1,
                Operator::End => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        Ok(())
    }

    /// A local for each. No two copies run at once, so all draw on the same ones.
    fn places_for(&mut self, kinds: &[ValType]) -> Vec<u32> {
        let mut places = Vec::new();
        for kind in kinds {
            let is_free = |at: &usize| self.locals[*at] == *kind && !places.contains(&(*at as u32));
            let place = (self.own_locals..self.locals.len()).find(is_free).unwrap_or(self.locals.len());
            if place == self.locals.len() {
                self.locals.push(*kind);
            }
            places.push(place as u32);
        }
        places
    }
}

fn encoded(kind: &wasmparser::ValType) -> Result<ValType> {
    Ok(match kind {
        wasmparser::ValType::I32 => ValType::I32,
        wasmparser::ValType::I64 => ValType::I64,
        wasmparser::ValType::F32 => ValType::F32,
        wasmparser::ValType::F64 => ValType::F64,
        wasmparser::ValType::V128 => ValType::V128,
        wasmparser::ValType::Ref(_) => bail!("the subject has a local that is a reference"),
    })
}
