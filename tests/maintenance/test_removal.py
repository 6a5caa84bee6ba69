import json
import os
import pty
import shutil
import signal
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.calls.context import ProjectContext
from harnez.core import paths
from harnez.core.durations import now
from harnez.core.errors import HarnezError
from harnez.core.log import log
from harnez.core.project import find_project
from harnez.ingest import files
from harnez.ingest.access import catch_up, reading
from harnez.ingest.sources import backlog
from harnez.journal import writer
from harnez.journal.session_registry import register_session
from harnez.lessons.buffer import observe, read_buffer
from harnez.maintenance.removal import remove_permanently
from harnez.maintenance.targets import Target, older_than
from harnez.store.connection import database_path
from harnez.store.database import writing
from tests.hosts.claude_code.samples import Transcript, before, failure, payload
from tests.ingest import events as by_hand
from tests.maintenance.support import (
    DAY,
    commands,
    event,
    import_history,
    record,
    repository,
    rows,
    traces,
)

GONE = "aaaaaaaa-0000-0000-0000-00000000dead"


def forget(session):
    return remove_permanently(Target(session_id=session))


def spool():
    folders = paths.store_then_spools()
    next(folders)
    return Path(next(folders))


def test_a_call_that_ends_after_its_session_is_forgotten_does_not_bring_back_its_command(harnez):
    transcript = Transcript(harnez, GONE).follow()
    call = transcript.use("Bash", {"command": "zebra"}, ago=5)
    forget(GONE)
    transcript.result(call, ago=-5)
    catch_up()
    assert traces("zebra") == []


def test_a_forgotten_session_is_in_no_file_and_the_others_are_whole(harnez):
    harnez.track()
    record("kept")
    observe(ProjectContext(), "s", "a kept lesson")
    transcript = Transcript(harnez, GONE).follow()
    transcript.bash("zebra transcript", "Exit code 1\nzebra error", is_error=True)
    harnez.hook("claude-code", {**before(harnez, "HTO=5m zebra", "toolu_open"), "session_id": GONE})
    harnez.hook("claude-code", failure(harnez, "zebra hook", "zebra output", session=GONE))
    harnez.shell("echo zebra exec", "--session", GONE)
    harnez.ok("rate", "Bash", "1", "zebra rating", "--session", GONE)
    observe(ProjectContext(), GONE, "zebra lesson")
    log("daemon", f"cannot read {transcript.path}")
    catch_up()
    for folder, line in (("journal", event("zebra spool", GONE)), ("notes", event("zebra", GONE))):
        (spool() / folder).mkdir()
        (spool() / folder / "late.jsonl").write_text(writer.encode(line) + "\n")
    with next(harnez.store.glob("journal/*")).open("a") as file:
        file.write('{"v":1,"command":"zebra torn')
    shutil.copy(database_path(), database_path() + ".damaged-20250101T000000Z")
    holders = {name.partition("/")[0] for _, name in traces("zebra", GONE)}
    assert holders >= {"harnez.duckdb", "journal", "notes", "sessions", "transcripts", "harnez.log"}

    said = harnez.ok("forget", "--session", GONE)

    assert "Removed 5 calls and 1 rating" in said and "damaged-2025" in said
    assert traces("zebra", GONE) == []
    assert commands() == ["kept"]
    assert [seen.text for seen in read_buffer(find_project().id).observations] == ["a kept lesson"]
    assert rows("SELECT sum(restarts) FROM internal.cursors") == [(0,)]
    assert "Removed 0 calls" in harnez.ok("forget", "--session", GONE)


@pytest.mark.parametrize("is_lost", [False, True])
def test_no_source_brings_it_back_and_new_calls_are_recorded(harnez, is_lost):
    harnez.ok("install", "claude-code")
    transcript = Transcript(harnez, GONE).follow()
    transcript.bash("zebra", "Exit code 1\nzebra error", is_error=True)
    record("zebra live", session=GONE)
    record("kept")
    forget(GONE)
    if is_lost:
        os.unlink(database_path())
    import_history()
    assert commands() == ["kept"]
    assert traces("zebra", GONE) == []
    transcript.bash("new in transcript")
    record("new live", session=GONE)
    assert commands() == ["kept", "new in transcript", "new live"]
    assert traces("zebra") == []


