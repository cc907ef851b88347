//! What git says of the checkout and its base. Git is given an index of our own, which it fills from the base and
//! compares by content, so the operator's is never written, and nothing that it was told to overlook is overlooked.

use std::collections::{BTreeMap, BTreeSet};

use probate_protocol::testrun::{
    Answer,
    against::{Ask, Exited},
    comparison::Change,
};

use super::host::{Host, join};
use crate::derivation::args;

const SETTINGS: [&str; 10] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.ignoreStat=false",
    "core.untrackedCache=false",
    "index.sparse=false",
    "submodule.recurse=false",
    "grep.lineNumber=false",
    "grep.column=false",
];
/// Installed or cached, whether or not a `.gitignore` says so.
const NEVER_OWN: [&str; 3] = ["--exclude=node_modules", "--exclude=__pycache__", "--exclude=.hypothesis"];
const LFS: [&str; 5] = [
    "git-lfs clean -- %f",
    "git-lfs smudge -- %f",
    "git-lfs clean %f",
    "git-lfs smudge %f",
    "git-lfs filter-process",
];
const SUBMODULE: &str = "160000";
const NAMES_AT_ONCE: usize = 200;
const DEEPEN: &str = "This clone is shallow: run `git fetch --unshallow`, and fetch the base's branch; with \
                      actions/checkout, set `fetch-depth: 0`";

#[derive(Clone)]
pub struct Checkout {
    /// Its top, and the folder that has the base's version of each changed file.
    pub top: String,
    pub exported: String,
    pub commit: String,
    /// Every file and submodule of the base.
    pub base: BTreeSet<String>,
    /// Those of them that differ now.
    pub changed: BTreeMap<String, Change>,
    pub changed_submodules: Vec<String>,
    /// What the base lacks: in the operator's index, and not in it.
    pub tracked: BTreeSet<String>,
    pub untracked: BTreeSet<String>,
    /// The arguments that turn git's filters off.
    unfiltered: Vec<String>,
}

impl Checkout {
    pub fn survey(host: &mut Host) -> Answer<Self> {
        let commit = merge_base(host)?;
        own(host, args(["read-tree", &commit]))?;
        let unfiltered = unfiltered(host)?;
        let base: BTreeSet<_> = names(&own(host, args(["ls-files", "-z"]))?)?.into_iter().collect();
        let (mut changed, changed_submodules) = differences(host, &unfiltered)?;
        let others = [args(["ls-files", "-z", "--others", "--exclude-standard"]), args(NEVER_OWN)].concat();
        let mut untracked: BTreeSet<_> = names(&own(host, others)?)?.into_iter().collect();
        let mut tracked = BTreeSet::new();
        for line in names(&succeeded(start(host, args(["ls-files", "-z", "-t"]), false)?)?)? {
            let (tag, name) = line.split_at_checked(2).unwrap_or_default();
            if !base.contains(name) {
                let is_there = untracked.remove(name) || host.target(&host.in_checkout(name)).is_some();
                tracked.extend(is_there.then(|| name.to_owned()));
            } else if tag == "S " && changed.get(name) == Some(&Change::Deleted) {
                // A sparse checkout leaves it out, and so does every other tree.
                changed.remove(name);
            }
        }
        let (top, exported) = (host.order.top.clone(), join(&host.order.scratch, "base"));
        let checkout =
            Self { top, exported, commit, base, changed, changed_submodules, tracked, untracked, unfiltered };
        checkout.export(host, checkout.changed.keys().cloned().collect())?;
        Ok(checkout)
    }

    /// A file that the change's own run rewrote is no longer the base's, and so is a part of the change.
    pub fn after_a_run(&self, host: &mut Host) -> Answer<Self> {
        let mut rewritten = differences(host, &self.unfiltered)?.0;
        rewritten.retain(|name, change| *change == Change::Modified && !self.changed.contains_key(name));
        self.export(host, rewritten.keys().cloned().collect())?;
        let mut now = self.clone();
        now.changed.extend(rewritten);
        Ok(now)
    }

