//! Reads a run back from its folder, and says whether a stored one is of the base.

use probate_protocol::{
    Sha256,
    testrun::{
        Answer,
        command::kept,
        execution::{Content, Execution},
    },
};
use serde::Deserialize;

use super::{
    changed::Changed,
    git::Checkout,
    host::{Host, beneath, join, parent},
    seen::Seen,
};
use crate::{
    command::file_name,
    rejudge::{self, Stamp},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    plan_sha256: Sha256,
    execution: Execution,
}

pub struct Evidence {
    pub seen: Seen,
    pub receipt_sha256: Sha256,
    /// By their names in its folder.
    pub files: Vec<(String, Vec<u8>)>,
}

impl Evidence {
    /// It is judged again, unless the receipt is all that there is.
    pub fn read(host: &mut Host, path: &str) -> Answer<Self> {
        let bytes = host.read(path).ok_or("is not there")?;
        let (mut seen, receipt_sha256) = (Seen::of_receipt(&bytes)?, Sha256::of(&bytes));
        let mut files = Vec::new();
        if let Some(text) =
            host.read(&join(parent(path), kept::PLAN)).filter(|_| file_name(path) == kept::RECEIPT)
        {
            let Receipt { plan_sha256, execution } =
                serde_json::from_slice(&bytes).map_err(|error| error.to_string())?;
            let (plan, digest) = rejudge::read_plan(&text)?;
            let mut reports = Vec::new();
            for report in &execution.reports {
                let (Content::Sha256(digest), name) = (&report.content, join(kept::REPORTS, &report.name))
                else {
                    continue;
                };
                let found = host.read(&join(parent(path), &name)).filter(|it| Sha256::of(it) == *digest);
                reports.push(found.ok_or_else(|| format!("does not have its report {}", report.name))?);
                files.push((name, Vec::new()));
            }
            let rejudged = rejudge::run(
                &plan,
                Stamp { plan: digest, judge: host.order.judge },
                &execution,
                &reports,
                "",
            )?;
            let read = |bytes| serde_json::from_slice(bytes).unwrap_or_default();
            let is_same = rejudged.receipt == bytes
                || rejudge::differences_in_meaning(read(&bytes), read(&rejudged.receipt)).is_empty();
            if digest != plan_sha256 || !is_same {
                return Err("does not follow from its plan and its reports".into());
            }
            files.iter_mut().zip(reports).for_each(|(file, report)| file.1 = report);
            files.push((kept::PLAN.into(), text));
            seen = Seen::of_run(plan, rejudged)?;
        }
        files.push((kept::RECEIPT.into(), bytes));
        Ok(Self { seen, receipt_sha256, files })
    }

    /// Why it cannot stand in for a run of the base.
    pub fn misfit(
        &self,
        checkout: &Checkout,
        folder: &str,
        files: &[Changed],
        head: &Seen,
        command: &[String],
    ) -> Option<String> {
        let seen = &self.seen;
        let is_of_commit = |strictly: bool| {
            seen.commit.as_ref().is_some_and(|it| it.id == checkout.commit && !(strictly && it.tree_differs))
        };
        if seen.verdict != "PASSED" {
            return Some(format!("is {}", seen.verdict));
        }
        if seen.command.as_deref() != Some(command)
            || seen.runner != head.runner
            || seen.observation.shard.is_some()
        {
            return Some("is of another command, or of a shard".into());
        }
        let (Some(stored), Some(own)) = (&seen.request, &head.request) else {
            let is_alike = seen.observation.narrowed == head.observation.narrowed
                && seen.execution.resolved_root.ends_with(folder);
            return (!is_of_commit(true) || !is_alike)
                .then(|| "has no plan beside it, and is not of a clean checkout of the base".into());
        };
        let mut expected = own.input_files.clone();
        for (name, file) in files.iter().filter_map(|it| Some((beneath(folder, &it.file.path)?, &it.file))) {
            match file.base {
                Some(digest) => expected.insert(name.into(), digest),
                None => expected.remove(name),
            };
        }
        let unlike = expected
            .keys()
            .chain(stored.input_files.keys())
            .find(|it| expected.get(*it) != stored.input_files.get(*it));
        match unlike {
            Some(name) => Some(format!("is not of the base's tree: they differ in {name}")),
            // What lies above the folder is not pinned.
            None if !folder.is_empty() && !is_of_commit(false) => Some("is of another commit".into()),
            None => (stored.environment != own.environment)
                .then(|| "had other variables that steer the runner".into()),
        }
    }
}
