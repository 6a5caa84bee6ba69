"""Deriving from a checkpoint gives the rows that deriving a whole session does."""

import os
import random
from contextlib import closing

import pytest

from harnez.ingest.derive import checkpoints, long_texts, sessions
from harnez.ingest.load import load_copied
from harnez.store.connection import in_memory
from tests.ingest.events import call, rating

SEEDS = range(int(os.environ.get("CHECKPOINT_SEEDS", "4")))
COMMANDS = (
    *("pytest", "pytest -x", "pytest | tail", "PYTHONPATH=src pytest", "npm test", "make lint"),
    *("pip install shop", "git status", "ls", "python x.py", "python3 x.py", "harnez exec make"),
    *("sed -i s/a/b/ x.py && pytest", "cd web", "grep -r x ."),
)
ERRORS = ("ModuleNotFoundError: No module named 'shop'", "1 failed", "python: command not found")
TABLES = (
    "SELECT * EXCLUDE (revision) FROM internal.calls",
    "SELECT * EXCLUDE (revision) FROM internal.failures",
    "SELECT * EXCLUDE (revision) FROM internal.ratings",
    *(f"FROM failure_rates_by_{key}" for key in ("session", "ticket", "task", "project", "day")),
)


def events_of_call(chance, n, at, where):
    """Each source may have missed the call, and none need have seen its end."""
    tool = chance.choices(["Bash", "Edit", "Read"], [8, 1, 1])[0]
    command = chance.choice(COMMANDS) if tool == "Bash" else None
    status = chance.choices(["ok", "failed", "denied", "cancelled"], [30, 12, 1, 1])[0]
    ended = at + chance.choices([0.2, 4, 400], [60, 10, 1])[0]
    same = {**where, "tool": tool, "command": command, "digest": command}
    end = {"status": status, "exit_code": int(status == "failed")}
    error = chance.choice(ERRORS) if status == "failed" else None
    tokens = {"request": f"r{n // 2}", "input_tokens": 100 + n, "model": "claude-haiku-4-5"}
    start = call("transcript", f"host{n}", at, origin=f"o{n}", **same, **tokens)
    result = {"output_result": chance.choice(["passed", "failed", None]), "error": error}
    options = [
        (0.9, start),
        (
            0.9,
            call("transcript", f"host{n}", None, ended + 0.1, **where, **end, **result, tool=None),
        ),
        (0.03, {**start, "id": f"copy{n}", "ref": f"hostcopy{n}", "session_id": "fork"}),
        (0.1, rating(ended + 0.5, chance.choice(["Bash", "pytest", "Edit", "Grep"]), **where)),
        (0.02, rating(ended + 0.6, ticket=f"t{n}", summary="slow", **where)),
        (0.02, rating(ended + 1, target=f"host{n - chance.choice([0, 1, 50])}", **where)),
    ]
    if command and where["cwd"] != "/quiet":
        ticket = f"w{n}" if chance.random() < 0.03 else None
        options += [
            (0.8, call("wrapper", f"w{n}", at + 0.1, **same)),
            (0.8, call("wrapper", f"w{n}", at + 0.1, ended, **same, **end, ticket=ticket)),
            (0.2, call("hook", f"host{n}", at + 0.1, ended + 0.05, **same, **end, error=error)),
            (0.05, call("exec", f"x{n}", at + 0.15, ended, **same, **end)),
        ]
    return [event for likelihood, event in options if chance.random() < likelihood]


def history(chance):
    folders = chance.choice([["/shop"], ["/quiet"], ["/shop", "/shop", "/blog"]])
    events, at = [], 0.0
    for n in range(150):
        at += chance.choices([1, 10, 60, 2000, 90_000], [10, 20, 20, 3, 0.5])[0]
        cwd = chance.choice(folders)
        where = {"cwd": cwd, "project": cwd[1:], "project_id": cwd[1:]}
        events += events_of_call(chance, n, at, where)
    return events


def in_batches(chance, events):
    """Mostly in order of time, with some late, some very late and some twice."""
    delays = ([0, 20e6, 3e9, 1e12], [300, 30, chance.choice([0, 3, 100]), chance.choice([0, 1])])
    repeated = events + chance.sample(events, 3)
    left = sorted(repeated, key=lambda event: event["ts"] + chance.choices(*delays)[0])
    while left:
        size = chance.choice([1, 3, 10, 10, 40])
        yield left[:size]
        del left[:size]


def rows(db):
    return [sorted(db.execute(query).fetchall(), key=repr) for query in TABLES]


def derived_whole(events):
    with closing(in_memory()) as db:
        load_copied(db, events)
        return rows(db)


