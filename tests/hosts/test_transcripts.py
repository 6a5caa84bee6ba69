"""Transcripts of Codex, Gemini CLI and Copilot CLI, written here in the clients' shapes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.hosts import adapter
from harnez.hosts.reading import SHAPE_ERRORS

AT = "2026-03-01T10:00:00.000Z"
LATER = "2026-03-02T10:00:00.000Z"
TOKEN_KINDS = ("input", "cache_read", "cache_write", "output")
MOCK_TOKENS = (400, 600, 0, 50)


def imported(harnez, host, files, *columns):
    for name, records in files.items():
        harnez.write(
            harnez.home / f".{host}" / name, "".join(f"{json.dumps(r)}\n" for r in records)
        )
    harnez.ok("import", host)
    calls = harnez.calls()
    assert {(call["project"], call["rateable"]) for call in calls} == {("myproject", False)}
    assert b"PRIVATE" not in harnez.stored_bytes()
    return sorted((tuple(call[column] for column in columns) for call in calls), key=str)


def observed(host, records, state=None):
    """Return what an adapter sees of each call, by the host's id for it."""
    calls, state = {}, {} if state is None else state
    for record in records:
        for seen in adapter(host).history.read(record, state):
            known = calls.setdefault(seen["host_call_id"], {})
            known.update((name, value) for name, value in seen.items() if value is not None)
        state.update(json.loads(json.dumps(state)))  # A batch may end after any line.
    return calls


def tokens(call):
    return tuple(call.get(f"{kind}_tokens") for kind in TOKEN_KINDS)


def tokens_in(host, path):
    records = map(json.loads, path.read_text().splitlines())
    return [tokens(call) for call in observed(host, records).values()]


def rollout(cwd, session, *payloads, at=AT, **meta):
    yield {"timestamp": at, "type": "session_meta", "payload": {"id": session, "cwd": cwd, **meta}}
    yield {"timestamp": at, "type": "turn_context", "payload": {"model": "m", "turn_id": "t"}}
    for payload in payloads:
        kind = "event_msg" if "call_id" not in payload else "response_item"
        yield {"timestamp": at, "type": kind, "payload": payload}


def asked(call, name, output, **arguments):
    request = {"type": "function_call", "call_id": call, "name": name}
    return [
        {**request, "arguments": json.dumps(arguments)},
        {"type": "function_call_output", "call_id": call, "output": output},
    ]


def item(call, kind, **fields):
    return {"type": "item_completed", "item": {"id": call, "type": kind, **fields}}


CODEX = [
    *asked("1", "exec_command", "Process running with session ID 7\nOutput:\n", cmd="polled"),
    *asked("2", "write_stdin", "Process exited with code 3\nOutput:\nlate", session_id=7),
    *asked("3", "exec_command", "aborted by user after 2.0s", cmd="stopped"),
    *asked("4", "exec_command", 'exec_command failed: Rejected("rejected by user")', cmd="no"),
    *asked("5", "shell", '{"output":"x","metadata":{"exit_code":2}}', command=["old", "a b"]),
    *asked("6", "shell_command", "Exit code: 124\nOutput:\ncommand timed out", command="slow"),
    *asked("7", "exec_command", "Process exited with code 0\nOutput:\nPRIVATE", cmd="fine"),
    *asked(
        "8",
        "apply_patch",
        "apply_patch verification failed: Failed to find expected lines:\nPRIVATE",
    ),
    *asked("9", "exec", "Script failed\nOutput:\nPRIVATE\nScript error:\nTypeError: x"),
    item("10", "McpToolCall", server="s", tool="t", status="failed", error={"message": "down"}),
    item("11", "FileChange", status="declined", changes={"f": "PRIVATE"}),
    item("12", "SomethingNew"),
    item("13", "CommandExecution", command=["sh", "-c", "oom"], exit_code=137),
    {"type": "token_count", "info": {"last_token_usage": {"input_tokens": 9, "output_tokens": 1}}},
    {"type": "task_complete"},
    item("14", "CommandExecution", command=["sh", "-c", "server"], exit_code=137),
]


