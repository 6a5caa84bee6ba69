"""A history that grows with calls of which no row comes."""

import json
import os
import time
from contextlib import closing

import pytest

from harnez.doctor.hosts import check_history
from harnez.hosts import adapter
from tests.doctor.test_doctor import install, said, without_the_probe  # noqa: F401
from tests.hosts.test_chat_histories import Database, pi_lines

CHAT = [{"type": "message", "message": {"role": "user", "content": "Which command lists files?"}}]
NEW_FORMAT = [{"kind": "step", "run": {"tool": "sh", "arguments": json.dumps({"cmd": "make"})}}]


def problems(host_id, installed_at=0):
    return [finding.message for finding in check_history(adapter(host_id), installed_at)]


@pytest.mark.parametrize(
    ("sessions", "is_problem"),
    [
        ([CHAT], False),
        ([NEW_FORMAT, CHAT], True),
        ([pi_lines("boom"), NEW_FORMAT], True),
        ([NEW_FORMAT, pi_lines("boom"), CHAT], False),
    ],
)
def test_the_latest_transcript_that_has_calls_must_give_some(harnez, sessions, is_problem):
    for number, lines in enumerate(sessions, start=1):
        text = "".join(f"{json.dumps(line)}\n" for line in lines)
        path = harnez.write(harnez.home / f".pi/agent/sessions/p/{number}.jsonl", text)
        os.utime(path, (number, number))
    assert bool(problems("pi")) == is_problem
    assert problems("pi", installed_at=9_000_000) == []


def test_calls_in_a_table_that_harnez_does_not_know_are_a_problem(harnez):
    install("opencode")
    with closing((database := Database(harnez)).db):
        database.put("make")
        assert problems("opencode") == []
        later = time.time() + 3600
        data = json.dumps({"name": "shell", "input": {"command": "make"}})
        database.db.execute("CREATE TABLE step_v3 (id, at, data)")
        database.db.execute("INSERT INTO step_v3 VALUES (1, ?, ?)", (int(later * 1000), data))
    os.utime(database.path, (later, later))
    assert "OpenCode has written calls here" in said("problem")
