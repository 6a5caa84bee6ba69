"""Time whole processes against each other, in a scratch home."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from tests.scratch import Scratch

Argv = Sequence[object]
PEERS = Path(__file__).parents[1] / ".clients/peers"
"""Where `make peers` installs the programs that harnez is measured against."""


class Usage(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    """The peak of all processes together."""


@contextmanager
def scratch_home() -> Iterator[Scratch]:
    root = tempfile.mkdtemp(prefix="harnez-bench-")
    try:
        yield Scratch(root)
    finally:
        shutil.rmtree(root)


def measure(scratch: Scratch, *argv: object) -> Usage:
    began, used, peak = time.monotonic(), sum(os.times()[2:4]), 0
    words = list(map(str, argv))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(words, env=scratch.env, cwd=scratch.project, **quiet)
    family, look_again = [process], 0.0
    while process.poll() is None:
        with suppress(psutil.Error):
            if time.monotonic() > look_again:
                family, look_again = [process, *process.children()], time.monotonic() + 0.3
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{words} failed.")
    return Usage(time.monotonic() - began, sum(os.times()[2:4]) - used, peak / 1e6)


def _childrens_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timer(scratch: Scratch, *argv: object, stdin: str = "") -> Callable[[], float]:
    """Return a function that runs the command once and gives its CPU time in milliseconds."""
    words = list(map(str, argv))
    options = {"cwd": scratch.project, "env": scratch.env, "stdout": subprocess.DEVNULL}

    def once() -> float:
        used = _childrens_cpu()
        subprocess.run(words, input=stdin.encode(), check=True, **options)
        return (_childrens_cpu() - used) * 1000

    return once


def medians(runs: int, timers: dict[str, Callable[[], float]]) -> dict[str, float]:
    """Take the timers in turns, so that a change in the machine's load hits all alike."""
    rounds = [{name: once() for name, once in timers.items()} for _ in range(runs + 1)][1:]
    return {name: median(taken[name] for taken in rounds) for name in timers}


def report(label: str, value: float, baseline: float, target: float | None = None) -> None:
    ratio = value / baseline
    verdict = (
        "" if target is None else f"  target {target:g}x {'met' if ratio <= target else 'MISSED'}"
    )
    print(f"  {label:52}{value:9.1f} ms {ratio:6.2f}x{verdict}", flush=True)
