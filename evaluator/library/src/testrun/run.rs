//! `probate test run`: admit the plan, reserve the receipt, follow the sidecar, write the judge's receipt.

use std::path::Path;

use probate_protocol::testrun::Admitted;
use probate_sandbox::judge::Judge;

use super::{session::Session, sidecar::Signals};
use crate::{
    error::{Code, Error},
    event::Observer,
    files::{outputs, paths, read},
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
    let executable = options.programs.pinned_executable()?;
    let session = Session::admit(&mut judge, &plan, tools.as_deref(), options.approve, executable)?;
    let admitted = &session.admitted;
    check_receipt_path(&options.out, admitted)?;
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
    let ran = session.run(&mut judge, &signals, tools, &options.out, |_, _| Ok(()), observer)?;
    let name = options.out.file_name().unwrap_or_default().display().to_string();
    let reports = session.publish(&ran, &name, &ci_reports, &options.reports, options.failure_text);
    Ok(Tested {
        exit: ran.judged.exit,
        summary: ran.judged.summary,
        report_dir: admitted.report_dir.clone(),
        reports,
    })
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
