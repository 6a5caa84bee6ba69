"""Payloads and transcript lines in the shapes that Claude Code 2.1 writes."""

import json
import time
from datetime import UTC, datetime, timedelta
from itertools import count

SESSION = "11111111-2222-3333-4444-555555555555"
_numbers = count()


def payload(harnez, event, session=SESSION, **fields):
    return {
        "session_id": session,
        "transcript_path": str(harnez.home / f".claude/projects/-myproject/{session}.jsonl"),
        "cwd": str(harnez.project),
        "permission_mode": "default",
        "model": "claude-test",
        "hook_event_name": event,
        **fields,
    }


def _tool(harnez, event, command, call, given=(), **fields):
    call = call or f"toolu_{next(_numbers)}"
    used = {"tool_name": "Bash", "tool_input": {"command": command, **dict(given)}}
    return payload(harnez, event, **{**used, "tool_use_id": call, **fields})


def before(harnez, command, call="toolu_1", mode="default", **given):
    return _tool(harnez, "PreToolUse", command, call, given, permission_mode=mode)


def success(harnez, command, call=None, **response):
    response = {"stdout": "", "stderr": "", "interrupted": False, **response}
    return _tool(harnez, "PostToolUse", command, call, tool_response=response, duration_ms=5)


def failure(harnez, command, output="boom", code=1, call=None, **fields):
    fields = {"error": f"Exit code {code}\n{output}", "duration_ms": 5, **fields}
    return _tool(harnez, "PostToolUseFailure", command, call, **fields)


class Transcript:
    def __init__(self, harnez, session=SESSION):
        self.harnez = harnez
        self.session = session
        self.path = harnez.home / f".claude/projects/-myproject/{session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def follow(self):
        """Start the session, as the client does through its hook."""
        self.harnez.hook("claude-code", payload(self.harnez, "SessionStart", self.session))
        return self

    def line(self, kind, ago=0, **fields):
        time.sleep(0.001)  # Two calls of one millisecond would be in the order of their ids.
        moment = (datetime.now(UTC) - timedelta(seconds=ago)).isoformat(timespec="milliseconds")
        common = {"sessionId": self.session, "cwd": str(self.harnez.project), "gitBranch": "main"}
        record = {"type": kind, "timestamp": moment.replace("+00:00", "Z"), **common, **fields}
        with self.path.open("a") as file:
            file.write(json.dumps(record) + "\n")

    def use(self, tool, given, call=None, turn=None, **fields):
        call = call or f"toolu_{next(_numbers)}"
        block = {"type": "tool_use", "id": call, "name": tool, "input": given}
        message = {"id": turn or f"msg_{call}", "model": "claude-test", "content": [block]}
        self.line("assistant", message=message, **fields)
        return call

    def result(self, call, text="", is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": is_error}
        fields.setdefault("toolUseResult", f"Error: {text}" if is_error else {"stdout": text})
        self.line("user", message={"role": "user", "content": [block]}, **fields)

    def bash(self, command, text="", is_error=False, call=None, ago=0, **fields):
        call = self.use("Bash", {"command": command}, call, ago=ago)
        self.result(call, text, is_error, ago=ago, **fields)
        return call


def old_hooks(folder):
    """Return the hooks that a release in `folder` wrote into settings, before the plugin."""
    command = (
        f'harnez() {{ if [ -x {folder}/harnez ]; then {folder}/harnez "$@"; '
        'else command harnez "$@"; fi; }; harnez hook claude-code --route shell 2>/dev/null || :'
    )
    events = "SessionStart SubagentStart PreToolUse PostToolUseFailure PostToolBatch Stop"
    return {name: [{"hooks": [{"type": "command", "command": command}]}] for name in events.split()}
