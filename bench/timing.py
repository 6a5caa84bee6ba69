"""Time whole processes against each other, in a scratch home."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import median

from tests.scratch import Scratch

Argv = Sequence[object]


@contextmanager
def scratch_home() -> Iterator[Scratch]:
    root = tempfile.mkdtemp(prefix="harnez-bench-")
    try:
        yield Scratch(root)
    finally:
        shutil.rmtree(root)


def timer(scratch: Scratch, *argv: object, stdin: str = "") -> Callable[[], float]:
    """Return a function that runs the command once and gives its wall time in milliseconds."""
    words = list(map(str, argv))
    options = {"cwd": scratch.project, "env": scratch.env, "stdout": subprocess.DEVNULL}

    def once() -> float:
        began = time.perf_counter()
        subprocess.run(words, input=stdin.encode(), check=True, **options)
        return (time.perf_counter() - began) * 1000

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
