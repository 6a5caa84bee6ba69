"""Read and answer the hooks of Cursor, which are the only source of its calls.

harnez uses no hook that comes before a call, since Cursor takes the answer of such a hook, or a
broken one, as a decision on whether the call may run.
"""

from harnez.calls.event import Observation
from harnez.hosts.base import Json
from harnez.hosts.cursor import HOST
from harnez.hosts.hooks import HookEvent, Hooks
from harnez.hosts.observations import Tools, ended_now, exited, unique_call_id
from harnez.hosts.reading import as_list, as_object, folder_within, number_after, text_of

_SHELL = "Shell"
_MCP_PREFIX = "MCP:"
_TOOLS = Tools(shells=(_SHELL,), files=("Read", "Write", "Delete"), path_arguments=("file_path",))
_SILENT_EXIT = "Command failed with exit code "


class CursorHooks(Hooks):
    def read_hook(self, payload: Json) -> HookEvent | None:
        event, session_id = payload.get("hook_event_name"), payload.get("conversation_id")
        if not session_id or event not in ("sessionStart", "postToolUse", "postToolUseFailure"):
            return None
        hook = HookEvent(payload, "start" if event == "sessionStart" else "after", session_id)
        hook.transcript, hook.cwd = None, _folder_of(payload)
        if hook.moment == "after":
            hook.calls = [_call(payload, hook.cwd)]
        return hook

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        return {"additional_context": context} if context else {}

    def probe_payload(self, session_id: str, folder: str) -> Json:
        event = {"hook_event_name": "sessionStart", "conversation_id": session_id}
        return {**event, "workspace_roots": [folder]}


def _folder_of(payload: Json) -> str | None:
    """Return where a call ran. The user's hooks run in Cursor's own folder, not in the project."""
    given = as_object(payload.get("tool_input"))
    roots = [root for root in as_list(payload.get("workspace_roots")) if isinstance(root, str)]
    holding = [root for root in roots if text_of(given.get("file_path")).startswith(f"{root}/")]
    root = max(holding, key=len) if holding else next(iter(roots), None)
    is_shell = payload.get("tool_name") == _SHELL
    return folder_within(root, payload.get("cwd") or (given.get("cwd") if is_shell else None))


def _call(payload: Json, cwd: str | None) -> Observation:
    name, has_failed = payload["tool_name"], payload["hook_event_name"] == "postToolUseFailure"
    if name.startswith(_MCP_PREFIX):
        name = f"mcp__{name.removeprefix(_MCP_PREFIX)}"
    return {
        "host_call_id": unique_call_id(payload["tool_use_id"], payload.get("duration")),
        "model": None if payload.get("model") == "unknown" else payload.get("model"),
        "cwd": cwd,
        **ended_now(payload.get("duration")),
        **_TOOLS.call(name, as_object(payload.get("tool_input")), cwd),
        **(_failure(payload) if has_failed else _result(payload)),
    }


def _result(payload: Json) -> Observation:
    """Read the end of a call that Cursor takes for a success, as it does an MCP server's error."""
    name, result = payload["tool_name"], as_object(payload.get("tool_output"))
    if name == _SHELL:
        # A command that goes on in the background has no status, and no hook reports its end.
        code = result.get("exitCode")
        return {"ended_at": None} if code is None else exited(code, text_of(result.get("output")))
    if not name.startswith(_MCP_PREFIX):
        return {"status": "ok"}
    if result.get("rejected") or result.get("permissionDenied"):
        return {"status": "denied"}
    if result.get("isError") or result.get("error"):
        return {"status": "failed", "error": text_of(result.get("error") or result.get("content"))}
    return {"status": "ok"}


def _failure(payload: Json) -> Observation:
    text, kind = text_of(payload.get("error_message")), payload.get("failure_type")
    if payload.get("is_interrupt"):
        return {"status": "cancelled"}
    if kind == "permission_denied":
        return {"status": "denied"}
    if kind == "timeout":
        return {"status": "timeout", "error": text}
    if payload["tool_name"] != _SHELL:
        return {"status": "failed", "error": text}
    if text.startswith(_SILENT_EXIT) and (code := number_after(_SILENT_EXIT, text)):
        return exited(code, "")
    return _without_status(text_of(as_object(payload.get("tool_input")).get("command")), text)


def _without_status(command: str, output: str) -> Observation:
    """Judge a failed command that printed something. Cursor then leaves out its exit status."""
    from harnez.failures.signatures import NO_STATUS_NOTE
    from harnez.shell.answers import is_answer_by_output
    from harnez.shell.classify import classify

    if is_answer_by_output(classify(command), output, command):
        return {"status": "benign"}
    return {"status": "failed", "error": output.rstrip() + NO_STATUS_NOTE}


HOOKS = CursorHooks(HOST)