@pytest.fixture
def events_read(monkeypatch):
    """How many stored events each derivation had to read."""
    counts, read = [], sessions.stored_events

    def counting(*arguments):
        events = read(*arguments)
        counts.append(len(events))
        return events

    monkeypatch.setattr(sessions, "stored_events", counting)
    return counts


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_and_any_batches_give_the_rows_of_a_whole_derivation(seed, monkeypatch):
    chance, arrived, found = random.Random(seed), [], {}
    batches = list(in_batches(chance, history(chance)))
    # A later derivation of the whole session would hide a fault, so look on the way too.
    looks = {len(batches) // 2, len(batches) * 3 // 4, len(batches)}
    monkeypatch.setattr(checkpoints, "MAX_TAIL_CALLS", 4)
    monkeypatch.setattr(checkpoints, "MIN_TAIL_CALLS", 2)
    with closing(in_memory()) as db:
        for number, batch in enumerate(batches, 1):
            load_copied(db, batch)
            arrived += batch
            if number in looks:
                found[len(arrived)] = rows(db)
    monkeypatch.setattr(checkpoints, "MAX_TAIL_CALLS", len(arrived))
    for count, tables in found.items():
        assert tables == derived_whole(arrived[:count])


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_commands_that_are_kept_out_of_memory_give_the_same_rows(seed, harnez, monkeypatch):
    events = history(random.Random(seed))
    expected = derived_whole(events)
    harnez.store.mkdir(parents=True, exist_ok=True)
    monkeypatch.setattr(long_texts, "MAX_CHARS_IN_MEMORY", 0)
    monkeypatch.setattr(long_texts, "MAX_SHORT_CHARS", 0)
    with closing(in_memory()) as db:
        for part in (events[2::2], events[1::2], events[:1]):
            load_copied(db, part)
        assert rows(db) == expected


def test_a_checkpoint_does_not_grow_by_the_commands_that_failed():
    scripts = [f"python -c '{'print(1); ' * 500}{n}'" for n in range(300)]
    failed = [
        call("exec", f"c{n}", 5 * n, 5 * n + 1, "failed", command=script, exit_code=1)
        for n, script in enumerate(scripts)
    ]
    with closing(in_memory()) as db:
        load_copied(db, failed)
        (size,) = db.execute("SELECT octet_length(state) FROM internal.checkpoints").fetchone()
        load_copied(db, [call("exec", "again", 1500, 1501, "ok", command=scripts[0])])
        resolved = db.execute("SELECT id, resolution FROM internal.failures WHERE recovery_ms > 0")
        assert ("c0", "retry") in resolved.fetchall()
    assert size < sum(map(len, scripts)) / 5


def long_session(db):
    failed = call("exec", "first", 0, 1, "failed", command="make", exit_code=2)
    rest = [call("exec", f"c{n}", 5 * n, 5 * n + 1, "ok", command="ls") for n in range(1, 1000)]
    load_copied(db, [failed, *rest])


def test_a_new_call_resolves_an_old_failure_without_reading_the_session_again(events_read):
    with closing(in_memory()) as db:
        long_session(db)
        load_copied(db, [call("exec", "last", 5000, 5001, "ok", command="make")])
        assert db.execute("SELECT recovery_ms FROM failure_resolutions").fetchall() == [(5001000,)]
    assert max(events_read) < checkpoints.MAX_TAIL_CALLS


def test_an_old_failure_is_unresolved_again_when_the_pass_turns_out_to_be_none(events_read):
    with closing(in_memory()) as db:
        long_session(db)
        load_copied(db, [call("transcript", "host", 5000, 5001, "ok", command="make")])
        load_copied(db, [call("hook", "host", 5000, 5001, "cancelled", command="make")])
        assert db.execute("SELECT resolved FROM failure_resolutions").fetchall() == [(False,)]
    assert max(events_read) < checkpoints.MAX_TAIL_CALLS


def test_calls_that_come_one_by_one_are_each_counted_once_and_their_counts_merged():
    with closing(in_memory()) as db:
        long_session(db)
        for n in range(1000, 1000 + 2 * checkpoints.MAX_TAIL_CALLS):
            if n % 7 == 0:
                load_copied(db, [call("exec", f"c{n}", 5 * n, command="ls")])
            load_copied(db, [call("exec", f"c{n}", 5 * n, 5 * n + 1, "ok", command="ls")])
            counted = db.execute("SELECT sum(weight), count(*) FROM internal.daily_counts")
            ((calls, rows),) = counted.fetchall()
            assert calls == n + 1
            assert rows < checkpoints.MAX_TAIL_CALLS
