"""The rows depend on which events there are, not on how they arrive."""

import random
from contextlib import closing

import pytest

from harnez.calls import long_texts
from harnez.ingest.derive.sessions import derive
from harnez.store.connection import in_memory
from harnez.store.events import begin_batch
from harnez.store.recovery import copy_events
from harnez.store.versions import has_outdated_sessions
from tests.ingest.events import call, derived, load_copied, rating

SEEDS = range(3)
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
        size = chance.choice([1, 3, 10, 40, 80])
        yield left[:size]
        del left[:size]


def rows(db):
    return [sorted(db.execute(query).fetchall(), key=repr) for query in TABLES]


def derived_whole(events):
    with closing(in_memory()) as db:
        load_copied(db, events)
        return rows(db)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_and_any_batches_give_the_rows_of_a_whole_derivation(seed):
    chance, arrived, found = random.Random(seed), [], {}
    batches = list(in_batches(chance, history(chance)))
    looks = {len(batches) // 2, len(batches) * 3 // 4, len(batches)}
    with closing(in_memory()) as db:
        for number, batch in enumerate(batches, 1):
            load_copied(db, batch)
            arrived += batch
            if number in looks:
                found[len(arrived)] = rows(db)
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


def test_events_that_are_copied_after_damage_give_the_same_rows(harnez):
    events = history(random.Random(0))
    with closing(in_memory()) as db:
        for part in (events[1::2], events[::2]):
            copy_events(db, part)
        assert has_outdated_sessions(db)
        derive(db, ["fork"], begin_batch(db))  # Its parent comes with it.
        assert not has_outdated_sessions(db)
        assert rows(db) == derived_whole(events)


def test_a_new_call_rewrites_only_the_rows_that_it_changes():
    failed = call("exec", "first", 0, 1, "failed", command="make", exit_code=2)
    rest = [call("exec", f"c{n}", 5 * n, 5 * n + 1, "ok", command="ls") for n in range(1, 100)]
    passed = call("exec", "last", 500, 501, "ok", command="make")
    query = "SELECT id, recovery_ms FROM internal.calls WHERE revision > 1 ORDER BY id"
    assert derived([failed, *rest], [passed], query=query) == [
        {"id": "first", "recovery_ms": 501_000},
        {"id": "last", "recovery_ms": None},
    ]


def test_an_old_failure_is_unresolved_again_when_the_pass_turns_out_to_be_none():
    assert derived(
        [call("exec", "first", 0, 1, "failed", command="make", exit_code=2)],
        [call("transcript", "host", 50, 51, "ok", command="make")],
        [call("hook", "host", 50, 51, "cancelled", command="make")],
        query="SELECT resolved FROM failure_resolutions",
    ) == [{"resolved": False}]
