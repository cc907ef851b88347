//! Which runs a change needs, in order. A run is made only if it can tell something.

use std::collections::HashSet;

use probate_protocol::testrun::{
    Answer,
    comparison::{Change, Role, Side, Tree},
};

use super::{
    bodies,
    carried::Extras,
    changed::Changed,
    conclusion,
    evidence::Evidence,
    fidelity,
    host::beneath,
    hunks,
    roles::Sorter,
    seen::{Seen, State},
    settings::Settings,
    tree::Copy,
    trial::{self, Trial},
};

impl Trial<'_, '_> {
    /// All that follows the change's own run. An error is an obstacle, and no refusal.
    pub fn follow(&mut self, settings: &Settings, stored: Option<Answer<Evidence>>) -> Answer<()> {
        if let Some(name) = self.checkout.changed_submodules.first() {
            return Err(format!(
                "the submodule {name} is not as the base has it, and its earlier tree cannot be made"
            ));
        }
        let extras = Extras::find(self.host, self.checkout)?;
        self.read_files(&extras)?;
        if !self.run_base(&extras, stored)? {
            return Ok(());
        }
        let (head, base) = (&self.seen[0], &self.seen[1]);
        let (folder, typed) = (&self.suite.folder, &self.subject.base.command);
        Sorter { checkout: self.checkout, settings, folder, base, head, typed }
            .sort(self.host, &mut self.files)?;
        self.suite.files = self.files.iter().map(|it| it.file.clone()).collect();
        (0..2).for_each(|at| fidelity::check(&self.suite, self.asked, &mut self.seen, at));
        while self.count(Tree::Head) <= settings.retries && self.may_be_flaky()? {
            self.host.say("the change again, in case a test is flaky");
            self.run_head()?;
            let last = self.seen.len() - 1;
            fidelity::check(&self.suite, self.asked, &mut self.seen, last);
        }
        let edits = bodies::compare(&self.seen[1], self.head()?, &self.suite.folder, &self.files);
        self.suite.renamed = edits.renamed;
        if self.head()?.verdict == "FAILED"
            || self.seen[1].verdict == "UNKNOWN"
            || self.seen[1].doubt.is_some()
        {
            return Ok(());
        }
        if self.decide().wants.old_tests {
            self.make_copy(&extras)?;
            self.run_old_tests(settings)?;
        }
        let mut telling = self.decide().telling;
        telling.extend(edits.edited);
        telling.retain(|at| self.head().is_ok_and(|head| head.tests()[*at].state == State::Passed));
        if !telling.is_empty() && self.files.iter().any(|it| it.file.role != Role::Tests) {
            self.make_copy(&extras)?;
            let selection = Some(self.selection(telling.clone()));
            self.run(Tree::NewTests, selection)?;
            // A flaky test proves nothing.
            if self.asked.require_new_test
                && settings.retries > 0
                && self.seen.last().is_some_and(Seen::has_failed_test)
            {
                self.run(Tree::NewTests, selection)?;
            }
        }
        if self.asked.hunks || !self.decide().wants.controls.is_empty() {
            self.make_copy(&extras)?;
        }
        self.run_controls()?;
        if self.asked.hunks { hunks::try_each(self, settings, &telling) } else { Ok(()) }
    }

    fn read_files(&mut self, extras: &Extras) -> Answer<()> {
        let added = extras.added.iter().map(|path| (path, Change::Added));
        for (path, change) in self.checkout.changed.iter().map(|(path, change)| (path, *change)).chain(added)
        {
            let it = Changed::read(self.host, self.checkout, path, change);
            let pins = self.seen[0].pins().ok_or("the change's own run has no plan")?;
            // What a run writes, and Probate's own reports, are no part of a change.
            let is_unpinned = beneath(&self.suite.folder, path).is_some_and(|name| !pins.contains_key(name));
            if !(self.checkout.untracked.contains(path) && is_unpinned && it.file.head.is_some()) {
                self.files.push(it);
            }
        }
        self.files.sort_by(|a, b| a.file.path.cmp(&b.file.path));
        Ok(())
    }

    fn make_copy(&mut self, extras: &Extras) -> Answer<()> {
        if self.copy.is_none() {
            let copy =
                Copy::new(self.host, self.checkout, extras, &self.files, &self.suite.folder, &self.seen[0])?;
            (self.suite.carried, self.copy) = (copy.carried.clone(), Some(copy));
        }
        Ok(())
    }

    /// Returns whether the base has this runner.
    fn run_base(&mut self, extras: &Extras, stored: Option<Answer<Evidence>>) -> Answer<bool> {
        let fitting = stored.map(|stored| {
            let stored = stored?;
            let misfit = stored.misfit(
                self.checkout,
                &self.suite.folder,
                &self.files,
                &self.seen[0],
                &self.subject.base.command,
            );
            misfit.map_or(Ok(stored), Err)
        });
        match fitting {
            Some(Ok(stored)) => return self.stand_in(stored).map(|()| true),
            Some(Err(why)) => self.host.say(format!("--base-receipt is not used, since it {why}")),
            None => {}
        }
        self.make_copy(extras)?;
        if self.subject.part > 1 {
            let copy = self.copy.as_ref().ok_or("there is no copy")?;
            copy.lay(self.host, self.checkout, &self.files, &self.contents(Tree::Base))?;
            let root = super::host::join(&copy.top, &self.suite.folder);
            if trial::parts(&trial::draft(self.host, root, &self.subject.base, 1, Vec::new())?.0)
                < self.subject.part
            {
                self.suite.only_in = Some(Side::Head);
                return Ok(false);
            }
        }
        self.run(Tree::Base, None).map(|()| true).map_err(|why| format!("the base could not be run: {why}"))
    }

    /// Whether all that fails in the change's own run passed at the base, and failed in every attempt but by chance.
    fn may_be_flaky(&self) -> Answer<bool> {
        let passed: HashSet<&str> =
            self.seen[1].tests().iter().filter(|it| it.state.passed()).map(|it| &*it.id).collect();
        let head = self.head()?;
        let mut failed = head.tests().iter().filter(|it| it.state == State::Failed).peekable();
        Ok(head.verdict == "FAILED" && failed.peek().is_some() && failed.all(|it| passed.contains(&*it.id)))
    }

    fn run_old_tests(&mut self, settings: &Settings) -> Answer<()> {
        let mut of = Tree::OldTests;
        self.run(of, None)?;
        let does_not_load = self.seen.last().is_some_and(|it| it.is_cut_short() && !it.has_failed_test());
        if does_not_load && self.contents(of) != self.contents(Tree::OldTestsNewSettings) {
            of = Tree::OldTestsNewSettings;
            self.run(of, None)?;
        }
        let accepted = self.asked.accept.iter().map(|it| it.trim_start_matches("./")).collect();
        while self.count(of) <= settings.retries {
            let retries = self.decide().wants.retries;
            if retries.iter().all(|(name, file)| {
                conclusion::acceptance(&accepted, &self.suite.folder, name, file.as_deref()).is_some()
            }) {
                break;
            }
            self.run(of, None)?;
        }
        Ok(())
    }

    pub fn run_controls(&mut self) -> Answer<()> {
        while let Some(selection) = self.decide().wants.controls.pop() {
            self.run(Tree::Control, selection)?;
        }
        Ok(())
    }
}
