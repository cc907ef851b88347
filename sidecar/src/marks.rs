//! Looks for the plan's marks in pinned files. What a mark means is the judge's business.

use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

use probate_protocol::testrun::plan::{Marks, Plan, fits};

/// Of each file. Source that people wrote is shorter.
const START_BYTES: u64 = 1 << 20;

pub fn find(plan: &Plan, root: &Path) -> BTreeMap<String, u32> {
    let Some(marks) = &plan.invocation.marks else { return BTreeMap::new() };
    let names = plan.request.input_files.keys();
    let chosen = names.filter(|name| marks.names.iter().any(|pattern| fits(pattern, name)));
    chosen.filter_map(|name| Some((name.clone(), first_line(&root.join(name), marks)?))).collect()
}

fn first_line(path: &Path, marks: &Marks) -> Option<u32> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(START_BYTES).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let holds: Vec<_> = marks.holds.iter().filter(|mark| text.contains(*mark)).collect();
    let is_marked = |line: &str| {
        let line = line.trim_start_matches([' ', '\t', '\u{feff}']);
        marks.starts.iter().any(|mark| line.starts_with(mark))
            || holds.iter().any(|mark| line.contains(*mark))
    };
    (1..).zip(text.lines()).find(|(_, line)| is_marked(line)).map(|(number, _)| number)
}
