"""The views of sql/clickhouse/, on ClickHouse's own engine, against DuckDB's."""

import json
import os
import shutil
import sys
from datetime import date, datetime

from harnez.export.folder import reading_from
from harnez.export.parquet import export_parquet
from harnez.store.schema import views
from harnez.store.sql import FOLDER, select
from tests.export.records import DAY, a_varied_history, call, checks, rate

VIEWS = {
    **dict.fromkeys(["calls", "ratings", "unrated_failures"], "*"),
    **{name: "*" for name in views() if "failure_rates" in name},
    "failure_signatures": "signature, signature_text, failure_class, failure_count, session_count, "
    "lost_ms, resolved_count, first_seen_at, last_seen_at, "
    "hidden_failure_count, lost_tokens, lost_usd, unpriced_lost_tokens",
}

# In a process of its own, since the engine's threads and signal handlers would stay in this one.
ENGINE = """
import json, sys
from chdb import session
script, *names = sys.argv[1:]
db = session.Session()
db.query(script)
answers = {name: db.query(f"SELECT * FROM {name}", "JSON").bytes() for name in names}
print(json.dumps({name: json.loads(answer)["data"] for name, answer in answers.items()}))
"""


def comparable(rows):
    def plain(value):
        if isinstance(value, datetime):
            return value.isoformat(" ", "microseconds")
        if isinstance(value, int | float) and not isinstance(value, bool):
            return round(float(value), 12)
        return str(value) if isinstance(value, date) else value

    return sorted(([(name, plain(value)) for name, value in row.items()] for row in rows), key=str)


def ask_clickhouse(harnez, *views, then=""):
    script = "\n".join(path.read_text() for path in sorted((FOLDER / "clickhouse").glob("*.sql")))
    argv = (sys.executable, "-c", ENGINE, script + then, *views)
    return harnez.call(*argv, env={"TZ": "Pacific/Auckland"})


def both_engines(harnez):
    done = ask_clickhouse(harnez, *VIEWS)
    assert done.returncode == 0, done.stderr
    with reading_from("harnez") as db:
        duck = {name: comparable(select(db, f"SELECT {VIEWS[name]} FROM {name}")) for name in VIEWS}
    return {name: comparable(rows) for name, rows in json.loads(done.stdout).items()}, duck


def test_without_ratings_or_text_the_views_work_and_name_a_fault_by_its_program(harnez):
    harnez.track()
    for at, program in enumerate(("curl", "sed", "sed")):
        error = f"{program}: a: No such file or directory"
        call(f"{program} a && pytest", "failed", at=at, error=error)
    export_parquet("harnez", include_text=False)
    clickhouse, duck = both_engines(harnez)
    assert dict(duck["failure_signatures"][0])["signature_text"] == "sed: missing_file"
    assert (len(duck["calls"]), duck["ratings"]) == (3, [])
    assert clickhouse == duck


def test_clickhouse_gets_duckdbs_numbers_from_two_machines_with_copies(harnez, monkeypatch):
    harnez.track()
    a_varied_history()
    checks("ok", "failed", "failed", "ok", "failed")
    call(status=None, at=2 * DAY, session="shared", host_call_id="ends-elsewhere")
    call(at=2 * DAY + 100, session="shared", host_call_id="rated-twice")
    rate("pytest", 4, "at first", at=2 * DAY + 110, session="shared")
    call("tsc", at=3 * DAY, session="shared", host_call_id=None, source="wrapper", ref="merges")
    export_parquet("harnez", include_text=True)
    for path in list(harnez.project.glob("harnez/*/day=2025-03-01/*")):
        shutil.copy(path, path.with_stem("conflicted copy"))

    monkeypatch.setenv("HARNEZ_HOME", str(harnez.root / "other"))
    a_varied_history("s2")
    call(status="ok", at=DAY + 35, session="s2")
    call(at=2 * DAY, session="shared", host_call_id="ends-elsewhere")
    call(at=2 * DAY + 100, session="shared", host_call_id="rated-twice")
    rate("pytest", 2, "on reflection", at=2 * DAY + 120, session="shared")
    call("tsc", at=3 * DAY, session="shared", host_call_id=None, source="wrapper", ref="merges")
    call("tsc", at=3 * DAY, session="shared", source="transcript")
    export_parquet("harnez")

    clickhouse, duck = both_engines(harnez)
    assert (len(duck["calls"]), len(duck["ratings"])) == (12 + 13 + 3, 3 + 3 + 1)
    for name in VIEWS:
        assert duck[name] and clickhouse[name] == duck[name], name


def test_half_synced_empty_and_hidden_files_leave_the_others_to_answer(harnez):
    a_varied_history()
    export_parquet("harnez")
    for path in list(harnez.project.glob("harnez/*/*/*")):
        path.with_stem("half").write_bytes(path.read_bytes()[:500])
        path.with_stem("empty").touch()
        path.with_stem("._x").write_bytes(b"\0\5\26\7 an AppleDouble file PAR1")
    clickhouse, duck = both_engines(harnez)
    assert len(duck["calls"]) == 12
    assert clickhouse == duck


def test_a_query_for_one_day_reads_only_that_days_files(harnez):
    a_varied_history()
    export_parquet("harnez")
    files = list(harnez.project.glob("harnez/*/*/*"))
    for path in files:
        if "2025-03-01" in str(path):
            path.write_bytes(b"PAR1 whoever parses this fails PAR1")
        os.utime(path, (0, path.stat().st_mtime))
    day = "first = '2025-03-02', last = '2025-03-02'"
    views = (f"calls_between({day})", f"metrics_between(by = 'day', then_by = 'day', {day})")
    calls, (metrics,) = json.loads(ask_clickhouse(harnez, *views).stdout).values()
    assert (len(calls), metrics["failure_count"]) == (3, 3)
    assert {path.parent.name for path in files if path.stat().st_atime} <= {"day=2025-03-02"}


def test_a_reader_needs_readonly_2_as_the_docs_say(harnez):
    call()
    export_parquet("harnez")
    assert "READONLY" in ask_clickhouse(harnez, "calls", then="SET readonly = 1").stderr
    assert json.loads(ask_clickhouse(harnez, "calls", then="SET readonly = 2").stdout)["calls"]
