"""Read and answer the hooks of Qwen Code."""

from harnez.calls.event import Observation
from harnez.core.platform import Process
from harnez.hosts.base import Json
from harnez.hosts.hooks import HookEvent
from harnez.hosts.observations import ended_now
from harnez.hosts.qwen import HOST, transcript
from harnez.hosts.reading import as_object, folder_within, last_lines, text_of
from harnez.hosts.watched import WatchedHooks, environment_of, inside_sandbox, one_that_runs

_MAX_START_SECONDS = 10
"""Other hooks may hold a command up."""


class QwenHooks(WatchedHooks):
    shell_tools = transcript.TOOLS.shells
    call_id_field = "tool_call_id"  # `tool_use_id` is the hooks' own, and is in no transcript.
    takes_new_input = False  # Markers stay, and its deny rules skip them by themselves.
    message_key = '"parts":'

    def read_hook(self, payload: Json) -> HookEvent | None:
        hook = super().read_hook(payload)
        if not hook or hook.moment in ("start", "end"):
            return hook
        if hook.moment == "after":
            hook.escaped_chars, hook.calls = "<>", [_call(payload)]
            # It drops what a hook says when a subagent starts.
            if payload["tool_name"] in self.shell_tools and payload.get("agent_id"):
                hook.is_subagent, hook.subagent_to_brief = True, str(payload["agent_id"])
        hook.cwd = folder_within(hook.cwd, as_object(payload["tool_input"]).get("directory"))
        return hook

    def own_seconds(self, hook: HookEvent) -> float | None:
        given = hook.payload["tool_input"].get("timeout")
        return given / 1000 if isinstance(given, int | float) else None

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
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
        if not started or self.is_answered(hook):
            return None
        # Commands that only read are run side by side, so there may be several.
        return one_that_runs(hook.command or "", started)

    def is_answered(self, hook: HookEvent) -> bool:
        result = f'"functionResponse":{{"id":"{self.call_id(hook)}"'
        paths = [hook.transcript, *HOST.history.transcripts_beside(hook.transcript or "")]
        return any(line for path in paths for line in last_lines(path, result, limit=1))


HOOKS = QwenHooks(HOST)


def _call(payload: Json) -> Observation:
    name, is_error = payload["tool_name"], "error" in payload
    response = as_object(payload.get("tool_response"))
    text = text_of(payload.get("error") or response.get("llmContent"))
    details = {"status": "cancelled"} if payload.get("is_interrupt") else {}
    ending = transcript.of_result(name, text, is_error, details)
    return {
        "host_call_id": payload.get("tool_call_id"),
        "subagent_id": payload.get("agent_id"),
        **transcript.TOOLS.call(name, as_object(payload["tool_input"]), payload.get("cwd")),
        **(ended_now(payload.get("duration_ms")) if ending else {}),
        **ending,
    }


def _may_be_from_the_same_agent(process: Process, hook: HookEvent) -> bool:
    variables = environment_of(process)
    is_same = variables.get(HOST.shell_variable) == hook.session_id
    is_same &= variables.get("QWEN_CODE_AGENT_ID", "") == hook.payload.get("agent_id", "")
    return process.session == process.id and (is_same or not variables)
