//! `inspect`: a manifest's verdict with no suite, and what is in the bundle. No bundle code runs.

use probate_common::{
    False, Status,
    wording::{count, labelled, some_of},
};
use probate_protocol::{
    Sha256,
    bundle::{Line, Output, Tone},
};
use probate_python::Module;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    external_imports::{self, ExternalImport, Provider},
    finding::{self, Finding},
    host::Host,
    installation,
    manifest::{Bundle, dotted},
    records::{
        Evidence,
        manifest::{DigestStatus, ManifestRecord},
        unchecked::Unchecked,
    },
    report::{self, Concluded},
};

/// What `inspect --json` prints.
#[derive(Serialize, JsonSchema)]
pub struct Inspection {
    schema_version: &'static str,
    status: Status,
    evidence: Evidence,
    anti_claim: &'static str,
    body_in_receipt: False,
    /// What `--expect-digest` takes.
    bundle_digest: Option<Sha256>,
    source_module_manifest: ManifestRecord,
    python_modules: Vec<PythonModule>,
    /// Those that leave the bundle.
    imports: Vec<ExternalImport>,
    findings: Vec<Finding>,
    #[serde(flatten)]
    unchecked: Unchecked,
}

#[derive(Serialize, JsonSchema)]
struct PythonModule {
    path: String,
    /// As a suite would name it.
    module: String,
    functions: Vec<String>,
}

pub(super) fn run(host: &mut Host, has_root: bool, json: bool) -> Concluded {
    let mut bundle = Bundle::open_input(host, has_root)?;
    bundle.examine(host, &[])?;
    let files: Vec<_> =
        bundle.modules.iter().map(|(path, module)| (bundle.module_name(path), module)).collect();
    let describe = |(path, (names, module)): (&_, &(Vec<&str>, &Module))| PythonModule {
        path: ToString::to_string(path),
        module: dotted(names),
        functions: module.functions().map(|(_, function)| function.dotted.clone()).collect(),
    };
    let inspection = Inspection {
        schema_version: "probate_inspection_v1",
        status: Status::blocked_if(!bundle.findings.is_empty()),
        evidence: Evidence::SourceOnly,
        anti_claim: "Nothing was executed. A pass shows only that the bundle agrees with its own manifest.",
        body_in_receipt: False,
        bundle_digest: bundle.digest(),
        source_module_manifest: bundle.record(),
        python_modules: bundle.modules.keys().zip(&files).map(describe).collect(),
        imports: external_imports::imports(&files),
        findings: bundle.findings.clone(),
        unchecked: bundle.unchecked.clone(),
    };
    let stdout = if json {
        Output::Document(probate_common::json::pretty(&inspection))
    } else {
        Output::Lines(lines(&inspection))
    };
    report::printed(inspection.status.exit(), stdout, Vec::new())
}

fn lines(inspection: &Inspection) -> Vec<Line> {
    let mut lines = Vec::new();
    for row in &inspection.source_module_manifest.modules {
        let (tone, label) = match row.digest_status {
            DigestStatus::Match => (Tone::Good, "match"),
            DigestStatus::Mismatch => (Tone::Bad, "mismatch"),
            DigestStatus::Missing => (Tone::Bad, "missing"),
        };
        let path = row.path.as_deref().unwrap_or("(a row with no usable path)");
        lines.push(labelled(tone, label, path));
        if let Ok(index) = inspection.python_modules.binary_search_by(|module| module.path.as_str().cmp(path))
        {
            let PythonModule { module, functions, .. } = &inspection.python_modules[index];
            lines.push(labelled(
                Tone::Faint,
                "",
                format!("module {module}, {}", count(functions.len(), "function")),
            ));
            lines.extend(
                functions
                    .chunks(4)
                    .map(|names| vec![(Tone::Faint, format!("{:14}{}", "", names.join(", ")))]),
            );
        }
    }
    lines.push(Line::new());
    let standard: Vec<_> = inspection
        .imports
        .iter()
        .filter(|it| it.provider == Provider::Standard)
        .map(|it| &it.module)
        .collect();
    lines.extend((!standard.is_empty()).then(|| labelled(Tone::Faint, "imports", some_of(&standard, 200))));
    lines.extend(external_imports::warnings(&inspection.imports));
    lines.extend(installation::full_lines(&inspection.unchecked));
    lines.extend(finding::lines(&inspection.findings));
    lines.extend(inspection.bundle_digest.map(|digest| labelled(Tone::Faint, "digest", digest.to_string())));
    lines.push(match (inspection.status, inspection.source_module_manifest.module_count) {
        (Status::Pass, 0) => {
            labelled(Tone::Good, "pass", "the manifest lists no file, and the bundle has no source")
        }
        (Status::Pass, rows) => labelled(
            Tone::Good,
            "pass",
            format!("{} as the manifest says; nothing was executed", count(rows, "file")),
        ),
        _ => labelled(Tone::Bad, "blocked", count(inspection.findings.len(), "finding")),
    });
    lines
}
