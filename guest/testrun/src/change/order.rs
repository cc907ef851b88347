//! `probate test --against`, from the operator's order to the record.

use std::collections::BTreeMap;

use probate_protocol::testrun::{
    Answer,
    against::Ask,
    command::{self, SUITES_FILE, kept},
    comparison::{Asked, Base, Comparison, Side, Suite, Tree},
};

use super::{
    conclusion, decide,
    evidence::Evidence,
    git::Checkout,
    host::{Host, beneath, join},
    settings::{self, Settings},
    trial::{self, Subject, Trial},
};
use crate::{command::file_name, suites};

/// Returns also why tests failed, by their names.
pub fn carry_out(host: &mut Host) -> Answer<(Comparison, BTreeMap<String, String>)> {
    let order = host.order;
    // It may lie in the very folder that is about to be replaced.
    let stored = stored_runs(host);
    host.ask::<()>(Ask::Clear, &[])?;
    let (mut stored, checkout) = (stored?, Checkout::survey(host)?);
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
    let mut counts = Vec::new();
    for suite in &in_head {
        let request = trial::draft(host, join(&order.root, &suite.folder), suite, 1, order.pinned.clone())?.0;
        counts.push((trial::parts(&request), request));
    }
    let (mut decided, mut texts) = (Vec::new(), BTreeMap::new());
    let gone = |name: String| {
        let mut suite = Suite { name, only_in: Some(Side::Base), ..Suite::default() };
        decide::suite(&mut suite, &[], &asked, true);
        suite
    };
    let is_same = |a: &command::Suite, b: &command::Suite| a.name == b.name && a.folder == b.folder;
    for (head, (count, _)) in in_head.iter().zip(counts) {
        let base = in_base.iter().find(|it| is_same(it, head));
        for part in 1..=count {
            let name =
                if order.command.is_empty() || count > 1 { head.name_of_part(part) } else { String::new() };
            let strict = head.strict || base.is_some_and(|it| it.strict);
            let subject = Subject {
                head: command::Suite { strict, ..head.clone() },
                base: base.unwrap_or(head).clone(),
                part,
            };
            let only_in = base.is_none().then_some(Side::Head);
            let suite = Suite { name, folder: join(folder, &head.folder), only_in, ..Suite::default() };
            let (seen, files, selections) = Default::default();
            let mut trial = Trial {
                host,
                checkout: &checkout,
                asked: &asked,
                subject: &subject,
                suite,
                seen,
                files,
                copy: None,
                selections,
                milliseconds: 0,
            };
            let ran = trial.run_head();
            if decided.is_empty() {
                ran.clone()?;
            }
            let after_the_run = checkout.after_a_run(trial.host)?;
            trial.checkout = &after_the_run;
            let stored = stored
                .as_mut()
                .map(|it| it.remove(&trial.suite.name).unwrap_or(Err("lacks this suite".into())));
            let followed =
                ran.and_then(|()| if base.is_some() { trial.follow(&settings, stored) } else { Ok(()) });
            trial.suite.obstacles.extend(followed.err().map(|why| why.replace(&order.scratch, "<copy>")));
            trial.decide();
            let mut runners = 0;
            for (run, seen) in trial.suite.runs.iter().zip(trial.seen) {
                runners =
                    seen.request.as_ref().filter(|_| run.of == Tree::Base).map_or(runners, trial::parts);
                texts.extend(
                    seen.texts.into_iter().filter(|_| {
                        matches!(run.of, Tree::Head | Tree::OldTests | Tree::OldTestsNewSettings)
                    }),
                );
            }
            decided.push(trial.suite);
            decided.extend(
                (count + 1..=runners).filter(|_| part == count).map(|part| gone(head.name_of_part(part))),
            );
        }
    }
    decided.extend(
        in_base
            .iter()
            .filter(|base| !in_head.iter().any(|it| is_same(it, base)))
            .map(|it| gone(it.name.clone())),
    );
    let base = Base { revision: order.revision.clone(), commit: checkout.commit };
    Ok((conclusion::conclude(Some(base), asked, decided), texts))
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
