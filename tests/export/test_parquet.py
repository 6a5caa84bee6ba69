import errno
import os
import shutil
import signal
from itertools import count

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.core.errors import HarnezError
from harnez.export import parquet
from harnez.export.folder import reading_from
from harnez.export.parquet import Written, export_parquet
from harnez.store.sql import select
from tests.export.records import DAY, a_varied_history, call, rate
from tests.scratch import eventually


def rows(query, folder="team"):
    with reading_from(folder) as db:
        return [tuple(row.values()) for row in select(db, query)]


def files(harnez):
    found = (path for path in (harnez.project / "team").rglob("*") if path.is_file())
    return {path: path.stat().st_ino for path in found}


def test_only_the_days_that_changed_are_written(harnez):
    call()
    call(at=DAY)
    export_parquet("team")
    before = files(harnez)
    assert export_parquet("team") == Written()
    call(at=DAY + 60)
    assert export_parquet("team") == Written(file_count=1, call_count=2)
    changed = [path.parent.name for path, inode in files(harnez).items() if before[path] != inode]
    assert changed == ["day=2025-03-02"]


def test_days_that_are_written_in_several_batches_each_get_their_own_rows(monkeypatch):
    monkeypatch.setattr(parquet, "_MAX_BATCH_FILES", 2)
    ids = [call(at=day * DAY) for day in range(5)]
    assert export_parquet("team") == Written(file_count=5, call_count=5)
    found = duckdb.sql("SELECT id, dayofmonth(day) FROM 'team/calls/*/*.parquet' ORDER BY 2")
    assert found.fetchall() == list(zip(ids, range(1, 6), strict=True))
    assert export_parquet("team") == Written()


def test_a_call_rated_later_is_there_once_with_its_rating_for_any_reader():
    call_id = call()
    export_parquet("team")
    rate("pytest", 2, "late", at=3 * DAY)
    export_parquet("team")
    assert duckdb.sql("SELECT id, score FROM 'team/calls/*/*.parquet'").fetchall() == [(call_id, 2)]


def test_a_replaced_rating_and_a_merged_call_leave_the_files():
    first = call(host_call_id=None, source="wrapper")
    rate("pytest", 2, "at first")
    export_parquet("team")
    merged = call(source="transcript")
    last = rate("--call", first, "pytest", 4, "on reflection", at=DAY)
    export_parquet("team")
    assert duckdb.sql("SELECT id FROM 'team/*/*/*.parquet' ORDER BY filename").fetchall() == [
        (merged,),
        (last,),
    ]


def test_a_lost_database_takes_nothing_from_the_export_until_replace_is_asked_for(harnez):
    old = [call(), call(at=DAY)]
    export_parquet("team")
    (harnez.store / "harnez.duckdb").unlink()
    shutil.rmtree(harnez.store / "journal")
    new = call(at=DAY + 60)
    export_parquet("team")
    assert rows("SELECT id FROM calls ORDER BY started_at") == [(one,) for one in (*old, new)]
    assert export_parquet("team") == Written()
    harnez.ok("export", "parquet", "team", "--replace")
    assert rows("SELECT id FROM calls") == [(new,)]


def test_a_restored_database_keeps_the_rating_that_came_after_its_backup(harnez):
    rated = call()
    export_parquet("team")
    shutil.copytree(harnez.store, harnez.root / "backup")
    rate("pytest", 1, "bad")
    export_parquet("team")
    shutil.rmtree(harnez.store)
    shutil.copytree(harnez.root / "backup", harnez.store)
    new = call(at=60)
    export_parquet("team")
    assert rows("SELECT id, score FROM calls ORDER BY started_at") == [(rated, 1), (new, None)]


def test_machines_export_at_once_and_none_touches_anothers_files(harnez, monkeypatch):
    homes = [str(harnez.root / f"machine{number}") for number in range(3)]
    for home in homes:
        monkeypatch.setenv("HARNEZ_HOME", home)
        call(session=os.path.basename(home))
        call(session="imported-everywhere", host_call_id="one")
    command = ("export", "parquet", "team", "--replace")
    running = [harnez.start(*command, env={"HARNEZ_HOME": home}) for home in homes]
    assert [process.wait(120) for process in running] == [0, 0, 0]
    assert len(files(harnez)) == 3
    assert rows("SELECT count(*), count(DISTINCT session_id) FROM calls") == [(4, 4)]


