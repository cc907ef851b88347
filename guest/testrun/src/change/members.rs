//! A crate or a Maven module in a folder of tests. The workspace's manifest names it, so every tree needs the two to agree.

use probate_protocol::testrun::{
    comparison::{Change, Role},
    plan::fits,
};

use super::{
    changed::Changed,
    conventions,
    git::Checkout,
    host::{Host, beneath, join, parent, upwards},
    source::{Language, extension, meaning},
};
use crate::command::file_name;

/// One that the change adds. The base's tests run beside it as the change has it.
pub struct Added {
    manifest: String,
    is_of_runner: bool,
    /// The base's tests may load what lies in its folder.
    is_among_tests: bool,
}

impl Added {
    /// Of a new file that is named like a test. Nothing if the base's tests are to run without it.
    pub fn role_of(&self, path: &str) -> Option<Role> {
        beneath(parent(&self.manifest), path)?;
        let is_manifest = path == self.manifest;
        match (self.is_of_runner, self.is_among_tests) {
            (true, true) if is_manifest => Some(Role::Inseparable),
            (true, _) => Some(Role::Code),
            // Another runner's tests may build the workspace, and load nothing of these kinds.
            (false, _) => (is_manifest || extension(path) == "rs").then_some(Role::Code),
        }
    }
}

pub fn added(host: &mut Host, checkout: &Checkout, files: &[Changed], runner: &str) -> Vec<Added> {
    let new = files.iter().map(|it| &it.file).filter(|it| it.change == Change::Added);
    let manifests = new.filter(|it| conventions::is_test(&it.path) && is_named(host, &it.path));
    let member = |path: &String| {
        let folder = format!("{}/", parent(path));
        let has_files =
            checkout.base.range(folder.clone()..).next().is_some_and(|it| it.starts_with(&folder));
        Added {
            manifest: path.clone(),
            is_of_runner: is_read_by(runner, path),
            is_among_tests: has_files || format!("/{folder}").contains("/src/test/"),
        }
    };
    manifests.map(|it| member(&it.path)).collect()
}

/// Whether it is the manifest of one that this runner builds.
pub fn is_manifest(host: &mut Host, path: &str, runner: &str) -> bool {
    is_read_by(runner, path) && is_named(host, path)
}

fn is_read_by(runner: &str, path: &str) -> bool {
    matches!(
        (runner, file_name(path)),
        ("cargo-test" | "nextest", "Cargo.toml") | ("maven-surefire", "pom.xml")
    )
}

/// Whether it is a manifest, and the change's workspace names its folder.
fn is_named(host: &mut Host, path: &str) -> bool {
    let (folder, name) = (parent(path), file_name(path));
    let names_it = |above: &str| {
        let text = host.read(&host.in_checkout(&join(above, name))).unwrap_or_default();
        lists(name, &String::from_utf8_lossy(&text), beneath(above, folder).unwrap_or(folder))
    };
    matches!(name, "Cargo.toml" | "pom.xml") && upwards(folder).skip(1).any(names_it)
}

fn lists(manifest: &str, text: &str, folder: &str) -> bool {
    let is_it = |member: &str| {
        let parts = || member.split('/').filter(|it| !matches!(*it, "" | "." | "pom.xml"));
        parts().count() == folder.split('/').count()
            && parts().zip(folder.split('/')).all(|(a, b)| fits(a, b))
    };
    if manifest == "pom.xml" {
        let text = meaning(text, Language::Markup);
        let text = String::from_utf8_lossy(&text);
        return text
            .split("<module>")
            .skip(1)
            .filter_map(|it| it.split('<').next())
            .map(str::trim)
            .any(is_it);
    }
    let whole: toml::Table = toml::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let members = whole.get("workspace").and_then(|it| it.get("members")?.as_array());
    members.into_iter().flatten().filter_map(|it| it.as_str()).any(is_it)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_workspaces_list_names_a_member() {
        for (manifest, text, is_listed) in [
            ("pom.xml", "<modules><module>\r\n  tests/a/\r\n</module></modules>", true),
            ("pom.xml", "<modules><!--\n<module>tests/a</module> --></modules>", false),
            ("Cargo.toml", "[workspace]\nmembers = ['./tests/a'] # by path", true),
            ("Cargo.toml", "\u{feff}workspace.members = ['tests/*']", true),
            ("Cargo.toml", "[workspace]\nmembers = ['*'] # 'tests/a'", false),
            ("Cargo.toml", "[workspace]\nexclude = ['tests/a']", false),
        ] {
            assert_eq!(super::lists(manifest, text, "tests/a"), is_listed, "{text}");
        }
    }
}
