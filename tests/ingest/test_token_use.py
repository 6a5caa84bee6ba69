"""What results cost by being carried, and which calls only waited, from transcript to report."""

import json

import pytest

from tests.reports.sessions import query

BIG = "x" * 40_000


def at(second):
    return f"2026-03-01T10:{second // 60:02}:{second % 60:02}.000Z"


class Conversation:
    """A transcript of Claude Code's."""

    def __init__(self):
        self.lines = []

    def add(self, kind, **fields):
        line = {"type": kind, "timestamp": at(len(self.lines)), "sessionId": "s", "cwd": "/shop"}
        self.lines.append(line | fields)
        return self

    def answers(self, block=None, size=10_000, **fields):
        content = [block or {"type": "text", "text": "Done."}]
        message = {"id": f"m{len(self.lines)}", "content": content, "usage": {"input_tokens": size}}
        return self.add("assistant", message=message, **fields)

    def calls(self, name, output="", tool="Bash", given=None, size=10_000, **fields):
        given = {"command": name} if given is None else given
        self.answers({"type": "tool_use", "id": name, "name": tool, "input": given}, size, **fields)
        result = {"type": "tool_result", "tool_use_id": name, "content": output}
        return self.add("user", message={"content": [result]}, **fields)


@pytest.fixture
def imported(harnez, cli):
    def run(lines, column="carried_tokens"):
        cli("import", str(harnez.write("s.jsonl", "".join(f"{json.dumps(x)}\n" for x in lines))))
        return [row[column] for row in query("FROM internal.calls ORDER BY started_at")]

    return run


def test_a_result_is_carried_by_its_own_conversation_up_to_a_compaction(imported):
    talk = Conversation().calls("a", BIG).calls("sub", BIG, agentId="x").answers(agentId="x")
    talk.answers().calls("b", "four").add("system", subtype="compact_boundary")
    talk.calls("c", BIG).answers()
    assert imported(talk.lines) == [20_000, 10_000, 0, 10_000]
    assert imported(talk.lines, "output_chars") == [40_000, 40_000, 4, 40_000]


def test_an_input_that_shrinks_by_half_was_compacted(imported):
    talk = Conversation().calls("a", BIG, size=90_000).calls("b", BIG, size=99_000)
    assert imported(talk.calls("c", size=20_000).answers().lines) == [10_000, 0, 0]


def test_a_later_request_updates_the_row_and_its_export_without_rewriting_it(imported, cli, harnez):
    talk, folder = Conversation().calls("a", BIG), str(harnez.home / "out")
    revisions = imported(talk.lines, "revision")
    cli("export", "parquet", folder)
    assert imported(talk.answers().lines, "revision") == revisions
    cli("export", "parquet", folder)
    sql = "SELECT large_output_tokens FROM token_use_by_task"
    assert json.loads(cli("sql", sql, "--from", folder, "--format", "json")) == [
        {"large_output_tokens": 10_000}
    ]


def test_a_look_waits_only_while_its_job_runs(imported):
    talk = Conversation().calls("gh pr checks 1", "ci\tpending\t0").calls("gh pr checks 2", "pass")
    talk.calls("make", "Command running in background with ID: b1").calls("tail b1.output")
    talk.calls("o1", "<status>running</status>", "BashOutput", {})
    notice = (
        "<task-notification><tool-use-id>make</tool-use-id><status>completed</status>"
        '<summary>Background command "make" completed (exit code 0)</summary>'
    )
    talk.add("user", message={"content": notice}).calls("cat b1.output")
    talk.calls("o2", "<status>completed</status>", "BashOutput", {})
    assert imported(talk.lines, "is_waiting") == [True, False, False, True, True, False, False]


