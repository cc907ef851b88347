//! The places that the operator opens to a confined run, beside those that its profile needs.

use std::path::Path;

use probate_protocol::testrun::{Answer, request::Tool};

use crate::{command::file_name, derivation::Derivation, refusal, request::tidy};

pub fn derive(derived: &mut Derivation, executable: &Tool) -> Answer<()> {
    let request = derived.request;
    for given in request.writes.iter().filter(|_| request.confine) {
        let refuse = |why: &str| refusal("writes", format_args!("{given:?} {why}"));
        if given.contains(['*', '\0']) || given.split('/').any(|part| part == "..") {
            return Err(refuse("must name one file or folder, without `*` or `..`, for a confined run"));
        }
        let path = Path::new(&request.root).join(tidy(given));
        let programs = request.tools.values().chain([executable]).map(|tool| &tool.executable);
        let mut guarded = [&request.root, &request.report_dir]
            .into_iter()
            .chain(programs)
            .chain(request.outside_files.keys())
            .chain(&request.config)
            .chain(request.input_files.keys());
        if let Some(held) = guarded.find(|it| Path::new(&request.root).join(it).starts_with(&path)) {
            return Err(refuse(&format!("holds {held}, which a confined run must not change")));
        }
        let invocation = &mut derived.invocation;
        let (list, name) = match path.strip_prefix(&request.root) {
            Ok(name) => (&mut invocation.writes_in_root, name.display().to_string()),
            Err(_) => (&mut invocation.writes_outside, path.display().to_string()),
        };
        // This matters only for a place that does not exist yet.
        let is_folder = given.ends_with('/') || !file_name(&name).trim_start_matches('.').contains('.');
        invocation.build_folders.extend(is_folder.then(|| name.clone()));
        list.push(name);
    }
    Ok(())
}
