//! `pack`.

use std::os::unix::fs::symlink;

use crate::support::{MANIFEST, Scratch, returns_true, sha256, suite, wheel};

#[test]
fn sources_keep_their_names_data_and_metadata_and_give_the_same_bytes() {
    let scratch = Scratch::new();
    let source = "import helper, importlib.metadata, importlib.resources\n\
        def ok(): return importlib.resources.files('m').joinpath('data/a.bin').read_bytes() == b'\\0' and importlib.metadata.version('dist') == '1.2'";
    let files = [
        ("site/m/__init__.py", source),
        ("site/m/data/a.bin", "\0"),
        ("site/m/__pycache__/x.pyc", ""),
        ("site/dist-1.2.dist-info/METADATA", "Name: dist\nVersion: 1.2\n"),
        ("site/dist-1.2.dist-info/RECORD", "m/__init__.py,,\n"),
        ("site/unrelated-1.dist-info/RECORD", "other/__init__.py,,\n"),
        ("site/unrelated-1.dist-info/METADATA", ""),
        ("helper.py", "open('/ran', 'r') if False else None"),
    ];
    files.iter().for_each(|(name, text)| scratch.write(name, text));
    scratch.write("suite.toml", suite(&[returns_true("ok")]));
    let first = scratch.probate("pack site/m/ helper.py --out bundle").exits(0);
    assert_eq!(
        scratch.files("bundle/source_modules"),
        ["dist-1.2.dist-info/METADATA", "helper.py", "m/__init__.py", "m/data/a.bin"]
    );
    assert_eq!(scratch.probate("pack helper.py site/m --out again").stdout, first.stdout);
    first.says(scratch.check("").exits(0).json()["digests"]["bundle"].as_str().unwrap());
}

#[test]
fn a_wheel_is_unpacked_and_what_will_not_work_is_named() {
    let scratch = wheel(
        "z.writestr('m/_fast.cpython-311-x86_64-linux-gnu.so', ''); z.writestr('m-1.data/purelib/extra.py', 'import ssl, elsewhere')",
    );
    scratch
        .probate("pack m-1-py3-none-any.whl --out bundle")
        .exits(0)
        .says("m/_fast.cpython")
        .says("elsewhere")
        .says("ssl");
    assert_eq!(scratch.files("bundle/source_modules"), ["extra.py", "m/__init__.py"]);
    scratch.check("").exits(0);
}

#[test]
fn a_hostile_wheel_is_refused_and_leaves_nothing() {
    let wheels = [
        ("z.writestr('../outside.py', '')", "escapes"),
        ("z.writestr('/outside.py', '')", "escapes"),
        ("z.writestr('a\\\\..\\\\..\\\\outside.py', '')", "escapes"),
        (
            "i = zipfile.ZipInfo('m/link'); i.external_attr = 0o120777 << 16; z.writestr(i, '/etc')",
            "is a link",
        ),
        ("z.writestr('m/zeros', bytes(40 << 20))", "--max-file-mib"),
        ("z.writestr('m/zeros', bytes(20 << 20))", "compression bomb"),
        ("z.writestr('m/zeros', bytes(20 << 20)); z.filelist[-1].file_size = 9", "wheel"),
        ("z.writestr('m/__init__.py/a', '')", "both a file and a folder"),
        ("z.writestr('m/old.py', 'print 1')", "does not parse"),
    ];
    for (entries, cause) in wheels {
        let scratch = wheel(entries);
        scratch.probate("pack m-1-py3-none-any.whl --out bundle").exits(1).says(cause);
        assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 2);
    }
}

#[test]
fn pack_overwrites_nothing_and_names_a_wrong_source() {
    let scratch = wheel("pass");
    scratch.write("bundle/mine", "kept");
    scratch.probate("pack m-1-py3-none-any.whl --out bundle").exits(2).says("already exists");
    assert_eq!(scratch.files(""), ["bundle/mine", "m-1-py3-none-any.whl", "suite.toml"]);
    scratch.probate("pack suite.toml --out other").exits(2).says("not a .py file");
    scratch.probate("pack absent --out other").exits(2).says("absent");
    scratch.write("broken.whl", "not a zip");
    scratch.probate("pack broken.whl --out other").exits(1).says("not a readable wheel");
}

