//! `probate test run`: admit the plan, reserve the receipt, follow the sidecar, write the judge's receipt.

use std::{fs, path::Path};

use probate_protocol::{
    ci::Rendered,
    exit::Exit,
    testrun::{Admitted, Job, Judged, sidecar::RunOrder},
};
use probate_sandbox::{embedded, judge::Judge};

use super::{
    ask::ask,
    sidecar::{Finished, Sidecar, Signals},
};
use crate::{
    ci,
    error::{Code, Error},
    event::{Event, Observer},
    files::{outputs, paths, read, write},
    options::TestRun,
    outcome::Tested,
};

pub fn run(options: TestRun, observer: Observer) -> Result<Tested, Error> {
    let named = [&*options.plan, &options.out, &options.programs.executable];
    let mut used: Vec<&Path> = named.into_iter().chain(options.programs.tools.as_deref()).collect();
    outputs::withdraw_all(&options.reports.outputs(), &used);
    let (plan, tools) = (read::document("--plan", &options.plan)?, options.programs.tools_file()?);
    let signals = Signals::catch()?;
    let mut judge = Judge::start()?;
    let documents: Vec<&[u8]> = [&plan].into_iter().chain(&tools).map(Vec::as_slice).collect();
    let (approve, executable) = (options.approve, options.programs.pinned_executable()?);
    let job = Job::Admit { approve, executable: executable.clone(), judge: embedded::digests().judge };
    let (admitted, blobs): (Admitted, _) = ask(&mut judge, job, &documents)?;
    let (reservation, own_files) = blobs.split_first().ok_or(Error::internal("the judge sent no receipt"))?;
    check_receipt_path(&options.out, &admitted)?;
    used.extend([&admitted.root, &admitted.report_dir].map(Path::new));
    let ci_reports = outputs::reserve(&options.reports.outputs(), &used)?;

    // The sidecar is given the operator's own tools file, and not the judge's reading of it.
    let tools = tools
        .as_deref()
        .map(|text| serde_json::from_slice(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text)));
    let tools = tools
        .transpose()
        .map_err(|error| Code::InvalidInput.says(format!("--tools: {error}")))?
        .unwrap_or_default();
    let mut sidecar = Sidecar::start()?;
    sidecar.check(&RunOrder { approve, executable, tools }, &with_plan(&plan, own_files))?;
    signals.pass_to(&sidecar)?;
    let reserved =
        write::stage(&options.out, reservation).and_then(|file| Ok(file.persist_noclobber(&options.out)?));
    reserved.map_err(Error::writing("--out", &options.out))?;

    let finished = sidecar.run(|phase| observer(Event::Phase { name: phase.into() }));
    let Finished { mut execution, last_output, reports } =
        finished.inspect_err(|_| drop(fs::remove_file(&options.out)))?;
    execution.interrupted |= signals.stop_passing();
    observer(Event::Judging);
    let judged = ask(&mut judge, Job::Judge { execution, last_output, judge: embedded::digests().judge }, &with_plan(&plan, &reports));

    let finish = |(judged, receipt): (Judged, Vec<Vec<u8>>)| {
        let written =
            write::stage(&options.out, receipt.first().map_or(&[], Vec::as_slice)).and_then(|file| {
                file.as_file().sync_data()?;
                Ok(file.persist(&options.out)?)
            });
        written
            .map(|_| (judged, receipt.into_iter().next().unwrap_or_default()))
            .map_err(Error::writing("--out", &options.out))
    };
    let (Judged { exit, summary }, receipt) = judged.and_then(finish).unwrap_or_else(|error| {
        (
            Judged {
                exit: Exit::Incomplete,
                summary: format!(
                    "UNKNOWN: the final receipt could not be made, so the reserved one stands\n  {error}\n"
                ),
            },
            reservation.clone(),
        )
    });
    let of = Rendered::Receipt {
        name: options.out.file_name().unwrap_or_default().display().to_string(),
        root: paths::in_repository(admitted.root.as_ref()),
    };
    let rendered = ci::reports::render(of, options.reports.formats(), &[&receipt, &plan]);
    let reports = rendered.and_then(|texts| ci_reports.publish(&texts));
    Ok(Tested { exit, summary, report_dir: admitted.report_dir, reports })
}

fn with_plan<'a>(plan: &'a [u8], others: &'a [Vec<u8>]) -> Vec<&'a [u8]> {
    [plan].into_iter().chain(others.iter().map(Vec::as_slice)).collect()
}

fn check_receipt_path(receipt: &Path, admitted: &Admitted) -> Result<(), Error> {
    let refuse = |why| Err(Code::UnwritableOutput.says(format!("--out {} {why}", receipt.display())));
    if receipt.symlink_metadata().is_ok() {
        return refuse("already exists; a receipt is never replaced, so name a new file");
    }
    let folder = paths::folder_of(receipt);
    let folder = folder.canonicalize().map_err(Error::writing("--out needs the folder", folder))?;
    if Path::new(&admitted.root).canonicalize().is_ok_and(|root| folder.starts_with(root)) {
        return refuse("is inside the root; name a receipt outside it");
    }
    Ok(())
}
