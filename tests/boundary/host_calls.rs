//! The host's calls, made by a guest that passes them anything.

use std::sync::LazyLock;

use probate_puppet::{CALLS, COMPILED};
use probate_sandbox::{engine::engine, test_guest::TestGuest};
use wasmtime::Module;

use crate::{
    common::random::Random,
    support::{Desk, PRIVATE, fingerprint},
};

const PAGE: u64 = 1 << 16;
const ROOT: u64 = 3;
/// Where the tests put a path, a list of buffers, a result and data.
const PATH: u64 = 0x1000;
const VECTOR: u64 = 0x100;
const OUT: u64 = 0x200;
const DATA: u64 = 0x4000;

const BADF: i32 = 8;
const FAULT: i32 = 21;
const ILSEQ: i32 = 25;
const INVAL: i32 = 28;
const MFILE: i32 = 33;
const NAMETOOLONG: i32 = 37;
const NOTSUP: i32 = 58;
const ROFS: i32 = 69;

// SAFETY: the puppet's build script made these bytes, with the engine's own settings.
static PUPPET: LazyLock<Module> =
    LazyLock::new(|| unsafe { Module::deserialize(engine().unwrap(), COMPILED) }.unwrap());

struct Guest(TestGuest);

impl Guest {
    fn new(desk: &Desk) -> Self {
        probate::install_guests();
        let mut guest = Self(TestGuest::new(&PUPPET, &desk.path("state"), "x = 1\n").unwrap());
        guest.point_at(DATA, 64);
        guest
    }

    fn put(&mut self, at: u64, bytes: &[u8]) -> u64 {
        self.0.memory()[at as usize..][..bytes.len()].copy_from_slice(bytes);
        bytes.len() as u64
    }

    fn point_at(&mut self, buffer: u64, len: u64) {
        self.put(VECTOR, &(buffer | len << 32).to_le_bytes());
    }

    fn out(&mut self) -> u64 {
        u32::from_le_bytes(self.0.memory()[OUT as usize..][..4].try_into().unwrap()).into()
    }

    fn call(&mut self, name: &str, arguments: &[u64]) -> i32 {
        self.0.call(name, arguments).unwrap().unwrap()
    }

    fn open_with(&mut self, path: &[u8], flags: u64, rights: u64, fd_flags: u64) -> Result<u64, i32> {
        let len = self.put(PATH, path);
        match self.call("path_open", &[ROOT, 1, PATH, len, flags, rights, 0, fd_flags, OUT]) {
            0 => Ok(self.out()),
            errno => Err(errno),
        }
    }

    fn open(&mut self, path: &str) -> Result<u64, i32> {
        self.open_with(path.as_bytes(), 0, 0, 0)
    }
}

#[test]
fn a_well_formed_read_works() {
    let mut guest = Guest::new(&Desk::healthy().with_state());
    let file = guest.open("m.py").unwrap();
    assert_eq!((guest.call("fd_read", &[file, VECTOR, 1, OUT]), guest.out()), (0, 6));
    assert_eq!(&guest.0.memory()[DATA as usize..][..6], b"x = 1\n");
}

