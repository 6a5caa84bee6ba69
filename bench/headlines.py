"""Judge the headlines of everyday failures, as they are reported and behind a pipe.

python -m bench.headlines [--misses]      # the figures
python -m bench.headlines --run [NAME…]   # run them again; those not on PATH are kept
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from bench.check_corpus import FILTERS, record_all
from bench.failure_corpus import excerpt, load
from bench.faults.everyday import JOBS
from harnez.failures.output import read_output
from harnez.failures.signatures import FailedCall, Signature, sign
from harnez.shell.classify import classify

HALVES = ("first", "second")
PIPES = ("tail -3", "tail -5", "tail -10", "tail -20", "head -20", "grep -iE 'pass|fail|error'")
LABELS = Path(__file__).with_name("faults") / "everyday.tsv"
"""A job's name, `reported` or `hidden`, a signature's id, and `good`, `useless` or `no cause`.
A hidden failure that is not found has `-` for an id, and `no sign` if the pipe left none."""


class Reading(NamedTuple):
    name: str
    way: str
    fails: bool
    command: str
    output: str
    signature: Signature | None


def readings(half: str) -> Iterator[Reading]:
    """A job's name decides its half and its pipe, so that nobody chooses them."""
    for row in load("everyday"):
        name, code, output = row["name"], row["exit_code"], row["output"]
        pipe, side = divmod(crc32(name.encode()), len(HALVES))
        if HALVES[side] != half:
            continue
        command, pipe = JOBS[name].command, PIPES[pipe % len(PIPES)]
        if code:
            signature = _signed(command, excerpt(output.strip()), code)
            yield Reading(name, "reported", True, command, output, signature)
        command = f"({command})" if "&&" in command else command
        command += f" 2>&1 | {pipe}"
        output = "\n".join(FILTERS[pipe](output.removesuffix("\n").split("\n")))
        verdict = read_output(classify(command).watch, output)
        signature = _signed(command, verdict.excerpt, 0) if verdict and verdict.excerpt else None
        yield Reading(name, "hidden", bool(code), command, output, signature)


def _signed(command: str, error: str, exit_code: int) -> Signature:
    return sign(FailedCall("Bash", None, command, error, exit_code, False))


def label_of(reading: Reading, labels: dict[tuple[str, ...], str]) -> str:
    """What has no label counts against the rules."""
    found = reading.signature.id if reading.signature else "-"
    unlabelled = "useless" if reading.signature else "missed"
    return labels.get((reading.name, reading.way, found), unlabelled)


def read_labels() -> dict[tuple[str, ...], str]:
    rows = (line.split("\t") for line in LABELS.read_text().splitlines())
    return {tuple(key): label for *key, label in rows}


def figures(half: str) -> dict[str, str]:
    runs, labels = list(readings(half)), read_labels()
    reported = [each for each in runs if each.way == "reported"]
    hidden = [each for each in runs if each.way == "hidden" and each.fails]
    visible = [each for each in hidden if label_of(each, labels) != "no sign"]
    found = [each for each in hidden if each.signature]
    passes = [each for each in runs if not each.fails]

    def share(group: list[Reading], holds: Callable[[Reading], object]) -> str:
        count = sum(bool(holds(each)) for each in group)
        return f"{count} of {len(group)} ({count / len(group):.0%})"

    return {
        "Class `other`": share(reported, lambda each: each.signature.failure_class == "other"),
        "Useless headlines": share(reported, lambda each: label_of(each, labels) == "useless"),
        "Hidden failures found, where the pipe left a sign": share(visible, found.__contains__),
        "Of those found: useless headlines": share(
            found, lambda each: label_of(each, labels) == "useless"
        ),
        "Of those found: no cause left in the output": share(
            found, lambda each: label_of(each, labels) == "no cause"
        ),
        "Passes read as a failure": share(passes, lambda each: each.signature),
    }


def main() -> None:
    if sys.argv[1:2] == ["--run"]:
        record_all("everyday", JOBS, sys.argv[2:])
    first, second = map(figures, HALVES)
    for title in first:
        print(f"| {title} | {first[title]} | {second[title]} |")
    labels = read_labels()
    for each in (each for half in HALVES for each in readings(half) if "--misses" in sys.argv):
        if (each.fails or each.signature) and (label := label_of(each, labels)) != "good":
            print(each.name, each.way, label, *(each.signature or ()), sep="\t")


if __name__ == "__main__":
    main()
