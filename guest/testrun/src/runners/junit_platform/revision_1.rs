//! The invocation of the first release, which must be derived byte for byte.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args},
    families::jvm::{self, console, direct::Layout},
};

pub fn derive(derived: &mut Derivation) -> Answer<()> {
    let jar = console::jar(derived)?;
    let mut own = jvm::reporter(derived)?;
    own.push(derived.file("Console.java", include_str!("revision_1/Console.java")));
    console::register_listener(derived);
    let (classes, layout) = (derived.path("classes"), Layout::of_request(derived, Some(jar)));

    let list = layout.list_sources(derived, &own);
    let mut compile = jvm::options(derived);
    compile.extend(args(["-XX:TieredStopAtLevel=1", "--module=jdk.compiler/com.sun.tools.javac.Main"]));
    compile.extend(args(["-g", "-encoding", "UTF-8", "-d", &classes, "-sourcepath", &classes]));
    compile.extend([format!("--class-path={}", layout.libraries.join(":")), list]);
    derived.phase("build", Output::Plain, compile);

    let mut test = jvm::options(derived);
    test.extend([
        format!("-Dprobate.reports={}", derived.path("reports")),
        format!("-Dprobate.sources={}", layout.folders.join(":")),
        format!("--class-path={classes}:{}:{}", derived.path("profile"), layout.entries.join(":")),
    ]);
    test.extend(args(["-ea", "probate.Console"]));
    test.extend(console::selection(derived.request, &layout, derived.revision));
    derived.phase("test", Output::Plain, test);
    Ok(())
}
