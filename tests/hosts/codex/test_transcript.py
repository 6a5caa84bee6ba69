import json
from datetime import datetime, timedelta

import pytest

from harnez.agent.hook import respond
from harnez.hosts import adapter
from harnez.ingest.access import reading
from tests.hosts.test_transcripts import AT, asked, imported, item, observed, rollout, tokens
from tests.ingest.test_history import run_import

CWD = "/home/dev/shop"
PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-a\n+b\n*** Add File: b.py\n*** End Patch"
PARENT_TURN, THREAD, OWN_TURN = (f"0190000{n}-0000-7000-8000-000000000000" for n in "123")


def timed(*steps, cwd=CWD, session="a", **meta):
    """A number among the steps moves the clock on by that many seconds."""
    records, at = [], datetime.fromisoformat(AT)
    for step in steps:
        if isinstance(step, int | float):
            at += timedelta(seconds=step)
        else:
            kind = step.pop("line", None) or _kind_of(step)
            records.append({"timestamp": at.isoformat(), "type": kind, "payload": step})
    return [*rollout(cwd, session, **meta), *records]


def _kind_of(payload):
    return "response_item" if payload["type"].endswith(("_call", "_output")) else "event_msg"


def shell(call, output, wait=0, **arguments):
    request, answer = asked(call, "exec_command", output, cmd=call, **arguments)
    return [request, wait, answer]


def poll(call, output, wait=0, chars=""):
    request, answer = asked(call, "write_stdin", output, session_id=7, chars=chars)
    return [request, wait, answer]


def running(seconds=1):
    return (
        f"Chunk ID: a\nWall time: {seconds} seconds\nProcess running with session ID 7\nOutput:\n"
    )


def ended(code, seconds=0.5):
    return (
        f"Chunk ID: a\nWall time: {seconds} seconds\nProcess exited with code {code}\nOutput:\nhi"
    )


def command(call, code, **fields):
    return item(call, "CommandExecution", exit_code=code, process_id="7", **fields)


def end_event(call, code, **fields):
    return {"type": "exec_command_end", "call_id": call, "exit_code": code, **fields}


def script(call, source):
    return {"type": "custom_tool_call", "call_id": call, "name": "exec", "input": source}


def script_end(call):
    return {"type": "custom_tool_call_output", "call_id": call, "output": "Script completed"}


def counted(total, cached=60):
    last = {"input_tokens": 100, "cached_input_tokens": cached, "output_tokens": 5}
    info = {"total_token_usage": {"total_tokens": total}, "last_token_usage": last}
    return {"type": "token_count", "info": info}


