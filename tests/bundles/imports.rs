//! Import roots, `--with`, and placeholders.

use crate::support::{Scratch, check, returns_true, strings, suite, wheel};

const OK: &str = "def ok(): return True\n";
const WRONG: &str = "def ok(): return False\n";

#[test]
fn the_shallowest_root_wins_a_package_beats_a_module_and_a_tie_blocks() {
    let run = |files: &[(&str, &str)]| Scratch::with(files, &[returns_true("ok")]).check("");
    run(&[("a/m.py", OK), ("a/b/m.py", WRONG)]).exits(0);
    run(&[("m/__init__.py", OK), ("m.py", WRONG)]).exits(0);
    run(&[("a/m.py", OK), ("b/m.py", OK)]).finds("PROBATE_IMPORT_ROOT_AMBIGUOUS");
    run(&[("am.py", OK)]).finds("PROBATE_MODULE_NOT_LISTED");
}

#[test]
fn a_bundle_named_like_a_standard_module_is_still_the_one_that_runs() {
    let probe = "module = \"json\"\ncall = \"loads\"\nargs = [\"1\"]\nexpect = [{ equals = 1 }]";
    Scratch::with(&[("json.py", "def loads(text): return 2")], &[probe]).check("").gives("failed");
    let files = [("m.py", "from calendar import ok"), ("calendar.py", OK)];
    Scratch::with(&files, &[returns_true("ok")]).check("").exits(0);
}

#[test]
fn with_completes_a_package_and_the_bundles_own_files_win() {
    let main = "from . import own, sibling\nimport dependency\ndef ok(): return own.ok() and sibling.ok() and dependency.ok()";
    let probe = format!("module = \"p.main\"\n{}", returns_true("ok"));
    let scratch = Scratch::with(&[("p/main.py", main), ("p/own.py", OK)], &[probe]);
    scratch.check("").gives("not_run").exits(3).says("`dependency`").says("--with");
    for (name, text) in [
        ("p/__init__.py", ""),
        ("p/sibling.py", OK),
        ("p/own.py", WRONG),
        ("p/own/__init__.py", WRONG),
        ("dependency.py", OK),
    ] {
        scratch.write(&format!("extra/{name}"), text);
    }
    assert_eq!(scratch.check("--with extra").exits(0).json()["digests"]["with"].as_array().unwrap().len(), 1);
    scratch.write("extra/dependency.py", "import deeper\n");
    scratch.check("--with extra").exits(3).says("`deeper`");
}

#[test]
fn a_probe_that_uses_a_placeholder_does_not_run_however_it_uses_it() {
    let source = "import sqlite3, m.gone\nfrom .absent import LIMIT, helper\nfrom . import nowhere\nALIASES = [helper]\n\
        def ok(helper=1): return helper == 1\n\
        def calls(): return helper()\n\
        def catches():\n    try: helper()\n    except BaseException: return True\n\
        def compares(): return LIMIT is not None\n\
        def aliased(): return bool(ALIASES[0])\n\
        def dotted(): return m.gone.value\n\
        def submodule(): return nowhere.value\n\
        def standard(): return sqlite3.connect(':memory:')\n";
    let probes = ["ok", "calls", "catches", "compares", "aliased", "dotted", "submodule", "standard"]
        .map(returns_true);
    let ran = Scratch::with(&[("m/__init__.py", source)], &probes)
        .check("")
        .gives(&format!("pass{}", " not_run".repeat(7)));
    ran.exits(3).says("`m.absent`").says("`m.gone`").says("`m.nowhere`").says("`sqlite3`");
}

#[test]
fn using_a_placeholder_while_importing_leaves_every_probe_unrun() {
    for top in [
        "from .absent import *",
        "from .absent import Base\nclass A(Base): pass",
        "from .absent import f\ntry: f()\nexcept BaseException: pass",
    ] {
        Scratch::with(&[("m/__init__.py", &format!("{top}\n{OK}"))], &[returns_true("ok")])
            .check("")
            .gives("not_run")
            .says("`m.absent`");
    }
}

#[test]
fn a_guarded_import_raises_as_on_cpython_even_beside_a_placeholder() {
    let source = "from .fast import speed\ntry:\n    from .fast import other\nexcept ImportError:\n    other = None\n\
        def ok():\n    import importlib.util\n    return other is None and importlib.util.find_spec('m.fast') is None\n";
    Scratch::with(&[("m/__init__.py", source)], &[returns_true("ok")]).check("").exits(0);
}

