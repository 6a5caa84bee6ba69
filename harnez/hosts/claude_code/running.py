"""Tell the watchdog which call it stands beside, from what the transcripts show so far."""

import glob
import os
import time

from harnez.calls.context import ProjectContext
from harnez.hosts import intents
from harnez.hosts.claude_code import HOST, SHELL_TOOLS
from harnez.hosts.claude_code.before import limit_of
from harnez.hosts.claude_code.script import END_OF_OUR_LINES
from harnez.hosts.claude_code.transcript import ToolUse, recent_uses
from harnez.hosts.hooks import RunningCall
from harnez.hosts.markers import split_markers
from harnez.shell.parse import literal

_MAX_LINES = 2_000
_CLOCK_SLACK = 500_000
_HIDDEN_SCRIPT = "__CLAUDE_CC_COMMAND_TEXT"
"""Holds the script of a command that mentions pgrep or pkill."""
_EVAL, _AFTER, _NO_INPUT = " && eval ", " && pwd -P >| ", " < /dev/null"


def find_running(
    script: str, session_id: str, began: int, context: ProjectContext
) -> RunningCall | None:
    command = command_in(script)
    calls = [call for call in _session_calls(session_id) if _may_have_started_at(call, began)]
    if command is not None:
        same = [call for call in calls if _runs(call, command)]
        if not same and (intent := intents.find(session_id, command)):
            return RunningCall(command, intent.limit, list(filter(None, [intent.call_id])))
        candidates = same or [call for call in calls if _may_be_rewritten_to(call, command)]
    elif _HIDDEN_SCRIPT in script:  # Only Linux lets the shell read that variable again.
        candidates = [call for call in calls if "pgrep" in call.command or "pkill" in call.command]
    else:
        return None  # A limit that the agent could not lift with HTO would be unfair.
    if not candidates:  # What the person runs with `!` has no call of the agent's.
        return None

    def running(call: ToolUse) -> RunningCall:
        present = intents.Intent(call.id, limit_of(call.tool, call.given, context.settings), [])
        limit = intents.limit_at_start(session_id, call.command, present)
        return RunningCall(call.command, limit, [each.id for each in candidates])

    return max(map(running, candidates), key=_enforced_seconds)


def is_backgrounded_by_person(session_id: str, call_ids: list[str]) -> bool:
    calls = _session_calls(session_id)
    return any(call.is_backgrounded_by_person for call in calls if call.id in call_ids)


def _enforced_seconds(call: RunningCall) -> float:
    return float("inf") if call.limit.is_hosts else call.limit.seconds or float("inf")


def _session_calls(session_id: str) -> list[ToolUse]:
    # Entering a worktree moves the transcript, so it is looked for in every project's folder.
    stem = os.path.join(glob.escape(HOST.home()), "projects", "*", glob.escape(session_id))
    subagents = glob.glob(f"{stem}/subagents/**/*.jsonl", recursive=True)
    # A subagent's call may wait long for approval, but not for a day.
    recent = [path for path in subagents if os.path.getmtime(path) > time.time() - 86_400]
    paths = (*glob.glob(f"{stem}.jsonl"), *recent)
    uses = (use for path in paths for use in recent_uses(path, _MAX_LINES).values())
    return [use for use in uses if use.tool in SHELL_TOOLS]


def _runs(call: ToolUse, command: str) -> bool:
    return command in (call.command, split_markers(call.command)[0])


def _may_be_rewritten_to(call: ToolUse, command: str) -> bool:
    """Tell whether another tool's hook may have made `command` of it, by putting words in front."""
    return any(word in command for word in split_markers(call.command)[0].split()[:1])


def _may_have_started_at(call: ToolUse, moment: int) -> bool:
    # A call that goes into the background is answered as it starts, or later.
    goes_on = call.is_in_background or call.tool == "Monitor"
    return call.answered_at is None or (goes_on and call.answered_at > moment - _CLOCK_SLACK)


def command_in(script: str) -> str | None:
    """Return the agent's command in the client's script, or None if that has an unknown shape."""
    end = script.rfind(_AFTER)
    if end < 0:
        return None
    head = script[:end].removesuffix(_NO_INPUT)
    start = head.find(_EVAL, max(head.find(END_OF_OUR_LINES), 0))
    # Another hook's text may hold an eval too; only the client's is followed by one word.
    while start >= 0:
        start += len(_EVAL)
        if (command := _one_word(head[start:])) is not None:
            return command
        start = head.find(_EVAL, start)
    return None


def _one_word(text: str) -> str | None:
    if text.startswith("'") and text.endswith("'") and len(text) > 1:
        pieces = text[1:-1].split("'\"'\"'")
        return None if any("'" in piece for piece in pieces) else "'".join(pieces)
    return literal(text) if text.split() == [text] else None
