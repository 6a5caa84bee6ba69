"""Judge the headlines of everyday failures, as they are reported and behind a pipe.

python -m bench.headlines [--misses] [SET…]   # the figures
python -m bench.headlines --run [NAME…]       # run them again; those not on PATH are kept

The sets are `everyday`, `tuning_tools` and `unseen_tools`.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from bench.check_corpus import FILTERS, record_all
from bench.failure_corpus import excerpt, load
from bench.faults import everyday, other_tools
from harnez.failures.output import read_output
from harnez.failures.signatures import FailedCall, Signature, sign
from harnez.shell.classify import classify

SETS = ("everyday", "tuning_tools", "unseen_tools")
PIPES = ("tail -3", "tail -5", "tail -10", "tail -20", "head -20", "grep -iE 'pass|fail|error'")
SIGN = r"(?i)error|fail|fatal|halted|abort|not ok"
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
    result: str | None = None


def readings(part: str) -> Iterator[Reading]:
    """Yield each run of a set as it is, if it failed, and behind pipes.

    Hashes decide a tool's set and an everyday job's one pipe, so that nobody chooses them.
    """
    is_everyday = part == "everyday"
    for row in load(part if is_everyday else "other_tools"):
        name, code, output = row["name"], row["exit_code"], row["output"]
        if not is_everyday and SETS[1 + crc32(name.split()[0].encode()) % 2] != part:
            continue
        command = (everyday if is_everyday else other_tools).JOBS[name].command
        if code:
            signature = _signed(command, excerpt(output.strip()), code)
            yield Reading(name, "reported", True, command, output, signature)
        command = f"({command})" if "&&" in command else command
        for pipe in [PIPES[crc32(name.encode()) // 2 % len(PIPES)]] if is_everyday else PIPES:
            piped = f"{command} 2>&1 | {pipe}"
            left = "\n".join(FILTERS[pipe](output.removesuffix("\n").split("\n")))
            verdict = read_output(classify(piped).masked_steps, left)
            signature = _signed(piped, verdict.excerpt, 0) if verdict and verdict.excerpt else None
            result = verdict and verdict.result
            yield Reading(name, "hidden", bool(code), piped, left, signature, result)


def _signed(command: str, error: str, exit_code: int) -> Signature:
    return sign(FailedCall("Bash", None, command, error, exit_code, False))


def label_of(reading: Reading, labels: dict[tuple[str, ...], str]) -> str:
    """Judge by the fault's words, or else by the labels. No label counts against the rules."""
    if job := other_tools.JOBS.get(reading.name):
        has_cause = _has_any(reading.output, job.words)
        if not reading.signature:
            return "missed" if has_cause or re.search(SIGN, reading.output) else "no sign"
        if _has_any(reading.signature.text, job.words):
            return "good"
        return "useless" if has_cause else "no cause"
    found = reading.signature.id if reading.signature else "-"
    unlabelled = "useless" if reading.signature else "missed"
    return labels.get((reading.name, reading.way, found), unlabelled)


def _has_any(text: str, words: tuple[str, ...]) -> bool:
    return any(word.lower() in text.lower() for word in words)


def read_labels() -> dict[tuple[str, ...], str]:
    rows = (line.split("\t") for line in LABELS.read_text().splitlines())
    return {tuple(key): label for *key, label in rows}


def figures(part: str) -> dict[str, str]:
    runs, labels = list(readings(part)), read_labels()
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
        "Failures read as a pass": share(hidden, lambda each: each.result == "passed"),
        "Passes read as a failure": share(passes, lambda each: each.signature),
    }


def main() -> None:
    if sys.argv[1:2] == ["--run"]:
        record_all("everyday", everyday.JOBS, sys.argv[2:])
        record_all("other_tools", other_tools.JOBS, sys.argv[2:])
    parts = [part for part in SETS if part in sys.argv] or SETS
    columns, labels = list(map(figures, parts)), read_labels()
    print("", *parts, sep=" | ")
    for title in columns[0]:
        print(title, *(column[title] for column in columns), sep=" | ")
    for each in (each for part in parts if "--misses" in sys.argv for each in readings(part)):
        if (each.fails or each.signature) and (label := label_of(each, labels)) != "good":
            print(each.name, each.way, label, *(each.signature or ()), sep="\t")


if __name__ == "__main__":
    main()
