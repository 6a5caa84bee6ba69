"""Write transcripts shaped like Claude Code's: its fields, and a working day's mix of calls.

As in the real ones, a result's text is there twice, and most of the bytes are file contents.
"""

from __future__ import annotations

import random
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

_WORDS = (
    "order", "invoice", "parse", "client", "retry", "cache", "value", "index", "queue", "report",
    "handler", "config", "stream", "user", "total", "batch", "route", "model", "limit", "state",
)  # fmt: skip
_COMMANDS = (
    "git status",
    "git diff --stat",
    "git log --oneline -{n}",
    "git add -A && git commit -m 'Fix the {a} of each {b}'",
    "ls -la src/{a}/{b}",
    "grep -rn '{a}_{b}' src | head -{n}",
    "sed -n '{n},{n}0p' src/{a}/{b}.py",
    "cd src && uv run pytest -q tests/test_{a}.py::test_{b}_{n} 2>&1 | tail -20",
    "uv run pytest -x tests/test_{a}_{b}.py",
    "uv run ruff check src/{a} && uv run mypy src/{b}",
    "python - <<'EOF'\nfrom app import {a}\nfor {b} in {a}.load({n}):\n    print({b})\nEOF",
)
# Each tool's share of the calls, and the median size of its result.
_TOOLS = {"Bash": (40, 500), "Read": (32, 3000), "Edit": (20, 3000), "Grep": (8, 500)}
_FAILING = 0.06
_USAGE = {
    "input_tokens": 3,
    "cache_creation_input_tokens": 1200,
    "cache_read_input_tokens": 54000,
    "output_tokens": 180,
    "output_tokens_details": {"thinking_tokens": 0},
    "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
    "service_tier": "standard",
    "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 1200},
}


class Writer:
    def __init__(self, seed: int = 1) -> None:
        self.calls = 0
        self._random = random.Random(seed)
        self.at = datetime(2026, 1, 1, tzinfo=UTC)
        form = '    {a}_{b} = {b}.get("{a}", {n})  # the {a} of one {b}\n'
        self._code = "".join(self._fill(form) for _ in range(4000))

    def _fill(self, form: str) -> str:
        a, b = self._random.sample(_WORDS, 2)
        return form.format(a=a, b=b, n=self._random.randrange(1, 500))

    def _text(self, median: int) -> str:
        size = min(round(median * self._random.lognormvariate(0, 1)), 100_000)
        start = self._random.randrange(len(self._code) - size)
        return self._code[start : start + size]

    def new_id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128)))

    def _line(self, kind: str, session: str, cwd: str, block: dict, **more: object) -> bytes:
        self.at += timedelta(seconds=2)
        message = {"role": kind, "content": [block]}
        if kind == "assistant":
            message |= {"id": f"msg_{self.calls}", "model": "a-model", "usage": _USAGE}
        record = {
            "parentUuid": self.new_id(),
            "isSidechain": False,
            "message": message,
            "type": kind,
            "uuid": self.new_id(),
            "timestamp": self.at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            **more,
            "userType": "external",
            "entrypoint": "cli",
            "cwd": cwd,
            "sessionId": session,
            "version": "2.1.358",
            "gitBranch": "main",
        }
        return msgspec.json.encode(record) + b"\n"

    def call(self, session: str, cwd: str, command: str | None = None) -> bytes:
        """Return the lines of one call, half of the time with the model's words before it."""
        self.calls += 1
        (tool,) = self._random.choices(list(_TOOLS), [share for share, _ in _TOOLS.values()])
        tool = "Bash" if command else tool
        call, text = f"toolu_{self.new_id()}", self._text(_TOOLS[tool][1])
        given = {"file_path": self._fill(cwd + "/src/{a}/{b}.py")}
        detail: object = {"type": "text", "file": {**given, "content": text}}
        if tool == "Bash":
            given = {"command": command or self._fill(self._random.choice(_COMMANDS))}
            detail = {"stdout": text, "stderr": "", "interrupted": False}
        elif tool == "Edit":
            given |= {"old_string": self._text(200), "new_string": self._text(300)}
            detail, text = {**given, "originalFile": text}, "The file has been updated."
        result = {"type": "tool_result", "tool_use_id": call, "content": text}
        if self._random.random() < _FAILING:
            reason = self._fill("AttributeError: '{a}' object has no attribute '{b}_{n}'")
            text = f"Exit code 1\n{text}\n{reason}" if tool == "Bash" else "File does not exist."
            result, detail = {**result, "content": text, "is_error": True}, f"Error: {text}"
        use = {"type": "tool_use", "id": call, "name": tool, "input": given}
        said = [{"type": "text", "text": self._text(300)}] * (self.calls % 2)
        lines = [self._line("assistant", session, cwd, block) for block in (*said, use)]
        return b"".join([*lines, self._line("user", session, cwd, result, toolUseResult=detail)])

    def session(self, home: Path, project: str, calls: int) -> Path:
        session, cwd = self.new_id(), home / project
        path = home / ".claude/projects" / project / f"{session}.jsonl"
        for folder in (cwd, path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.call(session, str(cwd)) for _ in range(calls)))
        return path