def test_an_ingester_that_read_before_the_forget_does_not_put_it_back(harnez, monkeypatch):
    record("zebra", session=GONE)
    record("kept")

    def forget_first():
        monkeypatch.setattr(files, "writing", writing)
        harnez.ok("forget", "--session", GONE)
        return writing()

    monkeypatch.setattr(files, "writing", forget_first)
    assert commands() == ["kept"]
    assert traces("zebra", GONE) == []


def fork_of(harnez, parent, name):
    fork = Transcript(harnez, name)
    fork.line("queue-operation")
    with fork.path.open("a") as file:
        file.write(parent.path.read_text().replace(parent.session, name))
    fork.bash(f"own to {name}")
    return fork


def test_a_forks_copies_go_with_the_original_whenever_they_are_read(harnez, monkeypatch):
    parent = Transcript(harnez, GONE)
    parent.bash("zebra", "Exit code 1\nzebra error", is_error=True, ago=60)
    parent.bash("harnez rate Bash 1 'zebra summary'", ago=50)
    fork_of(harnez, parent, "early")
    import_history()
    forget(GONE)
    assert traces("zebra") == []
    fork_of(harnez, parent, "late")
    monkeypatch.setattr(files, "_BATCH_EVENTS", 1)  # A call's end comes apart from its start.
    import_history()
    assert commands() == ["own to early", "own to late"]
    assert traces("zebra") == []


def test_forgetting_a_fork_spares_its_parent(harnez):
    parent = Transcript(harnez, "parent")
    parent.bash("original", ago=60)
    fork_of(harnez, parent, GONE)
    import_history()
    forget(GONE)
    import_history()
    assert commands() == ["original"]
    assert traces(GONE) == []


def codex_rollout(harnez, session, *calls, **meta):
    """Codex names its session only in the first line, so the cursor's state has to."""
    records = [("session_meta", {"id": session, "cwd": str(harnez.project), **meta})]
    for call in calls:
        request = {"type": "function_call", "call_id": call, "name": "exec_command"}
        records.append(("response_item", {**request, "arguments": json.dumps({"cmd": call})}))
    moment = datetime.now(UTC).isoformat()
    lines = [json.dumps({"timestamp": moment, "type": t, "payload": p}) + "\n" for t, p in records]
    harnez.write(
        harnez.home / f".codex/sessions/2026/01/01/rollout-{session}.jsonl", "".join(lines)
    )


def test_copies_with_a_new_time_stay_out_and_no_cursor_keeps_the_session(harnez):
    codex_rollout(harnez, GONE, "zebra", forked_from_id="earlier")
    assert "1 new call" in harnez.ok("import", "codex")
    forget(GONE)
    assert traces("zebra", GONE) == []
    codex_rollout(harnez, "later", "zebra", "own", forked_from_id="another")
    os.unlink(database_path())
    harnez.ok("import", "codex")
    assert commands() == ["own"]
    assert traces(GONE) == []


def test_a_transcript_that_begins_before_a_prune_is_read_to_its_end_once(harnez, monkeypatch):
    remove_permanently(older_than("1d"))
    transcript = Transcript(harnez).follow()
    transcript.bash("zebra", ago=2 * DAY)
    transcript.bash("kept")
    monkeypatch.setattr(files, "_BATCH_EVENTS", 1)
    with reading() as db:
        assert backlog(db)[0] == []
    assert commands() == ["kept"]


def test_a_session_that_the_user_named_goes_by_either_name(harnez):
    for own, name in (("host-1", "named-1"), ("host-2", "named-2")):
        start = payload(harnez, "SessionStart", own)
        harnez.hook("claude-code", start, env={"HARNEZ_SESSION": name})
        Transcript(harnez, own).bash("zebra")
        record("zebra live", session=name, own=own)
    record("kept", session="host-3")
    record("zebra once", session="named-3", own="host-3")
    for name in ("named-1", "host-2", "named-3"):
        forget(name)
    import_history()
    assert commands() == ["kept"]
    assert traces("zebra", "named-", "host-1", "host-2") == []


def test_a_rating_from_another_session_goes_with_its_call(harnez):
    (call,) = record("zebra", session=GONE)
    harnez.ok("rate", "Bash", "1", "zebra was wrong", "--call", call["ref"], "--session", "other")
    assert forget(GONE).rating_count == 1
    assert traces("zebra") == []


def test_a_call_from_a_clock_that_ran_ahead_stays_forgotten(harnez):
    Transcript(harnez, GONE).bash("zebra", ago=-DAY)
    import_history()
    forget(GONE)
    import_history()
    record("new", session=GONE)
    assert commands() == ["new"]


