"""Read and answer the hooks of Codex CLI."""

import os

from harnez.calls.event import Observation
from harnez.core import platform
from harnez.core.environment import is_true
from harnez.core.platform import Process
from harnez.hosts.base import Json
from harnez.hosts.codex import HOST, after_call
from harnez.hosts.hooks import HookEvent, hook_specific_output, start_that_keeps_context
from harnez.hosts.reading import as_object, first_line
from harnez.hosts.watched import ProbeCall, WatchedHooks

_LATE = "harnez: Codex reports exit codes late, so this is about the command before the last."

_ALONE = "For one session without harnez, run `HARNEZ_DISABLE=1 codex --no-daemon`."


class CodexHooks(WatchedHooks):
    call_variable = "CODEX_TOOL_CALL_ID"

    def read_hook(self, payload: Json) -> HookEvent | None:
        event_name, session_id = payload.get("hook_event_name"), payload.get("session_id")
        if session_id and event_name in ("SessionStart", "SubagentStart"):
            hook = start_that_keeps_context(payload, session_id)
            if hook.is_subagent and _is_fork(hook.transcript):
                hook.earlier_context = "forked"
            return hook
        if session_id and event_name == "Stop":
            return HookEvent(payload, "end", session_id)
        if not session_id or payload.get("tool_name") != "Bash":
            return None
        if event_name == "PreToolUse":
            hook = HookEvent(payload, "before", session_id)
            hook.command = payload["tool_input"]["command"]
            return hook
        return after_call.read_payload(payload) if event_name == "PostToolUse" else None

    def disable_notice(self, is_disabled: bool) -> str | None:
        return disable_notice(is_disabled)

    def call_id(self, hook: HookEvent) -> str | None:
        return hook.payload.get("tool_use_id")

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        from harnez.hosts.shells import inside_sandbox

        first = super().shell_of(hook, children, asked)
        return first and inside_sandbox(first, ("codex-linux-sandbox", "bwrap"))

    def same_turn(self, hook: HookEvent, call: Observation) -> list[str] | None:
        """The last command may have failed too, so a late tip must name its call."""
        return [hook.payload["tool_use_id"]] if _is_late(hook) else None

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        if context and _is_late(hook):
            context = f"{_LATE}\n{context}"
        fields: Json = {"additionalContext": context}
        if new_input:
            # Codex ignores a new input without this word, and applies its rules all the same.
            fields |= {"permissionDecision": "allow", "updatedInput": new_input}
        return hook_specific_output(hook, fields)

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall:
        payload = self.probe_payload(session_id, folder) | {
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": "probe",
        }
        return ProbeCall(payload, command, {self.call_variable: "probe"})


def _is_fork(transcript: str | None) -> bool:
    return bool(as_object(first_line(transcript or "").get("payload")).get("forked_from_id"))


def _is_late(hook: HookEvent) -> bool:
    return isinstance(hook, after_call.AfterCall) and hook.is_late


HOOKS = CodexHooks(HOST)


def disable_notice(is_disabled: bool) -> str | None:
    servers = (
        words for words in map(platform.command_line, platform.ancestors()) if _is_codex(words)
    )
    nearest = next(servers, [])
    if "app-server" not in nearest or not any(word.startswith("unix://") for word in nearest):
        return None
    if is_disabled:
        return (
            "harnez is off in every Codex session, since their shared server was started with "
            f"HARNEZ_DISABLE. To turn it on, run `codex app-server daemon stop`. {_ALONE}"
        )
    if any(map(_is_disabled_screen, platform.pids())):
        return (
            "harnez records this session: HARNEZ_DISABLE is set for a Codex screen, but cannot "
            f"reach their shared server. {_ALONE}"
        )
    return None


def _is_codex(words: list[str]) -> bool:
    return bool(words) and os.path.basename(words[0]).startswith("codex")


def _is_disabled_screen(pid: int) -> bool:
    words = platform.command_line(pid)
    if not _is_codex(words) or {"--no-daemon", "exec", "app-server"}.intersection(words):
        return False
    return is_true(platform.environment(pid).get("HARNEZ_DISABLE"))
