//! `--html`, as a real browser reads it.

use std::{
    fs,
    os::unix::{fs::MetadataExt, process::CommandExt},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use serde_json::{Value, json};

use crate::support::{Scratch, repository, returns_true, strings};

/// It would close whatever it stands in, and then run.
const MARKUP: &str =
    "</title></style></code></pre>\"'><script>document.title='ran'</script><img src=x onerror=alert(1)><!--";

const ELEMENTS: &str = "html head meta title style body header nav main section footer h1 h2 h3 p div span strong a b i \
    code pre kbd small del ins aside details summary table tbody tr th td ul li dl dt dd br figure figcaption svg g line polyline circle text";
const ATTRIBUTES: &str = "lang charset http-equiv content name class id href open style role aria-label viewBox \
    x y x1 x2 y1 y2 cx cy r points";

/// What Chromium makes of each page. None may hold anything but our own markup, load anything, or be too wide.
fn in_a_browser(scratch: &Scratch, pages: &[&str]) -> Vec<Value> {
    scratch.write("look.html", fs::read(repository("tests/bundles/look_at_pages.html")).unwrap());
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom";
    let mut chromium = Command::new("chromium");
    chromium.args(flags.split_whitespace()).arg("--host-resolver-rules=MAP * ~NOTFOUND");
    chromium.arg(format!("--user-data-dir={}", scratch.path("profile").display()));
    // It will not start as root otherwise.
    chromium.args((scratch.path("look.html").metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    chromium.arg(format!("file://{}#{}", scratch.path("look.html").display(), pages.join(",")));
    let dom = scratch.run(&mut chromium).exits(0).stdout;

    let mut escapes = dom.split(['>', '<']).find(|it| it.starts_with("%5B")).expect(&dom).split('%').skip(1);
    let byte_and_rest = |part: &str| [hex::decode(&part[..2]).unwrap(), part[2..].into()].concat();
    let seen: Vec<Value> =
        serde_json::from_slice(&Vec::from_iter(escapes.by_ref().flat_map(byte_and_rest))).unwrap();
    for page in &seen {
        for (key, allowed) in [("elements", ELEMENTS), ("attributes", ATTRIBUTES)] {
            let mut foreign = strings(&page[key]);
            foreign.retain(|name| !allowed.split_whitespace().any(|it| it == *name));
            assert_eq!(foreign, [""; 0], "{}", page["title"]);
        }
        let health = ["deadLinks", "loaded", "overflow", "isStyled"].map(|key| page[key].clone());
        assert_eq!(health, [json!([]), json!(0), json!(0), json!(true)], "{}", page["title"]);
    }
    seen
}

fn shows(page: &Value, text: &str) -> usize {
    page["text"].as_str().unwrap().matches(text).count()
}

/// With the pages of a hunt that finds a crash and a slow input, and of a diff.
fn searched() -> Scratch {
    let source = "import re\ndef ok(text):\n if text is None: return False\n if text == '<script>': raise KeyError(text)\n \
        return bool(re.fullmatch('(a+)+', text))\n";
    let scratch = Scratch::with(&[("m.py", source)], &[crate::mutation_limits::texts("aa", "b")]);
    scratch.probate("hunt bundle --suite suite.toml --calls 3000 --seed 1 --html hunt.html").exits(1);
    for (name, accepted) in [("old", "'aa'"), ("new", "'aa' or text == '<img>'")] {
        scratch.write("m.py", format!("def ok(text): return text == {accepted}"));
        scratch.probate(&format!("pack m.py --out {name}")).exits(0);
    }
    scratch.probate("diff old new --suite suite.toml --calls 1000 --seed 1 --html diff.html").exits(1);
    scratch.probate("diff old new --suite suite.toml --calls 1 --html new/page.html").exits(2).says("--html");
    scratch
}

#[test]
fn a_browser_shows_the_source_what_ran_and_each_survivor_and_all_text_stays_text() {
    let source = format!(
        "import os\nMARKUP = '''{MARKUP}'''\ndef adult(age):\n    os.getenv(MARKUP[:30])\n    return age >= 18\n\
         def fails():\n    print(MARKUP)\n    raise ValueError(MARKUP)\n# \u{202e}hidden\n"
    );
    let adult = "call = 'adult'\nrows = [{ args = [30], expect = [{ equals = true }] }, { args = [3], expect = [{ equals = false }] }]";
    let files = [("m.py", source.as_str()), ("<img src=x>.py", "")];
    let scratch = Scratch::with(&files, &[adult.into(), returns_true("fails")]);
    scratch.check("--html blocked.html").exits(1).omits("<script>");
    scratch.check("--html mutated.html --skip p1 --offer-seconds 1000").exits(3).omits("<script>");
    scratch.write("bundle/source_modules/<img src=x>.py", "changed");
    scratch.check("--html broken.html").exits(1);

    let search = searched();
    for name in ["hunt.html", "diff.html"] {
        scratch.write(name, search.read(name));
    }

    let pages = ["blocked.html", "mutated.html", "broken.html", "hunt.html", "diff.html"];
    let [blocked, mutated, broken, hunt, diff] = &in_a_browser(&scratch, &pages)[..] else {
        panic!("a page is missing")
    };
    assert_eq!(blocked["title"], "s: blocked - probate check");
    assert_eq!(strings(&blocked["source"]), Vec::from_iter(source.replace('\u{202e}', "U+202E").lines()));
    assert_eq!(
        [shows(blocked, &format!("ValueError: {MARKUP}")), shows(blocked, &format!("printed: {MARKUP}"))],
        [1, 1]
    );
    assert_eq!(shows(blocked, "os.environ['</title></style></code></pre>\"']"), 3);
    assert_eq!([strings(&mutated["ran"]), strings(&mutated["missed"])], [["3", "4", "5"], ["6", "7", "8"]]);
    assert_eq!(strings(&mutated["notes"]), ["4", "5"]);
    assert_eq!(shows(mutated, "Try adult(18): it returns True, and the mutant returns False"), 1);
    assert!(shows(broken, "<img src=x>.py") > 0);

    assert_eq!([&hunt["title"], &diff["title"]], ["s: blocked - probate hunt", "s: blocked - probate diff"]);
    assert!(shows(hunt, "crash ok(\"<script>\")") > 0 && shows(hunt, "KeyError: '<script>'") > 0);
    assert!(shows(hunt, "text is None was never true") > 0 && hunt["points"].as_u64() > Some(2));
    assert!(shows(diff, "newly accepted") > 0 && shows(diff, "difference ok(\"<img>\")") > 0);
}

#[test]
fn the_page_changes_no_record_and_replaces_only_another_page() {
    let source = "class Bad(Exception):\n def __str__(self): return 'bad'\ndef ok(): raise Bad";
    let scratch = Scratch::with(&[("m.py", source)], &["call = 'ok'\nexpect = [{ raises = 'Bad' }]"]);
    let plain = scratch.check("").exits(0).stdout;
    assert_eq!(scratch.check("--html out/page.html --out records").exits(0).stdout, plain);
    assert!(scratch.read("out/page.html").contains("Bad: bad"));
    scratch.probate("verify records/s_sign_off.json --bundle bundle --suite suite.toml").exits(0);
    assert_eq!(scratch.check("--html out/page.html --explain").exits(0).stdout, plain);

    // An earlier page does not outlive a refusal.
    for mistake in ["--skip unknown", "--no-such-flag"] {
        scratch.check("--html out/page.html").exits(0);
        scratch.check(&format!("--html out/page.html {mistake}")).exits(2);
        assert!(!scratch.path("out/page.html").exists());
    }
    scratch.write("index.html", "<!doctype html>mine");
    for path in ["index.html", "suite.toml", "bundle/page.html", "out"] {
        scratch.check(&format!("--html {path}")).exits(2).says("--html");
    }
    assert_eq!(scratch.read("index.html"), "<!doctype html>mine");
    scratch.check("bundle --html page.html").exits(2).says("one bundle at a time");
}

#[test]
fn a_file_of_very_many_lines_shows_only_those_with_a_note() {
    for (blank, is_abridged) in [(10, false), (110_000, true)] {
        let source = format!("def ok():\n unused = 0\n return True{}", "\n".repeat(blank));
        let scratch = Scratch::with(&[("m.py", &source)], &[returns_true("ok")]);
        scratch.check("--offer-seconds 0 --html page.html").exits(3);
        let page = scratch.read("page.html");
        assert!(page.len() < 100_000 && page.contains("id=f0-2"));
        assert_eq!(page.contains("only lines with a note"), is_abridged);
    }
}

#[test]
fn the_page_shows_the_input_that_breaks_a_property() {
    let rule = "[[engine.property]]\nid = 'rule'\ncall = 'ok'\naccepts_exactly = '[0-9]{3}'";
    let probe = format!("{}\n{rule}", crate::mutation_limits::texts("123", "b"));
    let scratch = Scratch::with(&[("m.py", "def ok(text): return text == '123'")], &[probe]);
    scratch.check("--seed 1 --html page.html").gives("pass pass failed");
    let page = scratch.read("page.html");
    assert_eq!(page.split("<pre class=seen>ok(").count(), 2, "{page}");
}

#[test]
fn a_file_that_a_search_did_not_trace_is_not_said_to_be_idle() {
    let other = format!("def f(): return 1\n#{}", "x".repeat(300_000));
    let files = [("m.py", "import n\ndef ok(text): return text == 'a'\ndef idle(): pass"), ("n.py", &other)];
    let scratch = Scratch::with(&files, &[crate::mutation_limits::texts("a", "b")]);
    scratch.probate("hunt bundle --suite suite.toml --calls 10 --seed 1 --html page.html").exits(0);
    assert_eq!(scratch.read("page.html").matches("<p class=m>").count(), 1);
}

#[test]
fn ctrl_c_reaches_the_whole_group_and_a_hunt_still_writes_its_page() {
    let scratch = Scratch::with(
        &[("m.py", "def ok(text): return text[0] == 'a'")],
        &[crate::mutation_limits::texts("a", "b")],
    );
    let mut command = Command::new(env!("CARGO_BIN_EXE_probate"));
    command.args("hunt bundle --suite suite.toml --seconds 100000 -j1 --html page.html".split(' '));
    let child =
        command.current_dir(scratch.path("")).process_group(0).stdout(Stdio::piped()).spawn().unwrap();
    // By processor time, so that a busy machine does not stop it before it has begun.
    let stat = || fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
    while stat().split(' ').nth(13).unwrap().parse::<u64>().unwrap() < 80 && !stat().contains(") Z ") {
        thread::sleep(Duration::from_millis(50));
    }
    killpg(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
    assert!(scratch.read("page.html").contains("IndexError"));
}
