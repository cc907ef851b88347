//! What git does not have, and tests need all the same: generated files, environments and installed packages.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use probate_protocol::testrun::{Answer, against::Source, comparison::Role, plan::fits};

use super::{
    changed::Changed,
    conventions::{self, stem},
    git::{self, Checkout},
    host::{Host, beneath, join, parent, upwards},
    source::extension,
};
use crate::command::file_name;

const CACHES: &str = "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .nyc_output coverage htmlcov \
                      .cache .vite .vite-temp .vitest .gradle .idea .probate .coverage *.pyc *.tsbuildinfo";
const BUILT: [&str; 10] = ["dist", "build", "out", "lib", "es", "esm", "cjs", "bin", "target", "classes"];
const COMPILED: [&str; 8] = ["so", "pyd", "dylib", "node", "wasm", "a", "o", "class"];
const COMPILED_FROM: [&str; 11] = ["c", "cc", "cpp", "h", "hpp", "pyx", "pxd", "rs", "go", "java", "zig"];
const ENVIRONMENT_MARKS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];
const CACHE_MARK: &str = "CACHEDIR.TAG";
const PACKAGES: &str = "node_modules";
const MAX_DEPTH: usize = 64;

/// The checkout's files that the base lacks.
pub struct Extras {
    /// Those that are a part of the change.
    pub added: BTreeSet<String>,
    ignored: BTreeSet<String>,
}

impl Extras {
    pub fn find(host: &mut Host, checkout: &Checkout) -> Answer<Self> {
        let marked = |name: &String| {
            let is_mark =
                |it: &&str| ENVIRONMENT_MARKS.contains(&file_name(it)) || file_name(it) == CACHE_MARK;
            upwards(name).find(is_mark).map(|it| parent(it).to_owned()).filter(|it| !it.is_empty())
        };
        let folders: BTreeSet<String> = checkout.untracked.iter().filter_map(marked).collect();
        let own = checkout.untracked.iter().filter(|name| !upwards(name).any(|it| folders.contains(it)));
        let mut added: BTreeSet<String> = own.chain(&checkout.tracked).cloned().collect();

        let listed: BTreeSet<String> =
            git::ignored(host)?.iter().map(|it| it.trim_end_matches('/').into()).collect();
        // A folder that holds nothing else is listed beside what it holds.
        let above: HashSet<&str> = listed.iter().flat_map(|it| upwards(parent(it))).collect();
        let finest = listed
            .iter()
            .filter(|it| !above.contains(it.as_str()) && !upwards(it).any(|it| folders.contains(it)));
        let mut waiting: Vec<String> = finest.chain(&folders).cloned().collect();
        let has_own: HashSet<String> =
            checkout.base.iter().chain(&added).flat_map(|it| upwards(parent(it))).map(Into::into).collect();
        let (rules, mut ignored) = (new_rules(host, checkout, &added), BTreeSet::new());
        while let Some(name) = waiting.pop() {
            if is_cache(&name)
                || added.contains(&name)
                || checkout.base.contains(&name)
                || beneath(&host.order.out, &host.in_checkout(&name)).is_some()
            {
                continue;
            }
            // Ignoring a file that decides what tests do does not take it out of the change.
            let is_hidden =
                |name: &str| rules.iter().any(|rule| fits(rule, name) || fits(rule, file_name(name)));
            let counts = !name.contains(PACKAGES)
                && upwards(&name)
                    .any(|it| conventions::is_hook(it) || is_hidden(it) && conventions::is_test(&name));
            if counts || has_own.contains(&name) {
                let inner = host.names(&host.in_checkout(&name));
                added.extend((counts && inner.is_empty()).then(|| name.clone()));
                waiting.extend(
                    inner.iter().filter(|_| name.matches('/').count() < MAX_DEPTH).map(|it| join(&name, it)),
                );
            } else {
                ignored.insert(name);
            }
        }
        Ok(Self { added, ignored })
    }