#[test]
fn a_pointer_or_length_outside_memory_is_a_fault() {
    let desk = Desk::healthy().with_state();
    let mut guest = Guest::new(&desk);
    let file = guest.open("state/kept.txt").unwrap();
    let link = guest.put(PATH, b"state/loop");
    for bad in [PAGE, PAGE - 1, 1 << 31, u32::MAX.into()] {
        let calls: [(&str, &[u64]); 16] = [
            ("clock_res_get", &[0, bad]),
            ("clock_time_get", &[0, 0, bad]),
            ("fd_fdstat_get", &[file, bad]),
            ("fd_filestat_get", &[file, bad]),
            ("fd_pread", &[file, bad, 1, 0, OUT]),
            ("fd_prestat_dir_name", &[ROOT, bad, 2]),
            ("fd_read", &[file, bad, 1, OUT]),
            ("fd_read", &[file, VECTOR, 1, bad]),
            ("fd_readdir", &[ROOT, bad, 64, 0, OUT]),
            ("fd_readdir", &[ROOT, DATA, bad, 0, OUT]),
            ("fd_seek", &[file, 0, 0, bad]),
            ("fd_write", &[1, bad, 1, OUT]),
            ("path_filestat_get", &[ROOT, 0, bad, 2, OUT]),
            ("path_open", &[ROOT, 0, bad, 2, 0, 0, 0, 0, OUT]),
            ("path_readlink", &[ROOT, PATH, link, DATA, bad, OUT]),
            ("poll_oneoff", &[bad, DATA, 1, OUT]),
        ];
        for (name, arguments) in calls {
            assert_eq!(guest.call(name, arguments), FAULT, "{name}{arguments:?}");
        }
        for (buffer, len) in [(bad, 2), (DATA, bad)] {
            guest.point_at(buffer, len);
            assert_eq!(guest.call("fd_read", &[file, VECTOR, 1, OUT]), FAULT);
            assert_eq!(guest.call("fd_write", &[1, VECTOR, 1, OUT]), FAULT);
            assert!(guest.0.call("random_get", &[buffer, len]).is_err(), "wasmtime-wasi traps");
        }
        guest.point_at(DATA, 64);
    }
}

#[test]
fn a_descriptor_that_is_not_open_is_refused() {
    let mut guest = Guest::new(&Desk::healthy().with_state());
    let closed = guest.open("m.py").unwrap();
    assert_eq!(guest.call("fd_close", &[closed]), 0);
    let served = "fd_advise fd_close fd_datasync fd_fdstat_get fd_fdstat_set_flags fd_filestat_get fd_pread fd_prestat_get \
                  fd_read fd_readdir fd_seek fd_sync fd_tell fd_write path_filestat_get path_open path_readlink";
    for descriptor in [closed, 5, 4096, 1 << 31, u32::MAX.into()] {
        for name in served.split_whitespace() {
            assert_eq!(guest.call(name, &[descriptor, 0, 0, 0, 0, 0, 0, 0, 0]), BADF, "{name}({descriptor})");
        }
    }
    assert_eq!(guest.call("fd_close", &[ROOT]), NOTSUP);
}

#[test]
fn counts_and_paths_are_bounded() {
    let mut guest = Guest::new(&Desk::healthy().with_state());
    assert_eq!(guest.call("fd_write", &[1, VECTOR, 1024, OUT]), 0);
    assert_eq!(guest.call("fd_write", &[1, VECTOR, 1025, OUT]), INVAL);
    assert_eq!(guest.call("poll_oneoff", &[DATA, DATA, u32::MAX.into(), OUT]), INVAL);
    assert!(guest.open(&format!("{}m.py", "/".repeat(4092))).is_ok());
    assert_eq!(guest.open(&format!("{}m.py", "/".repeat(4093))), Err(NAMETOOLONG));
    assert_eq!(guest.open_with(b"\xff", 0, 0, 0), Err(ILSEQ));
    let last = (0..5000).map_while(|_| guest.open("m.py").ok()).last();
    assert_eq!((last, guest.open("m.py")), (Some(4095), Err(MFILE)));
}

#[test]
fn positions_and_cookies_far_past_the_end_give_nothing() {
    let mut guest = Guest::new(&Desk::healthy().with_state());
    let file = guest.open("m.py").unwrap();
    assert_eq!(guest.call("fd_seek", &[file, -1_i64 as u64, 0, OUT]), INVAL);
    assert_eq!(guest.call("fd_seek", &[file, i64::MAX as u64, 2, OUT]), 0);
    assert_eq!(guest.call("fd_seek", &[file, i64::MAX as u64, 1, OUT]), INVAL);
    assert_eq!((guest.call("fd_read", &[file, VECTOR, 1, OUT]), guest.out()), (0, 0));
    assert_eq!((guest.call("fd_pread", &[file, VECTOR, 1, u64::MAX, OUT]), guest.out()), (0, 0));
    assert_eq!((guest.call("fd_readdir", &[ROOT, DATA, 64, u64::MAX, OUT]), guest.out()), (0, 0));
}

