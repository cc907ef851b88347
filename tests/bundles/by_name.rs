//! `pack` of an installed distribution, and what `init` makes of a package with dependencies and re-exports.

use std::{fs, process::Command};

use crate::support::{MANIFEST, Scratch, checkers};

const SITE: &str = "env/lib/python3.12/site-packages";

fn install(scratch: &Scratch, folder: &str, metadata: &str, files: &[(&str, &str)]) {
    let own = [("METADATA", metadata), ("INSTALLER", "pip")]
        .map(|(name, text)| (format!("{folder}.dist-info/{name}"), text));
    let files: Vec<_> = files.iter().map(|(path, text)| (path.to_string(), *text)).chain(own).collect();
    files.iter().for_each(|(path, text)| scratch.write(&format!("{SITE}/{path}"), text));
    let record: String = files.iter().map(|(path, _)| format!("{path},,\n")).collect();
    scratch.write(
        &format!("{SITE}/{folder}.dist-info/RECORD"),
        record + "../../../bin/tool,,\ngone/__pycache__/a.pyc,,\n",
    );
}

fn environment() -> Scratch {
    let scratch = Scratch::new();
    let metadata = "Name: Zip.Check\nProvides-Extra: Fast\nRequires-Dist: aid (>=1)\n\
        Requires-Dist: old; python_version < \"3.9\"\nRequires-Dist: win ; sys_platform == 'win32' and python_version >= '3'\n\
        Requires-Dist: fast; (os_name == 'nt' or\n  python_version >= '3.10') and extra == 'fast'\nRequires-Dist: absent\n\n\
        Requires-Dist: old\n\n>>> import zips\n\nThen:\n\n>>> zips.is_zip('12345')\nTrue\n";
    let core = "import aid\ndef check(text): return aid.digits(text)\ndef internal(): pass\n\
        class Zip:\n    def __init__(self, text: str): self.text = text";
    let files = [
        ("zips/__init__.py", "from ._core import check as is_zip, Zip\nfrom .more import *"),
        ("zips/_core.py", core),
        ("zips/more.py", "__all__ = ['area']\ndef area(text): return text[:1]\ndef unlisted(): pass"),
    ];
    install(&scratch, "zip_check-1.0", metadata, &files);
    let aid = [("aid/__init__.py", "def digits(text): return text.isdigit()"), ("aid/quick.so", "")];
    install(&scratch, "aid-2.0", "Requires-Dist: Zip-Check\n", &aid);
    ["old", "win", "fast"]
        .iter()
        .for_each(|it| install(&scratch, &format!("{it}-1"), "", &[(&format!("{it}.py"), "")]));
    scratch.write("env/pyvenv.cfg", "");
    scratch
}

fn top_level(scratch: &Scratch, bundle: &str) -> String {
    let files = scratch.files(&format!("{bundle}/source_modules"));
    let mut names: Vec<_> =
        files.iter().map(|it| it.split('/').next().unwrap()).filter(|it| !it.ends_with("-info")).collect();
    names.dedup();
    names.join(" ")
}

#[test]
fn a_name_brings_what_the_distribution_needs_on_the_subjects_python() {
    let scratch = environment();
    scratch.probate("pack ZIP-check --from env --out bundle").exits(0).says("aid 2.0").says("absent: needed");
    assert_eq!(top_level(&scratch, "bundle"), "aid zips");
    assert_eq!(scratch.json(MANIFEST)["left_out"][0]["path"], "aid/quick.so");
    assert!(!scratch.files("bundle").iter().any(|it| it.ends_with("INSTALLER") || it.ends_with("RECORD")));
    scratch.probate(&format!("pack zip_check[fast]==1.0.0 --from {SITE} --out extra")).exits(0);
    assert_eq!(top_level(&scratch, "extra"), "aid fast.py zips");

    let mut pack = Command::new(env!("CARGO_BIN_EXE_probate"));
    scratch
        .run(
            pack.args(["pack", "zip.check", "--out", "found"])
                .env("VIRTUAL_ENV", "env")
                .env_remove("PYTHONPATH"),
        )
        .exits(0);
    assert_eq!(scratch.read("found/source_module_manifest.json"), scratch.read(MANIFEST));
}

