//! The second wall. A test thread raises it and then plays an evaluator that has been taken over.

use std::{
    fs::{self, File, Permissions},
    io::Write,
    net::{TcpListener, TcpStream, UdpSocket},
    os::unix::{
        fs::{PermissionsExt, symlink},
        net::UnixDatagram,
    },
    process::{Command, Stdio},
    thread,
};

use nix::libc;
use probate_sandbox::self_confine::{AllowedPaths, Wall};
use serde_json::json;

use crate::{
    machine::on_a_kernel_without,
    support::{Desk, fingerprint, result, said},
};

/// Runs `inside` on a thread that may read `bundle` and write `out`, and checks that nothing else changed.
fn behind_the_wall(inside: impl FnOnce(&Desk) + Send) {
    let desk = Desk::healthy();
    desk.write("private/key", "kept");
    desk.write("out/record", "");
    let unchanging = || ["bundle", "private"].map(|name| fingerprint(&desk.path(name)));
    let before = unchanging();
    let allowed = AllowedPaths { readable: vec![desk.path("bundle")], writable: vec![desk.path("out")] };
    let confined = || {
        let _wall = Wall::raise(&allowed).unwrap();
        inside(&desk);
    };
    thread::scope(|scope| scope.spawn(confined).join().unwrap());
    assert_eq!(unchanging(), before);
}

#[test]
fn only_what_was_named_can_be_read() {
    behind_the_wall(|desk| {
        assert!(fs::read(desk.path("bundle/source_modules/m.py")).is_ok());
        assert!(fs::read(desk.path("private/key")).is_err());
        assert!(fs::read(desk.path("bundle/../private/key")).is_err());
        assert!(fs::read_dir(desk.path("private")).is_err());
        assert!(fs::read("/proc/self/environ").is_err());
    });
}

#[test]
fn only_the_output_folder_can_be_written() {
    behind_the_wall(|desk| {
        fs::write(desk.path("out/new"), "x").unwrap();
        for name in ["bundle/source_modules/m.py", "private/key"] {
            let path = desk.path(name);
            assert!(fs::write(&path, "x").is_err());
            assert!(fs::write(path.with_file_name("new"), "x").is_err());
            assert!(fs::remove_file(&path).is_err());
            assert!(fs::rename(&path, desk.path("out/moved")).is_err());
            assert!(fs::hard_link(&path, desk.path("out/linked")).is_err());
            assert!(symlink(&path, desk.path("out/link")).is_err());
            assert!(
                nix::fcntl::open(&path, nix::fcntl::OFlag::O_TRUNC, nix::sys::stat::Mode::empty()).is_err()
            );
            assert!(fs::set_permissions(&path, Permissions::from_mode(0o777)).is_err());
        }
    });
}

#[test]
fn no_program_starts_and_no_socket_opens() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    behind_the_wall(|_| {
        let refused = Some(libc::ENOSYS);
        assert_eq!(Command::new("/bin/true").spawn().unwrap_err().raw_os_error(), refused);
        assert_eq!(nix::unistd::execv(c"/bin/false", &[c"false"]).unwrap_err() as i32, libc::ENOSYS);
        assert_eq!(TcpStream::connect(address).unwrap_err().raw_os_error(), refused);
        assert_eq!(UdpSocket::bind("127.0.0.1:0").unwrap_err().raw_os_error(), refused);
        assert_eq!(UnixDatagram::unbound().unwrap_err().raw_os_error(), refused);
        assert!(thread::spawn(|| File::open("/").is_err()).join().unwrap(), "a new thread is confined too");
    });
}

#[test]
fn every_thread_of_a_check_is_confined() {
    let desk = Desk::new("def probe():\n    while True: pass\n");
    let mut check = desk.check(&["--timeout", "60"]).stdout(Stdio::null()).spawn().unwrap();
    let statuses = || -> Vec<String> {
        let threads = fs::read_dir(format!("/proc/{}/task", check.id())).unwrap().flatten();
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok()).collect()
    };
    let seen = (0..3000)
        .map(|_| (thread::sleep(std::time::Duration::from_millis(10)), statuses()).1)
        .find(|it| it.len() > 3);
    check.kill().unwrap();
    check.wait().unwrap();
    for status in seen.unwrap() {
        assert!(status.contains("NoNewPrivs:\t1") && status.contains("Seccomp:\t2"), "{status}");
    }
}

#[test]
fn the_result_says_what_was_enforced() {
    let output = Desk::healthy()
        .check(&["--json", "--require-confinement", "--out", "a/b", "--cache", "c/d"])
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0), "{}", said(&output));
    let all = json!({ "landlock": "enforced", "seccomp": "enforced", "no_new_privileges": "enforced" });
    assert_eq!(result(&output)["confinement"], all);
}

