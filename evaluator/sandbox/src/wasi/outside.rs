//! Counts the look-ups of paths that lie outside what the subject was given.

use crate::subject_state::SubjectState;

/// Enough to show what the code was after.
const MAX_KEPT: usize = 8;
const KEPT_CHARACTERS: usize = 200;

/// `path` starts from the folder that is open as `fd`. The root counts only if it `is_opened`, since resolving any
/// path may look at it.
pub fn note(state: &mut SubjectState, fd: u32, path: &str, is_opened: bool) {
    let Ok(folder) = state.files.get(fd) else { return };
    let written = format!("{}/{path}", folder.path);
    let mut names = Vec::new();
    for name in written.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    let is_outside = match names[..] {
        [] | ["dev"] => is_opened,
        ["dev", device, ..] => device != "null",
        [top, ..] => state.files.tree.find(top, false).is_err(),
    };
    if is_outside {
        state.outside.count += 1;
        let path = format!("/{}", names.join("/")).chars().take(KEPT_CHARACTERS).collect();
        if state.outside.first.len() < MAX_KEPT && !state.outside.first.contains(&path) {
            state.outside.first.push(path);
        }
    }
}