    /// What every tree is given, by its name in the checkout. What was built from a file that changed is of one tree alone.
    pub fn carried(
        &self,
        host: &mut Host,
        copy: &str,
        files: &[Changed],
        rebuilds: bool,
    ) -> BTreeMap<String, Source> {
        // The copy may be needed before the files have been sorted.
        let is_code =
            |it: &&Changed| it.file.role != Role::Tests && !conventions::is_test(file_name(&it.file.path));
        let code = files.iter().filter(|it| rebuilds || is_code(it)).map(|it| it.file.path.as_str());
        let code: Vec<&str> = code.filter(|path| !conventions::is_beside_the_code(path)).collect();
        let changed_in: HashSet<&str> = code.iter().flat_map(|path| upwards(parent(path))).collect();
        let stems: HashSet<_> = code.iter().map(|path| (parent(path), stem(path))).collect();
        let compiles = code.iter().any(|path| COMPILED_FROM.contains(&extension(path)));
        let mut carried = BTreeMap::new();
        for name in &self.ignored {
            let path = host.in_checkout(name);
            let inner = host.names(&path);
            let holds = |marks: &[&str]| inner.iter().any(|it| marks.contains(&it.as_str()));
            let is_built = |it: &str| BUILT.contains(&file_name(it)) && changed_in.contains(parent(it));
            if file_name(name) == PACKAGES {
                // A step may generate code there, as `prisma generate` does.
                let copied = host.target(&path).filter(|_| rebuilds);
                packages(host, copy, &path, name, copied.as_deref(), &mut carried);
            } else if holds(&ENVIRONMENT_MARKS) {
                carried.insert(name.clone(), Source::Link(path));
            } else if !(holds(&[CACHE_MARK, "receipt.json", "comparison.json"])
                || file_name(name) == "target"
                || upwards(name).any(is_built)
                    && (!inner.is_empty() || !is_built(name) && extension(name) != "py")
                || compiles && COMPILED.contains(&extension(name))
                || inner.is_empty() && stems.contains(&(parent(name), stem(name))))
            {
                carried.insert(name.clone(), Source::Copy(path));
            }
        }
        carried
    }
}

fn is_cache(name: &str) -> bool {
    name.split('/').any(|part| CACHES.split(' ').any(|it| fits(it, part)))
}

/// The patterns that the change adds to a `.gitignore`.
fn new_rules(host: &mut Host, checkout: &Checkout, added: &BTreeSet<String>) -> Vec<String> {
    let mut rules = Vec::new();
    for name in checkout.changed.keys().chain(added).filter(|it| file_name(it) == ".gitignore") {
        let base = checkout.base_text(host, name).unwrap_or_default();
        let (head, known) = (
            host.read(&host.in_checkout(name)).unwrap_or_default(),
            HashSet::<&str>::from_iter(base.lines()),
        );
        for line in String::from_utf8_lossy(&head).lines().filter(|line| !known.contains(line)) {
            let rule = line.trim().trim_start_matches("**/").trim_matches('/');
            rules.extend(
                (!rule.is_empty())
                    .then(|| if rule.contains('/') { join(parent(name), rule) } else { rule.into() }),
            );
        }
    }
    rules
}

/// A link to each package in the folder `path`, or a copy of one that lies in `copied`. One that is a part of the
/// checkout is that part of the copy.
pub fn packages(
    host: &mut Host,
    copy: &str,
    path: &str,
    name: &str,
    copied: Option<&str>,
    into: &mut BTreeMap<String, Source>,
) {
    for entry in host.names(path).into_iter().filter(|it| !is_cache(it)) {
        let (path, is_outermost, name) =
            (join(path, &entry), file_name(name) == PACKAGES, join(name, &entry));
        if is_outermost && (entry.starts_with('@') || entry == ".bin") {
            packages(host, copy, &path, &name, copied, into);
        } else if let Some(target) = host.target(&path) {
            let own =
                beneath(&host.order.top, &target).filter(|it| it.split('/').all(|part| part != PACKAGES));
            let source = match own {
                Some(own) => Source::Link(join(copy, own)),
                None if copied.is_some_and(|it| beneath(it, &target).is_some()) => Source::Copy(path),
                None => Source::Link(path),
            };
            into.insert(name, source);
        }
    }
}
