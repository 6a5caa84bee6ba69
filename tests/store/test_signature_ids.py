"""An id that an upgrade replaces goes on naming its failures."""

import json

import pytest

from harnez.agent.tips.rules import rule_tip
from harnez.calls.context import ProjectContext
from harnez.failures.signatures import Signature
from harnez.ingest.access import catch_up
from harnez.maintenance.backup import back_up, restore
from harnez.maintenance.removal import remove_permanently
from harnez.maintenance.targets import Target
from harnez.store import recovery
from harnez.store.database import writing
from tests.maintenance.support import DAY, record, rows
from tests.maintenance.test_redaction import weaker_redaction

OLD, OLDER = "abcdefgh1234", "bcdefgh12345"
RULE = ".harnez/lessons/rules/a.md"


def sign_as_an_earlier_release(signature):
    catch_up()
    with writing() as db:
        for table in ("calls", "failures"):
            db.execute(f"UPDATE internal.{table} SET signature = ?, row_hash = 0", [signature])
        db.execute("UPDATE internal.sessions SET derivation_version = 1")


def former():
    return [ids for (ids,) in rows("SELECT former_signatures FROM internal.calls ORDER BY command")]


@pytest.fixture
def upgraded(harnez):
    record("a")
    sign_as_an_earlier_release(OLD)
    catch_up()


def test_a_failure_keeps_the_id_of_each_upgrade_as_its_session_goes_on(upgraded):
    sign_as_an_earlier_release(OLDER)
    record("b")
    assert former() == [[OLD, OLDER], None]


def test_an_old_id_gets_the_report_the_tip_and_a_sample(harnez, cli, upgraded):
    harnez.write(RULE, f"---\nsignatures: [{OLD}]\n---\nMend it.\n")
    (row,) = json.loads(cli("failures", OLD, "--format", "json"))
    assert row["signature"] != OLD and row["rule"] == "a"
    assert "Mend it." in rule_tip(ProjectContext(), Signature(row["signature"], "a: b", "other"))
    cli("lessons", "build")
    assert "a broke" in (harnez.project / RULE).read_text()


def test_the_id_from_before_redacting_again_is_kept(harnez, monkeypatch):
    with weaker_redaction(monkeypatch):
        record("cf auth me zebra", error="Error: no zebra here")
        ((before,),) = rows("SELECT signature FROM calls")
    assert former() == [[before]]


def test_old_ids_go_with_their_calls_and_with_no_others(harnez):
    record("a", ago=9 * DAY)
    ((ref,),) = rows("SELECT id FROM calls")
    kept = record("b")[0]
    sign_as_an_earlier_release(OLD)
    remove_permanently(Target(before=kept["ts"] - DAY * 10**6))
    assert former() == [[OLD]]
    assert rows(f"FROM internal.signature_ids WHERE call_id = '{ref}'") == []


def test_old_ids_come_back_from_a_backup_but_not_for_a_forgotten_call(harnez, upgraded):
    back_up("backup.duckdb", overwrite=False)
    (harnez.store / "harnez.duckdb").unlink()
    assert former() == [None]  # Read again from the journal.
    restore("backup.duckdb")
    assert former() == [[OLD]]
    remove_permanently(Target(session_id="s"))
    restore("backup.duckdb")
    assert rows("FROM internal.signature_ids") == []


def test_old_ids_are_taken_from_a_damaged_database(upgraded, monkeypatch):
    monkeypatch.setattr(recovery, "is_intact", lambda path: False)
    assert recovery.recover()
    assert former() == [[OLD]]