def test_codex_calls_end_as_the_transcript_says(harnez):
    files = {"sessions/2026/03/01/rollout-a.jsonl": rollout(str(harnez.project), "a", *CODEX)}
    assert imported(harnez, "codex", files, "tool", "command", "outcome", "exit_code") == [
        ("Bash", "old 'a b'", "failed", 2),
        ("Bash", "fine", "ok", 0),
        ("Bash", "no", "denied", None),
        ("Bash", "oom", "failed", 137),
        ("Bash", "polled", "failed", 3),
        ("Bash", "server", "cancelled", 137),
        ("Bash", "slow", "timeout", 124),
        ("Bash", "stopped", "cancelled", None),
        ("apply_patch", None, "denied", None),
        ("apply_patch", None, "failed", None),
        ("exec", None, "failed", None),
        ("mcp__s__t", None, "failed", None),
        ("write_stdin", None, "ok", None),
    ]


def test_a_codex_fork_that_copies_its_history_adds_only_its_own_calls(harnez):
    cwd, first, second = str(harnez.project), asked("1", "one", "ok"), asked("2", "two", "ok")
    files = {
        "archived_sessions/rollout-b.jsonl": rollout(cwd, "b", *first),
        "sessions/rollout-a.jsonl": rollout(
            cwd, "a", *first, *second, at=LATER, forked_from_id="b"
        ),
    }
    assert imported(harnez, "codex", files, "tool", "session_id") == [("one", "b"), ("two", "a")]


def message(call, name, status, shown=None, arguments=None, **response):
    result = [{"functionResponse": {"response": response}}]
    fields = {"id": call, "name": name, "args": arguments, "status": status, "result": result}
    fields |= {"timestamp": AT, "resultDisplay": shown}
    return {
        "id": f"m{call}",
        "timestamp": AT,
        "type": "gemini",
        "model": "m",
        "toolCalls": [fields],
    }


def ran(command, text, shown=None, status="success"):
    output = f"<untrusted_context>\n{text}\n</untrusted_context>\n\n<hook_context>a</hook_context>"
    return message(command, "run_shell_command", status, shown, {"command": command}, output=output)


END = "\nProcess Group PGID: 9"
GEMINI = [
    {"sessionId": "s", "startTime": AT},
    {"type": "user", "content": [{"text": "PRIVATE"}]},
    ran("a", "", status="scheduled"),
    *[ran("a", f"Output: boom\nExit Code: 2\nBackground PIDs: 4, 5{END}", "boom")] * 2,
    ran("b", f"Output: PRIVATE\nExit Code: 7{END}", "PRIVATE\nExit Code: 7"),
    ran("c", f"Output: x\nExit Code: 7\nExit Code: 1{END}", "x\nExit Code: 7"),
    ran("d", "Command was cancelled by user before it could complete."),
    ran("e", "Command moved to background (PID: 12). Output hidden."),
    {"$set": {"sessionId": "s"}},
    {"$rewindTo": "ma"},
    message(
        "f", "replace", "cancelled", error="[Operation Cancelled] Reason: User denied execution."
    ),
    message("g", "glob", "cancelled"),
    message("h", "read_file", "success", output="Tool execution denied by policy. PRIVATE"),
]


def test_gemini_calls_end_as_the_transcript_says(harnez):
    harnez.write("../.gemini/tmp/p/.project_root", str(harnez.project))
    subagent = [{"sessionId": "sub", "kind": "subagent"}, message("i", "ls", "error", error="no")]
    files = {"tmp/p/chats/session-1-s.jsonl": GEMINI, "tmp/p/chats/s/sub.jsonl": subagent}
    columns = ("tool", "command", "outcome", "exit_code", "subagent_id")
    assert imported(harnez, "gemini", files, *columns) == [
        ("Bash", "a", "failed", 2, None),
        ("Bash", "b", "ok", 0, None),
        ("Bash", "c", "failed", 1, None),
        ("Bash", "d", "cancelled", None, None),
        ("Bash", "e", "unknown", None, None),
        ("glob", None, "cancelled", None, None),
        ("ls", None, "failed", None, "sub"),
        ("read_file", None, "ok", None, None),
        ("replace", None, "denied", None, None),
    ]
    assert {call["session_id"] for call in harnez.calls()} == {"s"}


