"""Judge the headlines of everyday failures, as they are reported and behind a pipe.

python -m bench.headlines [--list tuning|unseen]   # the figures, or one half's headlines
python -m bench.headlines --run [NAME…]            # run them again; those not on PATH are kept
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from bench.check_corpus import FILTERS, record_all
from bench.failure_corpus import excerpt, load
from bench.faults.everyday import JOBS
from harnez.shell.classify import classify
from harnez.signatures import FailedCall, Signature, sign
from harnez.signatures.output import read_output

HALVES = ("tuning", "unseen")
PIPES = ("tail -3", "tail -5", "tail -10", "tail -20", "head -20", "grep -iE 'pass|fail|error'")
LABELS = Path(__file__).with_name("faults") / "everyday.tsv"
"""A job's name, `reported` or `hidden`, a signature's id, and `good`, `useless` or `no cause`."""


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


def main() -> None:
    if sys.argv[1:2] == ["--run"]:
        record_all("everyday", JOBS, sys.argv[2:])


if __name__ == "__main__":
    main()
