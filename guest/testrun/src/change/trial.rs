//! Makes the runs of one suite, and keeps their evidence.

use std::collections::BTreeSet;

use probate_protocol::Sha256;
use probate_protocol::testrun::{
    Answer,
    against::Ask,
    command::{self, Understood, kept},
    comparison::{Asked, Role, Run, Suite, Tree},
    request::{Request, Tool},
};

use super::{
    changed::{Changed, Content},
    decide::{self, Decided},
    evidence::Evidence,
    fidelity,
    git::Checkout,
    host::{Host, beneath, join, relative},
    launch,
    purpose::{self, Aim},
    seen::Seen,
    steps,
    tree::Copy,
};
use crate::command::file_name;

/// A run in the copy may take this many times as long as the longest before it, and this much more.
const PATIENCE: (u64, u64) = (10, 120);
const PATIENCE_WITH_A_HUNK: (u64, u64) = (4, 10);

/// One runner of a suite, as each side's `probate.toml` has it.
pub struct Subject<'a> {
    pub head: command::Suite,
    pub base: command::Suite,
    /// All of the change's, and the number of this one.
    pub runners: &'a [Understood],
    pub part: u32,
    /// Its number in the base's script, if that may be another.
    pub base_part: Option<u32>,
}

pub struct Trial<'a, 'h> {
    pub host: &'a mut Host<'h>,
    pub checkout: &'a Checkout,
    pub asked: &'a Asked,
    pub purpose: Sha256,
    pub subject: Subject<'a>,
    pub suite: Suite,
    pub seen: Vec<Seen>,
    pub files: Vec<Changed>,
    pub copy: Option<Copy>,
    /// Places among the head's tests.
    pub selections: Vec<BTreeSet<usize>>,
    /// See [`Paired::others`](super::script::Paired).
    pub other_runners: Vec<(u32, Option<u32>)>,
    /// Since the order, when the last run ended.
    pub milliseconds: u64,
}

fn draft(
    host: &mut Host,
    root: String,
    suite: &command::Suite,
    part: u32,
    pin: Vec<String>,
) -> Answer<(Request, Tool)> {
    let (command, writes, strict) = (suite.command.clone(), suite.writes.clone(), suite.strict);
    let (request, executable): (Request, Tool) =
        host.ask(Ask::Draft { root, command, part, writes, pin, strict }, &[])?.0;
    if request.runner == "maven-surefire" {
        let more = request
            .environment
            .get("MAVEN_ARGS")
            .cloned()
            .or_else(|| host.variable("MAVEN_ARGS"))
            .unwrap_or_default();
        let mut words = request.arguments.iter().map(String::as_str).chain(more.split_whitespace());
        if words.any(|it| matches!(it.rsplit(':').next(), Some("install" | "deploy"))) {
            return Err("with --against, Maven would install other versions than yours; use `mvn test` or `mvn verify`".into());
        }
    }
    Ok((request, executable))
}

impl Trial<'_, '_> {
    pub fn head(&self) -> Answer<&Seen> {
        decide::head_of(&self.suite, &self.seen).ok_or("the change was not run".into())
    }

    pub fn decide(&mut self) -> Decided {
        decide::suite(&mut self.suite, &self.seen, self.asked, true)
    }

    pub fn count(&self, of: Tree) -> usize {
        self.suite.runs.iter().filter(|run| run.of == of).count()
    }

    fn name(&self, of: Tree, hunk: Option<usize>) -> String {
        let first = match (of, hunk) {
            (_, Some(at)) => format!("hunk-{}", at + 1),
            _ => super::seen::word(of).to_lowercase().replace('_', "-"),
        };
        let earlier = self.suite.runs.iter().filter(|run| run.of == of && run.hunk == hunk).count();
        if earlier == 0 { first } else { format!("{first}.{}", earlier + 1) }
    }

    pub fn run_head(&mut self) -> Answer<()> {
        let (root, pin) = (self.host.in_checkout(&self.suite.folder), self.host.order.pinned.clone());
        let drafted = draft(self.host, root, &self.subject.head, self.subject.part, pin)?;
        self.start(drafted, Tree::Head.into())
    }

