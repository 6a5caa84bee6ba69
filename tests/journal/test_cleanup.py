import os
import time
from pathlib import Path

from harnez.ingest.access import catch_up
from harnez.journal.session_registry import register_session, registered_sessions
from tests.daemon.support import add_call, session_start, transcript


def age(days, *paths):
    for path in paths:
        os.utime(path, (time.time() - days * 86400,) * 2)


def old_note(harnez, session, recording=True):
    register_session("claude-code", session, str(transcript(harnez, session)), 1, recording)
    age(40, *(noted.path for noted in registered_sessions() if noted.session_id == session))


def noted():
    return sorted(session.session_id for session in registered_sessions())


def test_a_session_start_deletes_stale_files_once_a_day(harnez):
    names = ("sessions/a.tips", "sessions/a.intents/c1", "warned/day-a", "cache/config-a")
    stale = [harnez.write(harnez.store / name) for name in names]
    fresh = [harnez.write(path.with_name("fresh")) for path in (stale[0], *stale[2:])]
    age(40, *stale, stale[1].parent)
    old_note(harnez, "gone")
    old_note(harnez, "disabled", recording=False)
    old_note(harnez, "unread")
    age(40, add_call(harnez, "unread", "make"))
    harnez.hook("claude-code", session_start(harnez, "new"))
    assert not any(map(Path.exists, [*stale, stale[1].parent]))
    assert all(map(Path.exists, fresh))
    assert noted() == ["disabled", "new", "unread"]
    age(40, fresh[0])
    harnez.hook("claude-code", session_start(harnez, "new"))
    assert fresh[0].exists()


def test_ingestion_forgets_a_session_that_is_long_over_only_after_reading_it(harnez):
    warned = harnez.write(harnez.store / "warned/day-a")
    for session in ("over", "active", "disabled"):
        old_note(harnez, session, recording=session != "disabled")
        add_call(harnez, session, f"make {session}")
    age(40, warned, transcript(harnez, "over"), transcript(harnez, "disabled"))
    catch_up()
    assert noted() == ["active", "disabled"] and not warned.exists()
    harnez.ok("import")
    assert sorted(call["command"] for call in harnez.calls()) == ["make active", "make over"]
