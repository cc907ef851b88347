"""Makes generated calls on the CPython that runs this file and in the subject, and lists where they differ.

Exits 1 if any does. A call that the subject declares a gap, which would make its probe `not_run`, is counted apart,
and so is a difference of a kind that `harmless.py` names.
"""

import argparse
import collections
import json
import os
import pickle
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE / "shared"))

import calls  # noqa: E402
from areas import AREAS  # noqa: E402
from harmless import is_harmless  # noqa: E402

BATCH = 500
SUITE = 'id = "cpython"\nmodule = "calls"\n[[engine]]\nid = "all"\n'
PROBE = '[[engine.probe]]\nid = "p{}"\ncall = "compare"\nargs = {}\nexpect = [{{ equals = 0 }}]\n'


def generate(area, count, options):
    """A call that is drawn again is made only once."""
    chance = random.Random(f"{options.seed} {area}")
    forms = [form for form in AREAS[area] if re.search(options.only, form[0])]
    chance.shuffle(forms)
    seen = set()
    for number in range(max(count, len(forms)) if forms else 0):
        expression, *draws = forms[number % len(forms)]
        arguments = pickle.dumps([draw(chance) for draw in draws], 4)
        if (expression, arguments) in seen:
            continue
        seen.add((expression, arguments))
        expected = calls.outcome(expression, arguments, options.wording)
        assert not expected.startswith("raises NameError"), expression
        yield expression, arguments, expected


def check(ranges, folder, options):
    """What each range of calls printed, or None where that was cut short."""
    probes = (PROBE.format(n, json.dumps([*calls, options.wording])) for n, calls in enumerate(ranges))
    (folder / "suite.toml").write_text(SUITE + "".join(probes))
    command = [options.probate, "check", "bundle", "--suite", "suite.toml", "--json", "--explain"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if ran.returncode not in (0, 1, 3):
        sys.exit(ran.stderr)
    exercise = json.loads(ran.stdout)["exercise"]
    if exercise["imports"][0]["status"] != "pass":
        sys.exit(ran.stderr)
    printed, lines = collections.defaultdict(list), []
    for line in ran.stderr.splitlines():
        if found := re.match(r" *[\w ]+ p(\d+)\b", line):
            lines = printed[int(found[1])]
        elif "printed: " in line:
            lines.append(line.split("printed: ", 1)[1])
    for number, probe in enumerate(exercise["engines"][0]["probes"]):
        if probe["status"] == "pass":
            yield [], None
        elif printed[number][-1:] == ['"end"']:
            yield [item for line in printed[number][:-1] for item in json.loads(line)], None
        else:
            yield None, probe["reason"]


def differences(batches, folder, options):
    """A range that crashed the subject, or had too much to say, is tried again in parts."""
    pending = [(name, 0, len(batch)) for name, batch in batches.items()]
    while pending:
        ranges, pending = pending, []
        for (name, start, stop), (found, reason) in zip(ranges, check(ranges, folder, options), strict=True):
            if found is not None:
                yield from ((name, *item) for item in found)
            elif stop - start == 1:
                yield name, start, 0, reason
            else:
                step = -(-(stop - start) // 8)
                pending += [(name, at, min(at + step, stop)) for at in range(start, stop, step)]


def report(batches, found, options):
    counts = collections.defaultdict(collections.Counter)
    for name, batch in batches.items():
        counts[name.rpartition("-")[0]]["calls"] += len(batch)
    examples = collections.defaultdict(list)
    for name, number, skipped, observed in sorted(found, key=lambda item: item[:2]):
        expression, pickled, expected = batches[name][number]
        arguments = pickle.loads(pickled)
        area, count = name.rpartition("-")[0], "gaps" if skipped == "gap" else "differences"
        if (
            skipped == 0
            and not options.strict
            and is_harmless(area, expression, arguments, expected, observed)
        ):
            counts[area]["harmless"] += 1
            continue
        counts[area][count] += 1
        call = ascii(arguments)[1:-1]
        if skipped != "gap":
            kind = [it.split()[1] if it.startswith("raises ") else "" for it in (expected, observed)]
            examples[expression, *kind].append((call, expected[skipped : skipped + 160], observed))
        elif options.gaps:
            examples[expression, "gap", observed].append((call, expected[:160], f"gap: {observed}"))
    for (expression, *_), rows in examples.items():
        print(f"{expression}    ({len(rows)})")
        for call, expected, observed in sorted(rows, key=lambda row: len(row[0]))[: options.examples]:
            print(f"  {call:.400}\n    CPython {expected}\n    subject {observed}")
    counts["total"] = sum(counts.values(), collections.Counter())
    print(f"{'':16}{'calls':>9}{'gaps':>9}{'harmless':>9}{'differ':>9}")
    for area, count in counts.items():
        print(f"{area:16}{count['calls']:9}{count['gaps']:9}{count['harmless']:9}{count['differences']:9}")
    return counts["total"]["differences"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("probate", type=os.path.abspath)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=" ".join(AREAS))
    parser.add_argument("--calls", type=int, default=5000, help="to draw in each area")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", metavar="REGEX", help="the expressions to try")
    parser.add_argument("--examples", type=int, default=3, help="of each kind of difference")
    parser.add_argument("--wording", action="store_true", help="compare the messages of exceptions too")
    parser.add_argument("--gaps", action="store_true", help="show examples of gaps too")
    parser.add_argument("--strict", action="store_true", help="count the harmless differences too")
    options = parser.parse_intermixed_args()
    if sys.version_info[:2] != (3, 14):
        parser.error("this needs CPython 3.14")
    warnings.simplefilter("ignore")
    os.environ["TZ"] = "UTC"
    time.tzset()

    batches = {}
    for area in options.areas or AREAS:
        made = list(generate(area, options.calls, options))
        batches |= {f"{area}-{at}": made[at : at + BATCH] for at in range(0, len(made), BATCH)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = shutil.copytree(HERE / "shared", folder / "source", ignore=lambda *_: ["__pycache__"])
        for name, batch in batches.items():
            (source / f"{name}.pickle").write_bytes(pickle.dumps(batch, 4))
        pack = [options.probate, "pack", source, "--out", folder / "bundle"]
        subprocess.run(pack, check=True, capture_output=True)
        return 1 if report(batches, list(differences(batches, folder, options)), options) else 0


if __name__ == "__main__":
    sys.exit(main())
