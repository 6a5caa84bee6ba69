"""OpenCode 2's tables, and the exports of both versions, written here in the client's shapes."""

import json
from contextlib import closing

import pytest

from harnez.hosts import adapter
from harnez.hosts.opencode.calls import read, record_of
from tests.hosts.test_chat_histories import TIP, Database

AT = 1_772_359_200_000
DAY = 86_400_000
_TABLES = """
    CREATE TABLE session_v2 (id PRIMARY KEY, parent_id, directory, time_created);
    CREATE TABLE session_message (
        id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data
    );
    CREATE TABLE session_part (message_id, session_id, ordinal, time_updated, data);
"""


def call(*texts, name="shell", command="make", id="c", error=None, at=AT, **metadata):
    content = [{"type": "text", "text": text} for text in texts]
    ending = {"status": "error", "error": error} if error else {"status": "completed"}
    state = {"input": {"command": command}, "content": content, "metadata": metadata, **ending}
    times = {"created": at - 5, "ran": at, "completed": at + 9}
    return {"type": "tool", "id": id, "name": name, "state": state, "time": times}


def answer(*content):
    tokens = {"input": 4, "output": 3, "reasoning": 2, "cache": {"read": 6, "write": 0}}
    model = {"id": "m", "providerID": "openrouter"}
    return {
        "model": model,
        "tokens": tokens,
        "cost": 0.5,
        "time": {"created": AT},
        "content": content,
    }


def notice(state, note, **metadata):
    text = f'<shell id="sh_1" state="{state}" command="make">\nboom\n\n{note}\n</shell>'
    metadata |= {"source": "shell", "shellID": "sh_1", "state": state}
    return {"metadata": metadata, "text": text, "description": "make", "time": {"created": AT + 99}}


def observed(part, *notices):
    message = {**answer(), "content": [part], "id": "msg", "prompt": [], "notices": notices}
    return list(read(record_of(message, "s", "s", "/p", 0)))


def endings(*given):
    return [
        (seen["tool"], seen.get("status"), seen.get("exit_code"), seen.get("error"))
        for seen in observed(*given)
    ]


def refusal(kind, message="No."):
    return call(error={"type": kind, "message": message})


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (call("Exited with code 7", exit=0), ("ok", 0, None)),
        (call("boom", "Exited with code 2", TIP, exit=2), ("failed", 2, "boom")),
        (call("(no output)", "Killed by SIGKILL", signal="SIGKILL"), ("failed", 137, "")),
        (call("half", "Timed out before completion", timeout=True), ("timeout", None, "half")),
        (call("Command moved", status="running", shellID="sh_1"), (None, None, None)),
        (refusal("permission.rejected"), ("denied", None, None)),
        (refusal("aborted", "The user declined this tool call"), ("denied", None, None)),
        (refusal("aborted"), ("cancelled", None, None)),
        (refusal("tool.execution", "The user rejected permission to"), ("denied", None, None)),
        (refusal("tool.execution", "Bad\n\nArguments provided:\nPRIVATE"), ("failed", None, "Bad")),
        (
            refusal("tool.input-json", "Bad\nInput excerpt (first 7):\nPRIVATE"),
            ("failed", None, "Bad"),
        ),
    ],
)
def test_how_a_command_of_version_2_ended(part, expected):
    assert endings(part) == [("Bash", *expected)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (notice("completed", "Exited with code 4", exit=4), ("failed", 4, "boom")),
        (notice("completed", "more", exit=0), ("ok", 0, None)),
        (notice("cancelled", "Cancelled"), ("cancelled", None, None)),
    ],
)
def test_a_notice_ends_a_background_command(given, expected):
    assert endings(call("Moved", status="running", shellID="sh_1"), given) == [("Bash", *expected)]


@pytest.mark.parametrize(
    ("statuses", "has_failed", "expected"),
    [
        ([], False, [("execute", "ok", None)]),
        (["completed", "error"], False, [("db_get", "ok", None), ("db_get", "failed", None)]),
        (["error"], True, [("db_get", "failed", "said")]),
        (["completed"], True, [("db_get", "ok", None), ("execute", "failed", "said")]),
    ],
)
def test_a_scripts_calls_take_its_place_and_a_failure_counts_once(statuses, has_failed, expected):
    inner = [{"tool": "db.get", "status": status} for status in statuses]
    part = call("said", name="execute", toolCalls=inner)
    part["state"]["metadata"]["error"] = has_failed
    assert [(tool, status, error) for tool, status, _, error in endings(part)] == expected


def test_a_call_has_its_requests_provider_and_cost_and_one_of_a_new_form_is_reported():
    (seen,) = observed(call(exit=0))
    assert (seen["provider"], seen["host_cost_usd"], seen["output_tokens"]) == (
        "openrouter",
        0.5,
        5,
    )
    for part in ({"type": "tool-use", "id": "c"}, call() | {"state": {"status": "parked"}}):
        (seen,) = observed(part)
        assert (seen["unread"], seen["session_id"], "tool" in seen) == (part["type"], "s", False)


