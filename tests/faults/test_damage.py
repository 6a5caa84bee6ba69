import os
import shutil
import signal
import sys
from pathlib import Path

import duckdb
import pytest

from harnez.ingest import files
from harnez.ingest.access import catch_up
from harnez.journal import writer
from harnez.store import copying
from harnez.store.connection import database_path
from harnez.store.database import snapshot, writing
from harnez.store.recovery import files_set_aside, recover
from tests.hosts.claude_code.samples import Transcript
from tests.maintenance.support import commands, event, record, rows

pytestmark = pytest.mark.no_shortcuts

HEADERS, BLOCK = 3 * 4096, 1 << 18


def flipped(data, at):
    return data[:at] + bytes(byte ^ 255 for byte in data[at : at + 4]) + data[at + 4 :]


def spoil(change):
    path = Path(database_path())
    path.write_bytes(spoiled := change(path.read_bytes()))
    return spoiled


def blocks_of(table):
    with snapshot() as db:
        query = f"SELECT DISTINCT block_id FROM pragma_storage_info('{table}') WHERE block_id >= 0"
        return {block for (block,) in db.execute(query).fetchall()}


def spoil_blocks(blocks):
    assert blocks
    for block in blocks:
        spoiled = spoil(lambda data, block=block: flipped(data, HEADERS + block * BLOCK + 100))
    return spoiled


CHANGES = {
    "emptied": lambda data: b"",
    "overwritten": lambda data: b"no database" * 5000,
    "cut in its header": lambda data: data[:100],
    "cut after its headers": lambda data: data[:HEADERS],
    "version": lambda data: flipped(data, 12),
    "second header": lambda data: flipped(data, 4100),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_damaged_file_is_set_aside_and_rebuilt_from_its_sources(harnez, change, capfd):
    record("from the journal")
    Transcript(harnez).follow().bash("from a transcript")
    catch_up()
    spoiled = spoil(change)
    assert commands() == ["from a transcript", "from the journal"]
    (aside,) = map(Path, files_set_aside())
    assert aside.name.startswith("harnez.duckdb.damaged-") and aside.read_bytes() == spoiled
    assert f"set aside as {aside.name}" in capfd.readouterr().err


def test_one_that_was_set_aside_is_never_overwritten(harnez, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda *_: "now")
    for text in (b"first", b"second"):
        catch_up()
        spoil(lambda data, text=text: text)
    catch_up()
    assert [Path(path).read_bytes() for path in files_set_aside()] == [b"first", b"second"]


def test_readers_that_all_meet_the_damage_set_it_aside_once(harnez):
    record("kept")
    catch_up()
    spoil(CHANGES["overwritten"])
    readers = [harnez.start("stats", stdout=-1, stderr=-1) for _ in range(3)]
    said = [reader.communicate()[1] for reader in readers]
    assert [reader.returncode for reader in readers] == [0] * 3, said
    assert len(files_set_aside()) == 1 and commands() == ["kept"]


def test_a_bad_block_under_a_query_costs_no_event_that_can_still_be_read(harnez):
    record(*(f"echo {number}" for number in range(50)))
    catch_up()
    shutil.rmtree(harnez.store / "journal")
    spoiled = spoil_blocks(blocks_of("internal.calls") - blocks_of("internal.events"))
    query = "SELECT count(*) AS n, max(hash(calls)) AS all_read FROM calls"
    first = harnez.run("sql", query)
    assert first.returncode == 1 and "Run the command again" in first.stderr
    assert harnez.sql(query)[0]["n"] == 50
    assert [Path(path).read_bytes() for path in files_set_aside()] == [spoiled]


@pytest.mark.parametrize("table", ["events", "cursors"])
def test_a_bad_block_under_ingestion_is_mended_on_the_way(harnez, table):
    record("first")
    catch_up()
    spoil_blocks(blocks_of(f"internal.{table}"))
    record("second")
    assert commands() == ["first", "second"]
    assert len(files_set_aside()) == 1


def test_the_events_behind_a_bad_block_are_saved(harnez):
    group = 4 * copying._BATCH_EVENTS
    record("last")
    catch_up()
    with writing() as db:
        db.execute(
            "CREATE OR REPLACE TABLE internal.events AS FROM ("
            "SELECT 1 AS batch, md5(range::VARCHAR) AS id, 'heartbeat' AS kind, 1::BIGINT AS ts, "
            f"'s' AS session_id FROM range({group}) UNION ALL BY NAME FROM internal.events"
            ") ORDER BY ts"
        )
    with snapshot() as db:
        ((block,),) = db.execute(
            "SELECT max(block_id) FROM pragma_storage_info('internal.events') "
            "WHERE row_group_id = 0 AND column_name = 'id' AND segment_id = 0"
        ).fetchall()
    shutil.rmtree(harnez.store / "journal")
    spoil_blocks([block])
    assert recover()
    assert commands() == ["last"]
    assert len(files_set_aside()) == 1


def leave_a_log(harnez):
    """Ingest, and die between the commit and the checkpoint."""
    script = (
        "import os; from harnez.ingest import access, files\n"
        "files.expire_journal = lambda db: os.kill(os.getpid(), 9); access.catch_up()"
    )
    assert harnez.call(sys.executable, "-c", script).returncode == -signal.SIGKILL
    return Path(database_path() + ".wal")


@pytest.mark.parametrize(
    ("change", "aside"),
    [
        (lambda data: data, 0),
        (lambda data: data[:-10], 0),
        (lambda data: flipped(data, data.index(b"in the log")), 1),
    ],
    ids=["sound", "torn", "corrupt"],
)
def test_trouble_in_the_write_ahead_log_costs_nothing(harnez, change, aside):
    record("only in the database")
    catch_up()
    shutil.rmtree(harnez.store / "journal")
    record("in the log")
    log = leave_a_log(harnez)
    log.write_bytes(change(log.read_bytes()))
    assert commands() == ["in the log", "only in the database"]
    assert [".wal.damaged-" in path for path in files_set_aside()] == [True] * aside


def test_the_log_of_a_deleted_database_is_not_replayed_onto_the_next(harnez):
    record("first")
    catch_up()
    record("second")
    leave_a_log(harnez)
    os.unlink(database_path())
    assert commands() == ["first", "second"]


def test_an_ingester_whose_database_is_lost_meanwhile_skips_nothing(harnez, monkeypatch):
    record("first")
    catch_up()
    writer.append(event("second"))

    def lose_it_first():
        monkeypatch.setattr(files, "writing", writing)
        os.unlink(database_path())
        return writing()

    monkeypatch.setattr(files, "writing", lose_it_first)
    assert commands() == ["first", "second"]


def test_a_query_that_cries_corruption_is_no_damage(harnez):
    record("kept")
    assert harnez.run("sql", "SELECT error('Corrupt database file')").returncode == 2
    assert files_set_aside() == []


def test_a_lock_is_no_damage(harnez):
    record("first")
    catch_up()
    with duckdb.connect(database_path()):
        refused = harnez.run("stats")
    assert refused.returncode == 1 and f"pid {os.getpid()}" in refused.stderr
    assert files_set_aside() == [] and rows("SELECT count(*) FROM calls") == [(1,)]
