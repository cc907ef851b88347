//! Whatever goes wrong, what is left is whole or absent.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::symlink,
    path::Path,
    process::Stdio,
};

use nix::libc::*;
use serde_json::Value;

use crate::{
    stepping::step_through,
    support::{Desk, PRIVATE, fingerprint, said, sha256},
};

const CHANGES: &[c_long] = &[
    SYS_write,
    SYS_fdatasync,
    SYS_flock,
    SYS_mkdirat,
    SYS_unlinkat,
    SYS_renameat,
    SYS_renameat2,
    #[cfg(target_arch = "x86_64")]
    SYS_mkdir,
    #[cfg(target_arch = "x86_64")]
    SYS_unlink,
    #[cfg(target_arch = "x86_64")]
    SYS_rename,
];
const BROKEN: &[u8] = b"def probe():\n    return 'oops'\n";

/// Every record parses, and a sign-off stands only beside the records that it names. Returns what it says.
#[track_caller]
fn signed_off(out: &Path) -> Option<bool> {
    let read = |name: &str| fs::read(out.join(name)).ok();
    let parse = |bytes: Vec<u8>| serde_json::from_slice::<Value>(&bytes).unwrap();
    ["s_result.json", "s_board.json", "s_validation_receipt.json"]
        .into_iter()
        .filter_map(read)
        .for_each(|it| drop(parse(it)));
    let sign_off = parse(read("s_sign_off.json")?);
    for record in sign_off["records"].as_array().unwrap() {
        assert_eq!(record["sha256"], sha256(read(record["name"].as_str().unwrap()).unwrap()));
    }
    sign_off["accepted"].as_bool()
}

#[test]
fn a_kill_at_each_step_leaves_a_whole_set_or_no_sign_off() {
    let (healthy, broken) = (Desk::healthy(), Desk::healthy());
    broken.bundle(&[("m.py", BROKEN)]);
    let out = healthy.path("out");
    let mut seen = Vec::new();
    for last in 0.. {
        assert!(healthy.check(&["--out", "out"]).output().unwrap().status.success());
        let code =
            step_through(broken.check(&["--jobs", "1", "--out", out.to_str().unwrap()]), CHANGES, |step| {
                step < last
            });
        seen.push(signed_off(&out));
        if code.is_some() {
            break;
        }
    }
    seen.dedup();
    assert_eq!(seen, [Some(true), None, Some(false)], "the old set, then no sign-off, then the new set");
}

#[test]
fn a_report_that_does_not_fit_on_the_disk_is_absent() {
    let desk = Desk::healthy();
    (0..300).for_each(|number| desk.write(&format!("bundle/source_modules/{number}.py"), ""));
    let script = r#"mkdir disk && mount -t tmpfs -o size=16k tmpfs disk || exit 9
        "$@"; code=$?; ls -A disk >left; exit $code"#;
    let wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"];
    let output = desk
        .under(&wrapper, &desk.check(&["--junit", "disk/r.xml", "--markdown", "disk/r.md"]))
        .output()
        .unwrap();
    assert!(output.status.code() == Some(2) && said(&output).contains("No space left"), "{}", said(&output));
    assert_eq!(fs::read_to_string(desk.path("left")).unwrap(), "");
}

#[test]
fn a_kill_at_each_step_of_pack_leaves_a_whole_bundle_or_none() {
    let desk = Desk::healthy();
    for last in 0.. {
        let out = format!("packed-{last}");
        let code = step_through(
            desk.probate(&["pack", "bundle/source_modules/m.py", "--out", &out]),
            CHANGES,
            |step| step < last,
        );
        assert!(
            !desk.path(&out).exists() || desk.probate(&["inspect", &out]).output().unwrap().status.success()
        );
        if code.is_some() {
            assert!(code == Some(0) && last > 3 && desk.path(&out).exists());
            break;
        }
    }
}

/// The disk is a small one that only this test's own mount namespace has.
#[test]
fn a_full_disk_leaves_the_old_set_whole() {
    let desk = Desk::healthy();
    let script = r#"mkdir disk && mount -t tmpfs -o size=64k tmpfs disk && "$@" >/dev/null && cp -r disk before || exit 9
        cat /dev/zero 2>/dev/null >disk/filler; echo '# edited' >>suite/suite.toml
        "$@"; code=$?; rm disk/filler; cp -r disk after; exit $code"#;
    let wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"];
    let output = desk.under(&wrapper, &desk.check(&["--out", "disk"])).output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{}", said(&output));
    assert!(said(&output).contains("No space left"), "{}", said(&output));
    let contents =
        |name| fingerprint(&desk.path(name)).into_values().map(|(digest, ..)| digest).collect::<Vec<_>>();
    assert_eq!(contents("after"), contents("before"));
    assert_eq!(signed_off(&desk.path("after")), Some(true));
}