def test_a_disabled_session_stays_unrecorded(harnez):
    transcript = Transcript(harnez, GONE)
    register_session("claude-code", GONE, str(transcript.path), now(), False)
    forget(GONE)
    transcript.bash("zebra", ago=-1)
    import_history()
    assert commands() == []


def test_of_two_projects_named_api_only_the_one_meant_goes(harnez):
    one, other = repository(harnez, "zebra/api"), repository(harnez, "kept/api")
    (one / "pyproject.toml").write_text("[tool.harnez.exec]\ntimeout = 5\n")
    record("first", cwd=one, session="both")
    record("second", cwd=other, session="both")
    observe(ProjectContext(str(one)), "both", "a lesson")
    transcript = Transcript(harnez, GONE).follow()
    transcript.use("Bash", {"command": "never ends"}, cwd=str(one))
    refused = harnez.run("forget", "--project", "API")
    assert refused.returncode == 1 and "fits 2 projects" in refused.stderr
    assert len(commands()) == 3
    project_id = find_project(str(one)).id

    harnez.ok("forget", "--project", ".", cwd=one)

    assert traces("zebra", project_id) == []
    shutil.rmtree(one)  # Its transcripts now give another id.
    import_history()
    assert commands() == ["second"]
    assert traces("zebra") == []
    harnez.ok("forget", "--project", "api")
    assert commands() == []


def test_forget_says_when_the_store_has_no_calls_of_a_folder(harnez):
    record("kept", cwd=repository(harnez, "api"))
    for more in ([], ["--dry-run"]):
        printed = harnez.ok("forget", "--project", ".", *more)
        assert "no calls of this project" in printed and "stats --by project" in printed
    assert commands() == ["kept"]


def test_a_project_with_only_a_note_can_be_forgotten_and_again(harnez):
    harnez.ok("lessons", "observe", "zebra")
    assert b"zebra" in harnez.stored_bytes()
    for _ in range(2):
        harnez.ok("forget", "--project", ".")
        assert b"zebra" not in harnez.stored_bytes()


def test_a_project_with_only_a_feedback_draft_can_be_forgotten(harnez):
    harnez.run("feedback", "report", "--kind", "bug", "--severity", "low", "--summary", "zebra")
    assert b"zebra" in harnez.stored_bytes()
    harnez.ok("forget", "--project", ".")
    assert b"zebra" not in harnez.stored_bytes()


def test_a_project_is_found_by_a_folder_that_is_gone(harnez):
    folder = repository(harnez, "zebra/api")
    record("zebra", cwd=folder)
    shutil.rmtree(folder)
    assert "Removed 1 call " in harnez.ok("forget", "--project", folder)


def test_prune_takes_the_old_whole_and_leaves_the_rest_as_it_was(harnez):
    old = Transcript(harnez, GONE).follow()
    old.bash("zebra", "Exit code 1\nzebra error", is_error=True, ago=100 * DAY)
    old.use("Bash", {"command": "zebra never ends"}, ago=100 * DAY)
    record("zebra live", ago=91 * DAY)
    record("zebra began early", ago=89 * DAY, started_at=now() - 91 * DAY * 10**6)
    record("kept", ago=89 * DAY)
    harnez.ok("rate", "Bash", "2", "kept rating", "--session", "s")
    long_ago = time.time() - 100 * DAY
    for path in (old.path, *harnez.store.glob("transcripts/*")):
        os.utime(path, (long_ago, long_ago))
    (harnez.store / "harnez.log").write_text("2020-01-01T00:00:00Z hook: zebra\n")
    kept = rows("FROM calls WHERE command = 'kept'")

    assert "Removed 4 calls and 0 ratings" in harnez.ok("prune", "--older-than", "90d")

    assert list(harnez.store.glob("transcripts/*")) == []
    os.unlink(database_path())
    import_history()
    assert rows("FROM calls") == kept
    assert traces("zebra") == []


