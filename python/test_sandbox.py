"""The package, against a real worker. `tests/bundles/applying.rs` runs this beside its bundle."""

import datetime
import math
import os
import signal
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import probate


def opened(**options: Any) -> probate.Sandbox:
    return probate.Sandbox("bundle", program=os.environ["PROBATE_PROGRAM"], **options)


class OneSandbox(unittest.TestCase):
    sandbox: probate.Sandbox

    @classmethod
    def setUpClass(cls) -> None:
        # The thread that opens it ends at once, and the worker must not.
        with ThreadPoolExecutor(1) as pool:
            cls.sandbox = pool.submit(opened, timeout=2, jobs=2).result()
        cls.addClassCleanup(cls.sandbox.close)

    def test_values_come_back_as_they_went(self) -> None:
        nested: list[object] = []
        for _ in range(100):
            nested = [nested]
        moment = datetime.datetime(2020, 1, 2, 3, 4, 5, 6, datetime.timezone.utc)
        for value in [
            [None, True, 1, 1.0, -0.0, math.inf, "é\0\U0001f600", b"\xff", "None"],
            {"$state": True, 1: (2,), (3, None): {4}},
            [moment, moment.date(), moment.time()],
            nested,
        ]:
            self.assertEqual(repr(self.sandbox.call("m:echo", value)), repr(value))
        self.assertEqual(self.sandbox.call("m:echo", frozenset([1])), {1})
        self.assertTrue(self.sandbox.call("m:echo", -(7**9000)) == -(7**9000))
        self.assertEqual(self.sandbox.call("m:echo", 1, 2, target=3), ((1, 2), {"target": 3}))

    def test_an_object_keeps_its_truth(self) -> None:
        failure, point = self.sandbox.call("m:make", "Failure(), Point(1)")
        self.assertEqual((bool(failure), str(failure), failure.classes), (False, "too short", ("m.Failure",)))
        self.assertEqual((bool(point), point.fields), (True, {"x": 1}))
        self.assertFalse(
            self.sandbox.call("m:make", "type('L', (list,), {'__bool__': lambda _: False})([1])")
        )

    def test_an_exception_is_not_a_failure_to_run(self) -> None:
        with self.assertRaises(probate.Raised) as caught:
            self.sandbox.call("m:act", "raise")
        error = caught.exception
        self.assertEqual((error.name, error.message), ("Bad", "not \x1b[2Jthis"))
        self.assertEqual(
            (error.is_a("ValueError"), error.is_a("m.Bad"), error.is_a("KeyError")), (True, True, False)
        )
        self.assertNotIn("\x1b", str(error))

    def test_each_failure_leaves_the_sandbox_working(self) -> None:
        for target, argument, kind in [
            ("m:act", "hang", probate.NotRun),
            ("m:act", "trap", probate.NotRun),
            ("m:act", "\ud800", probate.NotRun),
            ("m:absent", "", probate.NotRun),
            ("broken:f", "", probate.NotRun),
            ("absent:f", "", probate.Refused),
            ("m:act", object(), TypeError),
        ]:
            self.assertRaises(kind, self.sandbox.call, target, argument)
            self.assertIs(self.sandbox.call("m:act", "ok"), True)

    def test_a_batch_answers_each_item_in_order(self) -> None:
        answers = list(self.sandbox.map("m:act", ["\ud800", "ok", "no", "raise", object(), "exit", "ok"]))
        self.assertEqual([bool(it) for it in answers], [False, True, False, False, False, False, True])
        causes = [
            it.error.cause if isinstance(it.error, probate.NotRun) else it.error and it.error.name
            for it in answers
        ]
        self.assertEqual(causes, ["Malformed", None, None, "Bad", "Malformed", "Exited", None])
        self.assertEqual([it.value for it in self.sandbox.map("m:echo", range(2500))], list(range(2500)))
        self.assertEqual(
            [it.value for it in self.sandbox.starmap("m:echo", [(1, 2)], k=3)], [((1, 2), {"k": 3})]
        )
        self.assertEqual([bool(it) for it in self.sandbox.map("m:echo", [object()])], [False])

    def test_threads_take_turns(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(
                list(pool.map(lambda it: self.sandbox.call("m:echo", it), range(200))), list(range(200))
            )


class Lifetimes(unittest.TestCase):
    def test_a_scratch_folder_can_be_written(self) -> None:
        with opened(scratch=True) as sandbox:
            self.assertEqual(sandbox.call("m:make", "open('/tmp/a', 'wb').write(b'abc')"), 3)

    def test_state_carries_unless_it_is_fresh(self) -> None:
        for fresh, counts in [(False, [1, 2]), (True, [1, 1])]:
            with opened(fresh=fresh) as sandbox:
                self.assertEqual([sandbox.call("m:count", 0) for _ in counts], counts)
            self.assertRaises(probate.Refused, sandbox.call, "m:count", 0)

    def test_what_cannot_be_opened_has_a_code(self) -> None:
        with opened() as sandbox:
            opened(expect_digest=sandbox.digest).close()
        wrong: list[tuple[dict[str, object], str]] = [
            ({"expect_digest": "0" * 64}, "not_as_vetted"),
            ({"expect_digest": "short"}, "invalid_option"),
            ({"timeout": -1}, "invalid_option"),
            ({"with_": "absent"}, "unreadable_input"),
            ({"sign_off": "suite.toml"}, "not_as_vetted"),
        ]
        for options, code in wrong:
            with self.assertRaises(probate.Refused) as caught:
                opened(**options)
            self.assertEqual(caught.exception.code, code, caught.exception)

    def test_an_interrupted_call_leaves_no_answer_for_the_next(self) -> None:
        sandbox = opened(timeout=600)
        self.addCleanup(
            signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, signal.default_int_handler)
        )
        timer = threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1])
        with self.assertRaises(KeyboardInterrupt):
            timer.start()
            sandbox.call("m:act", "hang")
        timer.join()
        self.assertRaises(probate.Refused, sandbox.call, "m:act", "ok")

    def test_a_forked_process_neither_uses_nor_closes_it(self) -> None:
        with opened() as sandbox:
            if (child := os.fork()) == 0:
                try:
                    sandbox.call("m:count", 0)
                except probate.Refused:
                    sandbox.close()
                    os._exit(0)
                os._exit(1)
            self.assertEqual(os.waitpid(child, 0)[1], 0)
            self.assertEqual(sandbox.call("m:count", 0), 1)


if __name__ == "__main__":
    unittest.main()
