"""The histories of Qwen Code, Pi and OpenCode, written here in the clients' shapes."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from harnez.hosts import adapter
from harnez.hosts.base import served_session
from tests.daemon.support import peek
from tests.hosts.test_transcripts import AT, LATER, observed
from tests.scratch import eventually

TIP = "harnez tip: rate that failure"
_TABLES = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, time_created);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
"""


def qwen_lines(response, cwd="/p", **details):
    common = {"sessionId": "s", "cwd": cwd, "timestamp": AT}
    call = {"id": "c", "name": "run_shell_command"}
    start = {"functionCall": {**call, "args": {"command": "make"}}}
    end = {"functionResponse": {**call, "response": response}}
    return [
        {**common, "type": "assistant", "message": {"parts": [start]}},
        {**common, "type": "tool_result", "message": {"parts": [end]}, "toolCallResult": details},
    ]


def qwen_text(output, code, signal="(none)"):
    fields = f"Output: {output}\nError: (none)\nExit Code: {code}\nSignal: {signal}"
    return f"Command: make\nDirectory: (root)\n{fields}\nProcess Group PGID: (none)"


def pi_lines(text, is_error=True, cwd="/p", **more):
    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "make"}}
    content = [{"type": "text", "text": text}, {"type": "text", "text": TIP}]
    result = {"toolCallId": "c", "toolName": "bash", "content": content, "isError": is_error}
    return [
        {"type": "session", "id": "s", "cwd": cwd, "timestamp": AT},
        {"type": "message", "timestamp": AT, "message": {"role": "assistant", "content": [call]}},
        {
            "type": "message",
            "timestamp": LATER,
            "message": {"role": "toolResult", **result, **more},
        },
    ]


def ending(host, lines, state=None):
    call = observed(host, lines, state)["c"]
    return call.get("status"), call.get("exit_code"), call.get("error")


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ({"output": qwen_text("Exit Code: 7", 0)}, ("ok", 0, None)),
        ({"error": f"{qwen_text('boom', 2)}\n\n{TIP}\n{TIP}"}, ("failed", 2, "boom")),
        ({"error": qwen_text("(empty)", "(none)", 9)}, ("failed", 137, "")),
        ({"error": "[Operation Cancelled] Reason: User did not allow it"}, ("denied", None, None)),
        ({"output": "Command was cancelled by user before it"}, ("cancelled", None, None)),
        ({"error": "Blocked: standalone sleep"}, ("failed", None, "Blocked: standalone sleep")),
        ({"output": "Background shell started.\nid: bg_1"}, (None, None, None)),
    ],
)
def test_how_a_command_of_qwens_ended(response, expected):
    assert ending("qwen", qwen_lines(response)) == expected


def test_a_call_through_qwens_tool_call_has_the_name_of_its_tool():
    lines = json.loads(
        json.dumps(qwen_lines({"output": "ok"})).replace("run_shell_command", "tool_call")
    )
    lines[0]["message"]["parts"][0]["functionCall"]["args"] = {"name": "mcp__db__query"}
    call = observed("qwen", lines)["c"]
    assert (call["tool"], call["status"]) == ("mcp__db__query", "ok")


@pytest.mark.parametrize("chosen", ["api\\v2", "C:\\work\\api\\v2"])
def test_a_folder_from_windows_has_the_form_of_a_file_url(chosen):
    top, given = "c:\\work", {"command": "make", "directory": chosen, "workdir": chosen}
    qwen = qwen_lines({"output": "ok"}, cwd=top)[0]
    qwen["message"]["parts"][0]["functionCall"]["args"] = given
    part = {"type": "tool", "tool": "bash", "callID": "c"}
    part["state"] = {"status": "running", "input": given, "time": {"start": 1}}
    opencode = {"session": "s", "subagent": None, "directory": top, "began": 0, "calls": [part]}
    opencode["info"] = {"id": "m", "time": {"created": 1}}
    histories = {"qwen": [qwen], "opencode": [opencode], "pi": pi_lines("", cwd=top)}
    folders = [observed(host, lines)["c"]["cwd"] for host, lines in histories.items()]
    assert folders == ["/C:/work/api/v2"] * 2 + ["/C:/work"]


def test_a_notification_ends_a_background_command_of_qwens():
    lines = qwen_lines({"output": "Background shell started.\nid: bg_1\npid: 7"})
    tags = "<task-id>bg_1</task-id><status>failed</status><result>exited with code 3</result>"
    text = f'<task-notification>{tags}<output-tail truncated="false">a &lt; b</output-tail>'
    notice = {"type": "user", "subtype": "notification", "message": {"parts": [{"text": text}]}}
    assert ending("qwen", [*lines, lines[0] | notice]) == ("failed", 3, "a < b")


@pytest.mark.parametrize(
    ("text", "is_error", "expected"),
    [
        ("a\n\nCommand exited with code 7", False, ("ok", 0, None)),
        ("boom\n\n[Showing lines 1-2]\n\nCommand exited with code 2", True, ("failed", 2, "boom")),
        ("half\n\nCommand aborted", True, ("cancelled", None, None)),
        ("Blocked by user", True, ("denied", None, None)),
    ],
)
def test_how_a_command_of_pis_ended(text, is_error, expected):
    duration = {} if expected[0] == "denied" else {"durationMs": 5}
    assert ending("pi", pi_lines(text, is_error, **duration), {"times_runs": True}) == expected


