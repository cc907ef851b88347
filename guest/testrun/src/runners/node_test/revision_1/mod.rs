//! What the first revision derived.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args},
    families::node,
};

pub fn derive(derived: &mut Derivation) -> Answer<()> {
    let reporter = node::revision_1::reporter(derived, "node-test.cjs", include_str!("node-test.cjs"));
    let mark = derived.file("node-test-file.cjs", include_str!("node-test-file.cjs"));
    let mut arguments = args([
        &format!("--require={mark}"),
        "--test",
        &format!("--test-reporter={}", file_url(&reporter)),
        "--test-reporter-destination=stderr",
        "--test-reporter=spec",
        "--test-reporter-destination=stdout",
    ]);
    arguments.extend(derived.request.selectors.clone());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

/// Node imports a reporter, and so reads its path as a URL.
fn file_url(path: &str) -> String {
    format!("file://{}", path.replace('%', "%25").replace('#', "%23").replace('?', "%3F"))
}
