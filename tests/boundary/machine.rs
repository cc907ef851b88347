//! A machine that cannot host a guest is named as the cause, and no bundle is blamed for it.

use std::{
    process::{Command, Output},
    thread,
};

use nix::libc;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use crate::support::{Desk, said};

/// To the program, a filter that fails one system call looks like a kernel that lacks it.
pub fn on_a_kernel_without(call: i64, command: Command) -> Output {
    refusing(call, Vec::new(), libc::ENOSYS, command)
}

fn refusing(call: i64, when: Vec<SeccompRule>, errno: i32, mut command: Command) -> Output {
    let (refusal, arch) = (SeccompAction::Errno(errno as u32), std::env::consts::ARCH.try_into().unwrap());
    let filter = SeccompFilter::new([(call, when)].into(), SeccompAction::Allow, refusal, arch).unwrap();
    let run = move || {
        seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
        command.output().unwrap()
    };
    thread::spawn(run).join().unwrap()
}

#[track_caller]
fn assert_names(output: &Output, cause: &str) {
    let text = said(output);
    assert!(
        output.status.code() == Some(2) && text.contains(cause) && !text.contains("internal error"),
        "{text}"
    );
}

/// The steps fall between the instances: the judge, the subject, and the one that compiles for it.
#[test]
fn too_little_address_space() {
    let desk = Desk::healthy();
    let within = |mib: u64, command: &Command| {
        let script = format!("ulimit -v {} && exec \"$@\"", mib << 10);
        desk.under(&["sh", "-c", &script, "sh"], command).output().unwrap()
    };
    for mib in [2_000, 6_000, 10_000] {
        assert_names(&within(mib, &desk.check(&["--jobs", "1"])), "ulimit -v");
    }
    assert_names(&within(2_000, &desk.probate(&["test", "runners"])), "ulimit -v");
    assert_names(&within(2_000, &desk.probate(&["verify", "suite/suite.toml"])), "ulimit -v");
    assert!(within(16_000, &desk.check(&["--jobs", "1"])).status.success());
}

/// As systemd's `MemoryDenyWriteExecute` does it.
#[test]
fn a_ban_on_executable_mappings() {
    let exec = libc::PROT_EXEC as u64;
    let asks_for_it =
        SeccompCondition::new(2, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(exec), exec).unwrap();
    let when = vec![SeccompRule::new(vec![asks_for_it]).unwrap()];
    assert_names(
        &refusing(libc::SYS_mprotect, when, libc::EPERM, Desk::healthy().check(&[])),
        "executable mappings",
    );
}
