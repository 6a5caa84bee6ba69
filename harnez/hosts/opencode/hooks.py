"""Read and answer the hooks of OpenCode."""

from harnez.calls.event import Observation
from harnez.hosts.base import Json
from harnez.hosts.hooks import HookEvent
from harnez.hosts.opencode import HOST, calls
from harnez.hosts.reading import as_object, text_of
from harnez.hosts.shim import ShimHooks


class OpenCodeHooks(ShimHooks):
    call_variable = "OPENCODE_CALL_ID"
    own_timeout_delay = 2.3

    def read_hook(self, payload: Json) -> HookEvent | None:
        if hook := super().read_hook(payload):
            hook.transcript = HOST.database()
        return hook

    def read_call(self, payload: Json) -> Observation:
        name, text = payload["tool"], text_of(payload.get("text"))
        error = {"type": payload.get("error_type"), "message": text}
        return {
            **calls.of_request(name, as_object(payload.get("input")), payload.get("cwd")),
            **calls.of_result(name, text, error if payload.get("is_error") else None, payload),
        }


HOOKS = OpenCodeHooks(HOST)
