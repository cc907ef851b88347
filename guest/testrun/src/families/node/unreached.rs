//! Pinned files that look as if they held tests. The reporters excuse those that the configuration leaves out, and
//! those of other runners; here go the ones whose names tell.

use std::{collections::HashSet, path::Path};

use probate_protocol::testrun::plan::fits;

use crate::{command::file_name, derivation::Derivation, findings::Findings, run::Run};

const ENDINGS: [&str; 8] = ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"];
/// The last is for a slip such as `cart.tset.js`.
const STEMS: [&str; 6] = ["*test*", "*Test*", "*spec*", "*Spec*", "*check*", "*.t*"];
const CALLS: [&str; 7] = ["it", "test", "describe", "suite", "await test", "Deno.test", "; test"];
/// Words in a path that say that the file is data, or output.
const DATA: &str = "fixture fixtures testdata mocks snapshots example examples sample samples demo demos template \
                    templates vendor third docs bench benchmark benchmarks dist build coverage d";
/// Those that say that it belongs to a suite with a command of its own.
const SUITES: &str = "e2e cy cypress playwright browser karma integration smoke manual";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

fn is_typescript(name: &str) -> bool {
    name.ends_with("ts") || name.ends_with("tsx")
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric())
}

pub fn derive(derived: &mut Derivation) {
    let names: Vec<String> =
        STEMS.iter().flat_map(|stem| ENDINGS.map(|ending| format!("{stem}.{ending}"))).collect();
    let calls =
        CALLS.iter().flat_map(|call| ["('", "(\"", "(`", ".each("].map(|rest| format!("{call}{rest}")));
    let (holds, starts): (Vec<String>, Vec<String>) = calls.partition(|call| call.starts_with(';'));
    let [patterns, starts, holds] =
        [&names, &starts, &holds].map(|list| list.iter().map(String::as_str).collect::<Vec<_>>());
    derived.mark_tests(&patterns, &starts, &holds);

    let pinned = || derived.request.input_files.keys();
    let is_script = |name: &&String| name.rsplit('.').next().is_some_and(|ending| ENDINGS.contains(&ending));
    let candidates: Vec<_> =
        pinned().filter(is_script).filter(|name| patterns.iter().any(|it| fits(it, name))).collect();
    let folders = pinned()
        .filter(|name| file_name(name) == "package.json")
        .filter_map(|name| Path::new(name).parent()?.to_str());
    let is_aside = |word: &str| is_among(DATA, word) || is_among(SUITES, word) || word.starts_with("test");
    let packages: Vec<_> = folders.filter(|folder| !words(folder).any(is_aside)).collect();
    let given: Vec<_> = derived.request.arguments.iter().chain(&derived.request.selectors).collect();
    let facts = serde_json::json!({"candidates": candidates, "packages": packages, "given": given});
    derived.file("pinned.json", facts.to_string());
}

pub fn excuse(run: &Run, findings: &mut Findings) {
    let tested = findings.tests.iter().filter_map(|test| test.file.as_ref());
    let tested: HashSet<&String> = tested.chain(findings.units.keys()).collect();
    let tested: Vec<String> = tested.into_iter().map(|path| run.name_of(path)).collect();
    let entered: HashSet<&Path> = tested.iter().flat_map(|name| Path::new(name).ancestors()).collect();
    let in_use: HashSet<&str> = tested.iter().flat_map(|name| words(name)).collect();
    let compiled = tested.iter().filter(|name| !is_typescript(name));
    let stems: HashSet<_> = compiled.filter_map(|name| Path::new(name).file_stem()).collect();
    // Paths may be all that kept the run from another suite or package, and then it must not look whole.
    let has_paths = findings.chose_files || !run.plan.request.selectors.is_empty();
    let is_aside = |word: &str| is_among(DATA, word) || !has_paths && is_among(SUITES, word);
    let pins = &run.plan.request.input_files;
    let is_other_package = |folder: &Path| {
        !entered.contains(folder)
            && folder.join("package.json").to_str().is_some_and(|name| pins.contains_key(name))
    };
    let is_excused = |name: &&String| {
        let path = Path::new(name);
        // The tests ran from what it was compiled to.
        let is_compiled = is_typescript(name) && path.file_stem().is_some_and(|it| stems.contains(it));
        is_compiled
            || words(name).any(|word| is_aside(word) && !in_use.contains(word))
            || !has_paths && path.ancestors().any(is_other_package)
    };
    findings.excused.extend(run.execution.marked.keys().filter(is_excused).cloned());
}
