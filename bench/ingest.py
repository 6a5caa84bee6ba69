"""How fast the journal becomes queryable rows, beside DuckDB's own read of the same file."""

import argparse
import shutil
import sys
from statistics import median

from bench.timing import Usage, measure, scratch_home
from bench.workload import write_journal
from tests.scratch import BIN

_READ_JSON = (
    "import duckdb, sys; "
    "duckdb.connect(sys.argv[1]).execute('CREATE TABLE events AS FROM read_json(?)', sys.argv[2:])"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*", metavar="HARNEZ", help="another version's executable")
    parser.add_argument("--calls", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with scratch_home() as scratch:
        journal, copy = scratch.root / "journal.jsonl", scratch.store / "journal/2026-01-01.jsonl"
        write_journal(journal, options.calls)
        commands = {
            "read_json into a table": (sys.executable, "-c", _READ_JSON, f"{copy}.duckdb", copy),
            "harnez": (BIN / "harnez", "stats"),
            **{path: (path, "stats") for path in options.others},
        }
        runs: dict[str, list[Usage]] = {name: [] for name in commands}
        for _ in range(options.runs):
            for name, argv in commands.items():
                shutil.rmtree(scratch.store, ignore_errors=True)
                if argv[-1] == "stats":
                    # A store is made, and an old journal redacted, only once.
                    scratch.call(argv[0], "exec", "--", "true")
                    scratch.call(*argv)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(journal, copy)
                runs[name].append(measure(scratch, *argv))
                if name == "harnez":
                    assert scratch.stats()["call_count"] == options.calls + 1
        shutil.rmtree(scratch.store)
    print(f"Journal to queryable rows, {options.calls:,} calls, median of {options.runs}")
    for name, taken in runs.items():
        seconds, cpu, _ = map(median, zip(*taken, strict=True))
        print(
            f"  {name:36}{options.calls / cpu:8,.0f} calls a second of CPU, "
            f"{options.calls / seconds:8,.0f} on the clock"
        )


if __name__ == "__main__":
    main()
