//! A worker that hosts no guest and parses nothing of a stranger's. It reads and writes for a confined process,
//! which then needs no right to the folders of its outputs, or to wherever a link in `--root` leads.

use std::{
    io,
    path::{Path, PathBuf},
};

use nix::sys::signal::{SigSet, Signal};
use probate_protocol::{
    bundle::RelativePath,
    evidence::{Found, Place},
    wire::{Blobs, slices},
};
use probate_sandbox::self_confine::AllowedPaths;
use serde::{Deserialize, Serialize};

use super::{
    outputs::{self, Output},
    paths, project, read,
    run_folder::RunFolder,
};
use crate::{
    confine,
    error::Error,
    options::raw_path,
    worker::{Caller, Role, Worker},
};

/// All that a clerk will do. They are fixed before its caller has read anything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Duties {
    pub outputs: Vec<Output>,
    /// What no output may change.
    #[serde(with = "raw_path")]
    pub inputs: Vec<PathBuf>,
    /// Absent if it is only to write.
    pub places: Option<Places>,
}

/// The folder for each [`Place`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Places {
    #[serde(with = "raw_path")]
    pub reports: Option<PathBuf>,
    /// Whether there is a plan, which then names the report folder if the operator did not.
    pub has_plan: bool,
    #[serde(with = "raw_path")]
    pub root: Option<PathBuf>,
    /// For each of the job's files.
    #[serde(with = "raw_path")]
    pub records: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
enum Errand {
    Look {
        place: Place,
        names: Vec<RelativePath>,
        keep: bool,
    },
    Tree(String),
    /// A blob for each output.
    Publish,
}

/// There is no process if there are no duties.
pub struct Clerk(Option<Worker>);

impl Clerk {
    /// When this returns, the outputs have been reserved.
    pub fn start(duties: &Duties) -> Result<Self, Error> {
        if duties.outputs.is_empty() && duties.places.is_none() {
            return Ok(Self(None));
        }
        outputs::withdraw_all(&duties.outputs, &duties.inputs());
        let mut worker = Worker::start(Role::Clerk)?;
        worker.call::<()>(duties, &[], &drop)?;
        Ok(Self(Some(worker)))
    }

    pub fn look(
        &mut self,
        place: Place,
        names: Vec<RelativePath>,
        keep: bool,
    ) -> Result<(Vec<Found>, Blobs), Error> {
        self.0.as_mut().ok_or_else(ungranted)?.call(&Errand::Look { place, names, keep }, &[], &drop)
    }

    pub fn tree(&mut self, folder: String) -> Result<Vec<String>, Error> {
        Ok(self.0.as_mut().ok_or_else(ungranted)?.call(&Errand::Tree(folder), &[], &drop)?.0)
    }

    pub fn publish(&mut self, texts: &[Vec<u8>]) -> Result<(), Error> {
        self.0
            .iter_mut()
            .try_for_each(|worker| worker.call::<()>(&Errand::Publish, &slices(texts), &drop).map(drop))
    }
}

impl Duties {
    fn inputs(&self) -> Vec<&Path> {
        self.inputs.iter().map(PathBuf::as_path).collect()
    }
}

impl Places {
    fn folder<'a>(&'a self, place: &'a Place) -> Option<&'a Path> {
        match place {
            Place::Reports { planned } => {
                self.reports.as_deref().or(self.has_plan.then_some(planned.as_ref()))
            }
            Place::Root => self.root.as_deref(),
            Place::Records { beside } => self.records.get(*beside).map(PathBuf::as_path),
        }
    }
}

pub fn ungranted() -> Error {
    Error::internal("the judge asked for something that was not granted")
}

pub fn serve(caller: &Caller) -> io::Result<()> {
    // Ctrl-C reaches the whole group. A search outlives it and still has its page to write, and a clerk ends with
    // its caller in any case.
    SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM]).thread_block()?;
    let (duties, _): (Duties, _) = caller.receive()?;
    let begin = || {
        let reserved = outputs::reserve(&duties.outputs, &duties.inputs())?;
        let readable = duties.places.iter().map(|_| "/".into()).collect();
        // Its caller is on the same kernel, and says what that lacks.
        confine::to(&AllowedPaths { readable, writable: reserved.folders() }, false, &drop)?;
        Ok(reserved)
    };
    let reserved = match begin() {
        Ok(reserved) => reserved,
        Err(error) => return caller.answer::<()>(|_| Err(error)),
    };
    caller.answer(|_| Ok(((), Blobs::new())))?;
    while let Ok((errand, texts)) = caller.receive() {
        match errand {
            Errand::Publish => caller.answer(|_| Ok((reserved.publish(&texts)?, Blobs::new()))),
            Errand::Tree(folder) => caller.answer(|_| {
                let places = duties.places.as_ref().ok_or_else(ungranted)?;
                let beneath = places.folder(&Place::Root).ok_or_else(ungranted)?.join(&folder);
                let is_beneath = folder.is_empty() || RelativePath::try_from(folder).is_ok();
                let beneath = is_beneath.then_some(beneath).ok_or_else(ungranted)?;
                // An upload may have dropped the mark that has git ignore it.
                let folders = places.records.iter().map(|it| RunFolder(paths::resolved(it)));
                let is_apart =
                    |it: &RunFolder| places.root.as_ref().is_some_and(|root| paths::resolved(root) != it.0);
                let evidence: Vec<_> = folders.filter(is_apart).flat_map(|it| it.own_paths()).collect();
                Ok((project::names(&paths::resolved(&beneath), &evidence)?, Blobs::new()))
            }),
            Errand::Look { place, names, keep } => caller.answer(|_| {
                let folder = duties.places.as_ref().and_then(|places| places.folder(&place));
                Ok(read::look(folder.ok_or_else(ungranted)?, &names, keep))
            }),
        }?;
    }
    Ok(())
}
