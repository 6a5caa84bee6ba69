import json
import os
import shutil
import time
from datetime import UTC, datetime

import duckdb
import pytest

from harnez.calls.context import ProjectContext
from harnez.core.durations import now
from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.journal.session_registry import register_session
from harnez.lessons.buffer import observe, read_buffer
from harnez.maintenance.backup import back_up, restore
from harnez.maintenance.removal import lift_prune, remove_permanently
from harnez.maintenance.targets import Target, older_than
from harnez.reports import filters
from harnez.store import recovery
from harnez.store.connection import database_path
from tests.hosts.claude_code.samples import Transcript
from tests.maintenance.support import DAY, commands, import_history, record


@pytest.fixture
def use(harnez, monkeypatch):
    """Switch to another machine's store."""
    return lambda name: monkeypatch.setenv("HARNEZ_HOME", str(harnez.root / name))


@pytest.mark.parametrize(
    ("age", "expected"),
    [
        ("6mo", "2027-09-30 12:00"),
        ("1mo", "2028-02-29 12:00"),
        (" 1Y ", "2027-03-31 12:00"),
        ("1y3mo2d", "2026-12-29 12:00"),
        ("90m", "2028-03-31 10:30"),
        ("99y", "1970-01-01 00:00"),
    ],
)
def test_an_age_counts_calendar_months_and_years(monkeypatch, age, expected):
    present = datetime(2028, 3, 31, 12, tzinfo=UTC).timestamp()
    monkeypatch.setattr(filters, "now", lambda: int(present * 1e6))
    assert f"{datetime.fromtimestamp(older_than(age).before / 1e6, UTC):%F %R}" == expected


@pytest.mark.parametrize("age", ["90", "", "soon", "-1d", "3 months", "1y6", "1.5y", "6mo1y"])
def test_an_age_needs_its_unit(age):
    with pytest.raises(HarnezError, match="with its unit"):
        older_than(age)


@pytest.mark.parametrize("age", ["6M", "1y6M", "1H30M"])
def test_a_capital_m_is_refused_as_ambiguous(age):
    with pytest.raises(HarnezError, match="months or minutes"):
        older_than(age)


def test_import_brings_back_what_a_lifted_prune_had_taken_and_nothing_forgotten(harnez, cli):
    transcript = Transcript(harnez)
    transcript.bash("old", ago=400 * DAY)
    began = transcript.use("Bash", {"command": "ends later"}, ago=400 * DAY)
    transcript.result(began, "done")
    transcript.bash("new")
    Transcript(harnez, "gone").bash("forgotten", ago=400 * DAY)
    cli("import")
    cli("forget", "--session", "gone")
    cut_off = time.strftime("%Y-%m-%d", time.gmtime(older_than("1y").before / 1e6))
    assert f"The cut-off is {cut_off} " in cli("prune", "--older-than", "1y")
    cli("import")
    assert commands() == ["new"]
    assert f"Lifted the cut-off at {cut_off} " in cli("prune", "--lift")
    assert "2 new calls" in cli("import")
    assert commands() == ["ends later", "new", "old"]
    assert "No prune is in force" in cli("prune", "--lift")


def test_import_says_when_a_prune_keeps_calls_out(harnez):
    Transcript(harnez, "new").bash("new")
    harnez.ok("import")
    harnez.ok("prune", "--older-than", "1y", "--yes")
    assert "prune" not in harnez.run("import").stderr
    Transcript(harnez, "old").bash("old", ago=400 * DAY)
    for _ in range(2):
        assert "run `harnez prune --lift` and import again" in harnez.run("import").stderr


def test_a_session_that_ran_disabled_stays_out_after_a_lifted_prune(harnez):
    transcript = Transcript(harnez, "disabled")
    register_session("claude-code", "disabled", str(transcript.path), 1, False)
    transcript.bash("unrecorded", ago=100 * DAY)
    for path in (transcript.path, *harnez.store.glob("transcripts/*")):
        os.utime(path, (1, 1))
    remove_permanently(older_than("90d"))
    assert str(transcript.path).encode() not in harnez.stored_bytes()
    lift_prune()
    import_history()
    assert commands() == []


def test_an_earlier_releases_prune_is_lifted_whole(harnez):
    (call,) = record("ended after the cut-off")
    saved = {"version": 1, "before": 5, "names": {}, "ids": [call["ref"]]}
    harnez.write(harnez.store / "forgotten.json", json.dumps(saved))
    assert lift_prune() == 5
    assert commands() == ["ended after the cut-off"]


def test_one_stores_prune_never_cuts_anothers_history(harnez, use):
    use("laptop")
    record("laptop old", ago=100 * DAY)
    record("laptop new")
    remove_permanently(older_than("30d"))
    back_up("laptop.duckdb", overwrite=False)
    use("desktop")
    record("desktop old", ago=200 * DAY)
    restore("laptop.duckdb")
    Transcript(harnez).bash("imported later", ago=300 * DAY)
    import_history()
    everything = ["desktop old", "imported later", "laptop new"]
    assert commands() == everything
    back_up("desktop.duckdb", overwrite=False)
    use("new machine")
    restore("desktop.duckdb")
    assert commands() == everything
    use("laptop")
    assert "restored too" in harnez.ok("restore", "desktop.duckdb", env=dict(os.environ))
    assert commands() == everything


def test_one_stores_forgotten_project_keeps_its_history_in_another(harnez, use):
    use("laptop")
    record("laptop's", session="laptop")
    record("secret", session="forgotten")
    back_up("earlier.duckdb", overwrite=False)
    remove_permanently(Target(session_id="forgotten"))
    remove_permanently(Target(project_id=find_project().id))
    back_up("laptop.duckdb", overwrite=False)
    use("desktop")
    record("desktop's", ago=DAY)
    restore("laptop.duckdb")
    Transcript(harnez).bash("imported later", ago=DAY)
    import_history()
    record("secret", session="forgotten", ago=DAY)
    assert commands() == ["desktop's", "imported later"]


def test_a_backup_restores_what_it_holds_whatever_tombstones_an_earlier_release_gave_it(harnez):
    (call,) = record("old", ago=100 * DAY)
    observe(ProjectContext(), "s", "a lesson")
    back_up("backup.duckdb", overwrite=False)
    remove_permanently(Target(project_id=find_project().id))
    names = json.loads((harnez.store / "forgotten.json").read_text())["names"]
    taken_over = {"version": 1, "before": now(), "names": names, "ids": [call["ref"]]}
    with duckdb.connect("backup.duckdb") as db:
        content = json.dumps(taken_over).encode()
        db.execute("INSERT INTO internal.files VALUES ('forgotten.json', ?)", [content])
    shutil.rmtree(harnez.store)
    assert restore("backup.duckdb").forgotten_count == 0
    assert commands() == ["old"]
    assert read_buffer(find_project().id).observations


def test_what_was_restored_after_a_prune_outlasts_a_forget_and_a_repair(harnez, monkeypatch):
    record("old")
    observe(ProjectContext(), "s", "a lesson")
    back_up("backup.duckdb", overwrite=False)
    remove_permanently(older_than("0s"))
    restore("backup.duckdb")
    remove_permanently(Target(session_id="another"))
    monkeypatch.setattr(recovery, "is_intact", lambda path: False)
    before = os.stat(database_path()).st_ino
    assert recovery.recover() and os.stat(database_path()).st_ino != before
    assert commands() == ["old"]
    assert read_buffer(find_project().id).observations
