"""Huge commands: the memory that an import of many takes, and the time of a hook on one."""

import argparse
import json
from itertools import product

from bench.timing import measure, scratch_home, timer
from bench.transcripts import Writer
from harnez.install.template import template_for
from tests.hosts.claude_code.samples import SESSION, Transcript, before, failure, payload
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
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "toolu_1"}
    done = {**call, "tool_response": "FAILED tests/a.py::test_a\n1 failed in 0.1s"}
    return {
        "PreToolUse": before(scratch, command),
        "PostToolBatch": payload(scratch, "PostToolBatch", tool_calls=[done]),
        "PostToolUseFailure": failure(scratch, command, call="toolu_1"),
    }


def hooks(size: int) -> None:
    """Run them as they are installed. On macOS, `sh` is bash."""
    with scratch_home() as scratch:
        scratch.track()
        scratch.ok("install", "claude-code")
        scratch.env["CLAUDE_CODE_SESSION_ID"] = SESSION
        Transcript(scratch).follow().use("Bash", {}, "toolu_1")
        installed = template_for("claude-code", "shell")["hooks"]
        taken = {}
        for shape, front, shell in product(SHAPES, FRONTS, ("sh", "bash")):
            for event, sent in hook_payloads(scratch, front + command_of(shape, size)).items():
                argv = (shell, "-c", installed[event][0]["hooks"][0]["command"])
                once = timer(scratch, *argv, stdin=json.dumps(sent, separators=(",", ":")))
                taken[f"{event} in {shell}, {front}{shape}"] = min(once(), once())
    print(f"The slowest of {len(taken)} hooks on commands of {size // 1000:,} KB")
    for name in sorted(taken, key=lambda name: -taken[name])[:3]:
        print(f"  {name:70}{taken[name]:6.0f} ms CPU", flush=True)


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
