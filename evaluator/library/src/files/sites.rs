//! Finds the folders in which Python distributions are installed, from their usual places. No Python is asked.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use crate::error::{Code, Error};

/// Whether a source of `pack` stands for a distribution. A file of that name wins, unless `--from` is given.
pub fn distribution_name(source: &Path, has_from: bool) -> Option<&str> {
    let name = source.to_str()?;
    let is_a_path = name.contains('/') || [".py", ".whl"].iter().any(|it| name.to_lowercase().ends_with(it));
    let is_a_name = !is_a_path && name.starts_with(|c: char| c.is_ascii_alphanumeric());
    (is_a_name && (has_from || source.symlink_metadata().is_err())).then_some(name)
}

/// Each of `from` is an environment, or such a folder itself. With none, it is what `python3` would see.
pub fn find(from: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut sites = Vec::new();
    for folder in from {
        fs::read_dir(folder).map_err(Error::reading("--from", folder))?;
        let within = of_prefix(folder, None)?;
        sites.extend(if within.is_empty() { vec![folder.clone()] } else { within });
    }
    if from.is_empty() {
        sites.extend(paths_in("PYTHONPATH").into_iter().filter(|it| it.is_dir()));
        sites.extend(of_the_environment()?);
    }
    Ok(sites)
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    env::split_paths(&env::var_os(variable).unwrap_or_default()).collect()
}

fn of_the_environment() -> Result<Vec<PathBuf>, Error> {
    let python = paths_in("PATH").into_iter().map(|it| it.join("python3")).find(|it| it.is_file());
    let prefix_of = |python: &Path| Some(python.parent()?.parent()?.to_owned());
    let virtual_ones = [env::var_os("VIRTUAL_ENV").map(PathBuf::from), python.as_deref().and_then(prefix_of)];
    let mut virtual_ones = virtual_ones.into_iter().flatten().chain([".venv".into()]);
    if let Some(prefix) = virtual_ones.find(|it| it.join("pyvenv.cfg").is_file()) {
        return of_prefix(&prefix, None);
    }
    // The environment that holds Probate may hold nothing else, as with pipx. So the search goes on after it.
    let own =
        env::current_exe().ok().as_deref().and_then(prefix_of).filter(|it| it.join("pyvenv.cfg").is_file());
    let own = own.map_or(Ok(Vec::new()), |prefix| of_prefix(&prefix, None))?;
    let Some(python) = python.and_then(|it| it.canonicalize().ok()) else { return Ok(own) };
    let version = python.file_name().and_then(|it| it.to_str()).filter(|it| it.starts_with("python3."));
    let home = env::home_dir().map(|it| it.join(".local"));
    let prefixes = prefix_of(&python).into_iter().flat_map(|it| [it.join("local"), it]);
    let sites = home.into_iter().chain(prefixes).map(|prefix| of_prefix(&prefix, version));
    Ok([own, sites.collect::<Result<Vec<_>, _>>()?.concat()].concat())
}

/// `version` is as in `python3.12`. Debian has `dist-packages`, and keeps its own in `python3`.
fn of_prefix(prefix: &Path, version: Option<&str>) -> Result<Vec<PathBuf>, Error> {
    let mut sites = Vec::new();
    for library in ["lib", "lib64"].map(|it| prefix.join(it)).iter().filter(|it| !it.is_symlink()) {
        let pythons = fs::read_dir(library).into_iter().flatten().flatten().map(|it| it.path());
        let pythons = pythons.filter(|it| !it.is_symlink());
        let is_wanted = |name: &str| name.starts_with(version.unwrap_or("python3.")) || name == "python3";
        let pythons = pythons.filter(|it| it.file_name().and_then(|it| it.to_str()).is_some_and(is_wanted));
        let found = pythons.flat_map(|it| ["site-packages", "dist-packages"].map(|name| it.join(name)));
        let mut found: Vec<_> = found.filter(|it| it.is_dir()).collect();
        found.sort_by(|a, b| b.cmp(a));
        if found.iter().filter(|it| it.ends_with("site-packages")).count() > 1 {
            let why = "has the packages of several Pythons; name one site-packages folder with --from";
            return Err(Code::InvalidOption.says(format!("{} {why}", prefix.display())));
        }
        sites.append(&mut found);
    }
    Ok(sites)
}
