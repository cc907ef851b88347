//! `hunt` and `diff`: what each is granted.

use std::path::Path;

use probate_protocol::bundle::{self, Budget, Command, SAVED_START, Source};

use super::{carry_out_keeping, grant::Grant};
use crate::{
    error::{Code, Error},
    event::Observer,
    files::{
        clerk::{Clerk, Duties},
        outputs::{Output, OutputKind},
        paths::{folder_of, input_folder, keep_clear, lies_within},
        write,
    },
    options::{Check, Diff, Hunt, Limits, Search},
    outcome::Outcome,
};

pub fn hunt(Hunt { bundle, search }: Hunt, observer: Observer) -> Result<Outcome, Error> {
    run(&bundle, None, search, observer)
}

pub fn diff(Diff { old, new, search }: Diff, observer: Observer) -> Result<Outcome, Error> {
    if search.reading.expect_digest.is_some() {
        return Err(Code::InvalidOption.says("--expect-digest names one bundle, and diff reads two"));
    }
    run(&old, Some(input_folder(&new)), search, observer)
}

fn run(bundle: &Path, newer: Option<&Path>, search: Search, observer: Observer) -> Result<Outcome, Error> {
    let outputs = Vec::from_iter(search.html.clone().map(|path| Output { kind: OutputKind::Page, path }));
    let others = search.suite.iter().chain(&search.save).chain(&search.live.state).chain(&search.live.with);
    let inputs =
        others.map(AsRef::as_ref).chain([input_folder(bundle)]).chain(newer).map(Into::into).collect();
    let (pages, mut clerk) = (outputs.len(), Clerk::start(&Duties { outputs, inputs, places: None })?);
    let (outcome, pages) = carry_out_keeping(pages, grant(bundle, newer, search)?, observer)?;
    clerk.publish(&pages)?;
    Ok(outcome)
}

fn grant(bundle: &Path, newer: Option<&Path>, search: Search) -> Result<Grant, Error> {
    let Search {
        suite,
        seconds,
        calls,
        seed,
        json,
        save,
        html,
        without_state,
        skip,
        scratch,
        deny,
        live,
        reading,
    } = search;
    let budget = match (seconds, calls) {
        (None, None) => Budget::Seconds(Search::DEFAULT_SECONDS),
        (Some(seconds), None) if Limits::is_time(seconds) => Budget::Seconds(seconds),
        (None, Some(calls @ 1..)) => Budget::Calls(calls),
        _ => return Err(Code::InvalidOption.says("give either --seconds or --calls, above 0")),
    };
    if let Some(cache) = live.cache.as_ref().filter(|cache| newer.is_some_and(|it| lies_within(cache, it))) {
        return Err(
            Code::UnwritableOutput.says(format!("--cache {} is inside the new bundle", cache.display()))
        );
    }
    if let Some(path) = &save {
        let others = suite.iter().chain(&live.state).chain(&live.with).map(AsRef::as_ref);
        keep_clear("--save", path, &others.chain([input_folder(bundle)]).chain(newer).collect::<Vec<_>>())?;
        if write::holds_other_than(path, &[SAVED_START]) {
            return Err(write::occupied("--save", path));
        }
    }
    let bundle = bundle.into();
    let check = Check {
        bundle,
        suite,
        seed,
        json,
        html,
        without_state,
        skip,
        scratch,
        deny,
        live,
        reading,
        ..Check::default()
    };
    let mut grant = Grant::check(check)?;
    newer.iter().try_for_each(|newer| grant.folder(Source::Newer, "the new bundle", newer))?;
    if let Command::Exercise(exercise) = grant.command {
        grant.command =
            Command::Hunt(bundle::Hunt { exercise, is_diff: newer.is_some(), budget, saves: save.is_some() });
    }
    grant.allowed.writable.extend(save.as_deref().map(folder_of).map(Into::into));
    Ok(Grant { out: save, ..grant })
}