def test_stats_gives_the_shares_and_the_tasks_behind_them(imported, cli):
    imported(Conversation().calls("git diff", BIG).calls("sleep 9").calls("a").calls("b").lines)
    (total,) = json.loads(cli("stats", "--format", "json"))
    shares = [total[f"{kind}_token_share"] for kind in ("failed", "large_output", "waiting")]
    assert (total["total_tokens"], shares) == (40_000, [0, 0.75, 0.25])
    assert "These overlap" in cli("stats")
    assert "git diff" in cli("stats", "--by", "task").partition("costing most")[2]


def codex():
    def count(total):
        usage = {"input_tokens": 100, "total_tokens": total}
        info = {"total_token_usage": usage, "last_token_usage": usage}
        return "event_msg", {"type": "token_count", "info": info}

    call = {"type": "function_call", "call_id": "c", "name": "read_file", "arguments": "{}"}
    lines = [
        ("session_meta", {"id": "s", "cwd": "/shop"}),
        ("turn_context", {"turn_id": "t"}),
        ("response_item", call),
        count(1),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": BIG}),
        *(count(2), count(2), ("compacted", {}), count(3)),
    ]
    return [{"type": kind, "payload": payload} for kind, payload in lines]


def pi():
    call = {"type": "toolCall", "id": "c", "name": "read", "arguments": {}}
    result = {"role": "toolResult", "toolCallId": "c", "toolName": "read", "content": BIG}
    answer = {"type": "message", "message": {"role": "assistant", "stopReason": "stop"}}
    return [
        {"type": "session", "id": "s", "cwd": "/shop"},
        {"type": "message", "message": {"role": "assistant", "content": [call]}},
        {"type": "message", "message": result},
        *(answer, {"type": "compaction"}, answer),
    ]


def qwen():
    result = {"functionResponse": {"id": "c", "name": "glob", "response": {"output": BIG}}}
    lines = [
        {
            "type": "assistant",
            "message": {"parts": [{"functionCall": {"id": "c", "name": "glob"}}]},
        },
        {"type": "tool_result", "message": {"parts": [result]}},
        {"type": "assistant"},
        {"type": "system", "subtype": "chat_compression"},
        {"type": "assistant"},
    ]
    return [{**x, "uuid": str(n), "sessionId": "s", "cwd": "/shop"} for n, x in enumerate(lines)]


def copilot():
    call = {"toolCallId": "c"}
    lines = [
        ("session.start", {"sessionId": "s", "context": {"cwd": "/shop"}}),
        ("assistant.message", {"toolRequests": [call]}),
        ("tool.execution_start", {**call, "toolName": "view"}),
        ("tool.execution_complete", {**call, "success": True, "result": {"content": BIG}}),
        ("assistant.message", {}),
        ("session.compaction_complete", {"success": True}),
        ("assistant.message", {}),
    ]
    return [{"type": kind, "data": data} for kind, data in lines]


def gemini():
    result = [{"functionResponse": {"response": {"output": BIG}}}]
    call = {"id": "c", "name": "glob", "status": "success", "result": result}
    return [
        {"sessionId": "s", "projectRoot": "/shop"},
        {"type": "gemini", "id": "1", "toolCalls": [call]},
        {"type": "gemini", "id": "2"},
    ]


@pytest.mark.parametrize("host", [codex, pi, qwen, copilot, gemini])
def test_an_answer_without_calls_carries_the_result_too(imported, host):
    assert imported([{**line, "timestamp": at(n)} for n, line in enumerate(host())]) == [10_000]


def test_a_summary_ends_what_an_opencode_session_carries(imported):
    def message(number, *parts, **info):
        times = {"created": 1_772_000_000_000 + number * 1000}
        info |= {"id": f"m{number}", "role": "assistant", "time": times, "tokens": {"input": 9}}
        return {"info": info, "parts": parts}

    state = {"status": "completed", "output": BIG, "time": {"start": 1_772_000_000_001}}
    call = {"type": "tool", "callID": "c", "tool": "read", "state": state}
    messages = [message(0, call), message(1), message(2, summary=True), message(3)]
    assert imported([{"info": {"id": "s", "directory": "/shop"}, "messages": messages}]) == [10_000]
