//! Finds a package that is pinned in the root, and that the tests took from a registry, a `[patch]` or another folder.

use std::collections::{BTreeSet, HashMap};

use super::{
    outline::Outline,
    workspace::{Used, Workspace},
};
use crate::{
    families::excerpts::{self, Digests, folder_of},
    findings::Findings,
    problem::Code,
    run::Run,
};

struct Pinned<'a> {
    folder: String,
    /// Absent where the manifest inherits it.
    version: Option<&'a str>,
}

pub fn check(
    run: &Run,
    workspace: &Workspace,
    outline: &Outline,
    tested: &BTreeSet<String>,
    used: &[Used],
    findings: &mut Findings,
) {
    // The step runs only once the tests have passed.
    let Some(report) = excerpts::printed(run, super::COPIES, findings) else { return };
    let (digests, pinned) = (Digests::of(&report), pinned_packages(run, workspace, outline));
    let mut by_name: HashMap<&str, Vec<&Used>> = HashMap::new();
    used.iter().for_each(|copy| by_name.entry(copy.name_and_version().0).or_default().push(copy));
    for package in workspace.packages.iter().filter(|package| tested.contains(&package.manifest_path)) {
        // A test of compatibility asks for an earlier release under another name.
        for dependency in
            package.dependencies.iter().filter(|it| it.rename.is_none() && it.name != package.name)
        {
            let Some(own) = pinned.get(&*dependency.name) else { continue };
            let path = dependency.path.as_ref().map(|path| run.name_of(path));
            let stands_in = |copy: &&&Used| match &path {
                Some(path) => copy.folder(run) == *path && path.starts_with('/'),
                None if copy.is_local() => copy.folder(run).starts_with('/'),
                // Another release is a choice. The same one is this very package, as it was published.
                None => own.version == Some(copy.name_and_version().1),
            };
            let is_source =
                |name: &str| name.ends_with(".rs") && (name.starts_with("src/") || !name.contains('/'));
            for copy in by_name.get(&*dependency.name).into_iter().flatten().filter(stands_in) {
                if !digests.is_same(run, &own.folder, folder_of(&copy.manifest_path), is_source) {
                    let (name, copy, own) =
                        (&dependency.name, copy.folder(run), own.folder.as_str().max("."));
                    findings.problem(
                        Code::OtherSource,
                        format!("{name} was built from {copy}, and not from {own}"),
                    );
                }
            }
        }
    }
}

/// By name. A member of the workspace goes before another package of its name.
fn pinned_packages<'a>(
    run: &Run,
    workspace: &'a Workspace,
    outline: &'a Outline,
) -> HashMap<&'a str, Pinned<'a>> {
    let is_own = |name: &str| !excerpts::is_foreign(name) && !name.split('/').any(|part| part == "tests");
    let mut pinned = HashMap::new();
    for (manifest, lines) in outline.manifests.iter().filter(|(name, _)| is_own(name)) {
        let table = lines
            .iter()
            .skip_while(|line| *line != "[package]")
            .skip(1)
            .take_while(|it| !it.starts_with('['));
        let field = |start: &str| table.clone().find_map(|line| line.strip_prefix(start)?.split('"').nth(1));
        pinned.extend(
            field("name=").map(|name| {
                (name, Pinned { folder: folder_of(manifest).into(), version: field("version=") })
            }),
        );
    }
    for member in &workspace.packages {
        let folder = run.name_of(folder_of(&member.manifest_path));
        if !folder.starts_with('/') {
            pinned.insert(&member.name, Pinned { folder, version: Some(&member.version) });
        }
    }
    pinned
}
