//! How an installation of the source would differ from the bundle that is checked.
//!
//! | Module | Job |
//! | --- | --- |
//! | `data_files` | which `.py` files that do not parse are only data |
//! | `distributions` | those that `pack` took by name |
//! | `record_file` | the hashes in a distribution's `RECORD` |
//! | `loading` | what CPython would run at its start, or in place of the source |
//! | `stand_in` | Python of ours in the place of a native module |
//!
//! Every path here is from the import root.

pub mod data_files;
pub mod distributions;
pub mod loading;
pub mod record_file;
pub mod stand_in;

use std::{collections::BTreeMap, io};

use probate_common::wording::{count, labelled, shorten, some_of};
use probate_protocol::{
    Sha256,
    bundle::{Line, Tone},
};

use crate::records::unchecked::{LeftOut, LeftOutKind, Notice, Unchecked};

/// Notices of one kind, on the terminal.
const SHOWN: usize = 20;

/// `packed` has the bundle's files, whose bytes `read` gives, and `unlisted` the bytecode that lies among them.
/// `beside` has each `RECORD` that is not among them.
pub fn notices(
    packed: &BTreeMap<&str, Sha256>,
    left_out: &[LeftOut],
    unlisted: &[&str],
    beside: &[Vec<u8>],
    read: &mut dyn FnMut(&str) -> io::Result<Vec<u8>>,
) -> io::Result<Vec<Notice>> {
    let mut hashes = record_file::Hashes::default();
    beside.iter().for_each(|record| hashes.add(record));
    // Such a `RECORD` also shows what was installed beside the source.
    let others = hashes.paths().filter(|path| !path.contains("__pycache__/"));
    let others = others.chain(left_out.iter().map(|it| it.path.as_str())).chain(unlisted.iter().copied());
    let mut notices = loading::notices(packed, others);
    for path in packed.keys().filter(|path| record_file::is_record(path)) {
        hashes.add(&read(path)?);
    }
    notices.extend(hashes.check(packed, left_out, read)?);
    notices.extend(stand_in::notices(packed));
    notices.sort();
    notices.dedup();
    Ok(notices)
}

/// In brief: `inspect` also lists each file that was left out.
pub fn lines(unchecked: &Unchecked) -> Vec<Line> {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    unchecked.left_out.iter().for_each(|it| by_kind.entry(it.kind).or_default().push(shorten(&it.path, 200)));
    let of_kind = |(kind, paths): (_, Vec<_>)| {
        labelled(
            Tone::Unsure,
            "left out",
            format!("{}: {}", count(paths.len(), noun(kind)), some_of(&paths, 4)),
        )
    };
    by_kind.into_iter().map(of_kind).chain(notice_lines(&unchecked.notices)).collect()
}

pub fn full_lines(unchecked: &Unchecked) -> Vec<Line> {
    let file = |it: &LeftOut| {
        let digest = it
            .sha256
            .map_or_else(|| "too large to hash: raise --max-file-mib".into(), |digest| digest.to_string());
        let mut line = labelled(Tone::Unsure, "left out", &it.path);
        line.push((Tone::Faint, format!("  {}, {digest}", noun(it.kind))));
        line
    };
    unchecked.left_out.iter().map(file).chain(notice_lines(&unchecked.notices)).collect()
}

fn notice_lines(notices: &[Notice]) -> Vec<Line> {
    let mut lines = Vec::new();
    for of_kind in notices.chunk_by(|a, b| a.kind == b.kind) {
        let line = |it: &Notice| labelled(Tone::Unsure, "notice", format!("{}: {}", it.path, it.message));
        lines.extend(of_kind.iter().take(SHOWN).map(line));
        if let more @ 1.. = of_kind.len().saturating_sub(SHOWN) {
            lines.push(labelled(
                Tone::Unsure,
                "notice",
                format!("and {more} more like it; `probate inspect --json` lists all"),
            ));
        }
    }
    lines
}

fn noun(kind: LeftOutKind) -> &'static str {
    match kind {
        LeftOutKind::Native => "native file",
        LeftOutKind::Bytecode => "bytecode file",
        LeftOutKind::Script => "script",
        LeftOutKind::Data => "data file",
        LeftOutKind::Link => "link",
        LeftOutKind::Litter => "stray file",
    }
}