    fn export(&self, host: &mut Host, names: Vec<String>) -> Answer<()> {
        let export = args(["checkout-index", "--force", &format!("--prefix={}/", self.exported), "--"]);
        names
            .chunks(NAMES_AT_ONCE)
            .try_for_each(|names| own(host, [&self.unfiltered[..], &export[..], names].concat()).map(drop))
    }

    /// Where the base's version of a file can be read.
    pub fn base_path(&self, name: &str) -> Option<String> {
        let folder = if self.changed.contains_key(name) { &self.exported } else { &self.top };
        self.base.contains(name).then(|| join(folder, name))
    }

    pub fn base_text(&self, host: &mut Host, name: &str) -> Option<String> {
        String::from_utf8(host.read(&self.base_path(name)?)?).ok()
    }
}

/// The files of the base that differ now, and its submodules that do.
fn differences(host: &mut Host, unfiltered: &[String]) -> Answer<(BTreeMap<String, Change>, Vec<String>)> {
    let mut git = |words: Vec<String>| own(host, [unfiltered, &words[..]].concat());
    git(args(["update-index", "-q", "--ignore-submodules", "--refresh"]))?;
    let raw = git(args(["diff-files", "--raw", "-z", "--no-renames", "--ignore-submodules=untracked"]))?;
    let (mut files, mut submodules) = (BTreeMap::new(), Vec::new());
    for [modes, name] in names(&raw)?.as_chunks().0 {
        if modes[1..].starts_with(SUBMODULE) {
            submodules.push(name.clone());
        } else {
            files.insert(name.clone(), if modes.ends_with('D') { Change::Deleted } else { Change::Modified });
        }
    }
    Ok((files, submodules))
}

/// A filter is a program that says what a file holds, so it could hide an edit. Only Git LFS's is left on.
fn unfiltered(host: &mut Host) -> Answer<Vec<String>> {
    let mut off = Vec::new();
    for entry in String::from_utf8_lossy(&own(host, args(["config", "-z", "--list"]))?).split('\0') {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, ""));
        let Some((filter, "clean" | "smudge" | "process")) = key.rsplit_once('.') else { continue };
        if !filter.starts_with("filter.") || LFS.contains(&value.replace(" --skip", "").as_str()) {
            continue;
        }
        if filter.contains('=') {
            return Err(format!("git's {filter} cannot be turned off for the comparison; rename it"));
        }
        off.extend(args(["-c", &format!("{key}="), "-c", &format!("{filter}.required=false")]));
    }
    Ok(off)
}

pub fn index(host: &Host) -> String {
    format!("{}/index", host.order.scratch)
}

fn merge_base(host: &mut Host) -> Answer<String> {
    let revision = host.order.revision.clone();
    let is_shallow =
        |host: &mut Host| line(host, args(["rev-parse", "--is-shallow-repository"])).map(|it| it == "true");
    let named =
        args(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]);
    let Ok(commit) = line(host, named) else {
        let advice = match is_shallow(host)? {
            true => DEEPEN.into(),
            false => format!("Check its spelling, or fetch it; in a fresh clone it may be origin/{revision}"),
        };
        return Err(format!("--against {revision} names no commit of this repository. {advice}"));
    };
    line(host, args(["merge-base", &commit, "HEAD"])).or_else(|_| {
        let advice =
            if is_shallow(host)? { DEEPEN } else { "Name a revision from which this branch was started" };
        Err(format!("--against {revision} has no commit in common with HEAD. {advice}"))
    })
}

/// Files and whole folders.
pub fn ignored(host: &mut Host) -> Answer<Vec<String>> {
    let words = args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    let listed = own(host, [words, args(NEVER_OWN)].concat())?;
    // No pin can have a name that is not text, so no test that is judged needs such a file.
    Ok(listed
        .split(|byte| *byte == 0)
        .filter(|it| !it.is_empty())
        .flat_map(str::from_utf8)
        .map(Into::into)
        .collect())
}

