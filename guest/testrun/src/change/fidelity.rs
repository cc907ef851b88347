//! Whether a run tested the tree that it stands for: by what it pinned, and by what it loaded.

use std::collections::HashMap;

use probate_protocol::testrun::comparison::{Asked, Change, File, Role, Run, Side, Suite, Tree};

use super::{
    host::{beneath, join},
    seen::{Seen, State},
};

/// The top of the checkout, or of the copy, that a run was in.
pub fn top_of<'a>(run: &'a Seen, folder: &str) -> &'a str {
    run.execution.resolved_root.strip_suffix(folder).unwrap_or_default().trim_end_matches('/')
}

/// Whose version of a file a run is to have. Nothing for one that is made of both.
fn side(suite: &Suite, accepted: &[String], run: &Run, file: &File) -> Option<Side> {
    let is_undone = run.hunk.and_then(|at| suite.hunks.get(at)).is_some_and(|hunk| hunk.file == file.path);
    match (run.of, file.role) {
        _ if is_undone => None,
        (Tree::OldTestsSwapped, role) if is_swapped(accepted, &suite.folder, run.swapped.as_ref(), file) => {
            Some(if role == Role::Tests { Side::Head } else { Side::Base })
        }
        (Tree::Head | Tree::Control | Tree::Hunk, _) => Some(Side::Head),
        (Tree::Base, _) | (Tree::NewTests, Role::Code) => Some(Side::Base),
        (Tree::NewTests, Role::Tests) | (_, Role::Code) => Some(Side::Head),
        (_, Role::Tests) if accepts(accepted, &suite.folder, &file.path) => Some(Side::Head),
        (_, Role::Tests) => Some(Side::Base),
        _ => None,
    }
}

pub fn is_in_doubt(accepted: &[String], folder: &str, file: &File) -> bool {
    file.doubtful && !accepts(accepted, folder, &file.path)
}

/// A run that names no file has the other version of all that are in doubt.
pub fn is_swapped(accepted: &[String], folder: &str, named: Option<&String>, file: &File) -> bool {
    named.map_or_else(|| is_in_doubt(accepted, folder, file), |it| *it == file.path)
}

/// A file is named from the top of the checkout, or from where the command was typed.
pub fn accepts(accepted: &[String], folder: &str, path: &str) -> bool {
    accepted
        .iter()
        .map(|it| it.trim_start_matches("./"))
        .any(|name| name == path || join(folder, name) == path)
}

/// Notes any doubt of the run at this place. The first run is the change's own.
pub fn check(suite: &Suite, asked: &Asked, seen: &mut [Seen], at: usize) {
    let run = &suite.runs[at];
    seen[at].doubt = doubt(suite, &asked.accept, run, &seen[at], &seen[0]);
    if run.of == Tree::Hunk {
        // There may be hundreds of these.
        (seen[at].request, seen[at].loaded, seen[at].outside, seen[at].texts) = Default::default();
        seen[at].observation.tests.retain(|test| test.state == State::Failed);
    }
}

fn doubt(suite: &Suite, accepted: &[String], run: &Run, seen: &Seen, head: &Seen) -> Option<String> {
    let (pins, own) = (seen.pins()?, head.pins()?);
    let changed: HashMap<&str, &File> = suite.files.iter().map(|it| (it.path.as_str(), it)).collect();
    // A pin of a link is that of the file to which it leads.
    let is_changed = |path: &String, run: &Seen| {
        beneath(top_of(run, &suite.folder), path).is_some_and(|it| changed.contains_key(it))
    };
    let follows_links =
        [seen, head].iter().any(|run| run.execution.link_targets.iter().any(|it| is_changed(it, run)));
    for (name, pin) in pins {
        let is_right = match changed.get(&*join(&suite.folder, name)) {
            None => follows_links || own.get(name).is_none_or(|it| it == pin),
            Some(file) => match (side(suite, accepted, run, file), file.change) {
                (Some(Side::Base), Change::Added) | (Some(Side::Head), Change::Deleted) => false,
                (Some(Side::Base), _) => file.base.is_none_or(|it| it == *pin),
                (Some(Side::Head), _) => file.head.is_none_or(|it| it == *pin),
                (None, _) => true,
            },
        };
        if !is_right {
            return Some(format!("{name} is not the file that this tree was to have"));
        }
    }
    let is_the_checkouts = |name: &&str| {
        changed.contains_key(name) || beneath(&suite.folder, name).is_some_and(|it| own.contains_key(it))
    };
    let mut reached = seen.outside.iter().filter_map(|path| beneath(top_of(head, &suite.folder), path));
    let back = reached.find(is_the_checkouts).filter(|_| run.of != Tree::Head && !run.stored);
    back.map(|name| format!("it loaded {name} from the checkout, and not from its own tree"))
}
