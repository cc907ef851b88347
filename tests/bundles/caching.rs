//! `--cache` and `--jobs` change how fast a run is, and nothing else.

use std::fs;

use crate::support::{Scratch, returns_true};

#[test]
fn records_are_the_same_with_any_jobs_and_any_cache() {
    let scratch = Scratch::library();
    let result = |flags: &str| {
        scratch.probate(&format!("check bundle --state state --mutate --json {flags}")).exits(3).stdout
    };
    let plain = result("--jobs 1");
    assert_eq!(result("--jobs 5"), plain);
    let noted = plain.replace("\"bytecode_cache_used\": false", "\"bytecode_cache_used\": true");
    assert_ne!(noted, plain);
    let concurrent = std::thread::scope(|scope| {
        [0, 1].map(|_| scope.spawn(|| result("--cache cache"))).map(|it| it.join().unwrap())
    });
    assert!(concurrent.iter().all(|it| *it == noted));
}

#[test]
fn a_large_file_gives_the_same_record_whether_it_is_parsed_whole_or_in_parts() {
    let functions = |prefix: &str| -> String {
        (0..1500).map(|n| format!("\n\ndef {prefix}{n}():\n    # {:.<100}\n    return True\n", "")).collect()
    };
    let (early, late) = (functions("early"), functions("late"));
    let nested = format!("{}1{}", "(-".repeat(500_000), ")".repeat(500_000));
    for (source, code, said) in [
        (format!("{early}{late}").replace('\n', "\r\n"), 0, "late1499"),
        (format!("text = '''{early}{early}'''{late}"), 0, "late1499"),
        (format!("{early}{late}def never_called(): break"), 1, "\"line\": 15001"),
        (format!("{early}{late}{early}{late}x = {nested}"), 1, "PYTHON_SYNTAX"),
    ] {
        let scratch = Scratch::with(&[("m.py", &source)], &[returns_true("late7")]);
        let whole = scratch.check("--jobs 1 --mutate").exits(code).says(said).stdout;
        assert!(
            scratch.check("--jobs 2 --mutate").stdout == whole
                && scratch.check("--jobs 4 --mutate").stdout == whole
        );
    }
}

#[test]
fn an_entry_is_used_until_it_is_damaged_or_its_source_changes() {
    let scratch = Scratch::with(&[("m.py", "def ok(): return True")], &[returns_true("ok")]);
    scratch.check("--cache cache").exits(0);
    let entry = scratch.path("cache").join(&scratch.files("cache")[0]);
    let (whole, inode) =
        (fs::read(&entry).unwrap(), || std::os::unix::fs::MetadataExt::ino(&fs::metadata(&entry).unwrap()));
    let first = inode();
    scratch.check("--cache cache").exits(0);
    assert_eq!(inode(), first);
    for damaged in [vec![], whole[..whole.len() / 2].to_vec(), whole.iter().map(|byte| byte ^ 1).collect()] {
        fs::write(&entry, damaged).unwrap();
        scratch.check("--cache cache").exits(0);
        assert_eq!(fs::read(&entry).unwrap(), whole);
    }

    scratch.write("bundle/source_modules/m.py", "def ok(): return False");
    scratch.list_files();
    scratch.check("--cache cache").exits(1);
    // A sound entry under another's name is not that one.
    scratch.files("cache").iter().for_each(|name| scratch.write(&format!("cache/{name}"), &whole));
    scratch.check("--cache cache").exits(1);
    scratch.check("--cache bundle/cache").exits(2).says("inside the bundle");
}

#[test]
fn the_cache_is_bounded_and_evicts_only_its_own_files() {
    let scratch = Scratch::with(&[("m.py", "def ok(): return True")], &[returns_true("ok")]);
    scratch.write("cache/old.bytecode", vec![0; 2 << 20]);
    scratch.write("cache/notes.txt", vec![0; 2 << 20]);
    scratch.check("--cache cache --max-cache-mib 1").exits(0);
    assert!(scratch.files("cache").len() == 2 && scratch.path("cache/notes.txt").exists());
}
