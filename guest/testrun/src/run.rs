//! The evidence of one run: its plan, the sidecar's observations and the reports.

use std::{collections::BTreeMap, path::Path};

use probate_protocol::testrun::{
    execution::{Content, Execution},
    plan::Plan,
};

use super::{findings::Findings, problem::Code};

pub struct Run<'a> {
    pub plan: &'a Plan,
    pub execution: &'a Execution,
    /// The runner's that could be read, by their names in the report folder.
    pub reports: BTreeMap<&'a str, &'a [u8]>,
    /// What the plan's steps printed, by their names.
    pub surveys: BTreeMap<&'a str, &'a [u8]>,
}

impl<'a> Run<'a> {
    pub fn new(plan: &'a Plan, execution: &'a Execution, contents: &'a [Vec<u8>]) -> Self {
        let read = execution.reports.iter().filter(|report| matches!(report.content, Content::Sha256(_)));
        let mut reports: BTreeMap<_, _> =
            read.map(|report| report.name.as_str()).zip(contents.iter().map(Vec::as_slice)).collect();
        let steps = plan.invocation.steps.iter().map(|step| &step.phase);
        let surveys =
            steps.filter_map(|it| Some((it.name.as_str(), reports.remove(&*it.stdout_name())?))).collect();
        Self { plan, execution, reports, surveys }
    }

    /// The standard output of a phase whose output is a report.
    pub fn stream(&self, phase: &str) -> Option<&'a [u8]> {
        let phase = self.plan.invocation.phases.iter().find(|planned| planned.name == phase)?;
        self.reports.get(phase.stdout_name().as_str()).copied()
    }

    /// A file that the runner must have written, by its name in the report folder.
    pub fn report(&self, name: &str, findings: &mut Findings) -> Option<&'a [u8]> {
        let report = self.reports.get(name).copied();
        if report.is_none() {
            findings.problem(Code::ReportMissing, format!("{name} was not written"));
        }
        report
    }

    /// A reported path as the request would name it: relative if it is beneath the root, else absolute.
    pub fn name_of(&self, path: &str) -> String {
        let root = &self.execution.resolved_root;
        let joined = if path.starts_with('/') { path.into() } else { format!("{root}/{path}") };
        let mut parts = Vec::new();
        for part in joined.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        let path = format!("/{}", parts.join("/"));
        let beneath = [root, &self.plan.request.root]
            .into_iter()
            .find_map(|root| Path::new(&path).strip_prefix(root).ok());
        beneath.map_or_else(|| path.clone(), |name| name.display().to_string())
    }

    /// Whether the file that [`Self::name_of`] calls `name` was pinned, or made by this very run.
    pub fn vouches_for(&self, name: &str) -> bool {
        let (request, execution) = (&self.plan.request, self.execution);
        let path = Path::new(&execution.resolved_root).join(name);
        request.input_files.contains_key(name)
            || request.outside_files.contains_key(name)
            || request.config.as_ref().is_some_and(|config| self.name_of(config) == name)
            || path.to_str().is_some_and(|path| execution.link_targets.contains(path))
            || [&request.report_dir, &execution.resolved_report_dir]
                .into_iter()
                .any(|made| path.starts_with(made))
    }
}
