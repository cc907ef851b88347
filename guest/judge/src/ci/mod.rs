//! What a CI job needs. It works from stored records alone, so it can show nothing that they do not hold.
//!
//! | Module | Job |
//! | --- | --- |
//! | `reports` | JUnit XML, SARIF and Markdown |
//! | `list` | reads a list of bundles, names each, and deals them into shards |
//! | `summary` | one row for each bundle, and their verdict together |
//! | `merge` | joins the summaries of shards, if they make a whole |

mod list;
mod merge;
pub(crate) mod reports;
mod summary;

use std::io;

use probate_common::json;
use probate_protocol::{
    bundle::{Conclusion, Files, Line, Output, Report},
    ci::{Batch, Checked, Job, Rendered, Wanted},
    testrun::plan::Plan,
    wire::{Blobs, Channel},
};
use reports::Page;
use summary::{Row, Summary};

use crate::stored;

pub fn serve(job: Job, blobs: Blobs, host: &mut Channel) -> io::Result<()> {
    let first = blobs.first().map_or(&[][..], Vec::as_slice);
    match job {
        Job::Render { of: Rendered::Comparison { failure_text }, formats } => {
            let texts = blobs
                .get(1)
                .filter(|_| failure_text)
                .and_then(|it| stored::parse(it).ok())
                .unwrap_or_default();
            match stored::parse(first) {
                Ok(record) => send(
                    host,
                    &Ok::<(), String>(()),
                    formats.iter().map(|it| reports::comparison::render(&record, &texts, *it)),
                ),
                Err(why) => host.send(&Err::<(), _>(why), &[]),
            }
        }
        Job::Render { of, formats } => match page(&of, first, blobs.get(1), blobs.get(2)) {
            Ok(page) => send(host, &Ok::<(), String>(()), formats.iter().map(|format| page.render(*format))),
            Err(why) => host.send(&Err::<(), _>(why), &[]),
        },
        Job::Batch(batch) => run(&batch, first, host),
        Job::Merge { names, output } => match merge::merge(&names, &blobs) {
            Ok(summary) => conclude(host, &summary, &output, Vec::new()),
            Err(why) => host.send(&Conclusion::UnknownFormat(why), &[]),
        },
    }
}

fn page(
    of: &Rendered,
    document: &[u8],
    plan: Option<&Vec<u8>>,
    texts: Option<&Vec<u8>>,
) -> Result<Page, String> {
    Ok(match of {
        Rendered::Result { bundle, current_folder, location } => {
            Page::of_result(&list::name_of_one(bundle, current_folder), location, &stored::parse(document)?)
        }
        Rendered::Comparison { .. } => return Err("a comparison is no single page".into()),
        Rendered::Receipt { name, root, failure_text } => {
            let texts = texts.filter(|_| *failure_text).map(|texts| stored::parse(texts)).transpose()?;
            let mut page = Page::of_receipt(name, &stored::parse(document)?, &texts.unwrap_or_default());
            let plan: Plan = stored::parse(plan.ok_or("there is no plan")?)?;
            page.locate_in_project(&plan.request, root.as_deref().unwrap_or("."));
            page
        }
    })
}

fn run(batch: &Batch, list: &[u8], host: &mut Channel) -> io::Result<()> {
    let all = match list::read(batch, list) {
        Ok(all) => all,
        Err(why) => return host.send(&Err::<(), _>(why), &[]),
    };
    let mut summary = Summary::new(list::digest(all.iter().map(|it| &it.name)), all.len(), batch.shard);
    summary.flags = Some(batch.flags.clone());
    let own: Vec<_> =
        all.into_iter().filter(|it| it.name.shard(batch.shard.count) == batch.shard.index).collect();
    host.send(&Ok::<_, ()>(own.iter().map(|it| &it.entry).collect::<Vec<_>>()), &[])?;

    let (wanted, _): (Wanted, _) = host.receive()?;
    let mut own: Vec<_> = own.into_iter().map(Some).collect();
    let mut refusals = Vec::new();
    for _ in 0..own.len() {
        let (Checked { index, refusal, location }, result) = host.receive()?;
        let listed = own
            .get_mut(index)
            .and_then(Option::take)
            .ok_or_else(|| io::Error::other("a bundle came twice"))?;
        let record = refusal.map_or_else(|| stored::parse(&result.concat()), Err);
        // A refusal may hold a host path, and so is for the terminal alone.
        refusals.extend(record.as_ref().err().map(|why| (index, summary::refusal(&listed.name, why))));
        summary.bundles.push(Row::new(listed.name, listed.entry.folder, &location, record.ok()));
    }
    refusals.sort_by_key(|(index, _)| *index);
    conclude(host, &summary.finish(), &wanted, refusals.into_iter().map(|(_, line)| line).collect())
}

fn conclude(host: &mut Channel, summary: &Summary, wanted: &Wanted, stderr: Vec<Line>) -> io::Result<()> {
    let document = json::pretty(summary);
    let stdout =
        if wanted.json { Output::Document(document.clone()) } else { Output::Lines(summary.lines()) };
    let report = Report { exit: summary.status.exit(), stdout, stderr, files: Files::None };
    let reports = wanted.formats.iter().map(|format| summary.page().render(*format));
    send(host, &Conclusion::Reached(report), [document].into_iter().chain(reports))
}

fn send(
    host: &mut Channel,
    message: &impl serde::Serialize,
    texts: impl Iterator<Item = String>,
) -> io::Result<()> {
    let texts: Vec<String> = texts.collect();
    host.send(message, &texts.iter().map(String::as_bytes).collect::<Vec<_>>())
}
