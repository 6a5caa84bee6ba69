"""Make the sample store of the present format: `python -m tests.faults.make_store`.

Run it after adding a migration. The store of a format that has been released is never made again.
"""

import gzip
import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from harnez.core import paths
from harnez.ingest.access import catch_up, reading
from harnez.ingest.journal_files import expire_journal
from harnez.journal import writer
from harnez.maintenance.backup import back_up
from harnez.maintenance.removal import remove_permanently
from harnez.maintenance.targets import Target
from harnez.reports.values import plain
from harnez.store import schema
from harnez.store.connection import database_path
from harnez.store.database import writing
from harnez.store.sql import select

START = 1_767_225_600_000_000  # 2026-01-01
PROJECT = {"cwd": "/home/user/shop", "project": "shop", "project_id": "p0p0p0p0p0p0"}
ERROR = "ModuleNotFoundError: No module named 'shop'"


def event(second, kind, session="first", **fields):
    common = {"id": f"e{second}", "kind": kind, "ts": START + second * 10**6, "tracked": True}
    return {**common, "session_id": session, "agent": "claude-code", **PROJECT, **fields}


def call(second, command, status="ok", session="first", **fields):
    ended = START + second * 10**6
    seen = {"source": "hook", "ref": f"c{second}", "named": True, "tool": "Bash", "model": "m"}
    times = {"started_at": ended - 250_000, "ended_at": ended}
    ending = {"command": command, "status": status, "exit_code": int(status != "ok")}
    return event(second, "call", session, **{**seen, **times, **ending, **fields})


def fill():
    writer.append(
        event(1, "session", source="hook"),
        call(2, "pytest -q", "failed", error=ERROR, ticket="shop/7-checkout"),
        event(3, "rating", source="rate", tool="pytest", score=2, summary="not installed"),
        call(4, "pip install -e ."),
        call(5, "pytest -q"),
        call(6, "sleep 99", "timeout", exit_code=124, timeout_s=1.0, timeout_source="prefix"),
        call(7, None, "failed", "second", tool="Edit", exit_code=None, error="No match: «é»"),
        event(8, "heartbeat", "second", source="rate"),
        event(9, "check", "second", tool="commit", status="failed", data='{"violation_count":1}'),
        call(10, "ls", session="forgotten"),
    )
    note = event(11, "observation", text="Install the package before testing it.")
    writer.append_to(f"notes/{PROJECT['project_id']}.jsonl", note)
    remove_permanently(Target(session_id="forgotten"))
    catch_up()
    empty_journal()
    # The journal's cursors name the store's place, which a rewrite leaves out of the file.
    remove_permanently(Target(session_id="forgotten"))


def empty_journal():
    with writing() as db, patch("harnez.ingest.journal_files.KEEP_BYTES", -1):
        expire_journal(db)


def save(folder, scratch):
    shutil.copy(database_path(), scratch / "harnez.duckdb")
    writer.append_to("journal/2026-01-01.jsonl", call(12, "not ingested yet", session="second"))
    kept = shutil.ignore_patterns("harnez.duckdb", "*.lock", "cache")
    shutil.copytree(paths.store(), folder / "store", ignore=kept)
    with reading() as db:
        names = ("calls", "ratings", "heartbeats", "check_runs")
        views = {name: select(db, f"FROM {name} ORDER BY ALL") for name in names}
    (folder / "views.json").write_text(json.dumps(plain(views), indent=1) + "\n")
    empty_journal()
    back_up(str(scratch / "backup.duckdb"), overwrite=False)
    for name in ("harnez.duckdb", "backup.duckdb"):
        data = (scratch / name).read_bytes()
        assert os.fsencode(scratch) not in data
        (folder / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


def main():
    folder = Path(__file__).resolve().parent / "stores" / str(max(schema.migrations()))
    shutil.rmtree(folder, ignore_errors=True)
    with TemporaryDirectory() as scratch:
        os.environ.clear()
        os.environ["HOME"] = scratch
        fill()
        save(folder, Path(scratch))


if __name__ == "__main__":
    main()
