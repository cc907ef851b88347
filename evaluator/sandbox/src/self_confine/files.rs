//! Landlock. What it leaves open (modes, owners, times, sockets) `calls` closes.

use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, RulesetStatus, make_bitflags,
};
use probate_protocol::bundle::Enforced;

use super::AllowedPaths;

/// The first that covers truncation.
const WANTED: ABI = ABI::V3;

/// Where the subject's snapshot lies in the executable, and which of its pages an import changed.
const OWN_FILES: [&str; 3] = ["/proc/self/exe", "/proc/self/maps", "/proc/self/pagemap"];

const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir});
/// No link, device, pipe or socket can be made, and nothing run.
const WRITE: BitFlags<AccessFs> =
    make_bitflags!(AccessFs::{WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir});

pub fn restrict(allowed: &AllowedPaths, made: &[PathBuf]) -> Result<Enforced, RulesetError> {
    let readable = allowed.readable.iter().map(PathBuf::as_path).chain(OWN_FILES.map(Path::new));
    let readable =
        readable.map(|path| (path.to_owned(), if path.is_dir() { READ } else { AccessFs::ReadFile.into() }));
    let writable = allowed.writable.iter().map(|folder| (folder.clone(), READ | WRITE));
    // Enough to take away an empty folder that a refused run has no use for.
    let above_made = made.iter().map(|folder| (folder.join(".."), AccessFs::RemoveDir.into()));

    let mut rules = Ruleset::default().handle_access(AccessFs::from_all(WANTED))?.create()?;
    for (path, access) in readable.chain(writable).chain(above_made) {
        // What cannot be opened gets no rule, and so stays out of reach. Nor does a pipe, which needs none.
        if let Ok(path) = PathFd::new(path) {
            let _ = (&mut rules).add_rule(PathBeneath::new(path, access));
        }
    }
    Ok(match rules.restrict_self()?.ruleset {
        RulesetStatus::FullyEnforced => Enforced::Enforced,
        RulesetStatus::PartiallyEnforced => Enforced::Partial,
        RulesetStatus::NotEnforced => Enforced::Unavailable,
    })
}
