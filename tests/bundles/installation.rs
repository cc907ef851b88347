//! What is vetted is what gets installed: what `pack` leaves out is listed, and what would act otherwise is pointed out.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{MANIFEST, Scratch, sha256, wheel};

const PACK: &str = "pack m-1-py3-none-any.whl --out bundle";

fn with_files(files: &[(&str, &str)]) -> Scratch {
    wheel(&format!("[z.writestr(*file) for file in {files:?}]"))
}

fn digest(scratch: &Scratch, bundle: &str) -> String {
    scratch.probate(&format!("inspect {bundle} --json")).exits(0).json()["bundle_digest"]
        .as_str()
        .unwrap()
        .into()
}

/// As `kind path`. `pack`, `inspect` and `check` must agree on them, and pass.
fn notices(scratch: &Scratch) -> Vec<String> {
    let packed = scratch.probate(PACK).exits(0);
    let notices = scratch.check("").exits(0).json()["notices"].take();
    assert_eq!(notices, scratch.probate("inspect bundle --json").json()["notices"]);
    let notices = notices.as_array().map_or(&[][..], Vec::as_slice);
    assert_eq!(packed.stderr.lines().filter(|line| line.starts_with("notice")).count(), notices.len());
    notices
        .iter()
        .map(|it| format!("{} {}", it["kind"].as_str().unwrap(), it["path"].as_str().unwrap()))
        .collect()
}

#[test]
fn wheels_that_differ_in_any_file_get_different_digests() {
    let names = [
        "m/_c.so",
        "m/x.pyc",
        "m/__pycache__/x.py",
        "m-1.data/scripts/run",
        "m-1.data/headers/m.h",
        "m.libs/a.so.1",
        "m/x.py~",
    ];
    let mut digests = HashSet::new();
    for changed in names.iter().chain([&""]) {
        let scratch = with_files(&names.map(|name| (name, if name == *changed { "new" } else { "old" })));
        scratch.probate(PACK).exits(0);
        assert!(digests.insert(digest(&scratch, "bundle")), "{changed}");
    }
}

#[test]
fn of_two_entries_with_one_name_the_last_is_packed_as_it_is_installed() {
    let scratch = with_files(&[("m/__init__.py", "def ok(): return False")]);
    scratch.probate(PACK).exits(0);
    scratch.check("").gives("failed");
}

#[test]
fn a_source_with_nothing_left_out_has_the_digest_that_the_first_release_gave_it() {
    const RELEASED: &str = "5b1178f32f6e33d8e79c22e41f7d01320163f5769c6aea1f6f8dd1a420d5781d";
    let scratch = wheel("pass");
    scratch.probate(PACK).exits(0).says(RELEASED);
    scratch.check("").exits(0).omits("left_out").omits("notices");

    // Nor does it change as the package is used.
    scratch.write("m/__init__.py", "def ok(): return True");
    ["m/.DS_Store", "m/__init__.py~", "m/.mypy_cache/a.json"].iter().for_each(|name| scratch.write(name, ""));
    let compile = |mode| {
        scratch.python(&format!("import py_compile as c; c.compile('m/__init__.py', invalidation_mode=c.PycInvalidationMode.{mode})"))
    };
    compile("TIMESTAMP");
    scratch.probate("pack m --out used").exits(0).says(RELEASED).says("passed over");
    compile("UNCHECKED_HASH");
    scratch.probate("pack m --out planted").exits(0).omits(RELEASED).says("in place of m/__init__.py");
}

#[test]
fn what_was_left_out_is_in_the_manifest_the_inspection_and_every_record() {
    let scratch = with_files(&[("m/_c.so", "elf"), ("m-1.data/scripts/run", "#!")]);
    scratch.probate(PACK).exits(0).says(&sha256("elf"));
    let expected = json!([
        { "path": "m-1.data/scripts/run", "kind": "script", "sha256": sha256("#!") },
        { "path": "m/_c.so", "kind": "native", "sha256": sha256("elf") },
    ]);
    scratch.probate("inspect bundle").exits(0).says("m/_c.so").says(&sha256("elf"));
    scratch.probate("check bundle --suite suite.toml --out out").exits(0).says("1 native file: m/_c.so");
    let mut documents: Vec<Value> =
        scratch.files("out").iter().map(|name| scratch.json(&format!("out/{name}"))).collect();
    documents.extend([scratch.json(MANIFEST), scratch.probate("inspect bundle --json").json()]);
    documents.push(scratch.probate("validate-bundle --input bundle --out other --card").json());
    assert_eq!(documents.iter().map(|it| &it["left_out"]).collect::<Vec<_>>(), [&expected; 7]);
    scratch.probate("verify out/s_sign_off.json --bundle bundle --suite suite.toml").exits(0);

    scratch.edit_manifest(|manifest| manifest["left_out"][0]["kind"] = "harmless".into());
    scratch.check("").finds("PROBATE_MANIFEST_INVALID");
}

