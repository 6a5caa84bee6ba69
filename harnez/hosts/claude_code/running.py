"""Tell the watchdog which call it stands beside, from what the transcripts show so far."""

import glob
import os
import time
from dataclasses import dataclass

from harnez.calls.context import ProjectContext
from harnez.hosts import intents, start_limits
from harnez.hosts.base import Json
from harnez.hosts.claude_code.limits import SHELL_TOOLS, limit_of
from harnez.hosts.claude_code.results import is_in_background
from harnez.hosts.claude_code.script import HIDDEN_SCRIPT, command_in
from harnez.hosts.hooks import RunningCall
from harnez.hosts.markers import split_markers
from harnez.hosts.reading import SHAPE_ERRORS, as_list, as_object, last_lines, microseconds, text_of

_MAX_LINES = 2_000
_CLOCK_SLACK = 500_000


@dataclass
class _Call:
    id: str
    tool: str
    given: Json
    answered_at: int | None = None
    is_in_background: bool = False
    is_backgrounded_by_person: bool = False

    @property
    def command(self) -> str:
        return str(self.given.get("command") or "")

    def runs(self, command: str) -> bool:
        return command in (self.command, split_markers(self.command)[0])

    def may_be_rewritten_to(self, command: str) -> bool:
        """Another tool's hook may have changed it, as a rule by putting something in front."""
        return any(word in command for word in split_markers(self.command)[0].split()[:1])

    def may_have_started_at(self, moment: int) -> bool:
        # A call that goes into the background is answered as it starts, or later.
        goes_on = self.is_in_background or self.tool == "Monitor"
        return self.answered_at is None or (goes_on and self.answered_at > moment - _CLOCK_SLACK)


def find_running(
    home: str, script: str, session_id: str, began: int, context: ProjectContext
) -> RunningCall | None:
    command = command_in(script)
    calls = [call for call in _session_calls(home, session_id) if call.may_have_started_at(began)]
    if command is not None:
        same = [call for call in calls if call.runs(command)]
        if not same and (intent := intents.find(session_id, command)):
            return RunningCall(command, intent.limit, list(filter(None, [intent.call_id])))
        candidates = same or [call for call in calls if call.may_be_rewritten_to(command)]
    elif HIDDEN_SCRIPT in script:  # Only Linux lets the shell read that variable again.
        candidates = [call for call in calls if "pgrep" in call.command or "pkill" in call.command]
    else:
        return None  # A limit that the agent could not lift with HTO would be unfair.
    if not candidates:  # What the person runs with `!` has no call of the agent's.
        return None

    def running(call: _Call) -> RunningCall:
        present = limit_of(call.tool, call.given, context.settings)
        limit = start_limits.at_start(session_id, call.id, present)
        return RunningCall(call.command, limit, [each.id for each in candidates])

    return max(map(running, candidates), key=_enforced_seconds)


def is_backgrounded_by_person(home: str, session_id: str, call_ids: list[str]) -> bool:
    calls = _session_calls(home, session_id)
    return any(call.is_backgrounded_by_person for call in calls if call.id in call_ids)


def _enforced_seconds(call: RunningCall) -> float:
    return float("inf") if call.limit.is_hosts else call.limit.seconds or float("inf")


def _session_calls(home: str, session_id: str) -> list[_Call]:
    """Entering a worktree moves the transcript, so it is looked for in every project's folder."""
    stem = os.path.join(glob.escape(home), "projects", "*", glob.escape(session_id))
    subagents = glob.glob(f"{stem}/subagents/**/*.jsonl", recursive=True)
    # A subagent's call may wait long for approval, but not for a day.
    recent = [path for path in subagents if os.path.getmtime(path) > time.time() - 86_400]
    return [call for path in (*glob.glob(f"{stem}.jsonl"), *recent) for call in _calls_in(path)]


def _calls_in(path: str) -> list[_Call]:
    calls: dict[str, _Call] = {}
    for line in last_lines(path, '"message"', _MAX_LINES):
        try:
            _read(line, calls)
        except SHAPE_ERRORS:
            continue
    return list(calls.values())


def _read(line: Json, calls: dict[str, _Call]) -> None:
    content, at = line["message"]["content"], microseconds(line["timestamp"])
    for block in as_list(content):
        if block["type"] == "tool_use" and block["name"] in SHELL_TOOLS:
            calls[block["id"]] = _Call(block["id"], block["name"], as_object(block["input"]))
        elif block["type"] == "tool_result" and (call := calls.get(block["tool_use_id"])):
            call.answered_at = at
            result = as_object(line.get("toolUseResult"))
            call.is_in_background = is_in_background(text_of(block.get("content")))
            call.is_backgrounded_by_person = bool(result.get("backgroundedByUser"))