def test_machines_made_from_one_image_write_different_files(harnez, monkeypatch):
    call()
    monkeypatch.setattr(parquet.sys, "platform", "linux")
    for name in ("one", "other"):
        monkeypatch.setattr(parquet.platform, "node", lambda name=name: name)
        export_parquet("team")
    assert (len(files(harnez)), rows("SELECT count(*) FROM calls")) == (2, [(1,)])


def test_a_killed_export_leaves_whole_files_and_the_next_one_finishes(harnez, capfd):
    for day in range(12):
        call(at=day * DAY)
    process = harnez.start("export", "parquet", "team")
    eventually(lambda: list(harnez.project.glob("team/calls/*/*.parquet")))
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert rows("FROM calls") and not capfd.readouterr().err
    export_parquet("team")
    assert rows("SELECT count(*) FROM calls") == [(12,)]
    assert not list(harnez.project.glob("team/*/*/.*")) + list(harnez.store.glob("export/*"))


def failing(code, real, folder="team"):
    def refuse(source, target, *rest):
        if f"/{folder}/" in str(getattr(target, "name", target)):
            raise OSError(code, os.strerror(code))
        return real(source, target, *rest)

    return refuse


def test_a_mount_that_cannot_rename_is_written_directly(harnez, monkeypatch):
    call()
    monkeypatch.setattr(os, "replace", failing(errno.ENOSYS, os.replace))
    export_parquet("team")
    assert (len(files(harnez)), rows("SELECT count(*) FROM calls")) == (1, [(1,)])


def test_a_full_folder_keeps_its_earlier_file(harnez, monkeypatch):
    call()
    export_parquet("team")
    before = files(harnez)
    call(at=60)
    monkeypatch.setattr(shutil, "copyfileobj", failing(errno.ENOSPC, shutil.copyfileobj))
    with pytest.raises(OSError, match="No space"):
        export_parquet("team")
    assert files(harnez) == before


def test_an_own_file_with_damaged_rows_is_named_and_not_overwritten(harnez):
    call()
    export_parquet("team")
    (path,) = files(harnez)
    whole = path.read_bytes()
    path.write_bytes(damaged := whole[:4] + bytes(200) + whole[204:])
    call(at=60)
    with pytest.raises(HarnezError, match=f"{path.name}:file .* delete it to have it made again"):
        export_parquet("team")
    assert path.read_bytes() == damaged


def test_an_own_file_that_cannot_be_read_is_not_overwritten_and_later_days_still_go(harnez):
    call()
    export_parquet("team")
    (path,) = files(harnez)
    path.write_bytes(b"PAR1 torn")
    later = call(at=DAY)
    with pytest.raises(HarnezError, match="delete it to have it made again"):
        export_parquet("team")
    assert (path.read_bytes(), rows("SELECT id FROM calls")) == (b"PAR1 torn", [(later,)])


def test_a_file_in_place_of_the_folder_is_refused(harnez):
    harnez.write("team", "mine")
    done = harnez.run("export", "parquet", "team")
    assert (done.returncode, "is a file" in done.stderr) == (2, True)


def test_without_text_the_figures_are_the_same(harnez):
    harnez.track()
    a_varied_history()
    export_parquet("team")
    for key in ("agent", "day", "model", "program", "project", "session", "ticket", "tool"):
        query = f"FROM failure_rates_by_{key} ORDER BY ALL"
        assert rows(query) == rows(query, None)


_stores = count()
_steps = st.tuples(st.sampled_from(["start", "end", "rate", "export"]), st.integers(0, 2))


@settings(max_examples=5)
@given(st.lists(_steps, min_size=6, max_size=10))
def test_exports_at_any_moments_end_in_the_stores_rows(harnez, monkeypatch, steps):
    home = harnez.root / f"store{next(_stores)}"
    monkeypatch.setenv("HARNEZ_HOME", str(home))
    folder = str(home / "team")
    for number, (step, which) in enumerate([*steps, ("export", 0)]):
        same = {"at": which * DAY / 2, "host_call_id": f"call{which}"}
        if step == "export":
            export_parquet(folder, include_text=True)
        elif step == "rate":
            rate("--call", call(**same), "pytest", number % 5 + 1, "so so", at=(number + 1) * DAY)
        else:
            call(status=None if step == "start" else "failed", **same)
    for query in ("FROM calls ORDER BY id", "FROM ratings ORDER BY id"):
        assert rows(query, folder) == rows(query, None)
