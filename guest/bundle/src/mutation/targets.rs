//! The functions that a probe calls itself. They are mutated whatever the subject says that it ran.

use std::collections::HashMap;

use probate_protocol::subject::{Origin, Target};

use crate::{
    live::{coverage::Functions, layout::Layout},
    suite::Probe,
};

pub struct Targets<'a> {
    functions: &'a Functions<'a>,
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Targets<'a> {
    pub fn new(functions: &'a Functions) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (index, function) in functions.all.iter().enumerate() {
            let class = function
                .definition
                .parent
                .map(|parent| &function.module.definitions[parent])
                .filter(|it| it.is_class);
            // Calling a class calls these.
            let constructs =
                ["__init__", "__new__", "__post_init__"].contains(&function.definition.name.as_str());
            let name = class.filter(|_| constructs).unwrap_or(function.definition).name.as_str();
            if function.definition.parent.is_none() || class.is_some() {
                by_name.entry(name).or_default().push(index);
            }
        }
        Self { functions, by_name }
    }

    /// `called` is what the subject reported, which only chooses among functions of the right name.
    pub fn of(&self, probe: &Probe, layout: &Layout, called: &[usize]) -> Vec<usize> {
        probe.targets().flat_map(|target| self.resolve(target, layout, called)).collect()
    }

    fn resolve(&self, target: &Target, layout: &Layout, called: &[usize]) -> Vec<usize> {
        let mut named =
            target.path.last().and_then(|name| self.by_name.get(name.as_str())).cloned().unwrap_or_default();
        let mut prefer = |is_better: &dyn Fn(&usize) -> bool| {
            if named.iter().any(is_better) {
                named.retain(is_better);
            }
        };
        if let Origin::Module(module) = &target.origin {
            let Some(file) = layout.file_of(module) else { return Vec::new() };
            let dotted = target.path.join(".");
            let function = |index: &usize| &self.functions.all[*index];
            prefer(&|it| (function(it).definition.dotted.clone() + ".").starts_with(&(dotted.clone() + ".")));
            prefer(&|it| function(it).path.as_str() == file);
        }
        prefer(&|it| called.contains(it));
        named
    }
}
