//! Ginkgo's JSON report: a list of suites, each written when it ends.

use serde::Deserialize;

use crate::findings::State;

/// Go writes an empty list as `null`.
type List<T> = Option<Vec<T>>;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Suite {
    pub suite_path: String,
    pub suite_description: String,
    pub suite_succeeded: bool,
    pub suite_has_programmatic_focus: bool,
    pub special_suite_failure_reasons: List<String>,
    pub pre_run_stats: Counts,
    pub suite_config: Settings,
    pub spec_reports: List<Spec>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Counts {
    pub total_specs: usize,
    pub specs_that_will_run: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Settings {
    focus_strings: List<String>,
    focus_files: List<String>,
    label_filter: String,
    sem_ver_filter: String,
    pub dry_run: bool,
    pub must_pass_repeatedly: usize,
}

impl Settings {
    /// The filters that keep a run to some specs. To skip some by name is no focus.
    pub fn focuses(&self) -> impl Iterator<Item = &String> {
        let lists = self.focus_strings.iter().chain(&self.focus_files).flatten();
        lists.chain([&self.label_filter, &self.sem_ver_filter]).filter(|filter| !filter.is_empty())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Spec {
    container_hierarchy_texts: List<String>,
    leaf_node_text: String,
    pub leaf_node_type: String,
    pub leaf_node_location: Place,
    state: String,
    /// In nanoseconds.
    pub run_time: f64,
    pub num_attempts: usize,
    #[serde(default)]
    pub max_must_pass_repeatedly: usize,
    /// It also holds the reason for a skip.
    pub failure: Option<Failure>,
    #[serde(default)]
    additional_failures: Vec<Additional>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Place {
    #[serde(default)]
    pub file_name: String,
    pub line_number: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Failure {
    message: String,
    #[serde(default)]
    forwarded_panic: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Additional {
    state: String,
    failure: Failure,
}

impl Spec {
    pub fn text(&self) -> String {
        let parts = self.container_hierarchy_texts.iter().flatten().chain([&self.leaf_node_text]);
        parts.map(String::as_str).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }

    pub fn state(&self) -> State {
        match self.state.as_str() {
            "passed" => State::Passed,
            // Ginkgo keeps the skip, though a cleanup fails after it.
            "skipped" if self.additional_failures.iter().any(|it| it.state != "skipped") => State::Failed,
            "skipped" | "pending" => State::Skipped,
            "failed" | "panicked" | "timedout" | "aborted" | "interrupted" => State::Failed,
            _ => State::Unknown,
        }
    }

    /// By a filter, or because the suite had stopped.
    pub fn was_passed_over(&self) -> bool {
        self.state == "skipped" && self.failure.is_none()
    }

    pub fn explanation(&self) -> String {
        let failures = self.failure.iter().chain(self.additional_failures.iter().map(|it| &it.failure));
        let texts = failures.flat_map(|it| [it.message.as_str(), &it.forwarded_panic]);
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }
}
