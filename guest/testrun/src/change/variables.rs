//! Whose a changed `.env` is, by who names the variables that differ.

use std::collections::{BTreeSet, HashSet};

use probate_protocol::testrun::{Answer, comparison::Role};

use super::{
    changed::Changed,
    conventions::{is_beside_the_code, is_source},
    git::{self, Checkout},
    host::Host,
};

/// Such a variable steers a runner or its interpreter, whoever else reads it.
const STEERING: [&str; 7] = ["NODE_", "PYTHON", "PYTEST", "JEST", "VITEST", "MOCHA", "LD_"];

pub fn role(
    host: &mut Host,
    checkout: &Checkout,
    file: &Changed,
    is_test: impl Fn(&str) -> bool,
) -> Answer<Role> {
    let Some((base, head)) = file.texts() else { return Ok(Role::Setting) };
    let [base, head] = [base, head].map(|text| {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        lines.filter(|it| !it.is_empty() && !it.starts_with('#')).collect::<HashSet<_>>()
    });
    let name = |line: &&str| Some(line.trim_start_matches("export ").split_once('=')?.0.trim().to_owned());
    let Some(names) = base.symmetric_difference(&head).map(name).collect::<Option<BTreeSet<_>>>() else {
        return Ok(Role::Setting);
    };
    let names = Vec::from_iter(names);
    let (was, is) =
        (git::mentions(host, &names, Some(&checkout.commit))?, git::mentions(host, &names, None)?);
    let role = |name: &String| {
        let is_code = |path: &str| is_source(path) && !is_test(path) && !is_beside_the_code(path);
        let by_tests = was.iter().any(|(word, path)| word == name && is_test(path));
        let by_code = was.iter().chain(&is).any(|(word, path)| word == name && is_code(path));
        match (by_code, by_tests) {
            (true, false) if !STEERING.iter().any(|it| name.starts_with(it)) => Role::Code,
            (false, true) => Role::Tests,
            _ => Role::Setting,
        }
    };
    Ok(names
        .iter()
        .map(role)
        .reduce(|all, it| if all == it { it } else { Role::Setting })
        .unwrap_or(Role::Code))
}
