//! `pack`.

use crate::support::{Scratch, returns_true, suite};

/// `entries` is Python that adds to the open zip file `z`.
fn wheel(entries: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.python(&format!(
        "import zipfile\nwith zipfile.ZipFile('m-1-py3-none-any.whl', 'w', zipfile.ZIP_DEFLATED) as z:\n    \
         z.writestr('m/__init__.py', 'def ok(): return True')\n    {entries}"
    ));
    scratch.write("suite.toml", suite(&[returns_true("ok")]));
    scratch
}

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