#[test]
fn the_interpreters_gap_is_not_the_validators_fault_and_never_satisfies_raises() {
    let source = "def tls():\n    import ssl\ndef user():\n    import os\n    os.getuid()\ndef plugin():\n    __import__('CANARY')";
    let raises = |name| format!("call = \"{name}\"\nexpect = [{{ raises = \"Exception\" }}]");
    let probes = [raises("tls"), raises("user"), raises("plugin"), returns_true("plugin")];
    check(source, &probes, "")
        .gives("not_run not_run pass failed")
        .says("`ssl`")
        .says("interpreter's gap")
        .omits("CANARY");
}

#[test]
fn bytecode_in_a_bundle_is_never_loaded() {
    let source = "def ok():\n    try: import other\n    except ModuleNotFoundError: return True";
    Scratch::with(&[("m.py", source), ("other.pyc", "not bytecode")], &[returns_true("ok")])
        .check("")
        .gives("not_run")
        .says("`other`, compiled code");
    let cached = [("m.py", source), ("__pycache__/other.cpython-314.pyc", "not bytecode")];
    Scratch::with(&cached, &[returns_true("ok")]).check("").exits(0);
}

#[test]
fn an_extension_that_cpython_would_load_is_a_gap() {
    let source = "try: from . import _early\nexcept ImportError: pass\nfrom ._used import parse\n\
        def rejects(name):\n    try: __import__(name)\n    except Exception: raise ValueError(name)\n\
        def uses(): return parse()";
    let names = ["m/_early.so", "m/_used.so", "m/_c.cpython-314-x86_64-linux-gnu.so", "m/_windows.pyd"];
    let scratch =
        wheel(&format!("[z.writestr(it, '') for it in {names:?}]; z.writestr('m/__init__.py', {source:?})"));
    scratch.write("extra/speedups.abi3.so", "");
    let rejects =
        |name| format!("call = 'rejects'\nargs = ['{name}']\nexpect = [{{ raises = 'ValueError' }}]");
    let mut probes = ["m._c", "speedups", "m._windows", "m._absent"].map(rejects).to_vec();
    probes.push(returns_true("uses"));
    scratch.write("suite.toml", suite(&probes));
    scratch.probate("pack m-1-py3-none-any.whl --out bundle").exits(0);
    let ran = scratch.check("--with extra").gives("not_run not_run pass pass not_run");
    assert_eq!(strings(&ran.json()["exercise"]["imports"][0]["gaps"]), ["m._early", "m._used"]);
    ran.says("`m._c`, compiled code").says("`m._used`, compiled code");
}

/// `m/__init__.py` is `outer`, and imports `m/inner.py`, whose own import is under no guard.
fn through(outer: &str, inner: &str) -> Scratch {
    Scratch::with(&[("m/__init__.py", outer), ("m/inner.py", inner)], &[returns_true("ok")])
}

#[test]
fn a_guard_further_out_sees_the_import_fail_as_on_cpython() {
    let guards = [
        "try: from . import inner\nexcept ImportError: inner = None",
        "try: import m.inner as inner\nexcept (OSError, Exception): inner = None",
        "import contextlib\ninner = None\nwith contextlib.suppress(ImportError): import m.inner as inner",
        "import importlib\ndef load():\n    return importlib.import_module('m.inner')\ntry: inner = load()\nexcept: inner = None",
        "try:\n    try: import m.inner\n    except ImportError: raise KeyError\nexcept KeyError: inner = None",
    ];
    for (guard, inner) in
        guards.iter().zip(["from m._fast import Parser", "from . import _fast"].iter().cycle())
    {
        let scratch = through(&format!("{guard}\ndef ok(): return inner is None"), inner);
        scratch.python("import sys; sys.path.append('bundle/source_modules'); import m; assert m.ok()");
        scratch.check("--explain").gives("pass");
    }
    let lazily = "def ok():\n    try: import m.inner\n    except ImportError: return True";
    through(lazily, "from .absent import f").check("").gives("pass");
}

#[test]
fn a_block_that_would_not_catch_the_failure_leaves_the_placeholder_in_place() {
    for block in ["except KeyError: pass", "finally: pass", "except ImportError: raise"] {
        let outer = format!("try: from . import inner\n{block}\n{OK}");
        through(&outer, "from .absent import f").check("--explain").gives("pass");
    }
}

