"""A journal like that of busy agents: sessions of 500 calls, one in ten a failure."""

import random
from pathlib import Path

from harnez.core.hashing import short_hash
from harnez.journal.writer import encode

SESSION_CALLS = 500
_COMMANDS = [
    "git status --short",
    "git diff",
    "ls -la",
    "uv run pytest -q 2>&1 | tail -20",
    "npm test",
    "make lint",
    "cargo build",
    "cd web && npm run build",
    "grep -rn 'handler_{n}' src | head -20",
    "sed -n '1,{n}p' src/app/models.py",
    "uv run pytest tests/test_{n}.py -x",
]
_ERRORS = [
    "ModuleNotFoundError: No module named 'package{n}'",
    "FAILED tests/test_{n}.py::test_total - AssertionError: assert 1 == 2",
    "fatal: pathspec 'file{n}' did not match any files",
]


def write_journal(
    path: Path,
    calls: int,
    session: str = "s",
    session_calls: int = SESSION_CALLS,
    gap_seconds: float = 1,
) -> None:
    """About a quarter of the commands are ones that were never seen before."""
    chance = random.Random(calls)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as journal:
        for n in range(calls):
            began = 1_790_000_000_000_000 + round(n * gap_seconds * 1e6)
            failed = chance.random() < 0.1
            command = chance.choice(_COMMANDS).format(n=n)
            start = {
                "id": short_hash("start", session, str(n)),
                "kind": "call",
                "ts": began,
                "session_id": f"{session}{n // session_calls}",
                "agent": "claude-code",
                "source": "wrapper",
                "cwd": "/home/dev/shop",
                "project": "shop",
                "project_id": "0123456789ab",
                "tracked": True,
                "started_at": began,
                "timeout_s": 60.0,
                "timeout_source": "default",
                "expected": False,
                "tool": "Bash",
                "ref": short_hash(session, str(n)),
                "digest": short_hash(command),
                "command": command,
            }
            end = {
                **start,
                "id": short_hash("end", session, str(n)),
                "ts": began + 300_000,
                "ended_at": began + 300_000,
                "duration_ms": chance.randrange(5, 5000),
                "status": "failed" if failed else "ok",
                "exit_code": 2 * failed,
                "error": chance.choice(_ERRORS).format(n=chance.randrange(50)) if failed else None,
            }
            journal.write(f"\n{encode(start)}\n\n{encode(end)}\n")