#[test]
fn a_secret_in_a_name_that_was_left_out_reaches_no_record() {
    let scratch = with_files(&[("m/hunter2.so", "")]);
    scratch.write("suite.toml", scratch.read("suite.toml") + "[requires]\nforbidden = ['hunter[0-9]']");
    scratch.probate(PACK).exits(0);
    scratch.check("--out out").exits(1);
    assert!(
        scratch.files("out").iter().all(|name| !scratch.read(&format!("out/{name}")).contains("hunter2"))
    );
}

#[test]
fn what_cpython_would_load_first_or_run_at_its_start_is_pointed_out() {
    let pointed_out = [
        "runs_at_startup hook.pth",
        "runs_at_startup sitecustomize.py",
        "replaces_source m-1.data/data/lib/python3.14/site-packages/m/a.py",
        "replaces_source m/__init__.abi3.so",
        "replaces_source m/__pycache__/a.cpython-314.pyc",
        "replaces_source m/a.cp314-win_amd64.pyd",
        "replaces_source m/a.cpython-314-x86_64-linux-gnu.so",
        "replaces_source m/a.so",
        "replaces_source m/a/__init__.pyc",
    ];
    let harmless =
        ["m/a.py", "m/a.pyc", "m/a.so.1", "m/a.dll", "m/_a.so", "m/weights.pth", "m/p/__init__.py", "m/p.so"];
    let names = pointed_out.iter().map(|it| it.split_once(' ').unwrap().1).chain(harmless);
    assert_eq!(notices(&with_files(&names.map(|name| (name, "")).collect::<Vec<_>>())), pointed_out);
}

#[test]
fn a_false_hash_in_record_is_pointed_out() {
    let scratch = wheel(
        "import base64, csv, hashlib, io; rows = []\n    \
         for name, kind, hashed in [('m/true,\"x\"', 'sha256', b'1'), ('m/false', 'sha256', b'2'), ('m/long', 'sha512', b'1'), \
         ('m/longer', 'sha512', b'2'), ('m/c.so', 'sha256', b'2'), ('m-1.data/purelib/lib', 'sha256', b'2'), \
         ('m-1.data/scripts/run', 'sha256', b'1'), ('m/weak', 'md5', b'1')]:\n        \
         z.writestr(name, '1'); rows.append([name, kind + '=' + base64.urlsafe_b64encode(hashlib.new(kind, hashed).digest()).decode().rstrip('='), 1])\n    \
         text = io.StringIO(); csv.writer(text).writerows(rows); z.writestr('m-1.dist-info/RECORD', text.getvalue())",
    );
    let expected = [
        "false_record_hash lib",
        "false_record_hash m/c.so",
        "false_record_hash m/false",
        "false_record_hash m/longer",
        "unchecked_record_hash m/weak",
    ];
    assert_eq!(notices(&scratch), expected);

    scratch.python("import zipfile; zipfile.ZipFile('m-1-py3-none-any.whl').extractall('site')");
    scratch
        .probate("pack site/m --out installed")
        .exits(0)
        .says("m/false: its hash in RECORD is false")
        .omits("m/true");
}

#[test]
fn bytecode_that_is_added_to_a_bundle_is_pointed_out_unless_it_is_an_ordinary_cache() {
    let scratch = wheel("pass");
    scratch.probate(PACK).exits(0);
    let flags = format!("--expect-digest {}", digest(&scratch, "bundle"));
    let compile = |mode| {
        scratch.python(&format!(
            "import py_compile as c; c.compile('bundle/source_modules/m/__init__.py', invalidation_mode=c.PycInvalidationMode.{mode})"
        ))
    };
    compile("TIMESTAMP");
    scratch.check(&flags).exits(0).omits("notices");
    compile("UNCHECKED_HASH");
    scratch.check(&flags).exits(0).says("replaces_source");
    scratch.probate("inspect bundle").exits(0).says("in place of m/__init__.py");
}
