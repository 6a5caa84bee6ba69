import time

from harnez.daemon import loop
from tests.daemon.support import add_call, peek, session_start
from tests.export.receiver import serving
from tests.scratch import eventually


def test_the_daemon_exports_once_the_user_asks_and_outlasts_an_outage(harnez):
    harnez.hook("claude-code", session_start(harnez, "one"))
    add_call(harnez, "one", "make", at="2024-05-01T10:00:00.000Z")
    harnez.ok("daemon", "start")
    eventually(lambda: peek(harnez))
    with serving() as receiver:
        receiver.status = lambda path: 403
        harnez.configure_user(f'[export]\notlp_endpoint = "{receiver.url}"\ninterval = 1\n')
        eventually(lambda: len(receiver.requests) > 1, 60)
        receiver.status = lambda path: 200
        assert eventually(receiver.call_ids, 60) == [harnez.calls()[0]["id"]]
        harnez.ok("daemon", "stop")
    assert (harnez.store / "harnez.log").read_text().count(" export: ") == 1


def test_no_round_starts_while_the_database_stays_as_it_is(harnez, monkeypatch):
    rounds = []
    monkeypatch.setattr(loop, "own_command", lambda *words: rounds.append(words) or ["true"])
    monkeypatch.setattr(loop, "_SECONDS_AFTER_CHANGE", 1e-9)
    repeating = loop.Exports(interval=0)

    def settle():
        for _ in range(10):
            repeating.tick()
            if repeating._process:
                repeating._process.wait()
            time.sleep(0.001)
        return len(rounds)

    assert settle() == 0
    harnez.write(harnez.store / "harnez.duckdb")
    after_change = settle()
    assert after_change > 0 and settle() == after_change
