//! `init`: drafts a suite from a bundle's examples, with a blank probe for each public function that has none.
//!
//! | Module | Job |
//! | --- | --- |
//! | `selection` | which modules to draft for, and which is the main one |
//! | `exports` | where each function is offered to its users |
//! | `doctest`, `translate`, `literals` | examples, and the probes that they become |
//! | `draft` | the text |

mod doctest;
mod draft;
mod exports;
mod literals;
mod selection;
mod translate;

use std::io;

use draft::Draft;
pub use draft::{Purpose, UNFILLED_ENGINE};
use probate_common::{
    Stop,
    wording::{count, labelled, some_of},
};
use probate_protocol::{
    bundle::{Line, MANIFEST, Tone},
    exit::Exit,
};

use crate::{
    finding::Finding,
    host::Host,
    installation::distributions::{self, Distribution},
    manifest::Bundle,
    report::{self, Concluded},
};

pub struct Drafted {
    pub text: String,
    /// Says which were left out, if any were.
    pub dependencies: Option<Line>,
    tally: Vec<Line>,
}

pub(super) fn run(host: &mut Host, only: Option<&str>, to_file: bool) -> Concluded {
    match draft(host, only, Purpose::ToEdit)? {
        Ok(Drafted { text, dependencies, tally }) => {
            report::draft(Exit::Pass, text, to_file, dependencies.into_iter().chain(tally).collect())
        }
        Err(findings) => {
            let outcome = "no suite is drafted for a bundle that disagrees with its manifest";
            report::blocked(Vec::new(), &findings, "blocked", outcome)
        }
    }
}

/// Or what is wrong with the bundle.
pub fn draft(
    host: &mut Host,
    only: Option<&str>,
    purpose: Purpose,
) -> Result<Result<Drafted, Vec<Finding>>, Stop> {
    let mut bundle = Bundle::open_input(host, false)?;
    bundle.examine(host, &[])?;
    if !bundle.findings.is_empty() {
        return Ok(Err(bundle.findings));
    }
    let all = selection::all(&bundle);
    let (chosen, dependencies) = selection::chosen(&all, only, &packed_by_name(host, &bundle)?);
    if chosen.is_empty() {
        return Err(Stop::Refused(
            "the bundle has no such Python module to draft for; `probate inspect` lists its modules".into(),
        ));
    }
    let mut draft = Draft::new(&all, &chosen, purpose);
    chosen.iter().for_each(|it| draft.module(it));
    // Nobody runs a README's examples, so their calls are worth more than the answers that they show.
    let descriptions = bundle.listed.iter().filter(|_| purpose == Purpose::ToRecord);
    let descriptions = descriptions.filter(|(path, _)| path.as_str().ends_with(".dist-info/METADATA"));
    host.read_each(descriptions.map(|(_, file)| ((), *file)), |_, (), bytes| {
        draft.description(&String::from_utf8_lossy(&bytes));
        Ok(())
    })?;
    let text = draft.finish().ok_or_else(|| {
        Stop::Refused("the bundle has no public function and no docstring example to draft from".into())
    })?;
    let dependencies = (!dependencies.is_empty()).then(|| {
        let names = some_of(&Vec::from_iter(dependencies), 12);
        labelled(
            Tone::Faint,
            "passed over",
            format!("the dependencies: {names}; `init --module NAME` drafts for one"),
        )
    });
    Ok(Ok(Drafted { text, dependencies, tally: tally(&draft) }))
}

/// The module for which a draft would be.
pub fn main_module(host: &mut Host, bundle: &Bundle) -> io::Result<Option<String>> {
    let all = selection::all(bundle);
    let (chosen, _) = selection::chosen(&all, None, &packed_by_name(host, bundle)?);
    Ok(chosen.first().map(|it| it.name.clone()))
}

fn packed_by_name(host: &mut Host, bundle: &Bundle) -> io::Result<Vec<Distribution>> {
    let file = bundle.folder.iter().flat_map(|it| it.files()).find(|(path, _)| path.as_str() == MANIFEST);
    let bytes = file.map(|(_, file)| host.read(file)).transpose()?.unwrap_or_default();
    let manifest: serde_json::Value = probate_common::json::parse(&bytes).unwrap_or_default();
    Ok(serde::Deserialize::deserialize(&manifest[distributions::KEY]).unwrap_or_default())
}

fn tally(Draft { probes, left_out, blanks, .. }: &Draft) -> Vec<Line> {
    let drafted = format!("{} from examples, which are the sender's own claims", count(*probes, "probe"));
    let advice =
        "with a `todo`, at the end of the draft: fill them in, have `probate record` do so, or delete them";
    let lines = [
        (true, Tone::Good, "drafted", drafted),
        (
            *left_out > 0,
            Tone::Faint,
            "left out",
            format!("{} that a probe cannot express", count(*left_out, "example")),
        ),
        (!blanks.is_empty(), Tone::Unsure, "unfilled", format!("{} {advice}", count(blanks.len(), "probe"))),
    ];
    lines.into_iter().filter(|it| it.0).map(|(_, tone, label, text)| labelled(tone, label, text)).collect()
}