#[test]
fn what_linux_lacks_too_fails_as_it_does_there() {
    for statement in ["import msvcrt", "import cgi", "from os import startfile", "import dummy_threading"] {
        let outer =
            "try: from . import inner\nexcept ImportError: inner = None\ndef ok(): return inner is None";
        let ran = through(outer, statement).check("").gives("pass");
        assert!(ran.json()["exercise"]["imports"][0].get("gaps").is_none(), "{statement}");
    }
    let source = "import os\ndef registry(): import winreg\ndef flag(): os.O_BINARY";
    let raises = |name, class| format!("call = '{name}'\nexpect = [{{ raises = '{class}' }}]");
    check(source, &[raises("registry", "ModuleNotFoundError"), raises("flag", "AttributeError")], "")
        .exits(0);
    check(&format!("import winreg\n{OK}"), &[returns_true("ok")], "").gives("failed").says("on Linux too");
    check(&format!("import imp\n{OK}"), &[returns_true("ok")], "").gives("not_run").says("has dropped");
}

#[test]
fn a_gap_that_a_probe_meets_leaves_it_unrun_even_if_it_is_caught() {
    let uses = [
        "import sqlite3",
        "importlib.import_module('ctypes')",
        "importlib.util.find_spec('pwd')",
        "hasattr(os, 'getuid')",
        "from socket import getservbyname",
        "os.path.expanduser('~')",
        "hashlib.new('sm3')",
        "len(range(2**40))",
        "re.search('b', 'ab').pos",
        "os.listdir(os.open('/', os.O_RDONLY))",
        "import signal; signal.signal(signal.SIGINT, print)",
        "import locale; locale.setlocale(locale.LC_ALL, 'de_DE.UTF-8')",
        "import concurrent.futures as pools; pools.ProcessPoolExecutor()",
        "threading.Thread(target=lambda: __import__('ssl')).start()",
        "threading.Timer(5, print).start()",
        "threading.Thread(target=threading.Event().wait, daemon=True).start()",
    ];
    // These look for what the subject lacks, and do as well without it.
    let controls = [
        "import urllib.request, mailbox",
        "os.path.expanduser('a')",
        "getattr(os, 'O_BINARY', 0)",
        "threading.Thread(target=print).start()",
    ];
    let function = |(index, body)| {
        format!("def f{index}():\n    try: {body}\n    except Exception: pass\n    return True\n")
    };
    let source: String = uses.iter().chain(&controls).enumerate().map(function).collect();
    let probes: Vec<_> =
        (0..uses.len() + controls.len()).map(|index| returns_true(&format!("f{index}"))).collect();
    check(&format!("import hashlib, importlib.util, os, re, threading\n{source}"), &probes, "")
        .gives(&format!("{}pass pass pass pass", "not_run ".repeat(uses.len())))
        .exits(3)
        .says("`sqlite3`");
}

#[test]
fn a_gap_that_is_turned_into_a_rejection_is_still_one() {
    let rejects = |attempt| {
        let source = format!(
            "def check():\n    try: {attempt}\n    except Exception as cause: raise ValueError from cause"
        );
        check(&source, &["call = 'check'\nexpect = [{ raises = 'ValueError' }]"], "")
    };
    rejects("import ssl").gives("not_run");
    rejects("len(range(2**40))").gives("not_run");
    rejects("float(10**400)").gives("pass");
    rejects("import winsound").gives("pass");
}

#[test]
fn a_gap_that_the_import_catches_is_recorded_and_the_probes_run() {
    let outer = format!(
        "import os\ntry: import ssl\nexcept ImportError: pass\nhasattr(os, 'getuid')\n\
         try: from . import inner\nexcept ImportError: pass\n{OK}"
    );
    let scratch = through(&outer, "import ctypes\nclass Point(ctypes.Structure): pass");
    let result = scratch.check("").exits(0).json();
    assert_eq!(strings(&result["exercise"]["imports"][0]["gaps"]), ["ssl", "os", "ctypes"]);
    scratch.probate("check bundle --suite suite.toml").says("did without ssl, os, ctypes");
}

#[test]
fn a_placeholder_that_is_never_used_is_still_shown() {
    let outer = "from .gone import helper\nfrom ssl import wrap_socket\ndef ok():\n    import m.inner\n    return True";
    let scratch = through(outer, "from . import later");
    let result = scratch.check("").exits(0).json();
    assert_eq!(strings(&result["exercise"]["imports"][0]["placeholders"]), ["m.gone", "m.later", "ssl"]);
    scratch.probate("check bundle --suite suite.toml").says("a placeholder for m.gone, m.later, ssl");
    through(OK, "from . import never_reached").check("").exits(0).omits("placeholders");
}

