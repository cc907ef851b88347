//! `probate test request` drafts a request. It only suggests programs: the operator chooses them at `plan`.

use std::{fs, path::PathBuf};

use probate_protocol::testrun::request::{Request, Tool};
use probate_sandbox::judge::Judge;
use serde::Serialize;

use super::{compose::compose, shard};
use crate::{
    error::{Code, Error},
    event::Observer,
    files::{paths, write},
    options::TestRequest,
    outcome::Drafted,
};

const REQUEST_START: &str = "{\n  \"runner\": \"";

pub fn draft(options: TestRequest, observer: Observer) -> Result<Drafted, Error> {
    let (mut judge, out) = (Judge::start()?, options.out.clone());
    let durations = shard::durations(&options.typed.durations, None)?;
    let (mut request, executable) = compose(&mut judge, options, observer)?;
    if shard::deal(&mut judge, &mut request, &durations, false)? {
        return Err(Code::InvalidOption.says(format!(
            "to split a {} run its tests must first be listed, and a draft runs nothing; use `probate test --shard`",
            request.runner
        )));
    }
    deliver(request, executable, out)
}

/// Writes the request, and its tools file beside the report folder.
fn deliver(request: Request, executable: Option<Tool>, out: Option<PathBuf>) -> Result<Drafted, Error> {
    let tools =
        (!request.tools.is_empty()).then(|| PathBuf::from(format!("{}.tools.json", request.report_dir)));
    if let Some(path) = &tools {
        let text = json(&request.tools)?;
        let written =
            fs::create_dir_all(paths::folder_of(path)).and_then(|()| write::replace(path, text.as_bytes()));
        written.map_err(Error::writing("the tools file", path))?;
    }
    let text = json(&request)?;
    out.iter().try_for_each(|path| write::over_its_like("--out", path, text.as_bytes(), REQUEST_START))?;
    Ok(Drafted {
        request: text,
        pinned_files: request.input_files.len(),
        report_dir: request.report_dir,
        executable,
        tools,
    })
}

pub fn json(document: &impl Serialize) -> Result<String, Error> {
    Ok(serde_json::to_string_pretty(document).map_err(|error| Error::internal(error.to_string()))? + "\n")
}
