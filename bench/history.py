"""`harnez import`: throughput and peak memory, beside a plain JSON parse of the same files."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from bench.timing import scratch_home
from bench.transcripts import Writer
from tests.scratch import BIN, Scratch

_PARSE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
"""


def measure(scratch: Scratch, *argv: object) -> tuple[float, float, float]:
    """Return seconds on the clock, seconds of CPU, and the peak MB of all processes together."""
    began, used, peak = time.monotonic(), sum(os.times()[2:4]), 0
    words = list(map(str, argv))
    process = psutil.Popen(words, env=scratch.env, cwd=scratch.project, stdout=subprocess.DEVNULL)
    family, look_again = [process], 0.0
    while process.poll() is None:
        with suppress(psutil.Error):
            if time.monotonic() > look_again:
                family, look_again = [process, *process.children()], time.monotonic() + 0.3
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{words} failed.")
    return time.monotonic() - began, sum(os.times()[2:4]) - used, peak / 1e6


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200, help="2000 for the full size")
    parser.add_argument("--calls", type=int, default=300, help="calls in each transcript")
    options = parser.parse_args(arguments or [])
    with scratch_home() as scratch:
        writer = Writer()
        size = files = 0
        while size < options.megabytes * 1e6:
            files += 1
            path = writer.session(scratch.home, f"project-{files % 20}", options.calls)
            size += path.stat().st_size
        print(f"{size / 1e6:,.0f} MB in {files:,} transcripts, {writer.calls:,} calls")
        results = {
            "json.loads": measure(scratch, sys.executable, "-c", _PARSE, scratch.home / ".claude"),
            "harnez import": measure(scratch, BIN / "harnez", "import"),
            "the same again": measure(scratch, BIN / "harnez", "import"),
        }
        for name, (seconds, cpu, peak) in results.items():
            ratio = seconds / results["json.loads"][0]
            print(
                f"{name:15}{seconds:7.1f} s {cpu:7.1f} s CPU {size / 1e6 / seconds:7.0f} MB/s "
                f"{ratio:5.1f} times the parse {peak:5.0f} MB at most"
            )
        if (found := scratch.stats()["call_count"]) != writer.calls:
            sys.exit(f"The database has {found:,} calls.")


if __name__ == "__main__":
    main(sys.argv[1:])
