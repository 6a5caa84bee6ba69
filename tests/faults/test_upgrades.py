import gzip
import json
import shutil
import signal
import struct
import sys
from pathlib import Path

import duckdb
import pytest

from harnez.core.errors import HarnezError
from harnez.ingest.access import catch_up, reading
from harnez.lessons.buffer import read_buffer
from harnez.maintenance.backup import back_up, restore
from harnez.maintenance.removal import remove_permanently
from harnez.maintenance.targets import Target
from harnez.reports.values import plain
from harnez.store import schema
from harnez.store.connection import database_path
from harnez.store.database import writing
from harnez.store.sql import select
from tests.maintenance.support import commands, record, rows

pytestmark = pytest.mark.no_shortcuts

STORES = Path(__file__).parent / "stores"
DUCKDB_1_4 = 67

UPGRADE = """
import os, sys
from harnez.ingest import access
from harnez.store import schema
known, sql = schema.migrations(), schema.shipped_sql
schema.migrations = lambda: {**known, max(known) + 1: "next"}
change = "ALTER TABLE internal.calls ADD COLUMN extra INTEGER DEFAULT 7"
schema.shipped_sql = lambda name: change if name == "next" else sql(name)
if "interrupted" in sys.argv:
    schema.create_views = lambda *_: os.kill(os.getpid(), 9)
with access.reading() as db:
    print(db.execute("SELECT command, extra FROM internal.calls").fetchall())
"""


def storage_version(path):
    return struct.unpack_from("<Q", Path(path).read_bytes(), 12)[0]


def contents(harnez):
    files = (path for path in harnez.store.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.suffix != ".lock"}


def test_an_interrupted_migration_has_not_happened_and_can_be_run_again(harnez):
    record("kept")
    catch_up()
    killed = harnez.call(sys.executable, "-c", UPGRADE, "interrupted")
    assert killed.returncode == -signal.SIGKILL
    assert commands() == ["kept"]
    assert harnez.call(sys.executable, "-c", UPGRADE).stdout == "[('kept', 7)]\n"


def test_a_store_whose_making_was_interrupted_is_made_again(harnez):
    record("kept")
    killed = harnez.call(sys.executable, "-c", UPGRADE, "interrupted")
    assert killed.returncode == -signal.SIGKILL
    assert commands() == ["kept"]


def newer_harnez():
    with duckdb.connect(database_path()) as db:
        db.execute("UPDATE internal.meta SET value = '99' WHERE key = 'format'")


def newer_duckdb():
    data = bytearray(Path(database_path()).read_bytes())
    struct.pack_into("<Q", data, 12, 500)
    checksum = 5381
    for word in struct.unpack_from("<511Q", data, 8):
        checksum ^= word * 0xBF58476D1CE4E5B9 % 2**64
    struct.pack_into("<Q", data, 0, checksum)
    Path(database_path()).write_bytes(data)


@pytest.mark.parametrize("make_newer", [newer_harnez, newer_duckdb])
def test_a_newer_store_is_refused_untouched_and_recording_goes_on(harnez, make_newer):
    record("first")
    saved = str(harnez.home / "backup.duckdb")
    back_up(saved, overwrite=False)
    make_newer()
    assert harnez.shell("echo still runs").stdout == "still runs\n"
    before = contents(harnez)
    assert any(b"still runs" in content for content in before.values())
    for attempt in (
        commands,
        writing().__enter__,
        lambda: remove_permanently(Target(session_id="s")),
        lambda: back_up(saved, overwrite=True),
        lambda: restore(saved),
    ):
        with pytest.raises(HarnezError, match="a newer harnez"):
            attempt()
    assert contents(harnez) == before


def test_every_file_is_written_in_the_pinned_storage_version(harnez):
    record("first")
    catch_up()
    assert storage_version(database_path()) == DUCKDB_1_4
    remove_permanently(Target(session_id="s"))
    back_up("backup.duckdb", overwrite=False)
    assert storage_version(database_path()) == storage_version("backup.duckdb") == DUCKDB_1_4


def unpack(harnez, number):
    """Returns what the views showed when the store was made."""
    shutil.copytree(STORES / str(number) / "store", harnez.store)
    packed = (STORES / str(number) / "harnez.duckdb.gz").read_bytes()
    harnez.write(database_path(), gzip.decompress(packed))
    return json.loads((STORES / str(number) / "views.json").read_text())


def assert_views_show(expected):
    with reading() as db:
        for view, wanted in expected.items():
            # A later harnez may add columns.
            found = select(db, f"SELECT {', '.join(wanted[0])} FROM {view} ORDER BY ALL")
            assert plain(found) == wanted


@pytest.mark.parametrize("number", schema.migrations())
def test_a_store_of_each_format_opens_whole_and_takes_new_calls(harnez, number):
    expected = unpack(harnez, number)
    assert_views_show(expected)
    project_id = expected["calls"][0]["project_id"]
    assert read_buffer(project_id).observations
    record("new", session="first")
    record("forgotten", session="forgotten", ago=10**9)
    assert rows("SELECT count(*) FROM calls") == [(len(expected["calls"]) + 1,)]


@pytest.mark.parametrize("number", schema.migrations())
def test_a_backup_of_each_format_is_restored(harnez, number):
    packed = (STORES / str(number) / "backup.duckdb.gz").read_bytes()
    restore(str(harnez.write("backup.duckdb", gzip.decompress(packed))))
    assert_views_show(json.loads((STORES / str(number) / "views.json").read_text()))
