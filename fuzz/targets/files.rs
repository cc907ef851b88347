//! The host's file calls. Each four bytes of the input are one call, and a cursor over the same bytes says what
//! it should give.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../evaluator/sandbox/src/sealed/mod.rs"]
mod sealed;

use std::{
    collections::BTreeMap,
    io::{Cursor, Read, Seek, SeekFrom},
    sync::Arc,
};

use sealed::{
    Node, Sealed, Tree,
    descriptors::{Files, ROOT},
};

const CONTENT: &[u8] = b"the bytes that were hashed";
const PATHS: [&str; 10] =
    ["file", "in", "in/file", "in/up", "up/file", "loop", "..", "", "file/", "dev/null"];

fn tree() -> Tree {
    let file = Node::File { sealed: Arc::new(Sealed::new(CONTENT.into())), watched: Arc::default() };
    let inner = vec![("file".into(), file.clone()), ("up".into(), Node::Link("../..".into()))];
    let tree = Tree::default().with("file", file).with("in", Node::Folder(Arc::new(inner)));
    tree.with("loop", Node::Link("loop".into()))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut files = Files::new(tree());
    // Every open descriptor, and a cursor for each that is a file's.
    let mut model: BTreeMap<u32, Option<Cursor<&[u8]>>> = (0..=ROOT).map(|fd| (fd, None)).collect();
    for &[call, fd, first, second] in input.as_chunks().0 {
        let fd = u32::from(fd % 16);
        let amount = i64::from(first.cast_signed()) << (second % 64);
        assert_eq!(files.get(fd).is_ok(), model.contains_key(&fd));
        match call % 6 {
            0 => {
                let path = PATHS[usize::from(first) % PATHS.len()];
                let Ok((path, node)) = files.find(fd, path, second & 1 == 1) else { continue };
                let cursor = matches!(node, Node::File { .. }).then(|| Cursor::new(CONTENT));
                let Ok(opened) = files.open(path, node, second & 2 == 2) else { continue };
                assert!(opened > ROOT && model.insert(opened, cursor).is_none());
            }
            1 => assert_eq!(files.close(fd).is_ok(), fd != ROOT && model.remove(&fd).is_some()),
            2 => {
                let Ok(open) = files.get(fd) else { continue };
                let [mut read, mut expected] = [vec![0; first.into()], vec![0; first.into()]];
                let count = open.read(&mut read).unwrap_or(0);
                let due =
                    model.get_mut(&fd).unwrap().as_mut().map_or(0, |it| it.read(&mut expected).unwrap());
                assert_eq!((count, read), (due, expected));
            }
            whence => {
                let Ok(open) = files.get(fd) else { continue };
                let places = [
                    SeekFrom::Start(amount.cast_unsigned()),
                    SeekFrom::Current(amount),
                    SeekFrom::End(amount),
                ];
                let to = places[usize::from(whence - 3)];
                let position = open.seek(to).ok();
                if let Some(cursor) = model.get_mut(&fd).unwrap() {
                    assert_eq!(position, cursor.seek(to).ok());
                }
            }
        }
    }
});
