"""Find a call that is under way in the transcripts, for the watchdog or a hook."""

import glob
import math
import os
import time
from contextlib import suppress

from harnez.calls.context import ProjectContext
from harnez.core.durations import now
from harnez.hosts import intents
from harnez.hosts.base import Json
from harnez.hosts.claude_code import HOST, SHELL_TOOLS
from harnez.hosts.claude_code.before import limit_of
from harnez.hosts.claude_code.results import IN_BACKGROUND
from harnez.hosts.claude_code.script import END_OF_OUR_LINES
from harnez.hosts.hooks import RunningCall
from harnez.hosts.markers import split_markers
from harnez.hosts.reading import (
    SHAPE_ERRORS,
    as_list,
    as_object,
    last_lines,
    microseconds,
    text_of,
)
from harnez.shell.parse import literal

_MAX_LINES = 2_000
_MAX_TURN_LINES = 100
_CLOCK_SLACK = 500_000
_GUESS_AFTER = 2_000_000
"""Until then, a command that no call has is more likely to be written late than rewritten."""
_MAX_INTENT_AGE = 60_000_000
_HIDDEN_SCRIPT = "__CLAUDE_CC_COMMAND_TEXT"
"""Holds the script of a command that mentions pgrep or pkill."""
_EVAL, _AFTER, _NO_INPUT = " && eval ", " && pwd -P >| ", " < /dev/null"


class _Use:
    """A call with its whole input, which an observation leaves out."""

    def __init__(self, block: Json, line: Json) -> None:
        self.id: str = block["id"]
        self.tool: str = block["name"]
        self.given = as_object(block.get("input"))
        self.command = str(self.given.get("command") or "")
        self.message_id: str | None = line["message"].get("id")
        self.asked_at = microseconds(line["timestamp"])
        self.answered_at: int | None = None
        self.goes_on = self.tool == "Monitor"
        """Whether it is answered as it starts, or later, and runs on in the background."""
        self.is_backgrounded_by_person = False


def _recent_uses(path: str, max_lines: int) -> dict[str, _Use]:
    """Return the calls at the end of a transcript, by id."""
    uses: dict[str, _Use] = {}
    for line in last_lines(path, '"tool_use', max_lines):
        with suppress(*SHAPE_ERRORS):
            for block in as_list(line["message"]["content"]):
                if block["type"] == "tool_use":
                    uses[block["id"]] = _Use(block, line)
                elif block["type"] == "tool_result" and (use := uses.get(block["tool_use_id"])):
                    use.answered_at = microseconds(line["timestamp"])
                    text = text_of(block.get("content"))
                    result = as_object(line.get("toolUseResult"))
                    use.goes_on |= text.startswith(IN_BACKGROUND)
                    use.is_backgrounded_by_person = bool(result.get("backgroundedByUser"))
    return uses


def same_turn(path: str, call_id: str) -> list[str] | None:
    """Return the other calls to the same tool in the model's message that made this one."""
    uses = _recent_uses(path, _MAX_TURN_LINES)
    if not (own := uses.pop(call_id, None)) or not own.message_id:
        return None
    turn = own.message_id, own.tool
    return [use.id for use in uses.values() if (use.message_id, use.tool) == turn]


def find_running(
    script: str, session_id: str, began: int, context: ProjectContext
) -> RunningCall | None:
    """Return the call that a shell runs. Where several could be it, the longest limit holds."""
    command, known = command_in(script), _session_calls(session_id)
    calls = [call for call in known if _may_have_started_at(call, began)]
    found = []
    if command is not None:
        candidates = [call for call in calls if _runs(call, command)]
        intent = intents.find(session_id, command)
        if intent and _may_be_live(intent, known, began, has_rival=bool(candidates)):
            found = [RunningCall(command, intent.limit, list(filter(None, [intent.call_id])))]
        elif not candidates and now() - began > _GUESS_AFTER:
            candidates = [call for call in calls if _may_be_rewritten_to(call, command, began)]
    elif _HIDDEN_SCRIPT in script:  # Only Linux lets the shell read that variable again.
        candidates = [call for call in calls if "pgrep" in call.command or "pkill" in call.command]
    else:
        return None  # A limit that the agent could not lift with HTO would be unfair.
    for call in candidates:
        present = intents.Intent(call.id, limit_of(call.tool, call.given, context.settings), [])
        limit = intents.limit_at_start(session_id, call.command, present)
        found.append(RunningCall(call.command, limit, [call.id]))
    if not found:  # What the person runs with `!` has no call of the agent's.
        return None
    longest = max(found, key=lambda call: call.limit.own_seconds or math.inf)
    return longest._replace(call_ids=[each for call in found for each in call.call_ids])


def _may_be_live(intent: intents.Intent, known: list[_Use], began: int, *, has_rival: bool) -> bool:
    """Tell whether an intent, which outlasts its call, may be of one that is not seen running."""
    if own := next((call for call in known if call.id == intent.call_id), None):
        is_recent = began - (own.answered_at or began) < _MAX_INTENT_AGE
        return own.goes_on and is_recent and not has_rival
    return not known or began - intent.saved_at < _MAX_INTENT_AGE


def is_backgrounded_by_person(session_id: str, call_ids: list[str]) -> bool:
    calls = _session_calls(session_id)
    return any(call.is_backgrounded_by_person for call in calls if call.id in call_ids)


def _session_calls(session_id: str) -> list[_Use]:
    # Entering a worktree moves the transcript, so it is looked for in every project's folder.
    stem = os.path.join(glob.escape(HOST.home()), "projects", "*", glob.escape(session_id))
    subagents = glob.glob(f"{stem}/subagents/**/*.jsonl", recursive=True)
    # A subagent's call may wait long for approval, but not for a day.
    recent = [path for path in subagents if os.path.getmtime(path) > time.time() - 86_400]
    paths = (*glob.glob(f"{stem}.jsonl"), *recent)
    uses = (use for path in paths for use in _recent_uses(path, _MAX_LINES).values())
    return [use for use in uses if use.tool in SHELL_TOOLS]


def _runs(call: _Use, command: str) -> bool:
    return command in (call.command, split_markers(call.command)[0])


def _may_be_rewritten_to(call: _Use, command: str, began: int) -> bool:
    """Tell whether another tool's hook may have made `command` of it, by putting words in front."""
    first = split_markers(call.command)[0].split()[:1]
    return call.asked_at < began + _CLOCK_SLACK and any(word in command for word in first)


def _may_have_started_at(call: _Use, moment: int) -> bool:
    return call.answered_at is None or (call.goes_on and call.answered_at > moment - _CLOCK_SLACK)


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