class BothVersions(Database):
    def __init__(self, harnez):
        super().__init__(harnez)
        self.db.executescript(_TABLES)

    def add(self, message_id, data, kind="assistant", session="s", parent=None, at=AT):
        row = (session, parent, str(self.project), AT)
        self.db.execute("INSERT OR IGNORE INTO session_v2 VALUES (?, ?, ?, ?)", row)
        self.db.execute(
            "INSERT INTO session_message SELECT ?, ?, ?, count(*), ?, ?, ? FROM session_message",
            (message_id, session, kind, at, at, json.dumps(data)),
        )


@pytest.fixture
def opencode(harnez):
    database = BothVersions(harnez)
    with closing(database.db):
        yield database


def test_no_call_counts_twice_after_the_old_tables_are_copied_or_dropped(harnez, opencode):
    opencode.put("old", 2)
    assert "1 new call" in harnez.ok("import", "opencode")
    opencode.add("old", answer(call("[cleared]", name="bash", command="old", id="old", exit=2)))
    opencode.add("own", {"text": "The following tool was executed by the user"}, "synthetic")
    opencode.add("typed", answer(call(name="bash", command="typed", id="typed", exit=0)))
    opencode.add("new", answer(call(command="new", exit=0)))
    opencode.add("copy", answer(call(command="new", exit=0)), session="the fork")
    opencode.add("sub", answer(), session="child", parent="s")
    part = json.dumps(call(command="sub", id="sub", exit=0))
    opencode.db.execute("INSERT INTO session_part VALUES ('sub', 'child', 0, ?, ?)", (AT, part))
    expected = [("new", "s", None, None), ("old", "s", None, "said"), ("sub", "s", "child", None)]
    query = "SELECT command, session_id, subagent_id, error FROM calls ORDER BY 1"
    harnez.ok("import", "opencode")
    assert [tuple(row.values()) for row in harnez.sql(query)] == expected
    opencode.db.executescript("DROP TABLE part; DROP TABLE message; DROP TABLE session")
    assert "0 new calls" in harnez.ok("import", "opencode")


def test_a_late_change_is_found_behind_a_long_copy_and_a_notice_brings_its_call_back(opencode):
    opencode.add("start", answer(call(status="running", shellID="sh_1")))
    opencode.add(
        "end", notice("completed", "Exited with code 4", exit=4), "synthetic", at=AT + 9000
    )
    for number in range(1100):
        opencode.add(f"copy {number}", answer(), session="fork", at=AT - 2 * DAY)
    records = adapter("opencode").history.records(str(opencode.path), AT + 8000)
    assert [seen["exit_code"] for _, record in records for seen in read(record)] == [4]


def test_only_what_the_person_typed_is_a_prompt(opencode):
    opencode.add("one", {"text": "Use pnpm."}, "user")
    opencode.add("two", {"text": "Tools have changed."}, "system")
    opencode.add("three", {"error": {"type": "aborted"}})
    history = adapter("opencode").history
    lines = history.conversation(str(opencode.path), "s")
    prompts = [(each.text, each.interrupts) for line in lines for each in history.prompts(line)]
    assert prompts == [("Use pnpm.", False), ("", True)]


def test_the_exports_of_both_versions_are_read_under_any_name_and_once(harnez):
    state = {"status": "completed", "input": {"command": "old"}, "output": "boom"}
    state |= {"metadata": {"exit": 2}, "time": {"start": AT, "end": AT + 9}}
    part = {"id": "prt_1", "type": "tool", "callID": "c", "tool": "bash", "state": state}
    folder = str(harnez.project)
    old = {
        "info": {"id": "one", "directory": folder},
        "messages": [{"info": {"id": "msg_1", "role": "assistant"}, "parts": [part]}],
    }
    start = answer(call(status="running", shellID="sh_1", id="d"))
    new = {
        "info": {"id": "two", "location": {"directory": folder}},
        "messages": [{"id": "msg_2", **start}, notice("completed", "Exited with code 4", exit=4)],
    }
    harnez.write("saved/old.jsonl", json.dumps(old) + "\n")
    harnez.write("saved/again.json", json.dumps(old, indent=2))
    harnez.write("saved/new.json", json.dumps(new, indent=2))
    harnez.write("saved/cut.json", json.dumps(new, indent=2)[:-50])
    assert "cut.json" in harnez.run("import", "saved").stderr
    query = "SELECT agent, session_id, project, exit_code, error FROM calls ORDER BY exit_code"
    assert [tuple(row.values()) for row in harnez.sql(query)] == [
        ("opencode", "one", "myproject", 2, "boom"),
        ("opencode", "two", "myproject", 4, "boom"),
    ]


def test_calls_whose_ids_were_masked_alike_stay_apart():
    parts = [call(id="REDACTED", exit=0)] * 2
    message = {**answer(), "content": parts, "id": "msg", "prompt": [], "notices": []}
    assert len({seen["host_call_id"] for seen in read(record_of(message, "s", "s", "/p", 0))}) == 2


@pytest.mark.parametrize("order", [("opencode", "kilo"), ("kilo", "opencode")])
def test_a_call_of_kilos_that_was_also_imported_as_opencodes_is_one_row(harnez, opencode, order):
    opencode.put("one", 2)
    opencode.put("two")
    for host in order:
        harnez.ok("import", host, opencode.path)
    assert [call["agent"] for call in harnez.calls()] == ["kilo", "kilo"]