    /// Call it before the checkout's own run can write there again.
    pub fn look_for_writes(&mut self) -> Answer<()> {
        let written: Option<String> = self.host.ask(Ask::Written, &[])?.0;
        self.suite.obstacles.extend(written.map(|name| {
            format!("{name} in the checkout changed during a run in the copy, which links to it; install or build it again")
        }));
        Ok(())
    }

    pub fn stand_in(&mut self, stored: Evidence) -> Answer<()> {
        let name = self.name(Tree::Base, None);
        let folder = kept::of_run(&self.suite.name, &name);
        stored.files.iter().try_for_each(|(file, bytes)| self.host.keep(&join(&folder, file), bytes))?;
        let receipt_sha256 = stored.receipt_sha256;
        self.suite.runs.push(Run {
            name,
            of: Tree::Base,
            receipt_sha256,
            hunk: None,
            selection: None,
            swapped: None,
            stored: true,
        });
        self.seen.push(stored.seen);
        Ok(())
    }

    /// The number of this selection of the head's tests.
    pub fn selection(&mut self, tests: BTreeSet<usize>) -> usize {
        self.selections.iter().position(|it| *it == tests).unwrap_or_else(|| {
            self.selections.push(tests);
            self.selections.len() - 1
        })
    }

    pub fn contents(&self, of: Tree) -> Vec<Content> {
        let content = |it: &Changed| match of {
            Tree::Base => Content::Base,
            Tree::NewTests => it.new.clone(),
            _ if fidelity::accepts(&self.asked.accept, &self.suite.folder, &it.file.path) => Content::Head,
            Tree::OldTestsSwapped if self.count(Tree::OldTestsNewSettings) == 0 => it.old.clone(),
            Tree::OldTests => it.old.clone(),
            Tree::OldTestsNewSettings | Tree::OldTestsSwapped => it.lenient.clone().unwrap_or(it.old.clone()),
            Tree::Head | Tree::Control | Tree::Hunk => Content::Head,
        };
        self.files.iter().map(content).collect()
    }

    pub fn run(&mut self, of: Tree, selection: Option<usize>) -> Answer<()> {
        self.host.say(match of {
            Tree::Base => "the base as it was",
            Tree::OldTests => "the base's tests on the new code",
            Tree::OldTestsNewSettings => "the same with the new build settings",
            Tree::NewTests => "the new tests on the base's code",
            _ => "the change in a copy, as a control",
        });
        let drafted = self.draft_in_copy(of, &self.contents(of), selection)?;
        self.start(drafted, Aim { selection, ..of.into() })
    }

    pub fn run_swapped(&mut self, swapped: Option<String>) -> Answer<()> {
        let (of, path) = (Tree::OldTestsSwapped, swapped.as_deref().unwrap_or("each such file"));
        self.host
            .say(format!("the base's tests with the other version of {path}, which may be code or a helper"));
        let mut contents = self.contents(of);
        let is_swapped = |it: &Changed| {
            fidelity::is_swapped(&self.asked.accept, &self.suite.folder, swapped.as_ref(), &it.file)
        };
        for (it, content) in self.files.iter().zip(&mut contents).filter(|it| is_swapped(it.0)) {
            *content = if it.file.role == Role::Tests { Content::Head } else { Content::Base };
        }
        let drafted = self.draft_in_copy(of, &contents, None)?;
        self.start(drafted, Aim { swapped, ..of.into() })
    }

