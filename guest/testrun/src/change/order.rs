//! `probate test --against`, from the operator's order to the record.

use std::collections::BTreeMap;

use probate_protocol::{
    Sha256,
    testrun::{
        Answer,
        against::Ask,
        command::{self, SUITES_FILE, Understood, kept},
        comparison::{Asked, Base, Comparison, Kind, Shared, Side, Suite, Tree},
    },
};

use super::{
    conclusion, decide,
    evidence::Evidence,
    git::Checkout,
    host::{Host, beneath, join},
    purpose,
    script::{self, Shown},
    settings::{self, Settings},
    trial::{Subject, Trial},
};
use crate::{command::file_name, suites};

/// What all the suites of one order share, and what they have shown so far.
struct Progress<'a> {
    checkout: &'a Checkout,
    asked: &'a Asked,
    settings: Settings,
    /// Where the command was typed, from the top of the checkout.
    folder: &'a str,
    purpose: Sha256,
    stored: Option<BTreeMap<String, Answer<Evidence>>>,
    decided: Vec<(Suite, Shown)>,
    texts: BTreeMap<String, String>,
}

/// Returns also why tests failed, by their names.
pub fn carry_out(host: &mut Host) -> Answer<(Comparison, BTreeMap<String, String>)> {
    let order = host.order;
    // It may lie in the very folder that is about to be replaced.
    let stored = stored_runs(host);
    host.ask::<()>(Ask::Clear, &[])?;
    let (stored, checkout) = (stored?, Checkout::survey(host)?);
    refuse_receipt_of_the_change(host, &checkout)?;
    let shard = order.shard.map(|it| (it.index, it.count));
    if !order.hunks && (shard.is_some() || order.budget_seconds.is_some()) {
        return Err("with --against, --shard and --budget are for the hunks; add --hunks".into());
    }
    let accept = settings::acceptances(host, &checkout)?;
    let asked = Asked { accept, require_new_test: order.require_new_test, hunks: order.hunks, shard };
    let folder = beneath(&order.top, &order.root).unwrap_or_default();
    let settings = Settings::of_base(host, &checkout, folder)?;
    let (in_head, in_base) = named_suites(host, &checkout, folder)?;

    // Nothing runs unless every command is understood.
    let understand = |it: &command::Suite| script::runners(host, &join(&order.root, &it.folder), &it.command);
    let runners = in_head.iter().map(understand).collect::<Answer<Vec<_>>>()?;
    let pinned =
        order.command.is_empty().then(|| host.ask(Ask::PinShared(in_head.clone()), &[])).transpose()?;
    let shared = pinned.map(|(sha256, _)| Shared { folder: folder.into(), sha256 });
    let is_same = |a: &command::Suite, b: &command::Suite| a.name == b.name && a.folder == b.folder;
    let twin = |head| in_base.iter().find(|it| is_same(it, head));
    let gone = || in_base.iter().filter(|base| !in_head.iter().any(|it| is_same(it, base)));
    let kept = in_head.iter().map(|it| (&*it.name, twin(it).is_none().then_some(Side::Head)));
    let scripts: Vec<_> = kept.chain(gone().map(|it| (&*it.name, Some(Side::Base)))).collect();
    let purpose = purpose::of_comparison(&checkout.commit, &asked, &scripts, shared.as_ref());
    let (decided, texts) = Default::default();
    let mut progress =
        Progress { checkout: &checkout, asked: &asked, settings, folder, purpose, stored, decided, texts };
    for (head, runners) in in_head.iter().zip(&runners) {
        progress.try_script(host, head, twin(head), runners)?;
    }
    gone().for_each(|it| progress.note_gone(it.name.clone()));

    let (mut suites, shown): (Vec<_>, Vec<_>) = progress.decided.into_iter().unzip();
    script::settle(&mut suites, &shown);
    let base = Base { revision: order.revision.clone(), commit: checkout.commit.clone() };
    Ok((Comparison { shared, ..conclusion::conclude(Some(base), asked.clone(), suites) }, progress.texts))
}