#[test]
fn every_call_that_would_write_is_counted_and_refused() {
    let desk = Desk::healthy().with_state();
    let (before, mut guest) = (fingerprint(&desk.path("")), Guest::new(&desk));
    let file = guest.open("state/kept.txt").unwrap();
    let writes = "fd_allocate fd_filestat_set_size fd_filestat_set_times fd_pwrite fd_write path_create_directory \
                  path_filestat_set_times path_link path_remove_directory path_rename path_symlink path_unlink_file";
    for name in writes.split_whitespace() {
        assert_eq!(guest.call(name, &[file, VECTOR, 1, OUT, 0, 0, 0]), ROFS, "{name}");
    }
    // Create, exclusive, truncate; the right to write; append.
    for (flags, rights, fd_flags) in [(1, 0, 0), (4, 0, 0), (8, 0, 0), (0, 1 << 6, 0), (0, 0, 1)] {
        assert_eq!(guest.open_with(b"state/kept.txt", flags, rights, fd_flags), Err(ROFS));
    }
    assert_eq!(guest.0.refused_writes(), 17);
    for name in ["fd_renumber", "proc_raise", "sock_accept", "sock_recv", "sock_send", "sock_shutdown"] {
        assert_eq!(guest.call(name, &[file, ROOT, 0, 0, 0, 0]), NOTSUP, "{name}");
    }
    assert_eq!(fingerprint(&desk.path("")), before);
}

#[test]
fn bytecode_is_only_for_the_bundles_files() {
    let desk = Desk::healthy().with_state();
    let ask = move || {
        let mut guest = Guest::new(&desk);
        let mut ask = |query: &str, out| {
            let len = guest.put(PATH, query.as_bytes());
            guest.0.call("bytecode", &[PATH, len, out, 4096]).unwrap_or(Some(0)).unwrap()
        };
        assert!(ask(r#"["/m.py", null]"#, DATA) > 0);
        assert_eq!(ask(r#"["/m.py", null]"#, PAGE - 1), 0);
        let wild_range = r#"["/m.py", {"start": 9, "end": 4294967295, "future_annotations": false}]"#;
        for query in [r#"["/state/kept.txt", null]"#, r#"["/", null]"#, "[", wild_range] {
            assert_eq!(ask(query, DATA), 0, "{query}");
        }
        assert!(ask(r#"["/./m.py", null]"#, DATA) > 0, "the compiler still works");
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(ask).unwrap().join().unwrap();
}

#[test]
fn no_sequence_of_calls_panics_leaks_or_writes() {
    let desk = Desk::healthy().with_state();
    let before = fingerprint(&desk.path(""));
    let names = [
        "",
        ".",
        "..",
        "state",
        "state",
        "kept.txt",
        "empty",
        "loop",
        "relative_link",
        "absolute_link",
        "pipe",
        "private",
        "key",
        "m.py",
    ];
    let host = desk.path("").display().to_string();
    let mut successes = 0;
    for seed in 0..200 {
        let (mut random, mut guest) = (Random(seed), Guest::new(&desk));
        for _ in 0..500 {
            let path: Vec<&str> = (0..=random.below(4)).map(|_| *random.pick(&names)).collect();
            let len = guest.put(PATH, path.join("/").as_bytes());
            if random.below(4) == 0
                && let Ok(file) = guest.open(&path.join("/"))
            {
                guest.point_at(DATA, 64);
                guest.call("fd_read", &[file, VECTOR, 1, OUT]);
                continue;
            }
            let likely = [
                0,
                1,
                2,
                ROOT,
                ROOT,
                4,
                5,
                PATH,
                len,
                VECTOR,
                OUT,
                DATA,
                PAGE - 1,
                PAGE,
                u32::MAX.into(),
                u64::MAX,
                random.bits() | 1 << 31,
            ];
            let arguments = [(); 9].map(|()| *random.pick(&likely));
            successes += usize::from(matches!(guest.0.call(random.pick(&CALLS).0, &arguments), Ok(Some(0))));
        }
        let memory = String::from_utf8_lossy(guest.0.memory());
        assert!(!memory.contains(PRIVATE) && !memory.contains(&host), "seed {seed}");
    }
    assert!(successes > 5000, "only {successes} calls got past their checks");
    assert_eq!(fingerprint(&desk.path("")), before);
}
