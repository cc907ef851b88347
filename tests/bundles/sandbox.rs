//! What bundle code can and cannot do, and that one probe does not reach the next.

use std::os::unix::fs::symlink;

use crate::support::{Scratch, check, returns_true};

/// `body` must fail its probe for `reason`, even against an expectation that it could meet, and harm no other.
#[track_caller]
fn fails_alone(body: &str, reason: &str, flags: &str) {
    let source =
        format!("import os, sys\ndef bad():\n    {body}\n    return True\ndef ok():\n    return True\n");
    let lenient =
        "call = \"bad\"\nexpect = [{ any_of = [{ equals = true }, { raises = \"BaseException\" }] }]";
    check(&source, &[lenient, &returns_true("ok")], &format!("--jobs 1 {flags}"))
        .gives("failed pass")
        .exits(1)
        .says(reason);
}

#[test]
fn a_write_is_counted_by_the_host_even_when_python_swallows_the_error() {
    for write in [
        "open('/x', 'w')",
        "open(__file__, 'r+')",
        "os.mkdir('a')",
        "os.remove(__file__)",
        "os.symlink('a', 'b')",
        "os.chmod(__file__, 0)",
    ] {
        fails_alone(&format!("try: {write}\n    except OSError: pass"), "\"refused_writes\": 1", "");
    }
    check(
        "import os\ndef ok():\n    return open(os.devnull, 'w').write('x') == 1",
        &[returns_true("ok")],
        "",
    )
    .exits(0);
}

#[test]
fn an_exit_a_trap_and_each_limit_fail_one_probe() {
    fails_alone("sys.exit(0)", "exited", "");
    fails_alone("os._exit(0)", "exited", "");
    fails_alone("os.abort()", "crashed", "");
    fails_alone("while True: pass", "(--timeout)", "--timeout 2");
    fails_alone("x = [bytearray(1 << 24) for _ in range(64)]", "(--max-memory-mib)", "");
    fails_alone("return 'x' * (5 << 20)", "observation limit", "");
    fails_alone("return iter(int, 1)", "observation limit", "");
    fails_alone("x = []; x.append(x); return x", "contains itself", "");
}

#[test]
fn what_goes_wrong_in_the_import_fails_every_probe_and_outranks_not_run() {
    let waits = "call = \"ok\"\nargs = [{ \"$state\" = true }]\nexpect = [{ equals = true }]";
    for top in [
        "raise ValueError",
        "exit()",
        "try: open('/x', 'w')\nexcept OSError: import absent",
        "while True: pass",
    ] {
        check(&format!("def ok(): return True\n{top}\n"), &[&returns_true("ok"), waits], "--timeout 2")
            .gives("failed failed");
    }
}

#[test]
fn each_probe_starts_from_the_same_state() {
    // The second writes only within the memory that the import left; the third makes it grow.
    let source = "import json\nseen = []\nroom = bytearray(1 << 20)\n\
        def fresh(size):\n    clean = not seen and not any(room[::512]) and not hasattr(json, 'mark')\n    \
        seen.append(bytearray(b'x' * size)); room[::512] = b'x' * 2048; json.mark = 1\n    return clean";
    let rows = [1, 1 << 20, 64 << 20, 1].map(|size| format!("{{ args = [{size}] }}")).join(", ");
    let probe = format!("{}\nrows = [{rows}{}]", returns_true("fresh"), ", { args = [1] }".repeat(140));
    assert_eq!(check(source, &[probe], "--jobs 1").exits(0).probes().len(), 144);
}

#[test]
fn time_is_virtual_and_chance_is_seeded() {
    let source = "import datetime, os, random, time, uuid\nearly = uuid.uuid4()\n\
        def clock():\n    start = datetime.datetime.now(datetime.UTC)\n    time.sleep(86400 * 365)\n    \
        return start.isoformat().startswith('2023-11-14T22:13:20') and time.time() > 1731535999 and not os.environ\n\
        def chance():\n    return [random.random(), os.urandom(8), hash('a'), list({'x', 'y', 'z'}), early != uuid.uuid4()]";
    let probes = [&returns_true("clock"), "call = \"chance\"\nexpect = [{ at = \"/4\", equals = true }]"];
    let [first, second] = [0, 1].map(|_| check(source, &probes, "--explain").exits(0));
    assert_eq!(first.says("bytes.fromhex").stderr, second.stderr);
}

#[test]
fn the_subject_sees_listed_files_and_only_its_own_probes_trees() {
    let source =
        "import os\ndef walk(*_):\n    return [os.path.join(d, f) for d, _, fs in os.walk('/') for f in fs]";
    let sees = |args: &str, more: &str| {
        format!(
            "call = \"walk\"\nargs = [{args}]\nexpect = [{{ equals = [\"/bundle/source_modules/m.py\", \"/dev/null\"{more}] }}]"
        )
    };
    let tree =
        sees(r#"{ "$tree" = { "z.txt" = "", "a.txt" = "" } }"#, r#", "/trees/0/a.txt", "/trees/0/z.txt""#);
    let scratch = Scratch::with(
        &[("m.py", source)],
        &[tree, sees(r#"{ "$state" = true }"#, r#", "/state/s""#), sees("", "")],
    );
    scratch.write("bundle/notes.txt", "");
    scratch.write("state/s", "");
    scratch.check("--state state").gives("pass pass pass");
}

#[test]
fn links_in_the_state_are_followed_only_within_it() {
    let source = "def read(root, name):\n    return (root / name).read_text()";
    let read = |name: &str, expect: &str| {
        format!("call = \"read\"\nargs = [{{ \"$state\" = true }}, \"{name}\"]\nexpect = [{{ {expect} }}]")
    };
    let (found, absent) = ("equals = \"inside\"", "raises = \"OSError\"");
    let probes = [
        read("near", found),
        read("whole", found),
        read("up", absent),
        read("far", absent),
        read("loop", absent),
        read("../secret", absent),
    ];
    let scratch = Scratch::with(&[("m.py", source)], &probes);
    scratch.write("secret", "outside");
    scratch.write("state/sub/file", "inside");
    scratch.write("state/unread", "one");
    let root = scratch.path("").canonicalize().unwrap();
    let links = [
        ("near", "sub/file".into()),
        ("whole", root.join("state/sub/file")),
        ("up", "../secret".into()),
        ("far", root.join("secret")),
        ("loop", "loop".into()),
    ];
    links.iter().for_each(|(name, target)| symlink(target, scratch.path("state").join(name)).unwrap());
    let before = scratch.check("--state state").exits(0).json();
    scratch.write("state/unread", "two");
    assert_eq!(
        (&before["state_files_read"], &before["digests"]),
        (&1.into(), &scratch.check("--state state").json()["digests"])
    );
}
