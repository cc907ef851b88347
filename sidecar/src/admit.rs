//! Checks the approval and every pin, taking nobody's word for them. Nothing here writes.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Component, Path, PathBuf},
};

use probate_protocol::{
    Sha256,
    testrun::{
        limits::TIMEOUT_SECONDS,
        plan::{self, Plan},
        sidecar::RunOrder,
    },
    wire::Blobs,
};

use crate::{launch::Executable, pins::Pins};

/// Why nothing was started.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the plan cannot be read: {0}")]
    Plan(#[from] serde_json::Error),
    #[error("the plan is not one that this sidecar can run: {0}")]
    Unfit(&'static str),
    #[error("--approve is not the digest of this plan")]
    Approval,
    #[error("the plan's executable or tools are not the operator's")]
    Programs,
    #[error("{role} {}: {source}", path.display())]
    File { role: &'static str, path: PathBuf, source: io::Error },
    #[error("{role} {} does not match its pin: its SHA-256 is {found}, not {pinned}", path.display())]
    Pin { role: &'static str, path: PathBuf, pinned: Sha256, found: Sha256 },
    #[error("reportDir {} already exists; each run needs a new folder, so move it away or name another", .0.display())]
    ReportDirExists(PathBuf),
    #[error("reportDir {} is inside the root; name a folder outside it", .0.display())]
    ReportDirInRoot(PathBuf),
    #[error(
        "the executable is a script for `{0}`, which is not on the run's PATH; \
         add it to the tools, or name the program that the script stands for"
    )]
    Interpreter(String),
}

impl Refusal {
    pub fn file(role: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { role, path: path.into(), source }
    }
}

/// A plan whose approval and pins have been checked. Only [`check`] makes one.
#[non_exhaustive]
pub struct Approved {
    pub plan: Plan,
    /// The contents of the profile's own files, in the plan's order.
    pub files: Blobs,
    /// With symlinks resolved, as is `report_dir`.
    pub root: PathBuf,
    pub report_dir: PathBuf,
    pub link_targets: BTreeSet<String>,
    pub executable: Executable,
    pub step_tools: BTreeMap<String, Executable>,
    pub pins: Pins,
}

pub fn check(order: &RunOrder, blobs: Blobs) -> Result<Approved, Refusal> {
    let mut blobs = blobs.into_iter();
    let text = blobs.next().unwrap_or_default();
    let document = serde_json::from_slice(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text))?;
    if plan::digest(&document)? != order.approve {
        return Err(Refusal::Approval);
    }
    let plan: Plan = serde_json::from_value(document)?;
    let request = &plan.request;
    if plan.executable != order.executable || request.tools != order.tools {
        return Err(Refusal::Programs);
    }
    check_shape(&plan)?;

    let given_root = Path::new(&request.root);
    let root = given_root.join(".").canonicalize().map_err(Refusal::file("root", given_root))?;
    let report_dir = new_folder_outside(&root, Path::new(&request.report_dir))?;

    let mut pins = Pins::new();
    let file = pins.add("executable", Path::new(&plan.executable.executable), plan.executable.sha256)?;
    let mut step_tools = BTreeMap::new();
    for (name, tool) in &request.tools {
        let file = pins.add("tool", Path::new(&tool.executable), tool.sha256)?;
        if plan.invocation.steps.iter().any(|step| step.tool == *name) {
            step_tools.insert(name.clone(), Executable::new(file, &tool.executable, &plan)?);
        }
    }
    let executable = Executable::new(file, &plan.executable.executable, &plan)?;
    let inputs = request.input_files.iter().chain(&request.outside_files);
    let mut linked =
        pins.add_all("input file", inputs.map(|(name, pin)| (root.join(name), *pin)).collect())?;
    for (name, sha256) in request.config.iter().zip(request.config_sha256) {
        pins.add("config", &root.join(name), sha256)?;
        linked.push(root.join(name));
    }
    for (name, sha256) in request.reporter.iter().zip(request.reporter_sha256) {
        pins.add("reporter", &root.join(name), sha256)?;
    }
    let mut link_targets = BTreeSet::new();
    for path in linked {
        let target = path.canonicalize().map_err(Refusal::file("input file", &path))?;
        link_targets.extend((target != path).then(|| target.display().to_string()));
    }
    Ok(Approved {
        files: blobs.collect(),
        root,
        report_dir,
        link_targets,
        executable,
        step_tools,
        pins,
        plan,
    })
}

/// The judge has checked all this too, but the judge is a guest.
fn check_shape(plan: &Plan) -> Result<(), Refusal> {
    let Plan { request, invocation, .. } = plan;
    let require = |holds: bool, rule| holds.then_some(()).ok_or(Refusal::Unfit(rule));
    require(plan.profile == plan::PROFILE, "its format is unknown")?;
    require(request.timeout_seconds <= TIMEOUT_SECONDS, "its timeout is too long")?;
    require(request.config.is_some() == request.config_sha256.is_some(), "its config has no pin")?;
    require(request.reporter.is_some() == request.reporter_sha256.is_some(), "its reporter has no pin")?;
    let mut absolute = [&request.root, &request.report_dir, &plan.executable.executable]
        .into_iter()
        .chain(request.outside_files.keys())
        .chain(&invocation.writes_outside)
        .chain(request.tools.values().map(|tool| &tool.executable));
    require(absolute.all(|path| path.starts_with('/')), "a path that must be absolute is not")?;
    let mut relative = (request.input_files.keys())
        .chain(invocation.files.keys())
        .chain(&invocation.folders)
        .chain(&invocation.writes_in_root)
        .chain(invocation.phases.iter().map(|phase| &phase.name))
        .chain(invocation.steps.iter().map(|step| &step.phase.name))
        .chain(invocation.reports.iter().map(|reports| &reports.folder));
    let stays_beneath =
        |name: &String| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    require(relative.all(stays_beneath), "a name leads out of its folder")
}

/// Where `given` will be once it is made, with the symlinks in its existing part resolved.
fn new_folder_outside(root: &Path, given: &Path) -> Result<PathBuf, Refusal> {
    let existing = given.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(given);
    let new = given.strip_prefix(existing).unwrap_or(given);
    if new.components().any(|part| !matches!(part, Component::Normal(_))) {
        return Err(Refusal::Unfit("reportDir holds `..`"));
    }
    let resolved = existing.canonicalize().map(|folder| folder.join(new));
    if resolved.as_ref().is_ok_and(|resolved| resolved.starts_with(root)) {
        return Err(Refusal::ReportDirInRoot(given.into()));
    }
    if existing == given {
        return Err(Refusal::ReportDirExists(given.into()));
    }
    resolved.map_err(Refusal::file("reportDir", given))
}

impl Approved {
    /// The watched paths that exist now.
    pub fn present(&self) -> BTreeSet<String> {
        self.plan
            .invocation
            .watched_from(&self.root)
            .into_iter()
            .filter(|name| self.root.join(name).is_file())
            .collect()
    }

    /// The same after the run, less those that the plan said the runner would write.
    pub fn appeared(&self) -> impl Iterator<Item = String> {
        self.present().into_iter().filter(|name| !self.plan.invocation.writes_in_root.contains(name))
    }
}
