//! Confines this process for good.

use probate_protocol::bundle::{Confinement, Enforced};
use probate_sandbox::self_confine::{AllowedPaths, Wall};

use crate::{
    error::{Code, Error},
    event::{Concern, Observer},
};

/// Call it while the process has one thread, and after it has started its workers.
pub fn to(allowed: &AllowedPaths, is_required: bool, observer: Observer) -> Result<Wall, Error> {
    let wall = Wall::raise(allowed)
        .map_err(|(folder, error)| Error::writing("cannot make the folder", &folder)(error))?;
    let Confinement { landlock, seccomp, no_new_privileges } = wall.confinement;
    let parts = [("Landlock", landlock), ("seccomp", seccomp), ("no-new-privileges", no_new_privileges)];
    let lacking = parts.into_iter().filter_map(|(name, state)| match state {
        Enforced::Enforced => None,
        Enforced::Partial => Some(format!("{name} is only partly enforced")),
        Enforced::Unavailable => Some(format!("{name} is unavailable")),
    });
    let lacking = lacking.collect::<Vec<_>>().join(", and ");
    if !lacking.is_empty() && is_required {
        return Err(Code::Unconfined
            .says(format!("--require-confinement: {lacking}; it needs Linux 6.2 with Landlock on")));
    }
    if !lacking.is_empty() && cfg!(target_os = "linux") {
        observer(Concern::Unconfined.warns(format!(
            "{lacking}, so Probate cannot fully confine itself; the guests' sandbox still holds"
        )));
    }
    Ok(wall)
}
