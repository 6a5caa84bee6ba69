"""Read and answer the hooks of OpenCode."""

import os

from harnez.calls.event import Observation
from harnez.core import platform
from harnez.core.environment import is_disabled, is_true
from harnez.hosts.base import Json
from harnez.hosts.hooks import HookEvent
from harnez.hosts.opencode import HOST, OpenCode, calls
from harnez.hosts.reading import as_object, text_of
from harnez.hosts.shim import ShimHooks


class OpenCodeHooks(ShimHooks):
    own_timeout_delay = 2.3
    host: OpenCode

    def __init__(self, host: OpenCode) -> None:
        super().__init__(host)
        self.call_variable = host.variable("CALL_ID")

    def read_hook(self, payload: Json) -> HookEvent | None:
        if payload.get("is_shared"):
            # This hook's environment is the background service's, and not the session's.
            is_off = any(_is_disabled_client(pid, payload["cwd"]) for pid in platform.pids())
            if payload.get("was_on") and not is_off:
                return None
            os.environ["HARNEZ_DISABLE"] = "1" if is_off else ""
        if hook := super().read_hook(payload):
            hook.transcript = self.host.database()
        return hook

    def disable_notice(self, is_disabled: bool) -> str | None:
        """Say so if harnez is off, since the plugin gets no answer without a notice."""
        return "harnez is off in this session." if is_disabled else None

    def read_call(self, payload: Json) -> Observation:
        name, text = payload["tool"], text_of(payload.get("text"))
        error = {"type": payload.get("error_type"), "message": text}
        return {
            **calls.of_request(name, as_object(payload.get("input")), payload.get("cwd")),
            **calls.of_result(name, text, error if payload.get("is_error") else None, payload),
        }

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        return {**super().answer(hook, context, new_input), "is_off": is_disabled()}


def _is_disabled_client(pid: int, folder: str) -> bool:
    """Tell whether a process is a client of the service in `folder` that has HARNEZ_DISABLE."""
    program, *arguments = platform.command_line(pid) or [""]
    if not os.path.basename(program).startswith(HOST.program):
        return False
    if arguments[:1] == ["serve"] or "--standalone" in arguments:
        return False
    if not is_true(platform.environment(pid).get("HARNEZ_DISABLE")):
        return False
    cwd = platform.working_folder(pid)
    named = (os.path.realpath(os.path.join(cwd, word)) for word in ("", *arguments))
    return os.path.realpath(folder) in named


HOOKS = OpenCodeHooks(HOST)
