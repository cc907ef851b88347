//! The look-up behind every file call of the host. Each line of the input is `NAME -> TARGET`, which adds a
//! link to the tree, or a path to find.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../evaluator/sandbox/src/sealed/mod.rs"]
mod sealed;

use std::sync::Arc;

use sealed::{Node, Tree};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut tree = Tree::default();
    for line in String::from_utf8_lossy(input).lines() {
        match line.split_once(" -> ") {
            Some((name, target)) if !name.contains('/') => {
                let link = Node::Link(target.into());
                tree = tree
                    .with(name, link.clone())
                    .with("folder", Node::Folder(Arc::new(vec![(name.into(), link)])));
            }
            _ => {
                let Ok((path, node)) = tree.find(line, true) else { continue };
                assert!(
                    !matches!(node, Node::Link(_)) && !path.split('/').any(|name| matches!(name, "." | ".."))
                );
                assert_eq!(tree.find(&path, false).map(|(again, _)| again), Ok(path));
            }
        }
    }
});
