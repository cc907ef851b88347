//! Files that hold both code and tests. A graft has the code of one version, and the tests of the other.
//!
//! | Module | The tests in it |
//! | --- | --- |
//! | `rust`, `rust_items` | items under `#[cfg(test)]` or `#[test]`, and the examples in documentation |
//! | `manifests` | the runner's tables, keys and scripts |
//! | `pom` | Surefire's and Failsafe's configuration, and the dependencies of tests |
//! | `embedded` | Python's doctests, and Vitest's blocks in source and in Vite's configuration |
//! | `edits` | none: it applies what the others find |

mod edits;
mod embedded;
mod manifests;
mod pom;
mod rust;
mod rust_items;

pub use embedded::{IN_SOURCE, vite_config};
pub use manifests::{cargo_config, may_rewrite_tests};
pub use rust::{declares_for_tests, test_items, tests_in_code};

use crate::command::file_name;

pub const MANIFESTS: [&str; 5] = ["package.json", "pyproject.toml", "setup.cfg", "Cargo.toml", "pom.xml"];

/// What the run shows, and a graft depends on.
pub struct Context<'a> {
    pub typed: &'a [String],
    pub runs_rust_examples: bool,
}

/// `code` itself where the two have the same tests. Nothing if either cannot be read.
pub fn graft(path: &str, code: &str, tests: &str, context: &Context) -> Option<String> {
    match file_name(path) {
        "package.json" => manifests::package(code, tests, context.typed),
        "pyproject.toml" => manifests::pyproject(code, tests),
        "setup.cfg" => Some(manifests::setup_cfg(code, tests)),
        "Cargo.toml" => manifests::cargo(code, tests),
        "pom.xml" => pom::graft(code, tests),
        name if name.ends_with(".rs") => rust::graft(code, tests, context.runs_rust_examples),
        name if name.ends_with(".py") => Some(embedded::doctests(code, tests)),
        _ => embedded::in_source(code, tests),
    }
}

#[cfg(test)]
mod tests {
    use super::{Context, graft};

    /// Each row has a file, its new version, its old one, and what the graft must and must not hold.
    #[test]
    fn a_graft_has_the_new_code_and_the_old_tests() {
        let surefire = "<plugin><artifactId>maven-surefire-plugin</artifactId>OLD</plugin>";
        for (name, code, tests) in [
            (
                "a.rs",
                "fn f() { KEPT }\n#[cfg(test)]\nmod t { GONE '}' }",
                "fn f() {}\n/// a\n#[cfg(all(test, unix))]\nmod t { OLD }",
            ),
            (
                "a.rs",
                "impl A { fn KEPT() {} #[cfg(test)] fn GONE() {} }",
                "impl A { #[cfg(test)] const OLD: A = A { a }; }",
            ),
            (
                "a.rs",
                "#[cfg(not(test))] fn KEPT() {}\n#[tokio::test] async fn GONE() {}",
                "proptest! { #[test] fn OLD() {} }",
            ),
            (
                "a.rs",
                "/// ```\n/// GONE\n/// ```\npub fn f(KEPT: u8) {}",
                "/// ```\n/// OLD\n/// ```\npub fn f() {}",
            ),
            (
                "a.py",
                "def f(KEPT):\n    '''\n    >>> GONE\n    '''\n",
                "def f():\n    '''\n    >>> OLD\n    '''\n",
            ),
            ("a.ts", "KEPT\nif (import.meta.vitest) {\n  GONE('}')\n}\n", "if (import.meta.vitest) { OLD }"),
            (
                "package.json",
                r#"{"dependencies":{"KEPT":"2"},"jest":{"GONE":1},"scripts":{"pretest":"GONE"}}"#,
                r#"{"scripts":{"test":"OLD"}}"#,
            ),
            (
                "pyproject.toml",
                "[project]\nname='KEPT'\n[tool.pytest.ini_options]\nGONE=1",
                "[tool.pytest]\nOLD=1",
            ),
            ("setup.cfg", "[metadata]\nKEPT\n[tool:pytest]\nGONE", "[tool:pytest]\r\nOLD\r\n[metadata]"),
            ("Cargo.toml", "[dependencies]\nKEPT='2'\n[[test]]\nname='GONE'", "[dev-dependencies]\nOLD='1'"),
            (
                "Cargo.toml",
                "[workspace.dependencies]\nKEPT='2'",
                "[workspace.dependencies]\nKEPT='1'\nOLD='1'",
            ),
            (
                "pom.xml",
                "<project><properties><a>KEPT</a></properties></project>",
                "<project><properties><v>OLD</v><w>GONE</w></properties><dependencies><dependency><artifactId>x</artifactId>\
                 <scope>test</scope></dependency></dependencies><dependencyManagement><dependencies><dependency>\
                 <artifactId>x</artifactId><version>${v}</version></dependency></dependencies></dependencyManagement></project>",
            ),
            (
                "pom.xml",
                "<project><properties><a>KEPT</a><skipTests>GONE</skipTests></properties></project>",
                &format!("<project><build><plugins>{surefire}</plugins></build></project>"),
            ),
        ] {
            let context = Context { typed: &[], runs_rust_examples: true };
            let made = graft(name, code, tests, &context).unwrap();
            assert!(made.contains("KEPT") && made.contains("OLD") && !made.contains("GONE"), "{made}");
            assert!(!made.contains("not(test)"));
            assert_eq!(graft(name, code, code, &context).unwrap(), code);
            for end in (0..code.len()).filter(|end| code.is_char_boundary(*end)) {
                graft(name, &code[..end], tests, &context);
                graft(name, tests, &code[end..], &context);
            }
        }
    }
}
