//! The copy of the checkout. It is one folder, which becomes each tree in turn, so that its builds are shared.

use std::collections::{BTreeMap, HashSet};

use probate_protocol::{
    Sha256,
    testrun::{
        Answer,
        against::{Ask, Source, TREES},
        comparison::Change,
    },
    wire::{Blobs, slices},
};

use super::{
    carried::{self, Extras},
    changed::{Changed, Content},
    git::{self, Checkout},
    host::{Host, beneath, join, parent, relative, upwards},
    seen::Seen,
};
use crate::command::file_name;

const PYTHON_HOOK: &str = ".probate-python";

pub struct Copy {
    /// Absolute, as the rest are.
    pub top: String,
    pub python_hook: String,
    pub cargo_builds: Option<String>,
    /// Names in the checkout.
    pub carried: Vec<String>,
    /// What every tree has, by its name in [`TREES`].
    common: BTreeMap<String, Source>,
    written: Blobs,
}

impl Copy {
    pub fn new(
        host: &mut Host,
        checkout: &Checkout,
        extras: &Extras,
        files: &[Changed],
        folder: &str,
        head: &Seen,
    ) -> Answer<Self> {
        let (trees, own) = (join(&host.order.scratch, TREES), file_name(&checkout.top));
        let (top, python_hook) = (join(&trees, own), join(&trees, PYTHON_HOOK));
        let command = head.request.as_ref().and_then(|request| request.command.as_ref());
        let rebuilds = command.is_some_and(|it| !it.before.is_empty());
        let mut inner = extras.carried(host, &top, files, rebuilds);
        // Where a tree's build fails, its run would find the tests that were built for another.
        let built: HashSet<String> = head
            .tests()
            .iter()
            .filter(|it| rebuilds && !it.file.is_empty())
            .map(|it| join(folder, &it.file))
            .collect();
        let built: HashSet<&str> = built.iter().flat_map(|it| upwards(it)).collect();
        inner.retain(|name, source| !matches!(source, Source::Copy(_)) || !built.contains(name.as_str()));
        let named = inner
            .keys()
            .map(|name| name.find("node_modules/").map_or(&**name, |at| &name[..at + "node_modules".len()]));
        let carried =
            named.map(String::from).collect::<std::collections::BTreeSet<_>>().into_iter().collect();
        let unchanged = checkout.base.iter().filter(|name| !checkout.changed.contains_key(*name));
        inner.extend(unchanged.map(|name| (name.clone(), Source::Copy(host.in_checkout(name)))));
        inner.insert(".git/index".into(), Source::Copy(git::index(host)));

        // Cargo tells a workspace's files by their place in it and their times, so the checkout's builds cannot be shared.
        let workspace = upwards(folder).filter(|it| checkout.base.contains(&join(it, "Cargo.toml"))).last();
        let builds = matches!(&*head.runner, "cargo-test" | "nextest")
            .then(|| join(workspace.unwrap_or(folder), "target"));
        if let Some(name) = &builds {
            let from = host.variable("CARGO_TARGET_DIR").filter(|it| it.starts_with('/'));
            inner.retain(|other, _| beneath(name, other).is_none());
            inner.insert(name.clone(), Source::Builds(from.unwrap_or(host.in_checkout(name))));
        }
        let mut common: BTreeMap<_, _> = inner.into_iter().map(|(name, it)| (join(own, &name), it)).collect();
        let mut above = upwards(parent(&checkout.top)).map(|it| format!("{it}/node_modules"));
        if let Some(path) = above.find(|it| host.target(it).is_some()) {
            carried::packages(host, &top, &path, "node_modules", None, &mut common);
        }
        let git = git::stand_in(host, &checkout.commit)?
            .into_iter()
            .map(|(name, it)| (format!("{own}/.git/{name}"), it));
        let python = [
            ("sitecustomize.py", include_str!("sitecustomize.py").into()),
            ("places", format!("{}\0{top}", checkout.top)),
        ];
        let mut written = Blobs::new();
        for (name, bytes) in
            git.chain(python.map(|(name, text)| (join(PYTHON_HOOK, name), text.into_bytes())))
        {
            common.insert(name, Source::Written { sha256: Sha256::of(&bytes), like: None });
            written.push(bytes);
        }
        Ok(Self {
            cargo_builds: builds.map(|it| join(&top, &it)),
            top,
            python_hook,
            carried,
            common,
            written,
        })
    }

    /// `contents` has one for each file. Returns the paths of those that the base lacks, and this tree has.
    pub fn lay(
        &self,
        host: &mut Host,
        checkout: &Checkout,
        files: &[Changed],
        contents: &[Content],
    ) -> Answer<Vec<String>> {
        let (mut wanted, mut blobs, mut added) = (self.common.clone(), slices(&self.written), Vec::new());
        for (Changed { file, .. }, content) in files.iter().zip(contents) {
            let (base, head) = (join(&checkout.exported, &file.path), join(&checkout.top, &file.path));
            let source = match (content, file.change) {
                (Content::Base, Change::Added) | (Content::Head, Change::Deleted) => continue,
                (Content::Base, _) => Source::Copy(base),
                (Content::Head, _) => Source::Copy(head),
                (Content::Text(text), _) => {
                    blobs.push(text.as_bytes());
                    Source::Written { sha256: Sha256::of(text.as_bytes()), like: file.head.map(|_| head) }
                }
            };
            added.extend((file.change == Change::Added && file.head.is_some()).then(|| file.path.clone()));
            wanted.insert(join(file_name(&checkout.top), &file.path), source);
        }
        let wanted =
            wanted.into_iter().map(|(name, it)| Ok((relative(&name)?, it))).collect::<Answer<_>>()?;
        host.ask::<()>(Ask::Lay(wanted), &blobs).map(|_| added)
    }

    /// `text` with each path in the checkout as it is in the copy.
    pub fn moved(&self, checkout: &Checkout, text: &str) -> String {
        let part = |part: &str| {
            let path = part.trim_end_matches(['=', ':', ' ']);
            beneath(&checkout.top, path)
                .map_or(part.into(), |name| join(&self.top, name) + &part[path.len()..])
        };
        text.split_inclusive(['=', ':']).map(part).collect()
    }
}