fn package(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("m/__init__.py", "def ok(): return True");
    files.iter().for_each(|(name, text)| scratch.write(&format!("m/{name}"), text));
    scratch.write("suite.toml", suite(&[returns_true("ok")]));
    scratch
}

#[test]
fn a_link_is_packed_if_it_stays_inside_and_otherwise_listed_unread() {
    let scratch = package(&[("rules/v2.txt", "rules")]);
    scratch.write("LICENSE", "outside");
    for (text, link) in [
        ("../LICENSE", "LICENSE"),
        ("rules/v2.txt", "now.txt"),
        ("../now.txt", "rules/again"),
        ("loop", "loop"),
        ("me@host.1:2", ".#__init__.py"),
    ] {
        symlink(text, scratch.path("m").join(link)).unwrap();
    }
    scratch.probate("pack m --out bundle").exits(0).says("m/LICENSE");
    assert_eq!(
        scratch.files("bundle/source_modules/m"),
        ["__init__.py", "now.txt", "rules/again", "rules/v2.txt"]
    );
    assert_eq!(scratch.read("bundle/source_modules/m/rules/again"), "rules");
    let link = |path, text| serde_json::json!({ "path": path, "kind": "link", "sha256": sha256(text) });
    assert_eq!(
        scratch.json(MANIFEST)["left_out"].as_array().unwrap(),
        &[link("m/LICENSE", "../LICENSE"), link("m/loop", "loop")]
    );
    scratch.check("").exits(0);

    symlink("../LICENSE", scratch.path("m/code.py")).unwrap();
    scratch.probate("pack m --out other").exits(1).says("m/code.py: is a symlink");
}

#[test]
fn a_template_is_data_unless_something_imports_it() {
    let template = "class {{ name }}:\n";
    for name in ["skeleton.py", "{{project}}/__init__.py", "kit/setup.py"] {
        let scratch = package(&[(name, template), ("tests/old.py", "print 1")]);
        scratch.probate("pack m --out bundle").exits(0).says("carried as data");
        assert_eq!(scratch.read(&format!("bundle/source_modules/m/{name}")), template);
        scratch.check("").exits(0).says("not_python");
    }
    for importer in ["from . import skeleton", "def f():\n    import m.skeleton"] {
        package(&[("skeleton.py", template), ("user.py", importer)])
            .probate("pack m --out bundle")
            .exits(1)
            .says("does not parse");
    }
}

#[test]
fn a_manifest_cannot_excuse_a_broken_module_by_calling_it_data() {
    for (importer, broken) in [("from . import bad", "x = {{ y"), ("", "print 1")] {
        let files =
            [("m/__init__.py", "def ok(): return True"), ("m/bad.py", broken), ("m/user.py", importer)];
        let scratch = Scratch::with(&files, &[returns_true("ok")]);
        scratch.edit_manifest(|manifest| manifest["modules"][1]["data"] = true.into());
        scratch.check("").finds("PROBATE_PYTHON_SYNTAX");
    }
}

#[test]
fn source_may_be_in_any_encoding_that_python_knows() {
    let scratch = package(&[]);
    let probes = scratch.python(
        r#"
import codecs, encodings, json, pkgutil
names = [it.name for it in pkgutil.iter_modules(encodings.__path__)] + ["u8", "IBM437", "latin-1-unix", "cp65001"]
for index, name in enumerate(names):
    for text in "日本", "한", "é", "Я", "α", "א", "ا", "ก", "e":
        try:
            source, scope = f'# coding: {name}\ndef f(): return "{text}"\n'.encode(name.removesuffix("-unix")), {}
            exec(source, scope)
            assert scope["f"]() == text
        except Exception:
            continue
        open(f"m/e{index}.py", "wb").write(source)
        print(f"module = 'm.e{index}' ; call = 'f' ; expect = [{{ equals = {json.dumps(text)} }}]")
        break
"#,
    );
    let probes: Vec<_> = probes.stdout.lines().map(|line| line.replace(" ; ", "\n")).collect();
    assert!(probes.len() > 90, "{}", probes.len());
    scratch.write("suite.toml", suite(&probes));
    scratch.probate("pack m --out bundle").exits(0);
    scratch.check("").exits(0);
    scratch.write("m/unknown.py", "# coding: klingon\n");
    scratch.probate("pack m --out other").exits(1).says("coding line");
}
