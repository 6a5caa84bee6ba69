"""Read and answer the hooks of Pi."""

from harnez.calls.event import Observation
from harnez.core.platform import Process
from harnez.hosts.base import Json
from harnez.hosts.hooks import HookEvent
from harnez.hosts.pi import HOST, transcript
from harnez.hosts.reading import as_object, text_of
from harnez.hosts.shim import ShimHooks
from harnez.hosts.watched import ProbeCall


class PiHooks(ShimHooks):
    def read_call(self, payload: Json) -> Observation:
        name, text = payload["tool"], text_of(payload.get("text"))
        return {
            **transcript.TOOLS.call(name, as_object(payload.get("input")), payload.get("cwd")),
            **transcript.of_result(name, text, bool(payload.get("is_error"))),
        }

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        """Return the process that the extension has seen start."""
        return next((each for each in children if each.pid == hook.payload.get("shell_pid")), None)

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall:
        call = {"moment": "limit", "call_id": "probe", "input": {"command": command}}
        return ProbeCall(self.probe_payload(session_id, folder) | call, command, {})


HOOKS = PiHooks(HOST)
