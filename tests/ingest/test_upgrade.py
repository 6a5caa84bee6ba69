"""Better rules and better adapters reach the rows that an earlier release stored."""

import json
import os
import pty
import shutil
import signal
import subprocess

import duckdb
import pytest

from harnez.ingest import upgrade
from harnez.ingest.access import catch_up
from harnez.ingest.derive.sessions import derive
from harnez.store.database import writing
from tests.faults.test_upgrades import unpack
from tests.hosts.claude_code.samples import Transcript
from tests.later_release import LaterRelease
from tests.lessons.calls import ERROR, SIGNATURE, record
from tests.maintenance.support import DAY, traces
from tests.reports.sessions import Agent
from tests.scratch import can_sandbox

RULE = "---\nsince: {}\nsignatures: ['{}']\n---\nInstall the package first.\n"
FORMAT_1_SIGNATURE = "qrbms3vp5jvp"
KILL_AT_SECOND_BATCH = """
_BATCH_EVENTS, _done = 1, []
def derive(db, ids, batch, derive=derive):
    derive(db, ids, batch)
    _done.append(ids)
    if len(_done) == 2 and "KILL" in os.environ:
        os.kill(os.getpid(), 9)
"""


@pytest.fixture
def later(harnez):
    return LaterRelease(harnez)


def column(harnez, name):
    return [call[name] for call in harnez.calls()]


def test_new_rules_correct_old_rows_and_keep_their_ids(harnez, later):
    Agent().fails("helper pytest").runs("pip install pyyaml", "helper pytest | tail")
    assert column(harnez, "program") == ["helper", "pip", "helper"]
    ids = column(harnez, "id")
    assert column(later.with_new_rules(), "program") == ["pytest", "pip", "pytest"]
    assert column(later, "id") == ids
    assert later.json("stats", "--program", "pytest")[0]["failure_count"] == 1


def test_a_command_that_is_not_stored_keeps_the_program_that_it_had(harnez, later):
    harnez.configure("privacy.store_commands = false")
    Agent().fails("helper pytest")
    assert column(later.with_new_rules(), "program") == ["helper"]


def test_a_kill_costs_one_batch_and_commands_are_recorded_meanwhile(harnez, later):
    for number in range(4):
        Agent(ago=1000 - number).runs("helper make")
    harnez.stats()
    later.with_new_rules().add("ingest/upgrade.py", KILL_AT_SECOND_BATCH)
    assert later.run("stats", env={"KILL": "1"}).returncode == -signal.SIGKILL
    assert sorted(column(harnez, "program")) == ["helper", "helper", "helper", "make"]
    later.ok("exec", "--", "true")
    assert column(later, "program") == ["make"] * 4 + ["true"]


def test_events_are_counted_once_however_many_batches_there_are(harnez, monkeypatch):
    for number in range(3):
        Agent(ago=1000 - number).runs("make")
    catch_up()
    with writing() as db:
        db.execute("UPDATE internal.sessions SET derivation_version = 0")
    queries, batches, execute = [], [], duckdb.DuckDBPyConnection.execute

    def noting(db, query, *parameters):
        queries.append(query)
        return execute(db, query, *parameters)

    monkeypatch.setattr(duckdb.DuckDBPyConnection, "execute", noting)
    monkeypatch.setattr(upgrade, "_BATCH_EVENTS", 1)
    monkeypatch.setattr(upgrade, "derive", lambda *args: batches.append(derive(*args)))
    catch_up()
    assert len(batches) == 3
    assert sum("count(*) FROM internal.events" in query for query in queries) == 1


def test_a_terminal_is_shown_the_progress(harnez, later):
    Agent().runs("make")
    harnez.stats()
    ours, theirs = pty.openpty()
    streams = {"capture_output": False, "stdout": subprocess.DEVNULL, "stderr": theirs}
    later.with_new_rules().run("stats", env={"TERM": "xterm"}, **streams)
    os.close(theirs)
    assert b"Updating the store" in os.read(ours, 10_000)
    os.close(ours)


@pytest.mark.skipif(not can_sandbox(), reason="needs bubblewrap")
def test_an_older_store_that_cannot_be_written_still_answers(harnez):
    unpack(harnez, 1)
    sandbox = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
    done = harnez.call(*sandbox, "harnez", "failures", "--format", "json")
    assert FORMAT_1_SIGNATURE in [row["signature"] for row in json.loads(done.stdout)]
    assert "cannot be written" in done.stderr and "wait for an upgrade" in done.stderr


def test_a_signature_of_the_first_store_format_works_under_new_rules(harnez, later):
    unpack(harnez, 1)
    harnez.write(".harnez/lessons/rules/install.md", RULE.format("2026-01-02", FORMAT_1_SIGNATURE))
    (row,) = later.with_new_rules().json("failures", FORMAT_1_SIGNATURE)
    assert row["signature"] != FORMAT_1_SIGNATURE
    assert (row["failure_count"], row["fix"]) == (1, "pip install -e .")
    # The store's calls are another project's, so the rule is measured as a shared one.
    shared = shutil.move(harnez.project / ".harnez/lessons", harnez.home / "lessons")
    harnez.configure_user(f'lessons.dir = "{shared}"')
    (effect,) = later.json("lessons", "effect")
    assert effect["before_failure_count"] + effect["burst_failure_count"] == 1