def event(name, at=AT, **data):
    return {"type": name, "timestamp": at, "data": data}


def used(call, name, text=None, error=None, at=AT, **arguments):
    start = event("tool.execution_start", at, toolCallId=call, toolName=name, arguments=arguments)
    ending = {"success": not error, "result": {"content": text}, "error": error}
    return [start, event("tool.execution_complete", at, toolCallId=call, **ending)]


COPILOT = [
    *used("1", "bash", "<command with shellId: 1 is still running after 30 seconds.>", command="a"),
    event("system.notification", kind={"type": "shell_completed", "shellId": "1", "exitCode": 2}),
    *used("2", "read_bash", "late\n<shellId: 1 completed with exit code 2>", shellId="1"),
    *used("3", "bash", "<command started in background with shellId: 2>", command="b"),
    *used("4", "bash", "<command started in background with shellId: 3>", command="c", detach=True),
    *used("5", "bash", error={"code": "rejected", "message": "The user rejected it"}, command="d"),
    event("session.model_change", newModel="new"),
    *used("6", "view", "PRIVATE"),
    used("7", "bash", command="e")[0],
    event("abort"),
    event("session.shutdown"),
]


def test_copilot_calls_end_as_the_transcript_says_and_a_copy_adds_only_its_own(harnez):
    start = event("session.start", sessionId="a", context={"cwd": str(harnez.project)})
    copy = [{**start, "timestamp": LATER}, *COPILOT, *used("8", "glob", "", at=LATER)]
    files = {
        "session-state/b/events.jsonl": [start, *COPILOT],
        "session-state/a/events.jsonl": copy,
    }
    columns = ("tool", "command", "outcome", "error", "model", "session_id")
    assert imported(harnez, "copilot", files, *columns) == [
        ("Bash", "a", "failed", "late", None, "b"),
        ("Bash", "b", "cancelled", None, None, "b"),
        ("Bash", "c", "unknown", None, None, "b"),
        ("Bash", "d", "denied", None, None, "b"),
        ("Bash", "e", "cancelled", None, "new", "b"),
        ("glob", None, "ok", None, "new", "a"),
        ("view", None, "ok", None, "new", "b"),
    ]


def damaged(value, choose):
    """Replace one part of a record with a value of another kind."""
    if isinstance(value, dict | list) and value and choose(st.integers(0, 5)):
        copy = value.copy()
        key = choose(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        copy[key] = damaged(value[key], choose)
        return copy
    return choose(st.sampled_from([None, True, -1, 1e308, "", "x\0", [], [1], {}, {"a": None}]))


@pytest.mark.parametrize("host", ["codex", "gemini", "copilot"])
@given(data=st.data())
def test_a_damaged_line_is_at_worst_a_broken_line_and_the_state_can_be_saved(host, data):
    start = event("session.start", sessionId="a", context={"cwd": "/"})
    whole = {"codex": [*rollout("/", "a", *CODEX)], "gemini": GEMINI, "copilot": [start, *COPILOT]}
    records, state = list(whole[host]), {}
    at = data.draw(st.integers(0, len(records) - 1))
    records[at] = damaged(records[at], data.draw)
    for record in filter(lambda record: isinstance(record, dict), records):
        try:
            observations = list(adapter(host).history.read(record, state))
        except SHAPE_ERRORS:
            continue
        keys = ("exit_code", "started_at", "duration_ms", "input_tokens", "output_tokens")
        numbers = [seen.get(key) or 0 for seen in observations for key in keys]
        assert all(isinstance(number, int) and abs(number) < 1 << 52 for number in numbers)
    assert json.loads(json.dumps(state)) == state
