"""Huge commands: the memory that an import of many takes, and the time of a hook on one."""

import argparse
import json

from bench.timing import measure, scratch_home, timer
from bench.transcripts import Writer
from tests.hosts.claude_code.samples import failure
from tests.scratch import BIN, Scratch

SHAPES = {
    "pipeline": ("", "cat x | ", "cat"),
    "list": ("", "make a && ", "make"),
    "lines": ("", "echo a; ", "make | tail"),
    "heredoc": ("python - <<'EOF' | tail\n", "print(1)\n", "EOF"),
    "words": ("pytest ", "tests/a.py ", "| tail"),
    "unclosed": ("", "$(", ""),
    "secrets": ("", "API_TOKEN=abcdefgh1234 ", "make"),
}
FRONTS = ("", "harnez rate Bash 1 x; HTO=5m ")


def command_of(shape: str, size: int) -> str:
    start, unit, end = SHAPES[shape]
    return start + unit * (size // len(unit)) + end


def hook_payloads(scratch: Scratch, command: str) -> dict[str, dict]:
    failed = failure(scratch, command)
    before = {name: value for name, value in failed.items() if name != "error"}
    output = {"stdout": "FAILED tests/a.py::test_a\n1 failed in 0.1s", "stderr": ""}
    return {
        "before": {**before, "hook_event_name": "PreToolUse"},
        "success": {**before, "hook_event_name": "PostToolUse", "tool_response": output},
        "failure": failed,
    }


def hooks(size: int) -> None:
    with scratch_home() as scratch:
        scratch.track()
        scratch.ok("install", "claude-code")
        taken = {}
        for shape in SHAPES:
            for front in FRONTS:
                command = front + command_of(shape, size)
                for event, payload in hook_payloads(scratch, command).items():
                    argv = (BIN / "harnez", "hook", "claude-code")
                    once = timer(scratch, *argv, stdin=json.dumps(payload))
                    taken[f"{event}, {front}{shape}"] = once()
    print(f"The slowest of {len(taken)} hooks on commands of {size // 1000:,} KB")
    for name in sorted(taken, key=lambda name: -taken[name])[:3]:
        print(f"  {name:50}{taken[name]:6.0f} ms CPU", flush=True)


def importing(calls: int, size: int) -> None:
    """Some calls are a subagent's, whose file makes the whole session be derived again."""
    with scratch_home() as scratch:
        writer = Writer()
        path = writer.session(scratch.home, "project", 0)
        subagent = path.with_suffix("") / "subagents/agent-1.jsonl"
        subagent.parent.mkdir(parents=True)
        with path.open("ab") as one, subagent.open("ab") as other:
            for n in range(calls):
                command = command_of("heredoc", size).replace("1", str(n), 1)
                lines = writer.call(path.stem, str(scratch.home / "project"), command)
                (one if n % 40 else other).write(lines)
        usage = measure(scratch, BIN / "harnez", "import")
        assert scratch.stats()["call_count"] == calls
    print(f"Import of {calls:,} commands of {size // 1000} KB in one session")
    print(f"  {usage.megabytes:.0f} MB at most, {usage.cpu:.0f} s CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=16_000)
    options = parser.parse_args()
    for size in (120_000, 2_000_000):
        hooks(size)
    importing(options.calls, 15_000)


if __name__ == "__main__":
    main()
