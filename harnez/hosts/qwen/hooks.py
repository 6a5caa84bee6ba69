"""Read and answer the hooks of Qwen Code."""

import os

from harnez.calls.context import ProjectContext
from harnez.calls.event import Observation
from harnez.core.platform import Process
from harnez.hosts.base import Json
from harnez.hosts.hooks import HookEvent, hook_specific_output
from harnez.hosts.observations import ended_now
from harnez.hosts.qwen import HOST, results, transcript
from harnez.hosts.reading import as_object, folder_within, last_lines, text_of
from harnez.hosts.shells import environment_of, inside_sandbox, one_that_runs
from harnez.hosts.watched import ProbeCall, WatchedHooks

_MAX_START_SECONDS = 10
"""Other hooks may hold a command up."""


class QwenHooks(WatchedHooks):
    def read_hook(self, payload: Json) -> HookEvent | None:
        event_name, session_id = payload.get("hook_event_name"), payload.get("session_id")
        if not session_id:
            return None
        if event_name == "SessionStart":
            return HookEvent(payload, "start", session_id)
        if event_name == "Stop":
            return HookEvent(payload, "end", session_id)
        if event_name == "PreToolUse" and payload.get("tool_name") == results.SHELL:
            hook = HookEvent(payload, "before", session_id)
            hook.command = payload["tool_input"]["command"]
        elif event_name in ("PostToolUse", "PostToolUseFailure"):
            hook = HookEvent(payload, "after", session_id)
            hook.escaped_chars = "<>"
            hook.calls = [_call(payload)]
            # It drops what a hook says when a subagent starts.
            if payload["tool_name"] == results.SHELL and payload.get("agent_id"):
                hook.is_subagent, hook.subagent_to_brief = True, str(payload["agent_id"])
        else:
            return None
        hook.cwd = folder_within(hook.cwd, as_object(payload["tool_input"]).get("directory"))
        return hook

    def without_markers(self, hook: HookEvent, context: ProjectContext) -> str | None:
        """It ignores a changed input. Its deny rules skip markers by themselves."""
        return None

    def call_id(self, hook: HookEvent) -> str | None:
        return hook.payload.get("tool_call_id")

    def own_seconds(self, hook: HookEvent) -> float | None:
        given = hook.payload["tool_input"].get("timeout")
        return given / 1000 if isinstance(given, int | float) else None

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        return find_shell(hook, children, asked)

    def wait_for_turn(self, hook: HookEvent) -> None:
        if hook.transcript and os.path.exists(hook.transcript):
            transcript.wait_for_answer(hook.transcript)

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        return hook_specific_output(hook, {"additionalContext": context})

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall:
        call = {"tool_name": results.SHELL, "tool_input": {"command": command}}
        payload = self.probe_payload(session_id, folder) | {"hook_event_name": "PreToolUse", **call}
        return ProbeCall(payload, command, {HOST.shell_variable: session_id})


def _call(payload: Json) -> Observation:
    name, is_error = payload["tool_name"], "error" in payload
    text = text_of(
        payload.get("error") or as_object(payload.get("tool_response")).get("llmContent")
    )
    details = {"status": "cancelled"} if payload.get("is_interrupt") else {}
    ending = results.of_result(name, text, is_error, details)
    return {
        # `tool_use_id` is the hooks' own, and is in no transcript.
        "host_call_id": payload.get("tool_call_id"),
        "subagent_id": payload.get("agent_id"),
        **results.of_request(name, as_object(payload["tool_input"]), payload.get("cwd")),
        **(ended_now(payload.get("duration_ms")) if ending else {}),
        **ending,
    }


HOOKS = QwenHooks(HOST)


def find_shell(hook: HookEvent, children: list[Process], asked: float) -> Process | None:
    """Find a call's shell, though nothing names its call.

    Qwen Code runs the hook after its permission check, just before it starts the command.
    """
    started = [
        shell
        for child in children
        if 0 <= child.started - asked < _MAX_START_SECONDS
        and _may_be_from_the_same_agent(child, hook)
        and (shell := inside_sandbox(child, ("bwrap",)))
    ]
    if not started or _is_answered(hook):
        return None
    # Commands that only read are run side by side, so there may be several.
    return one_that_runs(hook.command or "", started)


def _may_be_from_the_same_agent(process: Process, hook: HookEvent) -> bool:
    variables = environment_of(process)
    is_same = variables.get(HOST.shell_variable) == hook.session_id
    is_same &= variables.get("QWEN_CODE_AGENT_ID", "") == hook.payload.get("agent_id", "")
    return process.session == process.id and (is_same or not variables)


def _is_answered(hook: HookEvent) -> bool:
    """If another hook blocks a call, no hook follows it."""
    result = f'"functionResponse":{{"id":"{hook.payload.get("tool_call_id")}"'
    paths = [hook.transcript, *HOST.history.transcripts_beside(hook.transcript or "")]
    return any(line for path in paths for line in last_lines(path, result, limit=1))
