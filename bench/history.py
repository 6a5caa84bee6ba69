"""`harnez import`: throughput and peak memory, beside a plain JSON parse of the same files."""

from __future__ import annotations

import argparse
import sys

from bench.timing import measure, scratch_home
from bench.transcripts import Writer
from tests.scratch import BIN

_PARSE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
"""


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
