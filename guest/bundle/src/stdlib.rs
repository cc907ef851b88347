//! Which standard modules the subject has. A test imports each of these in the real subject.

/// Top-level modules that import.
const PRESENT: &str = "
    __future__ __main__ _abc _aix_support _android_support _apple_support _ast _ast_unparse _asyncio
    _bisect _blake2 _bz2 _codecs _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr _codecs_tw
    _collections _collections_abc _colorize _compat_pickle _contextvars _csv _datetime
    _elementtree _frozen_importlib _frozen_importlib_external _functools _hashlib _heapq
    _imp _interpchannels _interpqueues _interpreters _io _ios_support _json _lzma _markupbase _md5
    _multibytecodec _opcode _opcode_metadata _operator _osx_support _pickle _py_abc _py_warnings _pycodecs
    _pydatetime _pydecimal _pyio _pylong _pyrepl _queue _random _sha1 _sha3 _signal _sitebuiltins _socket
    _sre _stat _statistics _string _strptime _struct _suggestions _symtable _sysconfig _testinternalcapi
    _thread _threading_local _tokenize _typing _warnings _weakref _weakrefset _zoneinfo abc annotationlib
    antigravity argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 calendar cmath
    cmd code codecs codeop collections colorsys compileall compression concurrent configparser contextlib
    contextvars copy copyreg csv dataclasses datetime dbm decimal difflib dis doctest
    email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib
    functools gc genericpath getopt getpass gettext glob graphlib gzip hashlib heapq hmac html http
    imaplib importlib inspect io ipaddress itertools json keyword linecache locale logging lzma mailbox
    marshal math mimetypes modulefinder multiprocessing netrc ntpath nturl2path numbers opcode operator
    optparse os pathlib pdb pickle pickletools pkgutil platform plistlib poplib posix posixpath pprint
    profile pstats py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re reprlib rlcompleter
    runpy sched secrets select selectors shelve shlex shutil signal site smtplib socket socketserver
    sre_compile sre_constants sre_parse stat statistics string stringprep struct subprocess symtable sys
    sysconfig tabnanny tarfile tempfile textwrap this threading time timeit token tokenize tomllib trace
    traceback types typing unicodedata unittest urllib uuid venv warnings wave weakref webbrowser wsgiref
    xml xmlrpc zipapp zipfile zipimport zlib zoneinfo
";

/// Modules that CPython has on Linux and the subject does not. Where importing one fails on another, that
/// follows a colon.
const LACKING: &str = "
    _ctypes _curses _curses_panel _dbm _decimal _gdbm _hmac _locale _lsprof _multiprocessing _posixshmem
    _posixsubprocess _sha2 _sqlite3 _ssl _tkinter _tracemalloc _uuid _zstd cProfile compression.zstd:_zstd
    ctypes:_ctypes curses dbm.gnu:_gdbm dbm.ndbm:_dbm dbm.sqlite3:_sqlite3 grp mmap
    multiprocessing.forkserver multiprocessing.heap:mmap multiprocessing.popen_fork
    multiprocessing.popen_forkserver multiprocessing.popen_spawn_posix multiprocessing.resource_tracker
    multiprocessing.shared_memory:mmap multiprocessing.sharedctypes:_ctypes
    multiprocessing.synchronize:_multiprocessing pty:termios pwd readline resource sqlite3:_sqlite3
    ssl:_ssl syslog termios tkinter:_tkinter tracemalloc:_tracemalloc tty:termios turtle:_tkinter
";

/// Modules of other systems. Importing one fails on Linux too, so that is no gap.
const FOREIGN: &str = "_overlapped _scproxy _winapi _wmi msvcrt nt winreg winsound";

/// Modules that Python itself has dropped since 3.11. They are missing as any other may be.
const REMOVED: &str = "
    _bootsubprocess _compression _crypt _msi aifc asynchat asyncore audioop cgi cgitb chunk crypt distutils
    imghdr imp lib2to3 mailcap msilib nis nntplib ossaudiodev pipes smtpd sndhdr spwd sunau telnetlib uu xdrlib
";

/// CPython has these before it looks at `sys.path`, so a file of the same name does not replace them.
const BUILT_IN: &str = "
    __main__ abc atexit builtins codecs encodings errno faulthandler gc genericpath importlib io itertools
    marshal ntpath os posix posixpath runpy site stat sys time zipimport
";

fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

fn lacking_pairs() -> impl Iterator<Item = (&'static str, &'static str)> {
    LACKING.split_whitespace().map(|entry| entry.split_once(':').unwrap_or((entry, entry)))
}

pub fn is_present(top_level: &str) -> bool {
    lists(PRESENT, top_level)
}

/// Whether CPython on Linux has a module of this name, which comes before any that is installed.
pub fn has_top_level(name: &str) -> bool {
    !name.contains(['/', '.']) && name != "__main__" && (is_present(name) || lacking(name).is_some())
}

pub fn can_be_shadowed(top_level: &str) -> bool {
    is_present(top_level) && !lists(BUILT_IN, top_level) && !top_level.starts_with('_')
}

/// The standard module that the subject lacks, of which `module` is the name or a part.
pub fn lacking(module: &str) -> Option<&'static str> {
    let holds =
        |name: &&str| module.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    lacking_pairs().map(|(name, _)| name).find(holds)
}

/// The modules whose import fails for want of `cause`.
pub fn failing_on(cause: &str) -> impl Iterator<Item = &'static str> {
    lacking_pairs().filter(move |pair| pair.0 == cause || pair.1 == cause).map(|(name, _)| name)
}

/// The module of `dotted`, such as `os.getuid`, if the subject has that module.
pub fn holder_of(dotted: &str) -> Option<&'static str> {
    let (module, _) = dotted.split_once('.')?;
    PRESENT.split_whitespace().find(|present| *present == module)
}

pub fn is_foreign(module: &str) -> bool {
    lists(FOREIGN, module)
}

pub fn was_removed(module: &str) -> bool {
    lists(REMOVED, module)
}
