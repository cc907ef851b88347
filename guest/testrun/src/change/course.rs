//! Which runs a change needs, in order. A run is made only if it can tell something.

use probate_protocol::testrun::{
    Answer,
    comparison::{Change, Role, Side, Tree},
};

use super::{
    bodies,
    carried::Extras,
    changed::Changed,
    checks::Follower,
    conclusion,
    evidence::Evidence,
    fidelity,
    host::{beneath, join},
    hunks,
    roles::Sorter,
    script,
    seen::{Seen, State},
    settings::Settings,
    tree::Copy,
    trial::{Subject, Trial},
};
use crate::{command::file_name, problem::Code};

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
        let follower = Follower::new(self.host, self.checkout, folder, base);
        let preparing = follower.preparing(self.host);
        Sorter { checkout: self.checkout, settings, folder, base, head, typed, preparing }
            .sort(self.host, &mut self.files)?;
        self.suite.files = self.files.iter().map(|it| it.file.clone()).collect();
        self.suite.edited_checks = follower.edited(self.host, &self.files);
        (0..2).for_each(|at| fidelity::check(&self.suite, self.asked, &mut self.seen, at));
        while self.count(Tree::Head) <= settings.retries && self.may_be_flaky()? {
            self.host.say("the change again, in case a test is flaky");
            self.look_for_writes()?;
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
        while let Some(swapped) = self.next_swap(settings) {
            self.make_copy(&extras)?;
            self.run_swapped(swapped)?;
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
        let Subject { head, base, runners, .. } = &self.subject;
        let is_same_script = head.command == base.command
            && !self.files.iter().any(|it| file_name(&it.file.path) == "package.json");
        let fitting = stored.map(|stored| {
            let stored = stored?;
            let misfit = stored.misfit(
                self.checkout,
                &self.suite.folder,
                &self.files,
                &self.seen[0],
                &self.subject.base.command,
            );
            let place = |run: &Seen| run.request.as_ref().map(|it| (it.part(), it.arguments.clone()));
            let has_one =
                runners.len() == 1 && stored.seen.request.as_ref().is_none_or(|it| it.runners() == 1);
            let is_twin = is_same_script || has_one || place(&stored.seen) == place(&self.seen[0]);
            misfit
                .or((!is_twin).then(|| "may be of another of the script's runners".into()))
                .map_or(Ok(stored), Err)
        });
        match fitting {
            Some(Ok(stored)) => return self.stand_in(stored).map(|()| true),
            Some(Err(why)) => self.host.say(format!("--base-receipt is not used, since it {why}")),
            None => {}
        }
        self.make_copy(extras)?;
        if !is_same_script && self.subject.base_part.is_none() {
            let copy = self.copy.as_ref().ok_or("there is no copy")?;
            copy.lay(self.host, self.checkout, &self.files, &self.contents(Tree::Base))?;
            let command: Vec<_> =
                self.subject.base.command.iter().map(|it| copy.moved(self.checkout, it)).collect();
            let runners = script::runners(self.host, &join(&copy.top, &self.suite.folder), &command)
                .map_err(|why| format!("the base could not be run: {why}"))?;
            let paired = script::pair(self.subject.runners, &runners);
            (self.subject.base_part, self.other_runners) =
                (paired.twins[self.subject.part as usize - 1], paired.others);
            if self.subject.base_part.is_none() {
                self.suite.only_in = Some(Side::Head);
                return Ok(false);
            }
        }
        self.run(Tree::Base, None).map(|()| true).map_err(|why| format!("the base could not be run: {why}"))
    }

    /// Each is retried once at most.
    fn next_swap(&mut self, settings: &Settings) -> Option<Option<String>> {
        self.decide().wants.swaps.into_iter().find(|swapped| {
            let runs =
                self.suite.runs.iter().filter(|it| it.of == Tree::OldTestsSwapped && it.swapped == *swapped);
            runs.count() <= settings.retries.min(1)
        })
    }

    /// Whether a test has failed in every one of the change's own runs.
    fn may_be_flaky(&self) -> Answer<bool> {
        self.head().map(|head| head.verdict == "FAILED" && head.has_failed_test())
    }

    fn run_old_tests(&mut self, settings: &Settings) -> Answer<()> {
        self.run(Tree::OldTests, None)?;
        let (strict, lenient) = (self.contents(Tree::OldTests), self.contents(Tree::OldTestsNewSettings));
        let differing = self.files.iter().zip(strict.iter().zip(&lenient)).filter(|(_, (a, b))| a != b);
        let redirect: Vec<bool> = differing.map(|(it, _)| it.redirects()).collect();
        let does_not_load = self.seen.last().is_some_and(|it| it.is_cut_short() && !it.has_failed_test());
        let needs_settings = does_not_load && !redirect.is_empty()
            || self.retry(Tree::OldTests, settings)?
                && redirect.contains(&false)
                && !redirect.contains(&true);
        if needs_settings {
            self.run(Tree::OldTestsNewSettings, None)?;
            self.retry(Tree::OldTestsNewSettings, settings)?;
        }
        Ok(())
    }

    /// Runs the base's tests again while they fail, crash or hang. Returns whether one is still to be blamed.
    fn retry(&mut self, of: Tree, settings: &Settings) -> Answer<bool> {
        let accepted = self.asked.accept.iter().map(|it| it.trim_start_matches("./")).collect();
        loop {
            let is_blamed = self.decide().wants.retries.iter().any(|(name, file)| {
                conclusion::acceptance(&accepted, &self.suite.folder, name, file.as_deref()).is_none()
            });
            let was_stopped = self.seen.last().is_some_and(|it| {
                it.is_cut_short() && !it.does_not_build() || it.has(&[Code::TimedOut]) && self.count(of) == 1
            });
            if self.count(of) > settings.retries || !is_blamed && !was_stopped {
                return Ok(is_blamed);
            }
            self.run(of, None)?;
        }
    }

    pub fn run_controls(&mut self) -> Answer<()> {
        while let Some(selection) = self.decide().wants.controls.pop() {
            self.run(Tree::Control, selection)?;
        }
        Ok(())
    }
}