/// Each of the words, with a file of `commit`, or else of the working tree, that has it.
pub fn mentions(
    host: &mut Host,
    words: &[String],
    commit: Option<&str>,
) -> Answer<BTreeSet<(String, String)>> {
    let mut found = BTreeSet::new();
    for words in words.chunks(NAMES_AT_ONCE) {
        let mut arguments = args(["grep", "-z", "-o", "-a", "-F", "-w", "--no-color", "--full-name"]);
        arguments.extend(words.iter().flat_map(|word| args(["-e", word])));
        arguments.extend(args([
            commit.unwrap_or("--untracked"),
            "--",
            ":!*node_modules/*",
            ":!*site-packages/*",
        ]));
        let (exited, printed) = start(host, arguments, true)?;
        let printed = if exited.code == Some(1) { printed } else { succeeded((exited, printed))? };
        for (file, word) in String::from_utf8_lossy(&printed).lines().filter_map(|line| line.split_once('\0'))
        {
            let file = commit.and_then(|it| file.strip_prefix(it)?.strip_prefix(':')).unwrap_or(file);
            found.insert((word.into(), file.into()));
        }
    }
    Ok(found)
}

/// The files of a `.git` for the copy, which reads the checkout's objects and shares nothing else with it.
pub fn stand_in(host: &mut Host, commit: &str) -> Answer<Vec<(&'static str, Vec<u8>)>> {
    let common = line(host, args(["rev-parse", "--git-common-dir"]))?;
    let common = if common.starts_with('/') { common } else { host.in_checkout(&common) };
    let tags = own(host, args(["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]))?;
    let format = if commit.len() > 40 { "1\n[extensions]\nobjectformat = sha256" } else { "0" };
    let mut files = vec![
        ("HEAD", format!("{commit}\n").into()),
        ("config", format!("[core]\nrepositoryformatversion = {format}\n").into()),
        ("objects/info/alternates", format!("{common}/objects\n").into()),
        ("packed-refs", tags),
        ("refs/heads/.keep", Vec::new()),
    ];
    files.extend(
        ["shallow", "info/exclude"].into_iter().filter_map(|it| Some((it, host.read(&join(&common, it))?))),
    );
    Ok(files)
}

fn start(host: &mut Host, words: Vec<String>, with_our_index: bool) -> Answer<(Exited, Vec<u8>)> {
    let arguments = SETTINGS.iter().flat_map(|it| args(["-c", it])).chain(words).collect();
    let fixed = [("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_REPLACE_OBJECTS", "1"), ("GIT_NO_LAZY_FETCH", "1")];
    let mut environment: BTreeMap<String, String> = fixed.map(|(name, it)| (name.into(), it.into())).into();
    environment.extend(with_our_index.then(|| ("GIT_INDEX_FILE".into(), index(host))));
    host.ask(Ask::Git { arguments, environment }, &[])
        .map(|(exited, mut output)| (exited, output.pop().unwrap_or_default()))
}

fn succeeded((exited, output): (Exited, Vec<u8>)) -> Answer<Vec<u8>> {
    if exited.code == Some(0) { Ok(output) } else { Err(format!("git failed: {}", exited.stderr.trim())) }
}

fn own(host: &mut Host, words: Vec<String>) -> Answer<Vec<u8>> {
    succeeded(start(host, words, true)?)
}

fn line(host: &mut Host, words: Vec<String>) -> Answer<String> {
    own(host, words).map(|output| String::from_utf8_lossy(&output).trim_end_matches('\n').into())
}

fn names(output: &[u8]) -> Answer<Vec<String>> {
    let name = |bytes: &[u8]| match str::from_utf8(bytes) {
        // Another repository in this one is listed as a folder.
        Ok(name) => Ok(name.trim_end_matches('/').into()),
        Err(_) => Err(format!("the name of {} is not UTF-8; rename it", String::from_utf8_lossy(bytes))),
    };
    output.split(|byte| *byte == 0).filter(|it| !it.is_empty()).map(name).collect()
}