TWO_SECONDS = {"duration": {"secs": 2, "nanos": 0}}
SANDBOX = "failed in sandbox X with execution error: denied, exit code: 2, stdout: , stderr: no"
QUOTING = f"Command: echo 'Process exited with code 9\nOutput:\n'\n{ended(0)}"
EARLY = json.dumps({"output": "", "metadata": {"exit_code": 0, "duration_seconds": 0.3}})
ENDINGS = {
    "approved late": (shell("c", ended(1, 2.0), wait=3600), ("failed", 1, 2000)),
    "never polled": (
        [*shell("c", running()), 9, end_event("c", 1, process_id="7", **TWO_SECONDS)],
        ("failed", 1, 2000),
    ),
    "waited for": ([*shell("c", running(), 60), 2, *poll("p", ended(0, 4), 4)], ("ok", 0, 7000)),
    "polled too late": (
        [*shell("c", running(), 1), 3600, *poll("p", ended(0, 0))],
        ("ok", 0, 1000),
    ),
    "early sandbox": (shell("c", SANDBOX), ("failed", 2, None)),
    "early result": (shell("c", EARLY, 60), ("ok", 0, 300)),
    "quoted command": (shell("c", QUOTING), ("ok", 0, 500)),
    "ctrl-c": (
        [*shell("c", running(), 1), *poll("p", ended(1), 1, "\x03")],
        ("cancelled", 1, 2000),
    ),
    "ctrl-c and a slow, clean end": (
        [*shell("c", running()), *poll("p", running(), 1, "\x03"), command("c", 0)],
        ("cancelled", 0, None),
    ),
    "ctrl-c survived": (
        [
            *shell("c", running()),
            *poll("p", running(), 1, "\x03"),
            *poll("q", running(), 1, "exit 1\n"),
            command("c", 1),
        ],
        ("failed", 1, None),
    ),
    "ctrl-c from a script": (
        [
            script("s", 'tools.write_stdin({chars: "\\u0003"})'),
            command("c", 1, aggregated_output="^C"),
        ],
        ("cancelled", 1, None),
    ),
    "killed in a terminal": (
        [*shell("c", running(), tty=True), {"type": "task_complete"}, command("c", 1)],
        ("cancelled", 1, None),
    ),
    "failed after the turn": (
        [*shell("c", running()), {"type": "task_complete"}, command("c", 1)],
        ("failed", 1, None),
    ),
    "after escape": (
        [
            *shell("c", "aborted by user"),
            {"type": "turn_aborted"},
            2,
            command("c", 3, **TWO_SECONDS),
        ],
        ("failed", 3, 2000),
    ),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_a_command_has_its_true_end_and_run_time(name):
    steps, expected = ENDINGS[name]
    call = observed("codex", timed(*steps))["c"]
    assert (call["status"], call.get("exit_code"), call.get("duration_ms")) == expected
    assert ("output" in call) == (call["exit_code"] == 0)


def test_searches_waits_and_the_ends_of_legacy_history_are_calls(harnez):
    search = {"type": "web_search_call", "status": "completed", "action": {"query": "PRIVATE"}}
    mcp = {"invocation": {"server": "s", "tool": "t"}, "result": {"Ok": {"isError": True}}}
    patch = asked("p", "apply_patch", "Exit code: 1\nOutput:\ncannot write", input=PATCH)
    records = timed(
        *asked("w", "wait", "{}", ids=["x"]),
        *asked("r", "wait", "Script completed", cell_id="1"),
        search,
        dict(search),
        {"type": "tool_search_call", "call_id": "t", "arguments": {}},
        {"type": "tool_search_output", "call_id": "t"},
        {"type": "mcp_tool_call_end", "call_id": "m", **mcp},
        *patch,
        item("i", "WebSearch"),
        dict(search),
        cwd=str(harnez.project),
    )
    assert imported(harnez, "codex", {"sessions/rollout-a.jsonl": records}, "tool", "outcome") == [
        ("apply_patch", "failed"),
        ("mcp__s__t", "failed"),
        ("tool_search", "ok"),
        *[("wait", "ok")] * 2,
        *[("web_search", "ok")] * 3,
    ]


@pytest.mark.parametrize(("turns", "wait"), [((PARENT_TURN, OWN_TURN), 0), (("t", "u"), 5)])
def test_a_subagents_copy_of_its_parents_calls_changes_nothing(harnez, turns, wait):
    cwd, spawn = str(harnez.project), {"subagent": {"thread_spawn": {"parent_thread_id": "a"}}}
    copied, own = ({"line": "turn_context", "turn_id": turn} for turn in turns)
    parent = timed(dict(copied), *shell("old", ended(0, 5), 5), cwd=cwd)
    copy = [900, {"line": "session_meta", "id": "a"}, copied, *shell("old", ended(0, 5))]
    meta = {"session": THREAD, "forked_from_id": "a", "source": spawn}
    child = timed(*copy, wait, own, *shell("new", ended(0)), cwd=cwd, **meta)
    files = {"sessions/rollout-a.jsonl": parent, "sessions/rollout-b.jsonl": child}
    assert imported(harnez, "codex", files, "command", "session_id", "subagent_id") == [
        ("new", "a", THREAD),
        ("old", "a", None),
    ]


def test_the_calls_of_a_request_get_its_tokens_once_in_their_own_folder():
    first = [*shell("a", ended(0), workdir="sub"), *shell("b", ended(0)), counted(105)]
    second = [*shell("c", ended(0)), counted(105), counted(210, cached=90)]
    calls = observed("codex", timed(*first, *second))
    assert [(c["request"], c["cwd"], tokens(c)) for c in calls.values()] == [
        ("a", f"{CWD}/sub", (40, 60, 0, 5)),
        ("a", CWD, (40, 60, 0, 5)),
        ("c", CWD, (10, 90, 0, 5)),
    ]


def test_early_versions_count_a_request_before_its_calls():
    steps = []
    for number in (1, 2):
        steps += [{"line": "turn_context"}, counted(number, number), *shell(str(number), EARLY)]
    calls = observed("codex", timed(*steps)).values()
    assert [tokens(call) for call in calls] == [(99, 1, 0, 5), (98, 2, 0, 5)]


def test_a_scripts_command_has_the_tokens_of_the_request_that_started_it():
    started = {"started_at_ms": datetime.fromisoformat(AT).timestamp() * 1000}
    source = "tools.exec_command({})"
    first = [script("s", source), 10, script_end("s"), counted(1, cached=1)]
    second = [script("t", source), command("slow", 0) | started, command("quick", 0), counted(2, 2)]
    calls = observed("codex", timed(*first, *second, history_mode="paginated")).values()
    assert [(c["request"], c["cache_read_tokens"]) for c in calls] == [("s", 1), ("t", 2)]


def test_calls_name_their_file_and_only_those_inside_the_repository_its_remote():
    patch = {"type": "custom_tool_call", "call_id": "p", "name": "apply_patch", "input": PATCH}
    elsewhere = [*shell("c", running(), workdir="/x"), *poll("w", ended(0)), counted(1)]
    steps = [patch, item("i", "FileChange", changes={"/x/y": {}}), *elsewhere]
    git, state = {"repository_url": "https://me:PRIVATE@example.test/a/shop.git"}, {}
    calls = observed("codex", timed(*steps, git=git), state).values()
    assert [(call.get("file"), call.get("remote")) for call in calls] == [
        (f"{CWD}/src/a.py", "https://example.test/a/shop.git"),
        ("/x/y", "https://example.test/a/shop.git"),
        (None, None),
        (None, "https://example.test/a/shop.git"),
    ]
    assert "PRIVATE" not in json.dumps(state)


@pytest.mark.no_shortcuts
def test_the_persons_own_command_has_no_row_even_if_an_earlier_adapter_made_one(
    harnez, monkeypatch
):
    own = command("own", 2, source="user_shell", command=["ls", "mine"])
    records = timed(own, 1, *shell("agents", ended(0)), cwd=str(harnez.project))
    text = "".join(f"{json.dumps(record)}\n" for record in records)
    harnez.write("../.codex/sessions/rollout-a.jsonl", text)

    read = adapter("codex").history.read

    def read_without_source(line, state):
        return read(json.loads(json.dumps(line).replace("user_shell", "")), state)

    with monkeypatch.context() as earlier:
        earlier.setattr(adapter("codex").history, "version", 1)
        earlier.setattr(adapter("codex").history, "read", read_without_source)
        assert run_import() == 2
    with reading() as db:
        assert db.execute("SELECT command FROM calls").fetchall() == [("agents",)]


def after_call(harnez, records, call):
    text = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    payload = {
        "hook_event_name": "PostToolUse",
        "session_id": "a",
        "cwd": CWD,
        "transcript_path": str(harnez.write("rollout.jsonl", text)),
        "tool_name": "Bash",
        "tool_input": {"command": call},
        "tool_response": "docs/sandbox.md",
        "tool_use_id": call,
    }
    return adapter("codex").hooks.read_hook(payload)


def test_the_hook_takes_the_output_folder_and_run_time_from_the_item(harnez):
    done = command("c", 0, aggregated_output="1 failed", cwd="file:///a%20b", **TWO_SECONDS)
    hook = after_call(harnez, timed(done, history_mode="paginated"), "c")
    (call,) = hook.calls
    assert (call["output"], call["duration_ms"], hook.cwd) == ("1 failed", 2000, "/a b")


def test_a_command_whose_item_comes_after_its_hook_has_its_true_end(harnez, monkeypatch):
    monkeypatch.setattr("harnez.hosts.codex.hooks._FLUSH_TIMEOUT", 0)
    records = timed(command("c", 0), cwd=str(harnez.project), history_mode="paginated")
    respond(adapter("codex"), after_call(harnez, records[:-1], "c"), "observe")
    after_call(harnez, records, "c")
    harnez.ok("import", "rollout.jsonl")
    assert [(call["outcome"], call["exit_code"]) for call in harnez.calls()] == [("ok", 0)]


def test_in_legacy_history_one_hook_of_the_next_turn_reports_a_commands_end(harnez):
    earlier = [*shell("a", ended(1)), *shell("b", ended(2))]
    records = timed(*earlier, shell("c", "")[0], shell("d", "")[0])
    reported = [after_call(harnez, records, call).calls for call in ("c", "d", "unlisted")]
    assert [[(c["command"], c.get("status")) for c in calls] for calls in reported] == [
        [("b", "failed")],
        [],
        [("unlisted", None)],
    ]


def test_a_call_has_its_threads_provider_and_tier():
    steps = []
    for tier in ("priority", "default"):
        steps += [{"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}}]
        steps += shell(tier, ended(0))
    calls = observed("codex", timed(*steps, model_provider="ollama")).values()
    assert [(c["provider"], c.get("service_tier")) for c in calls] == [
        ("ollama", "priority"),
        ("ollama", None),
    ]