#[test]
fn an_older_kernel_works_and_says_so_unless_confinement_is_required() {
    for (call, key, name) in [
        (libc::SYS_landlock_create_ruleset, "landlock", "Landlock"),
        (libc::SYS_seccomp, "seccomp", "seccomp"),
    ] {
        let desk = Desk::healthy();
        let output = on_a_kernel_without(call, desk.check(&["--json"]));
        assert_eq!(output.status.code(), Some(0), "{}", said(&output));
        assert_eq!(result(&output)["confinement"][key], "unavailable");
        assert!(said(&output).contains(&format!("warning: {name} is unavailable")));

        let output = on_a_kernel_without(call, desk.check(&["--require-confinement", "--out", "a/b"]));
        assert_eq!(output.status.code(), Some(2));
        assert!(said(&output).contains(&format!("--require-confinement: {name} is unavailable")));
        assert!(!desk.path("a").exists());
    }
}

#[test]
fn a_refused_run_leaves_no_folder() {
    let desk = Desk::healthy();
    assert_eq!(desk.check(&["--skip", "unknown", "--out", "a/b/c"]).output().unwrap().status.code(), Some(2));
    assert!(!desk.path("a").exists());
}

#[test]
fn the_other_commands_work_behind_it() {
    let desk = Desk::healthy();
    desk.write("site/single.py", "def f():\n    return 1\n");
    desk.write("site/package/__init__.py", "");
    for arguments in [
        &["pack", "site/single.py", "site/package", "--out", "new/packed"][..],
        &["inspect", "new/packed"],
        &["init", "new/packed", "--out", "draft.toml"],
    ] {
        let output = desk.probate(arguments).arg("--require-confinement").output().unwrap();
        assert_eq!(output.status.code(), Some(0), "{}", said(&output));
    }
    let flags =
        ["validate-bundle", "--input", "bundle", "--out", "records", "--acceptance-out", "else/where.json"];
    assert_eq!(desk.probate(&flags).output().unwrap().status.code(), Some(1));
    assert!(desk.path("else/where.json").is_file());
}

/// The status of each thread of a process, and of the workers that it started.
fn statuses_of(process: &str) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let own = threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok());
    let is_child = |id: &String| {
        fs::read_to_string(format!("/proc/{id}/status"))
            .is_ok_and(|it| it.contains(&format!("PPid:\t{process}\n")))
    };
    let all = fs::read_dir("/proc").unwrap().flatten().filter_map(|it| it.file_name().into_string().ok());
    own.chain(all.filter(is_child).flat_map(|child| statuses_of(&child))).collect()
}

/// A named pipe opens only when both ends are there, so each command is seen just as it starts to read.
#[test]
fn verify_attest_and_merge_are_confined_before_they_read_any_evidence() {
    let desk = Desk::healthy().with_key();
    assert!(desk.check(&["--out", "out", "--shard", "1/1"]).output().unwrap().status.success());
    nix::unistd::mkfifo(&desk.path("evidence"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    for (arguments, code) in [
        (&["verify", "evidence"][..], 1),
        (&["attest", "evidence", "--key", "key.pem", "--out", "signed.json"], 1),
        (&["merge", "evidence", "--junit", "r.xml"], 0),
    ] {
        let mut run = desk.probate(arguments).stdout(Stdio::null()).spawn().unwrap();
        let mut pipe = File::options().write(true).open(desk.path("evidence")).unwrap();
        let statuses = statuses_of(&run.id().to_string());
        pipe.write_all(&fs::read(desk.path("out/summary.json")).unwrap()).unwrap();
        drop(pipe);
        assert_eq!(
            (run.wait().unwrap().code(), statuses.len()),
            (Some(code), 2),
            "the command, and its clerk"
        );
        assert!(
            statuses.iter().all(|it| it.contains("NoNewPrivs:\t1") && it.contains("Seccomp:\t2")),
            "{statuses:?}"
        );

        for call in [libc::SYS_landlock_create_ruleset, libc::SYS_seccomp] {
            let output =
                on_a_kernel_without(call, desk.probate(&[arguments, &["--require-confinement"]].concat()));
            assert!(
                output.status.code() == Some(2) && said(&output).contains("is unavailable"),
                "{}",
                said(&output)
            );
        }
    }
}

#[test]
fn every_thread_of_a_replay_is_confined() {
    let desk = Desk::new("def probe():\n    while True: pass\n");
    desk.check(&["--timeout", "0.1", "--out", "out"]).output().unwrap();
    let flags = [
        "verify",
        "out/s_sign_off.json",
        "--bundle",
        "bundle",
        "--suite",
        "suite/suite.toml",
        "--timeout",
        "60",
    ];
    let mut verify = desk.probate(&flags).stdout(Stdio::null()).spawn().unwrap();
    let seen = (0..3000)
        .map(|_| {
            (thread::sleep(std::time::Duration::from_millis(10)), statuses_of(&verify.id().to_string())).1
        })
        .find(|it| it.len() > 7);
    verify.kill().unwrap();
    verify.wait().unwrap();
    for status in seen.unwrap() {
        assert!(status.contains("NoNewPrivs:\t1") && status.contains("Seccomp:\t2"), "{status}");
    }
}