@pytest.mark.parametrize(
    ("name", "agent"), [("pi", "pi"), ("api-client", None), ("qwen-cli-mcp-client", "qwen")]
)
def test_an_mcp_client_is_known_by_a_whole_word_of_its_name(name, agent):
    assert served_session(name, {}).agent == agent


class Database:
    """OpenCode's database, held open as it does."""

    def __init__(self, harnez, folder=".local/share/opencode"):
        self.path = harnez.write(harnez.home / folder / "opencode.db")
        self.db = sqlite3.connect(self.path, isolation_level=None, timeout=0)
        self.db.executescript(_TABLES)
        self.project = harnez.project

    def put(self, command, code=0, session="s", folder=None):
        """A `code` of None leaves it running."""
        now = time.time_ns() // 1_000_000
        row = (session, None, str(folder or self.project), 0)
        self.db.execute("INSERT OR IGNORE INTO session VALUES (?, ?, ?, ?)", row)
        row = (command, session, now, now, '{"role": "assistant", "modelID": "m"}')
        self.db.execute("INSERT OR IGNORE INTO message VALUES (?, ?, ?, ?, ?)", row)
        state = {"status": "running", "input": {"command": command}, "time": {"start": now}}
        if code is not None:
            state |= {"status": "completed", "output": "said", "metadata": {"exit": code}}
        data = json.dumps({"type": "tool", "tool": "bash", "callID": command, "state": state})
        self.db.execute(
            "INSERT INTO part VALUES (:id, :id, :session, :now, :now, :data) "
            "ON CONFLICT DO UPDATE SET time_updated = :now, data = :data",
            {"id": command, "session": session, "now": now, "data": data},
        )


@pytest.fixture
def opencode(harnez):
    database = Database(harnez)
    with closing(database.db):
        yield database


def test_reading_never_holds_opencode_up_and_leaves_no_file_behind(harnez, opencode):
    opencode.put("one")
    opencode.put("two")
    records = adapter("opencode").history.records(str(opencode.path), 0)
    next(records)
    opencode.put("three")
    assert opencode.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    records.close()
    opencode.db.close()
    before = {path: path.read_bytes() for path in opencode.path.parent.iterdir()}
    assert "3 new calls" in harnez.ok("import", "opencode")
    assert {path: path.read_bytes() for path in opencode.path.parent.iterdir()} == before
    assert "0 new calls" in harnez.ok("import", "opencode")


def test_an_import_brings_no_forgotten_session_back(harnez, opencode):
    opencode.put("kept")
    opencode.put("private", session="other")
    harnez.ok("import", "opencode")
    harnez.ok("forget", "--session", "other", "--yes")
    harnez.ok("import", "opencode")
    assert [call["command"] for call in harnez.calls()] == ["kept"]


def test_a_projects_install_follows_its_own_calls_to_their_end_and_no_others(harnez, opencode):
    harnez.ok("install", "opencode", "--scope", "project")
    harnez.hook("opencode", {"moment": "start", "session_id": "s", "cwd": str(harnez.project)})
    opencode.put("make", None)
    opencode.put("elsewhere", session="other", folder=harnez.home)
    assert [(c["command"], c["outcome"]) for c in harnez.calls()] == [("make", "unknown")]
    daemon = harnez.start("daemon", "run", env={"HARNEZ_NO_DAEMON": None})
    try:
        for command in ("make", "again"):
            opencode.put(command, 2)
            query = "SELECT command FROM calls WHERE exit_code = 2"
            eventually(lambda: command in peek(harnez, query))  # noqa: B023
    finally:
        daemon.terminate()
        daemon.wait()
    assert b"elsewhere" not in harnez.stored_bytes()


def test_import_tells_the_hosts_apart_and_names_a_damaged_database(harnez):
    folder, cwd = harnez.home / "saved ?#%", str(harnez.project)
    with closing((database := Database(harnez, "saved ?#%")).db):
        database.put("make", 2)
    files = {
        "qwen": qwen_lines({"error": qwen_text("boom", 2)}, cwd),
        "pi": pi_lines("boom\n\nCommand exited with code 2", cwd=cwd),
    }
    for host, lines in files.items():
        harnez.write(folder / f"{host}.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))
    harnez.write(folder / "broken.db", "This is no database. " * 100)
    done = harnez.run("import", folder)
    assert "broken.db" in done.stdout + done.stderr
    assert sorted((call["agent"], call["exit_code"]) for call in harnez.calls()) == [
        ("opencode", 2),
        ("pi", 2),
        ("qwen", 2),
    ]


@pytest.mark.parametrize("host", ["pi", "opencode"])
def test_a_file_of_the_users_in_the_shims_place_is_left_alone(harnez, cli, refused, host):
    path = harnez.write(adapter(host).settings_path(None), "// mine\n")
    assert "harnez did not write this file" in refused("install", host)
    cli("uninstall", host)
    assert path.read_text() == "// mine\n"