#[test]
fn what_cannot_be_packed_by_name_is_refused_with_its_cause() {
    let scratch = environment();
    let pack = |name: &str| scratch.probate(&format!("pack {name} --from env --out bundle"));
    pack("other").exits(2).says("is not installed in");
    pack("zips").exits(2).says("name its distribution, zip-check");
    pack("aid==2.0rc1").exits(2).says("version 2.0");
    pack("aid==3").exits(2).says("version 2.0");
    pack("aid[more]").exits(2).says("no extra");
    pack("aid>1").exits(2).says("NAME==VERSION");
    fs::remove_file(scratch.path(&format!("{SITE}/old.py"))).unwrap();
    pack("old").exits(1).says("old.py: is in the RECORD of old");
    scratch.write(&format!("{SITE}/win-1.dist-info/direct_url.json"), r#"{"dir_info": {"editable": true}}"#);
    pack("win").exits(2).says("editable");
    install(&scratch, "fast-2", "", &[]);
    pack("fast").exits(2).says("both installed");
    scratch.write("a.py", "");
    pack("a.py").exits(2).says("--from would not be used");
    assert!(!scratch.path("bundle").exists());
}

#[test]
fn a_draft_is_for_the_main_package_and_calls_what_that_offers() {
    let scratch = environment();
    scratch.probate("pack zip-check --from env --out bundle").exits(0);
    let draft = scratch
        .probate("init bundle")
        .exits(0)
        .says("dependencies: aid")
        .omits("digits")
        .omits("_core")
        .omits("internal");
    let draft = draft.says("id = \"zips\"\nmodule = \"zips\"").says("id = \"area\"\ncall = \"area\"");
    let draft = draft
        .says("module = \"zips.more\"\ncall = \"unlisted\"")
        .says("call = \"Zip\"\nargs = [{ \"$todo\" = \"text: str\" }]");
    draft.says("call = \"is_zip\"");
    scratch.probate("record bundle --out suite.toml").exits(0);
    assert!(scratch.read("suite.toml").contains("args = [\"12345\"]\nexpect = [{ equals = true }]"));
    scratch.check("").exits(0);
    scratch.probate("init bundle --module aid").exits(0).says("digits");

    // With no word from the manifest, a dependency is a package that another imports.
    scratch.probate(&format!("pack {SITE}/aid {SITE}/zips --out folders")).exits(0);
    scratch
        .probate("init folders")
        .says("module = \"zips\"\nclaims")
        .says("call = \"is_zip\"")
        .omits("digits");
}

#[test]
fn a_published_package_goes_from_its_name_to_a_check_in_three_commands() {
    let scratch = Scratch::new();
    let mut pack = Command::new(env!("CARGO_BIN_EXE_probate"));
    scratch.run(pack.args(["pack", "isodate", "--out", "bundle", "--from"]).arg(checkers())).exits(0);
    scratch.probate("record bundle --out suite.toml").exits(0);
    assert!(scratch.check("").exits(0).probes().len() >= 5);
}

#[test]
fn an_example_with_an_argument_that_no_suite_can_write_is_left_out() {
    let source =
        "def f(x):\n    '''\n    >>> f(1)\n    1\n    >>> f(...)\n    1\n    >>> f([1j])\n    1\n    '''";
    Scratch::with(&[("m.py", source)], &[""])
        .probate("init bundle")
        .exits(0)
        .says("1 probe from")
        .says("2 examples");
}

#[test]
fn the_environment_that_holds_probate_is_searched() {
    let scratch = environment();
    fs::create_dir(scratch.path("env/bin")).unwrap();
    scratch.run(Command::new("cp").args([env!("CARGO_BIN_EXE_probate"), "env/bin/probate"])).exits(0);
    let pack = |program: std::path::PathBuf| {
        let mut command = Command::new(program);
        scratch
            .run(command.args(["pack", "old", "--out", "bundle"]).env_remove("VIRTUAL_ENV").env("PATH", ""))
    };
    pack(env!("CARGO_BIN_EXE_probate").into()).exits(2);
    pack(scratch.path("env/bin/probate")).exits(0);
}
