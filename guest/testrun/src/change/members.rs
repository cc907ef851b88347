//! A crate or a Maven module in a folder of tests. The workspace's manifest names it, so every tree needs the two to agree.

use probate_protocol::testrun::comparison::Change;

use super::{
    changed::Changed,
    host::{Host, beneath, join, parent, upwards},
};
use crate::command::file_name;

/// Whether it is the manifest of one that the change's workspace names.
pub fn is_manifest(host: &mut Host, path: &str) -> bool {
    let (folder, name) = (parent(path), file_name(path));
    let names_it = |above: &str| {
        let Some(text) = host.read(&host.in_checkout(&join(above, name))) else { return false };
        let (text, own) = (String::from_utf8_lossy(&text), beneath(above, folder).unwrap_or(folder));
        let any = join(parent(own), "*");
        let is_listed = |line: &str| {
            !line.contains("path")
                && [own, &any].iter().any(|it| line.split(['"', '\'']).any(|word| word == *it))
        };
        text.contains(&format!("<module>{own}</module>"))
            || text.contains("[workspace]") && text.lines().any(is_listed)
    };
    matches!(name, "Cargo.toml" | "pom.xml") && upwards(folder).skip(1).any(names_it)
}

/// The folders of the new ones. The base's tests run beside each as the change has it.
pub fn added(host: &mut Host, files: &[Changed]) -> Vec<String> {
    let new = files.iter().map(|it| &it.file).filter(|it| it.change == Change::Added);
    let in_tests = new.filter(|it| super::conventions::is_test(&it.path));
    in_tests.filter(|it| is_manifest(host, &it.path)).map(|it| parent(&it.path).into()).collect()
}