/// Packs a wheel of these files, whose `m/__init__.py` is healthy unless it is among them.
fn packed_wheel(files: &[(&str, &str)]) -> Scratch {
    let record: String = files.iter().map(|(name, _)| format!("{name},,\n")).collect();
    let scratch =
        wheel(&format!("[z.writestr(*it) for it in {files:?} + [('m-1.dist-info/RECORD', {record:?})]]"));
    scratch.probate("pack m-1-py3-none-any.whl --out bundle").exits(0);
    scratch
}

#[test]
fn a_packed_package_gets_no_placeholder_for_a_module_of_its_own() {
    let packed = |line: &str| packed_wheel(&[("m/__init__.py", &format!("{line}\n{OK}"))]);
    let scratch = packed("from ._version import version");
    scratch.check("").gives("not_run").says("`m._version`");
    scratch.write("extra/m/_version.py", "version = 1");
    scratch.check("--with extra").exits(0);
    packed("from . import gone").check("").gives("failed");
}

#[test]
fn a_wheel_is_imported_as_it_would_be_once_installed() {
    let using = |name: &str| {
        packed_wheel(&[("m/__init__.py", &format!("from {name} import ok")), (&format!("{name}.py"), OK)])
            .check("")
    };
    using("colorsys").gives("failed").says("standard_name");
    using("resource").gives("not_run").says("standard_name");
    using("colours").exits(0).omits("notices");

    let naming = |module: &str, files: &[(&str, &str)]| {
        let scratch = packed_wheel(files);
        scratch.replace("suite.toml", "module = \"m\"", &format!("module = {module:?}"));
        scratch.check("")
    };
    naming("ipaddress", &[("ipaddress.py", OK)]).finds("PROBATE_MODULE_NOT_LISTED");
    naming("v", &[("src/v.py", OK)]).finds("PROBATE_MODULE_NOT_LISTED");
    naming("src.v", &[("src/v.py", OK)]).exits(0);
    naming("v", &[("src/v.py", OK), ("v.pth", "src")]).exits(0);

    let scratch = packed_wheel(&[("dependency.py", "")]);
    scratch.write("src/v.py", OK);
    scratch.replace("suite.toml", "module = \"m\"", "module = \"v\"");
    scratch.probate("pack src m-1-py3-none-any.whl --out mixed").exits(0);
    scratch.probate("check mixed --suite suite.toml").exits(0);
}

#[test]
fn looking_for_the_systems_zone_files_is_a_gap() {
    let bodies = [
        "os.path.isfile('/usr/share/zoneinfo/America/New_York')",
        "pathlib.Path('/usr/share/zoneinfo/UTC').read_bytes()",
        "open('/usr/share/zoneinfo/zone.tab')",
        "[os.path.isfile(f'{it}/UTC') for it in zoneinfo.TZPATH]",
        "list(os.walk('/usr/share/zoneinfo'))",
        "os.path.isfile('/usr/share/zoneinfo/Nowhere')",
        "zoneinfo.ZoneInfo('America/New_York'), zoneinfo.available_timezones()",
    ];
    let source =
        "import os, pathlib, zoneinfo\ndef run(body):\n    try: eval(body)\n    except OSError: pass";
    let probes =
        bodies.map(|body| format!("call = 'run'\nargs = [{body:?}]\nexpect = [{{ truthy = false }}]"));
    check(source, &probes, "").gives("not_run not_run not_run not_run not_run pass pass").says("`zoneinfo`");
    Scratch::with(&[("m.py", source), ("tzdata/__init__.py", "")], &probes[3..4]).check("").exits(0);
}

#[test]
fn pack_does_not_advise_packing_a_module_of_another_system() {
    let pack = |name: &str| {
        wheel(&format!("z.writestr('n.py', 'import {name}')"))
            .probate("pack m-1-py3-none-any.whl --out bundle")
    };
    pack("winreg").says("on Linux too").omits("pack it too");
    pack("yaml").says("pack it too");
}

#[test]
fn a_modules_warning_can_name_the_file_that_imported_it() {
    let source = "import warnings\nwith warnings.catch_warnings(record=True, action='always') as seen: import old\n\
        def f(): return seen[0].filename == __file__";
    let old = "import warnings\nwarnings.warn('old', stacklevel=2)";
    Scratch::with(&[("m.py", source), ("old.py", old)], &[returns_true("f")]).check("").gives("pass");
}
