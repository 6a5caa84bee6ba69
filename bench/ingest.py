"""How fast the journal becomes queryable rows, beside DuckDB's own read of the same file."""

import os
import time
from unittest.mock import patch

import duckdb

from bench.timing import scratch_home
from bench.workload import write_journal
from harnez.store.access import reading
from harnez.store.sql import scalar

CALLS, TARGET = 200_000, 50_000


def main() -> None:
    with scratch_home() as scratch, patch.dict(os.environ, scratch.env, clear=True):
        journal = scratch.store / "journal/2026-01-01.jsonl"
        write_journal(journal, CALLS)
        began = time.perf_counter()
        with duckdb.connect(scratch.root / "plain.duckdb") as db:
            db.execute("CREATE TABLE events AS FROM read_json(?)", [str(journal)])
        plain = time.perf_counter() - began
        began = time.perf_counter()
        with reading() as db:
            assert scalar(db, "SELECT count(*) FROM calls") == CALLS
        ours = time.perf_counter() - began
    verdict = "met" if CALLS / ours >= TARGET else "MISSED"
    print(f"Journal to queryable rows, {CALLS:,} calls")
    print(f"  read_json into a table {CALLS / plain:10,.0f} calls/s")
    print(
        f"  harnez                 {CALLS / ours:10,.0f} calls/s  {ours / plain:.1f}x the time",
        end="",
    )
    print(f"  target {TARGET:,} {verdict}")


if __name__ == "__main__":
    main()