impl Progress<'_> {
    fn try_script(
        &mut self,
        host: &mut Host,
        head: &command::Suite,
        base: Option<&command::Suite>,
        runners: &[Understood],
    ) -> Answer<()> {
        let subject = |part, base_part| Subject {
            head: command::Suite { strict: head.strict || base.is_some_and(|it| it.strict), ..head.clone() },
            base: base.unwrap_or(head).clone(),
            runners,
            part,
            base_part,
        };
        let (count, mut others) = (runners.len() as u32, Vec::new());
        for part in 1..=count {
            let is_named = host.order.command.is_empty() || count > 1;
            let name = if is_named { head.name_of_part(part) } else { String::new() };
            let only_in = base.is_none().then_some(Side::Head);
            others = others.max(self.try_runner(host, name, only_in, subject(part, None))?);
        }
        for (number, (base_part, heir)) in (count + 1..).zip(others) {
            let name = head.name_of_part(number);
            match heir {
                Some(part) => drop(self.try_runner(host, name, None, subject(part, Some(base_part)))?),
                None => self.note_gone(name),
            }
        }
        Ok(())
    }

    /// Returns the base's runners that are the twin of none, if it came to pair them.
    fn try_runner(
        &mut self,
        host: &mut Host,
        name: String,
        only_in: Option<Side>,
        subject: Subject,
    ) -> Answer<Vec<(u32, Option<u32>)>> {
        let stored =
            self.stored.as_mut().map(|it| it.remove(&name).unwrap_or(Err("lacks this suite".into())));
        let suite =
            Suite { name, folder: join(self.folder, &subject.head.folder), only_in, ..Suite::default() };
        let (seen, files, selections, other_runners) = Default::default();
        let mut trial = Trial {
            host,
            checkout: self.checkout,
            asked: self.asked,
            purpose: self.purpose,
            subject,
            suite,
            seen,
            files,
            copy: None,
            selections,
            other_runners,
            milliseconds: 0,
        };
        let ran = trial.run_head();
        if self.decided.is_empty() {
            ran.clone()?;
        }
        let after_the_run = self.checkout.after_a_run(trial.host)?;
        trial.checkout = &after_the_run;
        let followed =
            ran.and_then(|()| if only_in.is_none() { trial.follow(&self.settings, stored) } else { Ok(()) });
        trial
            .suite
            .obstacles
            .extend(followed.err().map(|why| why.replace(&trial.host.order.scratch, "<copy>")));
        trial.look_for_writes()?;
        trial.decide();
        let shown = Shown::by(&trial.suite, &trial.seen);
        for (run, seen) in trial.suite.runs.iter().zip(trial.seen) {
            if matches!(run.of, Tree::Head | Tree::OldTests | Tree::OldTestsNewSettings) {
                let broken = trial
                    .suite
                    .findings
                    .iter()
                    .filter(|it| matches!(it.kind, Kind::Broken | Kind::StillFailing));
                self.texts.extend(
                    broken.filter_map(|it| Some((it.name.clone(), seen.load_error(&it.name)?.into()))),
                );
                self.texts.extend(seen.texts);
            }
        }
        self.decided.push((trial.suite, shown));
        Ok(trial.other_runners)
    }

    fn note_gone(&mut self, name: String) {
        let mut suite = Suite { name, only_in: Some(Side::Base), ..Suite::default() };
        decide::suite(&mut suite, &[], self.asked, true);
        self.decided.push((suite, Shown::default()));
    }
}

/// The head's, and the base's.
fn named_suites(
    host: &mut Host,
    checkout: &Checkout,
    folder: &str,
) -> Answer<(Vec<command::Suite>, Vec<command::Suite>)> {
    let command = host.order.command.clone();
    if !command.is_empty() {
        let typed = command::Suite {
            name: command::Suite::TYPED.into(),
            folder: String::new(),
            command,
            strict: false,
            writes: Vec::new(),
        };
        return Ok((vec![typed.clone()], vec![typed]));
    }
    let name = join(folder, SUITES_FILE);
    let head = host.read(&host.in_checkout(&name)).ok_or(format!("--all needs {name}"))?;
    let base = checkout
        .base_text(host, &name)
        .ok_or(format!("--all needs {name} in the base too; give a command"))?;
    Ok((suites::read(&head)?, suites::read(base.as_bytes()).map_err(|why| format!("the base's {why}"))?))
}

/// By the name of their suite.
fn stored_runs(host: &mut Host) -> Answer<Option<BTreeMap<String, Answer<Evidence>>>> {
    let Some(given) = &host.order.base_receipt else { return Ok(None) };
    let path = host.target(given).ok_or(format!("--base-receipt {given} is not there"))?;
    let suites = join(&path, kept::SUITES);
    let mut folders: Vec<_> =
        host.names(&suites).into_iter().map(|name| (join(&suites, &name), name)).collect();
    folders.push((path, String::new()));
    let read = |(folder, name): (String, String)| {
        let inside = [join(kept::HEAD_RUN, kept::RECEIPT), kept::RECEIPT.into()].map(|it| join(&folder, &it));
        let receipt = inside.into_iter().find(|it| host.target(it).is_some()).unwrap_or(folder);
        (name, Evidence::read(host, &receipt))
    };
    Ok(Some(folders.into_iter().map(read).collect()))
}

fn refuse_receipt_of_the_change(host: &mut Host, checkout: &Checkout) -> Answer<()> {
    let Some(given) = &host.order.base_receipt else { return Ok(()) };
    let ways = settings::ways_to(host, given);
    let is_in_it = |name: &&String| ways.iter().any(|way| beneath(way, name).is_some());
    match checkout.tracked.iter().chain(checkout.changed.keys()).find(is_in_it) {
        Some(name) => Err(format!(
            "--base-receipt is a part of the change, which has {}; name one from elsewhere",
            file_name(name)
        )),
        None => Ok(()),
    }
}
