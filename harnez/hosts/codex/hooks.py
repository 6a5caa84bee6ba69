"""Read and answer the hooks of Codex CLI."""

import os
import re

from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.core import platform
from harnez.core.durations import now
from harnez.core.environment import is_true
from harnez.core.platform import Process
from harnez.hosts.base import Json
from harnez.hosts.codex import HOST, receipts, results, transcript
from harnez.hosts.hooks import HookEvent
from harnez.hosts.intents import as_written
from harnez.hosts.reading import absolute_path, as_object, first_line, last_lines, text_of, wait_for
from harnez.hosts.watched import WatchedHooks, inside_sandbox

_LATE = "harnez: Codex reports exit codes late, so this is about the command before the last."
_ALONE = "For one session without harnez, run `HARNEZ_DISABLE=1 codex --no-daemon`."
_FLUSH_TIMEOUT = 1.0
_MAX_REPLAYED_LINES = 200
_SANDBOX_SIGN = (
    "(?i)operation not permitted|permission denied|read-only file system|seccomp|sandbox|landlock"
    "|failed to write file"
)
"""A command that fails at once with one of these words gets no item in the transcript."""


class CodexHooks(WatchedHooks):
    shell_tools = ("Bash",)
    keeps_context = True
    call_variable = "CODEX_TOOL_CALL_ID"

    def read_hook(self, payload: Json) -> HookEvent | None:
        hook = super().read_hook(payload)
        if hook and hook.is_subagent and _header(hook).get("forked_from_id"):
            hook.earlier_context = "forked"
        if hook and hook.moment == "after":
            if payload.get("tool_name") not in self.shell_tools:
                return None
            _read_result(hook)
        return hook

    def disable_notice(self, is_disabled: bool) -> str | None:
        nearest = next(filter(_is_codex, map(platform.command_line, platform.ancestors())), [])
        if "app-server" not in nearest or not any(word.startswith("unix://") for word in nearest):
            return None
        if is_disabled:
            return (
                "harnez is off in every Codex session, since their shared server was started with "
                f"HARNEZ_DISABLE. To turn it on, run `codex app-server daemon stop`. {_ALONE}"
            )
        if any(map(_is_disabled_screen, platform.pids())):
            return (
                "harnez records this session: HARNEZ_DISABLE is set for a Codex screen, but "
                f"cannot reach their shared server. {_ALONE}"
            )
        return None

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        first = super().shell_of(hook, children, asked)
        return first and inside_sandbox(first, ("codex-linux-sandbox", "bwrap"))

    def same_turn(self, hook: HookEvent, call: Observation) -> list[str] | None:
        # The last command may have failed too, so a late tip must name its call.
        return [hook.payload["tool_use_id"]] if hook.is_late else None

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        if context and hook.is_late:
            context = f"{_LATE}\n{context}"
        answer = super().answer(hook, context, new_input)
        if new_input:
            # Codex ignores a new input without this word, and applies its rules all the same.
            answer["hookSpecificOutput"]["permissionDecision"] = "allow"
        return answer


HOOKS = CodexHooks(HOST)


def _is_codex(words: list[str]) -> bool:
    return bool(words) and os.path.basename(words[0]).startswith("codex")


def _is_disabled_screen(pid: int) -> bool:
    words = platform.command_line(pid)
    if not _is_codex(words) or {"--no-daemon", "exec", "app-server"}.intersection(words):
        return False
    return is_true(platform.environment(pid).get("HARNEZ_DISABLE"))


def _header(hook: HookEvent) -> Json:
    line = first_line(hook.transcript or "")
    return as_object(line.get("payload")) if line.get("type") == "session_meta" else {}