def test_a_sweep_does_not_propose_again_what_a_rule_covers_by_an_old_id(harnez, later):
    record("s", ["failed"] * 3)
    harnez.stats()
    assert len(later.with_new_rules().json("lessons", "sweep")) == 1
    harnez.write(".harnez/lessons/rules/install.md", RULE.format("2020-01-01", SIGNATURE))
    assert later.json("lessons", "sweep") == []


def fail_daily(days, failures, **options):
    for day in days:
        record(f"s{day}", ["failed"] * failures + ["ok"] * (10 - failures), day=day, **options)


def test_new_signatures_do_not_look_like_a_rule_that_helped(harnez, later):
    harnez.write(".harnez/lessons/rules/install.md", RULE.format("2025-03-21", SIGNATURE))
    fail_daily(range(20), 3, error=ERROR)
    harnez.stats()
    fail_daily(range(20, 40), 3, error=ERROR)
    (effect,) = later.with_new_rules().json("lessons", "effect")
    assert (effect["after_failure_count"], effect["verdict"]) == (60, "no effect seen")


def test_calls_that_new_rules_cannot_reach_do_not_show_that_a_rule_helped(harnez, later):
    harnez.configure("privacy.store_commands = false")
    fail_daily(range(20), 3)
    fail_daily(range(20, 40), 0)
    (signature,) = set(column(harnez, "signature")) - {None}
    harnez.write(".harnez/lessons/rules/install.md", RULE.format("2025-03-21", signature))
    assert harnez.json("lessons", "effect")[0]["verdict"] == "helped"
    assert later.with_new_rules().json("lessons", "effect")[0]["verdict"] == "too little data"


def imported(harnez, session="one", **options):
    transcript = Transcript(harnez, session)
    transcript.bash(f"make {session}", "Exit code 3\nstopped", is_error=True, **options)
    harnez.ok("import")
    return transcript


def test_a_new_adapter_reads_transcripts_again_and_doubles_nothing(harnez, later):
    imported(harnez, "one", ago=20)
    imported(harnez, "deleted", ago=10).path.unlink()
    ids = column(harnez, "id")
    harnez.ok("backup", "before.duckdb")
    later.with_new_adapter()
    for step in (["stats"], ["import"], ["restore", "before.duckdb"]):
        later.ok(*step)
        assert column(later, "id") == ids
        assert column(later, "outcome") == ["cancelled", "failed"]
        assert column(later, "model") == ["renamed", "claude-test"]
        versions = "SELECT DISTINCT adapter_version FROM internal.events WHERE session_id = 'one'"
        assert len(later.sql(versions)) == 1


def test_it_reads_only_what_had_been_read(harnez, later):
    imported(harnez).bash("written after the import")
    Transcript(harnez, "never-imported").bash("ls")
    assert column(later.with_new_adapter(), "command") == ["make one"]
    later.ok("import")
    assert len(later.calls()) == 3


def test_it_finds_a_transcript_that_was_imported_from_elsewhere(harnez, later):
    transcript = Transcript(harnez)
    transcript.path = harnez.root / "zebra.jsonl"
    transcript.bash("make", "Exit code 3", is_error=True)
    harnez.ok("import", transcript.path)
    assert column(later.with_new_adapter(), "outcome") == ["cancelled"]
    later.ok("forget", "--session", transcript.session)
    assert traces("zebra") == []


def test_nothing_comes_back_from_forget_or_prune(harnez, later):
    imported(harnez, "forgotten")
    kept = imported(harnez, "kept", ago=3 * DAY)
    kept.bash("make new")
    harnez.ok("import")
    harnez.ok("forget", "--session", "forgotten")
    harnez.ok("prune", "--older-than", "1d")
    assert column(later.with_new_adapter(), "command") == ["make new"]
    assert column(later, "model") == ["renamed"]
    later.ok("import")
    assert column(later, "command") == ["make new"]


@pytest.mark.parametrize(
    ("setting", "commands"),
    [
        ("record = false", []),
        ("store_commands = false", [None]),
        ("patterns = ['zebra']", ["make [REDACTED]"]),
    ],
)
def test_a_deleted_projects_privacy_settings_still_hold(harnez, later, setting, commands):
    folder = harnez.home / "gone"
    harnez.write(folder / ".harnez/config.toml", f"[privacy]\n{setting}")
    transcript = Transcript(harnez)
    call = transcript.use("Bash", {"command": "make zebra"}, cwd=str(folder / "src"))
    transcript.result(call, "Exit code 3\nno zebra", is_error=True, cwd=str(folder / "src"))
    harnez.ok("import")
    shutil.rmtree(folder)
    assert column(later.with_new_adapter(), "command") == commands
    assert column(later, "project") == ["gone"] * len(commands)
    assert column(later, "outcome") == ["cancelled"] * len(commands)
    assert traces("zebra") == []


def test_a_kill_in_the_middle_of_a_transcript_loses_and_doubles_nothing(harnez, later):
    transcript = Transcript(harnez)
    for number in range(3):
        transcript.bash(f"make {number}", "Exit code 3", is_error=True, ago=9 - number)
    harnez.ok("import")
    later.with_new_adapter().add(
        "ingest/files.py",
        "import os\n_BATCH_EVENTS, _batches = 1, []\n"
        "def expire_journal(db):\n"
        "    _batches.append(1)\n"
        "    if len(_batches) == 3 and 'KILL' in os.environ: os.kill(os.getpid(), 9)",
    )
    assert later.run("stats", env={"KILL": "1"}).returncode == -signal.SIGKILL
    assert column(harnez, "outcome") == ["cancelled", "failed", "failed"]
    assert column(later, "outcome") == ["cancelled"] * 3
