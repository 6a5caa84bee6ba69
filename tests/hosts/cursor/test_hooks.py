"""Cursor's hooks, with payloads in the shapes that its SDK and its docs give."""

import json

import pytest

from harnez.core import paths
from harnez.failures.signatures import FailedCall, sign
from harnez.hosts import adapter

EMAIL = "someone@example.com"


def payload(tool="Shell", root="/p", **fields):
    return {
        "conversation_id": "s",
        "hook_event_name": "postToolUseFailure" if "error_message" in fields else "postToolUse",
        "cursor_version": "2.4.1",
        "workspace_roots": [root],
        "user_email": EMAIL,
        "tool_name": tool,
        "tool_input": {"command": "make"},
        "tool_use_id": "c",
        "duration": 12.5,
        **fields,
    }


def call_in(given):
    (seen,) = adapter("cursor").hooks.read_hook(given).calls
    return seen


@pytest.mark.parametrize(
    ("tool", "fields", "expected"),
    [
        ("Shell", {"tool_output": '{"output": "boom", "exitCode": 1}'}, ("Bash", "failed", 1)),
        ("Shell", {"tool_output": '{"shell_id": 7, "pid": 8}'}, ("Bash", None, None)),
        ("Shell", {"error_message": "x", "is_interrupt": True}, ("Bash", "cancelled", None)),
        ("Shell", {"error_message": "x", "failure_type": "timeout"}, ("Bash", "timeout", None)),
        (
            "Read",
            {"error_message": "", "failure_type": "permission_denied"},
            ("Read", "denied", None),
        ),
        ("MCP:get", {"tool_output": '{"content": [], "isError": false}'}, ("mcp__get", "ok", None)),
        (
            "MCP:get",
            {"tool_output": '{"content": [], "isError": true}'},
            ("mcp__get", "failed", None),
        ),
        ("MCP:get", {"tool_output": '{"rejected": true}'}, ("mcp__get", "denied", None)),
    ],
)
def test_how_a_call_ended(tool, fields, expected):
    seen = call_in(payload(tool, **fields))
    assert (seen["tool"], seen.get("status"), seen.get("exit_code")) == expected


@pytest.mark.parametrize("output", ["Something is wrong with the build.", "the hook blocked it"])
def test_a_failure_without_a_status_has_the_signature_that_it_has_elsewhere(output):
    stored = call_in(payload(error_message=output))["error"]
    here, elsewhere = (
        sign(FailedCall("Bash", None, "make", error, code, False))
        for error, code in ((stored, None), (output, 2))
    )
    assert here == elsewhere


def test_a_call_belongs_to_its_own_folder_of_a_workspace():
    roots = {"workspace_roots": ["/a", "/b"]}
    assert call_in(payload(cwd="", **roots))["cwd"] == "/a"
    assert call_in(payload(cwd="/b/sub", **roots))["cwd"] == "/b/sub"
    assert call_in(payload("Read", tool_input={"file_path": "/b/x"}, **roots))["cwd"] == "/b"


def test_the_hooks_decide_nothing_keep_no_address_and_take_a_here_document(harnez):
    harnez.track()
    harnez.ok("install", "cursor")
    hooks = json.loads((harnez.home / ".cursor/hooks.json").read_text())["hooks"]
    assert set(hooks) == {"sessionStart", "postToolUse", "postToolUseFailure"}
    command = hooks["postToolUseFailure"][0]["command"]
    assert "//" not in command and "/*" not in command  # Cursor cuts these out as comments.
    given = json.dumps(payload(root=str(harnez.project), error_message="boom"))
    env = {"CURSOR_VERSION": "2.4.1", "CURSOR_USER_EMAIL": EMAIL}
    done = harnez.call("sh", "-c", f"{command} <<'EOF'\n{given}\nEOF", env=env, cwd=harnez.home)
    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["additional_context"])
    assert [(call["project"], call["outcome"]) for call in harnez.calls()] == [
        ("myproject", "failed")
    ]
    assert EMAIL.encode() not in harnez.stored_bytes()


@pytest.mark.parametrize("gate", ["", "false"])
@pytest.mark.parametrize(
    ("given", "starts_python"),
    [
        (json.dumps(payload(), separators=(",", ":")), False),
        ("", False),
        (json.dumps({"tool_input": {"command": 'echo "cursor_version":"2.4.1"'}}), True),
    ],
    ids=["from Cursor", "from an older Cursor", "from Claude Code inside Cursor"],
)
def test_claude_codes_hooks_start_python_only_for_claude_code(harnez, gate, given, starts_python):
    python = harnez.write("python", "#!/bin/sh\necho started; cat\n")
    python.chmod(0o755)
    hooks = paths.shipped("hooks")
    argv = ["sh", f"{hooks}/hook.sh", python, hooks, "claude-code", "shell", gate]
    done = harnez.call(*argv, input=given, env={"CURSOR_VERSION": "2.4.1"})
    assert done.stdout == (f"started\n{given}\n" if starts_python else "")


def test_import_says_why_it_reads_no_transcript(harnez):
    call = {"role": "assistant", "message": {"content": [{"type": "tool_use", "name": "Shell"}]}}
    path = harnez.write(
        harnez.home / ".cursor/projects/p/agent-transcripts/s.jsonl", f"{json.dumps(call)}\n"
    )
    for paths_given in ([], [path]):
        assert "neither the time of a call nor its result" in harnez.ok(
            "import", "cursor", *paths_given
        )