def _read_result(hook: HookEvent) -> None:
    """Read a PostToolUse payload. It has no exit status, so that is taken from the transcript."""
    payload, call = hook.payload, hook.payload["tool_use_id"]
    output = text_of(payload.get("tool_response"))
    hook.receipts = receipts.receipts_in(output, call, payload.get("agent_id") or hook.session_id)
    seen: Observation = {
        "host_call_id": call,
        "tool": SHELL_TOOL,
        "command": as_written(payload["tool_input"]["command"], hook.session_id, call),
        "subagent_id": payload.get("agent_id"),
        "model": payload.get("model"),
    }
    if (header := _header(hook)) and header.get("history_mode") != "paginated":
        _read_legacy(hook, seen, _replay(hook))
    else:
        hook.calls = [{**seen, "ended_at": now(), **_ending(hook, call, output)}]
    if hook.calls:
        hook.cwd = hook.calls[0].get("cwd") or hook.cwd


def _ending(hook: HookEvent, call: str, output: str) -> Observation:
    if not hook.transcript or not os.path.exists(hook.transcript):
        return {}
    item = wait_for(lambda: _item_of(hook, call), _FLUSH_TIMEOUT)  # As a rule it is there already.
    if not item:
        is_stopped = re.search(_SANDBOX_SIGN, output)
        return {"status": "failed", "error": output} if is_stopped else {}
    ending = results.of_command(item)
    ending["cwd"] = absolute_path(None, item.get("cwd"))
    if "exit_code" in ending:
        ending["duration_ms"] = results.run_time(item)
    # Only the lines before the item tell whether the agent sent Ctrl-C.
    if ending["status"] == "failed" and (replayed := _merged(_replay(hook)).get(call)):
        ending["status"] = replayed.get("status") or "failed"
    return ending


def _item_of(hook: HookEvent, call: str) -> Json | None:
    lines = last_lines(hook.transcript, f'"id":"{call}"', limit=1)
    return next((line["payload"].get("item") for line in lines), None)


def _replay(hook: HookEvent) -> list[Observation]:
    state = transcript.read_header({"id": hook.session_id, "cwd": hook.cwd})
    return list(HOST.history.replay(last_lines(hook.transcript, "{", _MAX_REPLAYED_LINES), state))


def _merged(observations: list[Observation]) -> dict[str | None, Observation]:
    calls: dict[str | None, Observation] = {}
    for seen in observations:
        known = calls.get(seen["host_call_id"], seen)
        calls[seen["host_call_id"]] = {**known, **seen, "cwd": known["cwd"]}
    return calls


def _read_legacy(hook: HookEvent, seen: Observation, observations: list[Observation]) -> None:
    """Report the calls before this one, since legacy history has its status only after the hook."""
    calls = _merged(observations)
    own = calls.get(seen["host_call_id"])
    # A script's call leaves no line, and a rating must end the tips at once.
    if not own or _rates(seen):
        hook.calls = [{**seen, "cwd": own["cwd"] if own else None}]
        return
    ended = [calls[call] for call in _ended_just_before(seen["host_call_id"], observations)]
    ended = [call for call in ended if call.get("tool") == SHELL_TOOL and not _rates(call)]
    ended.sort(key=lambda call: call["status"] == "ok")
    # A hook's calls are recorded under the settings of one folder.
    hook.calls = [call for call in ended if call["cwd"] == ended[0]["cwd"]]
    for call in hook.calls:
        call["subagent_id"], call["model"] = seen["subagent_id"], seen["model"]
    hook.is_late = bool(hook.calls)


def _rates(seen: Observation) -> bool:
    return any(form in (seen.get("command") or "") for form in ("harnez rate", "harnez' rate"))


def _ended_just_before(call: str | None, observations: list[Observation]) -> list[str | None]:
    """Return the commands that ended between the start of this one and that of the one before."""
    ended: list[str | None] = []
    for seen in observations:
        if seen["host_call_id"] == call:
            break
        if seen.get("tool") == SHELL_TOOL:
            ended = []
        if "exit_code" in seen:
            ended.append(seen["host_call_id"])
    return ended