@settings(max_examples=6)
@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("pq"), st.booleans()), max_size=8),
    st.sampled_from([{"session_id": "a"}, {"project_id": "p"}, {"before": 1_800_000_003_500_000}]),
)
def test_what_remains_is_as_if_the_rest_had_never_come(harnez, calls, target):
    shutil.rmtree(harnez.store, ignore_errors=True)
    made = []
    for at, (session, project, is_rated) in enumerate(calls):
        common = {"session_id": session, "project_id": project, "cwd": f"/{project}"}
        made.append(by_hand.call("hook", f"host{at}", at, at + 0.1, "failed", **common))
        if is_rated:
            made.append(by_hand.rating(at + 0.2, **common))
    writer.append(*made)
    ((key, value),) = target.items()
    kept = [e for e in made if (e["ts"] >= value if key == "before" else e[key] != value)]
    remove_permanently(Target(**target))
    for query in ("FROM calls ORDER BY id", "FROM ratings ORDER BY id"):
        assert rows(query) == [tuple(row.values()) for row in by_hand.derived(kept, query=query)]


def test_a_table_of_the_users_own_survives(harnez):
    record("zebra", session=GONE)
    catch_up()
    with duckdb.connect(database_path()) as db:
        db.execute('CREATE TABLE "my table" AS SELECT 7; CREATE VIEW mine AS FROM "my table"')
    forget(GONE)
    assert rows("FROM mine") == [(7,)]


@pytest.mark.parametrize(
    "step", ["scrub.scrub_files", "scrub._SCRUBBERS['deleted']", "put_in_place"]
)
def test_a_forget_that_is_killed_loses_nothing_else_and_can_be_repeated(harnez, step):
    record("zebra", session=GONE)
    record("kept")
    script = (
        "import os; from harnez.maintenance import removal\n"
        f"removal.{step} = lambda *_: os.kill(os.getpid(), 9)\n"
        f"removal.remove_permanently(removal.Target(session_id='{GONE}'))"
    )
    assert harnez.call(sys.executable, "-c", script).returncode == -signal.SIGKILL
    assert commands() == ["kept", "zebra"]
    forget(GONE)
    assert commands() == ["kept"]
    assert traces("zebra", GONE) == []


def test_a_dry_run_and_a_no_change_nothing_and_a_yes_removes(harnez):
    record("zebra", session=GONE)
    catch_up()
    files = {
        p: p.read_bytes() for p in harnez.store.rglob("*") if p.is_file() and p.suffix != ".lock"
    }
    assert "Would remove 1 call " in harnez.ok("forget", "--session", GONE, "--dry-run")

    def answer(text, *flags):
        ours, theirs = pty.openpty()
        with open(ours, "wb", buffering=0) as keyboard, open(theirs) as terminal:
            keyboard.write(text)
            return harnez.run("forget", "--session", GONE, *flags, stdin=terminal)

    declined = answer(b"\n")
    assert declined.returncode == 1 and "This removes 1 call " in declined.stdout
    assert {path: path.read_bytes() for path in files} == files
    assert "Removed 1 call " in answer(b"y\n").stdout
    assert "Go on?" not in answer(b"n\n", "--yes").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "hint"),
    [
        (["forget"], 2, "either --session or --project"),
        (["forget", "--session", "s", "--project", "p"], 2, "either --session or --project"),
        (["forget", "--session", "' OR ''='"], 1, "no session"),
        (["forget", "--project", "%"], 1, "no project"),
        (["prune"], 2, "either --older-than"),
        (["prune", "--lift", "--older-than", "0d"], 2, "either --older-than"),
        (["prune", "--older-than", "0M"], 2, "months or minutes"),
    ],
)
def test_a_mistake_removes_nothing(harnez, arguments, status, hint):
    record("kept")
    done = harnez.run(*arguments)
    assert done.returncode == status and hint in done.stderr
    assert commands() == ["kept"]


@pytest.mark.parametrize(
    ("text", "hint"), [(json.dumps({"version": 2}), "newer harnez"), ("{", "damaged")]
)
def test_a_list_that_cannot_be_read_stops_ingestion_and_loses_nothing(harnez, text, hint):
    record("kept")
    path = harnez.write(harnez.store / "forgotten.json", text)
    with pytest.raises(HarnezError, match=hint):
        commands()
    assert path.read_text() == text
    path.unlink()
    assert commands() == ["kept"]


def test_a_call_that_still_ran_when_it_was_forgotten_does_not_come_back(harnez):
    transcript = Transcript(harnez).follow()
    call = transcript.use("Bash", {"command": "deploy zebra"})
    harnez.ok("forget", "--session", transcript.session, "--yes")
    harnez.hook("claude-code", failure(harnez, "deploy zebra", call=call))
    assert harnez.calls() == []