#[test]
fn a_closed_pipe_changes_neither_verdict_nor_records() {
    for (source, code) in [(&b"def probe():\n    return 'fine'\n"[..], 0), (BROKEN, 1)] {
        let desk = Desk::healthy();
        desk.bundle(&[("m.py", source)]);
        let closed = || io::pipe().unwrap().1;
        let status = desk
            .check(&["--json", "--explain", "--out", "out"])
            .stdout(closed())
            .stderr(closed())
            .status()
            .unwrap();
        assert_eq!((status.code(), signed_off(&desk.path("out"))), (Some(code), Some(code == 0)));
    }
}

#[test]
fn output_that_cannot_be_written_is_not_exit_0() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    assert_eq!(Desk::healthy().check(&["--json"]).stdout(full).output().unwrap().status.code(), Some(2));
}

/// The manifest names a module that fails its probe. One that would pass takes its place, at each step in turn.
#[test]
fn a_file_swapped_while_it_is_read_never_passes() {
    let swaps: [fn(&Desk, &Path); 4] = [
        |desk, path| fs::write(path, fs::read(desk.path("private/m.py")).unwrap()).unwrap(),
        |desk, path| fs::remove_file(path).and_then(|()| symlink(desk.path("private/m.py"), path)).unwrap(),
        |_, path| {
            fs::remove_file(path)
                .map(|()| nix::unistd::mkfifo(path, nix::sys::stat::Mode::S_IRWXU).unwrap())
                .unwrap()
        },
        |desk, path| {
            let folder = path.parent().unwrap();
            fs::rename(folder, desk.path("moved"))
                .and_then(|()| symlink(desk.path("private"), folder))
                .unwrap();
        },
    ];
    let outside = format!("# {PRIVATE}\ndef probe():\n    return 'fine'\n");
    for (kind, swap) in swaps.into_iter().enumerate() {
        for moment in 0.. {
            let desk = Desk::healthy();
            desk.bundle(&[("m.py", BROKEN)]);
            desk.write("private/m.py", &outside);
            let mut has_swapped = false;
            let code = step_through(
                desk.check(&["--jobs", "1", "--out", "out"]),
                &[SYS_openat2, SYS_getdents64, SYS_statx],
                |step| {
                    if step == moment {
                        swap(&desk, &desk.path("bundle/source_modules/m.py"));
                        has_swapped = true;
                    }
                    true
                },
            );
            assert_eq!(code, Some(1), "swap {kind} at step {moment}");
            let result = fs::read_to_string(desk.path("out/s_result.json")).unwrap();
            assert!(
                kind == 0 || !result.contains(&sha256(&outside)),
                "swap {kind} at step {moment} led outside"
            );
            if !has_swapped {
                assert!(moment > 5);
                break;
            }
        }
    }
}

/// A second run starts at each step of the first one's writing, and has time to finish unless it must wait.
#[test]
fn two_runs_on_one_folder_leave_one_whole_set() {
    let (healthy, broken) = (Desk::healthy(), Desk::healthy());
    broken.bundle(&[("m.py", BROKEN)]);
    let out = healthy.path("out");
    for moment in 0.. {
        let mut second = None;
        let first = step_through(healthy.check(&["--out", "out"]), &CHANGES[1..], |step| {
            if step == moment {
                let run = second.insert(
                    broken.check(&["--out", out.to_str().unwrap()]).stdout(Stdio::null()).spawn().unwrap(),
                );
                let waits_for_the_lock = || {
                    fs::read_to_string("/proc/locks")
                        .unwrap()
                        .lines()
                        .any(|it| it.contains("->") && it.contains(&format!(" {} ", run.id())))
                };
                let has_ended =
                    || fs::read_to_string(format!("/proc/{}/stat", run.id())).unwrap().contains(") Z ");
                while !waits_for_the_lock() && !has_ended() {
                    std::thread::sleep(std::time::Duration::from_millis(5));
                }
            }
            true
        });
        // `step_through` may have reaped it already.
        let had_second = second.map(|mut run| drop(run.wait())).is_some();
        assert_eq!(first, Some(0));
        assert!(signed_off(&out).is_some());
        assert_eq!(fingerprint(&out).len(), 4);
        if !had_second {
            assert!(moment > 8);
            break;
        }
    }
}
