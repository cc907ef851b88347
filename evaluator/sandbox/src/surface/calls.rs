//! What the host does with each call that a guest may import. `tests/boundary` holds the host to it.

use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Handling {
    /// Answered with something that comes from the host.
    Served,
    /// Answered with something made up, which is the same in every run.
    Virtual,
    /// Always answered with an error.
    Refused,
    /// Nobody has decided. A test fails while any import is so.
    Unreviewed,
}

use Handling::{Refused, Served, Unreviewed, Virtual};

const UNREVIEWED: (Handling, &str) = (Unreviewed, "");

pub fn of_judge(call: &str) -> (Handling, &'static str) {
    match call {
        "fd_read" => (Served, "the host's messages, from a pipe"),
        "fd_write" => (Served, "its messages, to a pipe; the text of a panic"),
        "random_get" => (Served, "seeds its hash tables"),
        "proc_exit" => (Served, "ends the judge"),
        "environ_get" | "environ_sizes_get" => (Virtual, "empty"),
        _ => UNREVIEWED,
    }
}

pub fn of_subject(call: &str) -> (Handling, &'static str) {
    match call {
        "bytecode" => (Served, "a sealed file, compiled in an instance where no bundle code runs"),
        "lap" => (Served, "marks the next call of a batch, whose steps the host counts"),
        "path_open" => (Served, "from the sealed tree; an open for writing is counted and refused"),
        "fd_close" | "fd_fdstat_get" | "fd_filestat_get" | "fd_pread" | "fd_read" | "fd_readdir"
        | "fd_seek" | "fd_tell" | "path_filestat_get" | "path_readlink" => (Served, "from the sealed tree"),
        "proc_exit" => (Served, "fails the probe"),

        "fd_write" => {
            (Virtual, "streams are dropped, or shown by --explain; a write to a file is counted and refused")
        }
        "fd_prestat_dir_name" | "fd_prestat_get" => (Virtual, "one root, which is the sealed tree"),
        "args_get" | "args_sizes_get" | "environ_get" | "environ_sizes_get" => (Virtual, "empty"),
        "clock_res_get" | "clock_time_get" | "poll_oneoff" => {
            (Virtual, "a clock that moves only when it is used")
        }
        "random_get" => (Virtual, "seeded"),
        "fd_advise" | "fd_datasync" | "fd_fdstat_set_flags" | "fd_sync" | "sched_yield" => {
            (Virtual, "no effect")
        }

        "fd_allocate"
        | "fd_filestat_set_size"
        | "fd_filestat_set_times"
        | "fd_pwrite"
        | "path_create_directory"
        | "path_filestat_set_times"
        | "path_link"
        | "path_remove_directory"
        | "path_rename"
        | "path_symlink"
        | "path_unlink_file" => (Refused, "counted as a write"),
        "fd_fdstat_set_rights"
        | "fd_renumber"
        | "proc_raise"
        | "sock_accept"
        | "sock_recv"
        | "sock_send"
        | "sock_shutdown" => (Refused, "not supported"),
        _ => UNREVIEWED,
    }
}
