//! Puts any module in the subject's place, so that a test can make the host's calls as no Python could.

use std::{path::Path, sync::Arc};

use probate_protocol::{bundle::STATE_FOLDER, limits::Limits};
use wasmtime::{Instance, Module, Store, Val, ValType, error::Context};

use crate::{
    compiler::Compiler,
    sealed::{Node, Sealed, State, Tree},
    subject,
    subject_state::{Start, SubjectState},
};

pub struct TestGuest {
    store: Store<SubjectState>,
    instance: Instance,
}

impl TestGuest {
    /// The tree holds `/state`, and `source` as `/m.py`.
    pub fn new(module: &Module, state: &Path, source: &str) -> wasmtime::Result<Self> {
        let limits = Limits::DEFAULT;
        let file = Node::File { sealed: Arc::new(Sealed::new(source.into())), watched: Arc::default() };
        let tree = Tree::default().with("m.py", file).with(STATE_FOLDER, State::open(state, limits)?.root());
        let start = Start::new(tree.clone(), 0);
        let mut store = Store::new(
            module.engine(),
            SubjectState::new(&start, tree, &limits, Some(Compiler::new(limits, None, 0))),
        );
        store.set_epoch_deadline(u32::MAX.into());
        let instance = subject::linker()?.instantiate(&mut store, module)?;
        Ok(Self { store, instance })
    }

    /// Calls an export with as many of `arguments` as it takes. An error is a trap.
    pub fn call(&mut self, name: &str, arguments: &[u64]) -> wasmtime::Result<Option<i32>> {
        let function = self.instance.get_func(&mut self.store, name).context("no such export")?;
        let signature = function.ty(&self.store);
        let value = |(kind, bits): (ValType, &u64)| {
            if kind.is_i64() { Val::I64(*bits as i64) } else { Val::I32(*bits as i32) }
        };
        let arguments: Vec<Val> = signature.params().zip(arguments).map(value).collect();
        let mut results = vec![Val::I32(0); signature.results().len()];
        function.call(&mut self.store, &arguments, &mut results)?;
        Ok(results.first().and_then(Val::i32))
    }

    pub fn memory(&mut self) -> &mut [u8] {
        self.instance
            .get_memory(&mut self.store, "memory")
            .map(|it| it.data_mut(&mut self.store))
            .unwrap_or_default()
    }

    pub fn refused_writes(&self) -> u64 {
        self.store.data().refused_writes
    }
}
