"""Tests that start Python. Each passes on CPython, and must in the subject."""

import asyncio
import builtins
import decimal
import logging
import os
import random
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from unittest import mock

import tool


def python(*words, **options):
    ran = subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)
    return ran.returncode, ran.stdout, ran.stderr


def variables(**more):
    return {**os.environ, **more}


class Children(unittest.TestCase):
    def test_a_module_has_arguments_input_and_an_exit_code(self):
        self.assertEqual(python("-m", "tool", "2", input="4 6"), (0, "even\n" * 3, ""))
        self.assertEqual(python("-Bmtool", "3", stdin=DEVNULL), (1, "odd\n", ""))

    def test_it_shares_no_state_with_the_test(self):
        tool.seen.append(1)
        with mock.patch("os.getpid", lambda: "mocked"), mock.patch.object(tool, "is_even", None):
            code = "import os, tool; print(tool.seen, tool.is_even(2), os.getpid() != 'mocked'); os.sep = '!'"
            self.assertEqual(python("-c", code + "; os.environ['A'] = 'a'")[1], "[] True True\n")
            self.assertEqual(os.getpid(), "mocked")
        self.assertEqual((tool.seen, os.sep, os.getenv("A")), ([1], "/", None))
        self.assertIs(sys.modules["tool"], tool)

    def test_a_script_runs_in_its_folder_with_its_variables(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "lent.py").write_text("NAME = 'lent'")
            Path(folder, "s").write_text(
                "import os, sys, lent\nopen('out', 'w').write(lent.NAME + os.environ['A'] + sys.argv[1] + __name__)"
            )
            before = os.getcwd()
            self.assertEqual(python("s", Path("b"), cwd=folder, env={"A": "a"}), (0, "", ""))
            self.assertEqual((Path(folder, "out").read_text(), os.getcwd()), ("lentab__main__", before))
            self.assertEqual(python("-c", "import lent", env={"PYTHONPATH": folder})[0], 0)
            self.assertEqual(python("-I", "-c", "import lent", env={"PYTHONPATH": folder})[0], 1)
            Path(folder, "__main__.py").write_text("import lent; print(repr(__package__))")
            self.assertEqual(python("-I", "-S", folder), (0, "''\n", ""))
            self.assertEqual(python("absent.py", cwd=folder)[0], 2)
            self.assertRaises(FileNotFoundError, python, "-c", "", cwd=folder + "/absent")

    def test_it_ends_as_a_process_does(self):
        code, _, errors = python("-c", "1 / 0")
        self.assertEqual((code, errors.splitlines()[-1]), (1, "ZeroDivisionError: division by zero"))
        self.assertEqual(python("-c", "raise SystemExit('no')"), (1, "", "no\n"))
        self.assertEqual(python("-c", "import os; os._exit(259)")[0], 3)
        self.assertEqual(python("-c", "import atexit; atexit.register(print, 2); print(1)")[1], "1\n2\n")
        self.assertRegex(python("-m", "absent")[2], "No module named absent\n$")
        with self.assertRaises(subprocess.CalledProcessError) as raised:
            subprocess.check_output([sys.executable, "-c", "exit('no')"], stderr=STDOUT)
        self.assertEqual(raised.exception.output, b"no\n")

    def test_warnings_and_logging_are_its_own(self):
        warn = "import warnings; warnings.warn('old', DeprecationWarning)"
        with warnings.catch_warnings(record=True) as caught, self.assertNoLogs():
            warnings.simplefilter("error")
            self.assertIn("DeprecationWarning: old", python("-c", warn)[2])
            self.assertEqual(python("-W", "ignore", "-c", warn), (0, "", ""))
            self.assertEqual(python("-Werror", "-c", warn)[0], 1)
            self.assertEqual(python("-c", "import logging; logging.warning('a')")[2], "WARNING:root:a\n")
            self.assertRaises(UserWarning, warnings.warn, "mine")
        self.assertEqual((caught, logging.root.handlers), ([], []))

    def test_encodings_follow_its_variables(self):
        code = "import sys; print(ascii(sys.stdin.read()))"
        latin = variables(PYTHONIOENCODING="latin-1")
        self.assertEqual(python("-c", code, input="é", env=latin)[1], "'\\xc3\\xa9'\n")
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write("é".encode())
            for code in ("open(sys.argv[1]).read()", "pathlib.Path(sys.argv[1]).read_text()"):
                words = "-c", "import pathlib, sys; " + code, file.name
                self.assertEqual(python(*words, env=variables(LC_ALL="C"))[0], 0)
                self.assertEqual(python(*words, env=variables(LC_ALL="C", PYTHONUTF8="0"))[0], 1)

    def test_pipes_and_files_carry_its_streams(self):
        words = [sys.executable, "-c", "print(open(0).read() * 2, end='')"]
        with subprocess.Popen(words, stdin=PIPE, stdout=PIPE) as first, tempfile.TemporaryFile() as file:
            first.stdin.write(b"a")
            first.stdin.close()
            self.assertEqual(subprocess.call(words, stdin=first.stdout, stdout=file), 0)
            file.seek(0)
            self.assertEqual((file.read(), first.wait()), (b"aaaa", 0))

    def test_no_mock_or_setting_crosses(self):
        with mock.patch("getpass.getuser", None), mock.patch("builtins.lent", 1, create=True):
            self.assertEqual(python("-c", "import getpass; assert getpass.getuser")[0], 0)
            self.assertEqual(python("-c", "lent")[0], 1)
        before = sys.getrecursionlimit(), decimal.getcontext().prec
        code = "import builtins, decimal, sys; builtins.left = decimal.getcontext().prec = 1"
        with mock.patch("os.environ", {}):
            self.assertEqual(python("-c", code + "; sys.setrecursionlimit(900)")[0], 0)
        self.assertEqual((sys.getrecursionlimit(), decimal.getcontext().prec), before)
        self.assertFalse(hasattr(builtins, "left"))
        random.seed(1)
        drawn = python("-c", "import random; print(random.random())")[1]
        self.assertEqual(random.random(), first := random.Random(1).random())
        self.assertNotEqual(float(drawn), first)

        async def within_a_loop():
            return python("-c", "import asyncio; asyncio.run(asyncio.sleep(0))")[0]

        self.assertEqual(asyncio.run(within_a_loop()), 0)

    def test_its_output_is_buffered_as_a_pipe_is(self):
        code = "import os\nprint(1)\ntry: os._exit(3)\nexcept BaseException: print(2, flush=True)"
        self.assertEqual(python("-c", code, env={}), (3, "", ""))
        self.assertEqual(python("-uc", code), (3, "1\n", ""))
        words = [sys.executable, "-c", "import sys; print(1); print(2, file=sys.stderr)"]
        self.assertEqual(subprocess.check_output(words, stderr=STDOUT, env={}), b"2\n1\n")
        for code in ("sys.stdin.seek(0)", "sys.stdout.close(); print()", "raise BaseException"):
            self.assertEqual(python("-c", "import sys; " + code, input="")[0], 1)

    def test_its_files_are_flushed_at_its_end(self):
        with tempfile.TemporaryDirectory() as folder:
            code = "import tempfile; file = open(tempfile.gettempdir() + '/a', 'w'); file.write('a')"
            child = subprocess.Popen([sys.executable, "-c", code], env={"TMPDIR": folder})
            self.assertEqual((child.wait(), child.terminate(), Path(folder, "a").read_text()), (0, None, "a"))