    /// The command is understood anew, from the files of this tree.
    pub fn draft_in_copy(
        &mut self,
        of: Tree,
        contents: &[Content],
        selection: Option<usize>,
    ) -> Answer<(Request, Tool)> {
        let (copy, checkout) = (self.copy.as_ref().ok_or("there is no copy")?, self.checkout);
        let head = decide::head_of(&self.suite, &self.seen).ok_or("the change was not run")?;
        let added = copy.lay(self.host, checkout, &self.files, contents)?;
        let is_bases =
            matches!(of, Tree::Base | Tree::OldTests | Tree::OldTestsNewSettings | Tree::OldTestsSwapped);
        let is_accepted = |it: &Changed| {
            file_name(&it.file.path) == "package.json"
                && fidelity::accepts(&self.asked.accept, &self.suite.folder, &it.file.path)
        };
        let has_bases_script = of == Tree::Base || is_bases && !self.files.iter().any(is_accepted);
        let part = self.subject.base_part.filter(|_| has_bases_script).unwrap_or(self.subject.part);
        let mut suite = if is_bases { &self.subject.base } else { &self.subject.head }.clone();
        suite.command.iter_mut().for_each(|word| *word = copy.moved(checkout, word));
        suite.writes.extend(copy.cargo_builds.as_ref().map(|_| "Cargo.lock".into()));
        // The copy's index is the base's, so it would overlook a new file that is tracked and ignored.
        let is_pinned = |path: &&String| {
            beneath(&self.suite.folder, path)
                .is_some_and(|it| head.pins().is_some_and(|pins| pins.contains_key(it)))
        };
        let added = added
            .iter()
            .filter(is_pinned)
            .filter(|it| !it.ends_with("Cargo.lock"))
            .map(|path| join(&copy.top, path));
        let named: Vec<_> = self.host.order.pinned.iter().map(|path| copy.moved(checkout, path)).collect();
        let pin = named.into_iter().filter(|path| self.host.target(path).is_some()).chain(added).collect();
        let (mut request, executable) =
            draft(self.host, join(&copy.top, &self.suite.folder), &suite, part, pin)?;
        request.environment.values_mut().for_each(|value| *value = copy.moved(checkout, value));
        let mut earlier = Vec::new();
        for part in 1..part {
            let other = draft(self.host, join(&copy.top, &self.suite.folder), &suite, part, Vec::new())?.0;
            earlier.push(other);
        }
        steps::in_copy(&mut request, earlier);
        launch::stay_in_copy(self.host, &mut request, copy, head);
        launch::after_a_failure(&mut request, of == Tree::Hunk);
        selection.into_iter().for_each(|at| launch::select(&mut request, head, &self.selections[at]));
        // The first run in the copy may have everything to build.
        if self.suite.runs.iter().any(|run| run.of != Tree::Head && !run.stored) {
            let others = self.suite.runs.iter().zip(&self.seen).filter(|(run, _)| run.of != Tree::Hunk);
            let longest = others.map(|(_, seen)| seen.milliseconds()).max().unwrap_or(0);
            let (times, more) = if of == Tree::Hunk { PATIENCE_WITH_A_HUNK } else { PATIENCE };
            request.timeout_seconds =
                request.timeout_seconds.min(longest.saturating_mul(times) / 1000 + more);
        }
        Ok((request, executable))
    }

    pub fn start(&mut self, (mut request, executable): (Request, Tool), aim: Aim) -> Answer<()> {
        request.command.iter_mut().for_each(|it| {
            let changed = self.files.iter().map(|it| &it.file);
            it.purpose = Some(purpose::of_run(self.purpose, &self.suite, changed, self.seen.len(), &aim))
        });
        let Aim { of, hunk, selection, swapped } = aim;
        let name = self.name(of, hunk);
        let folder = kept::of_run(&self.suite.name, &name);
        let run = Ask::Run {
            folder: relative(&folder)?,
            request: Box::new(request),
            executable,
            in_copy: of != Tree::Head,
        };
        self.milliseconds = self.host.ask(run, &[])?.0;
        let path = join(&self.host.order.out, &join(&folder, kept::RECEIPT));
        let kept =
            Evidence::read(self.host, &path).map_err(|why| format!("the receipt of the run {name} {why}"))?;
        self.suite.runs.push(Run {
            name,
            of,
            receipt_sha256: kept.receipt_sha256,
            hunk,
            selection,
            swapped,
            stored: false,
        });
        self.seen.push(kept.seen);
        // Until the files have been sorted, there is nothing to hold a run to.
        if !matches!(of, Tree::Head | Tree::Base) {
            let last = self.seen.len() - 1;
            fidelity::check(&self.suite, self.asked, &mut self.seen, last);
        }
        Ok(())
    }
}
