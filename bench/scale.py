"""Reports on a large store, and whether it slows a new call or a long session slows a hook."""

import json
import os
import sys
from unittest.mock import patch

from bench.timing import medians, report, scratch_home, timer
from bench.workload import write_journal
from harnez.ingest.access import catch_up
from harnez.store.database import writing
from harnez.store.events import begin_batch
from tests.hosts.claude_code.samples import failure
from tests.scratch import BIN, Scratch

HARNEZ = BIN / "harnez"
SEED_CALLS, RUNS = 50_000, 7
_IDS = ("id", "session_id", "ref", "call_id", "fix_id")
# ru_maxrss counts kilobytes on Linux and bytes on macOS.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def ingest(scratch: Scratch, calls: int, **shape: object) -> None:
    write_journal(scratch.store / "journal/seed.jsonl", calls, **shape)
    with patch.dict(os.environ, scratch.env, clear=True):
        catch_up()


def multiply(scratch: Scratch, copies: range) -> None:
    """Add copies of the seed's rows under new ids, which is quicker than ingesting millions."""
    with patch.dict(os.environ, scratch.env, clear=True), writing() as db:
        tables = db.execute(
            "SELECT table_name, list(column_name) FROM duckdb_columns() "
            "SEMI JOIN duckdb_tables() USING (schema_name, table_name) "
            "WHERE schema_name = 'internal' "
            "GROUP BY ALL HAVING 'session_id' IN list(column_name)"
        ).fetchall()
        begin_batch(db)
        for table, columns in tables:
            renamed = [
                f"'copy' || copy || '-' || {name} AS {name}"
                if name == "session_id"
                else f"left(md5({name} || copy), 12) AS {name}"
                for name in columns
                # A rating that still named the seed's call would tie its session to all copies.
                if name in _IDS or (name == "target" and table in ("events", "ratings"))
            ]
            db.execute(
                f"CREATE TEMP TABLE seed AS FROM internal.{table} WHERE session_id NOT LIKE 'copy%'"
            )
            for copy in copies:
                db.execute(
                    f"INSERT INTO internal.{table} SELECT seed.* REPLACE ({', '.join(renamed)}) "
                    f"FROM seed, (SELECT '{copy}' AS copy)"
                )
            db.execute("DROP TABLE seed")
        db.commit()


def reports(scratch: Scratch, calls: int) -> None:
    assert scratch.stats()["call_count"] == calls
    timers = {"import duckdb": timer(scratch, sys.executable, "-c", "import duckdb")}
    timers |= {name: timer(scratch, HARNEZ, name) for name in ("stats", "failures")}
    taken = medians(RUNS, timers)
    print(f"{calls:,} calls, whole process, median of {RUNS}")
    baseline = taken.pop("import duckdb")
    report('python -c "import duckdb"', baseline, baseline)
    for name, value in taken.items():
        peak = int(scratch.call(sys.executable, "-c", _PEAK, HARNEZ, name).stdout)
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        report(f"harnez {name} ({megabytes:.0f} MB)", value, baseline)


def against_a_small_store(large: Scratch, small: Scratch) -> None:
    ingest(small, 100)
    step = ("sh", "-c", "harnez exec --session new -- true && harnez stats")
    taken = medians(RUNS, {"small": timer(small, *step), "large": timer(large, *step)})
    print("One more call, then stats")
    report("in a store of 100 calls", taken["small"], taken["small"])
    report("in the large store", taken["large"], taken["small"])


def late_in_a_session(scratch: Scratch) -> None:
    scratch.track()
    ingest(scratch, 10_000, session="long", session_calls=10_000)
    timers = {}
    for name in ("long0", "new"):
        sent = json.dumps({**failure(scratch, "make"), "session_id": name})
        timers[name] = timer(scratch, HARNEZ, "hook", "claude-code", stdin=sent)
    taken = medians(4 * RUNS, timers)
    print("A failure's hook")
    report("in a new session", taken["new"], taken["new"])
    report("after 10,000 calls", taken["long0"], taken["new"])


def main(sizes: tuple[int, ...] = (1_000_000,)) -> None:
    with scratch_home() as large, scratch_home() as small:
        ingest(large, SEED_CALLS)
        have = 1
        for calls in sizes:
            multiply(large, range(have, calls // SEED_CALLS))
            have = calls // SEED_CALLS
            reports(large, calls)
        against_a_small_store(large, small)
        late_in_a_session(small)


if __name__ == "__main__":
    main(tuple(map(int, sys.argv[1:]))) if sys.argv[1:] else main()
