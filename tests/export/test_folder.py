import shutil
import time
from pathlib import Path

import duckdb
import pytest

from harnez.core.errors import HarnezError
from harnez.export.folder import reading_from
from harnez.export.parquet import export_parquet
from harnez.store.schema import views
from harnez.store.sql import select
from tests.export.records import DAY, START, a_varied_history, call


def everything(folder):
    with reading_from(folder and str(folder)) as db:
        return {view: select(db, f"FROM {view} ORDER BY ALL") for view in views()}


def test_with_text_every_view_gives_the_same_rows_as_the_store(harnez):
    harnez.track()
    a_varied_history()
    folder = harnez.root / "it's [a] day=team*"
    export_parquet(str(folder), include_text=True)
    stored = everything(None)
    assert stored["heartbeats"] and stored["unrated_failures"]
    assert everything(folder) == stored


def test_the_commands_read_an_export_on_a_machine_without_a_store(harnez):
    harnez.track()
    a_varied_history()
    assert harnez.ok("export", "parquet", "team") == "Updated 5 files with 12 calls in team.\n"
    assert harnez.ok("export", "parquet", "team") == "team is up to date.\n"
    by_program = harnez.json("stats", "--by", "program")
    shutil.rmtree(harnez.store)
    assert harnez.json("stats", "--by", "program", "--from", "team") == by_program
    (last,) = harnez.json("log", "-n", 1, "--from", "team")
    assert (last["program"], last["command"]) == ("git", None)
    assert harnez.json("show", last["id"], "--from", "team")[0]["agent"] == "codex"
    assert not harnez.store.exists()


def test_a_query_reads_the_folder_and_no_other_file(harnez):
    call()
    export_parquet("team [a]")
    assert harnez.json("sql", "SELECT count(*) AS n FROM calls", "--from", "team [a]") == [{"n": 1}]
    outside = harnez.write("notes.txt", "mine")
    done = harnez.run("sql", f"FROM read_text('{outside}')", "--from", "team [a]")
    assert (done.returncode, "Permission" in done.stderr) == (2, True)


def test_an_export_of_nothing_reads_as_no_calls():
    export_parquet("team")
    assert everything("team")["calls"] == []


@pytest.mark.parametrize(("folder", "words"), [("7d", "no such folder"), (".", "holds no export")])
def test_a_folder_that_is_no_export_is_refused(harnez, folder, words):
    done = harnez.run("stats", "--from", folder)
    assert (done.returncode, words in done.stderr) == (2, True)


def test_a_half_synced_file_is_named_and_the_rest_is_read(harnez, capfd):
    whole = call()
    call(at=DAY)
    export_parquet("team")
    (torn,) = harnez.project.glob("team/calls/day=2025-03-02/*")
    torn.write_bytes(torn.read_bytes()[:200])
    assert [row["id"] for row in everything("team")["calls"]] == [whole]
    assert f"{torn}:file" in capfd.readouterr().err


def test_todays_file_may_be_replaced_in_mid_report(harnez):
    call(at=time.time() - START)
    export_parquet("team")
    with reading_from("team") as db:
        call(at=time.time() - START)
        export_parquet("team")
        assert len(select(db, "FROM calls")) == 1
    assert len(everything("team")["calls"]) == 2


def test_a_file_that_goes_in_mid_query_is_no_bug_report(harnez):
    call()
    export_parquet("team")
    with pytest.raises(HarnezError, match="changed while it was read"), reading_from("team") as db:
        shutil.rmtree(harnez.project / "team")
        db.execute("FROM calls")


def test_a_sync_conflicts_copy_counts_once(harnez):
    a_varied_history()
    export_parquet("team")
    before = everything("team")
    for path in list(harnez.project.glob("team/*/*/*")):
        shutil.copy(path, path.with_stem(f"{path.stem} (conflicted copy)"))
    assert everything("team") == before


def rewrite(path, columns, version):
    duckdb.execute(
        f"COPY (SELECT {columns} FROM read_parquet('{path}', hive_partitioning = false)) "
        f"TO '{path}' (KV_METADATA {{harnez_version: '{version}'}})"
    )


def test_files_with_more_or_fewer_columns_are_read_together(harnez):
    call(model="m1")
    call(model="m2", at=DAY)
    export_parquet("team")
    rewrite(min(harnez.project.glob("team/calls/*/*")), "* EXCLUDE (model), 1 AS novelty", 1)
    assert {row["model"] for row in everything("team")["calls"]} == {None, "m2"}


def test_an_export_in_the_first_format_opens_whole():
    found = everything(Path(__file__).parent / "format_1")
    counts = [len(found[view]) for view in ("calls", "ratings", "heartbeats", "check_runs")]
    assert counts == [12, 3, 1, 2]
    (project,) = found["failure_rates_by_project"]
    assert (project["failure_count"], project["unrated_failure_count"]) == (4, 3)


def test_a_newer_format_is_refused_untouched(harnez):
    call()
    export_parquet("team")
    (path,) = harnez.project.glob("team/calls/*/*")
    rewrite(path, "*", 2)
    before = path.read_bytes()
    for attempt in (everything, export_parquet):
        with pytest.raises(HarnezError, match="a newer harnez"):
            attempt("team")
    assert path.read_bytes() == before
