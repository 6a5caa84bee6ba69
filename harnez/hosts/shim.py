"""A host that loads JavaScript in place of running hooks. `hooks/shim/shared.js` is its other end.

On the `shell` route the shim gives a shell call harnez's limit as the tool's own timeout. The
command stays as it is, and its time starts after the host's permission check.
"""

from __future__ import annotations

from harnez.core import paths
from harnez.hosts.base import HookEvent, Host
from harnez.hosts.reading import as_object, ended_now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.config.cached import Settings
    from harnez.hosts.base import Json
    from harnez.journal.context import ProjectContext
    from harnez.journal.event import Observation
    from harnez.runner.limits import Limit


class ShimHost(Host):
    has_shim = True
    routes = ("observe", "shell")
    max_hook_text_bytes = 32_000

    def read_call(self, payload: Json) -> Observation:
        """Read the tool, the input and the end of a call that the shim reports."""
        raise NotImplementedError

    def read_hook(self, payload: Json) -> HookEvent | None:
        moment, session_id = payload.get("moment"), payload.get("session_id")
        if not session_id or moment not in ("start", "before", "after", "end"):
            return None
        hook = HookEvent(payload, moment, session_id)
        hook.is_subagent = bool(payload.get("subagent_id"))
        hook.drops_tips = bool(payload.get("drops_tips"))
        if moment == "after":
            seen: Observation = {
                "host_call_id": payload["call_id"],
                "subagent_id": payload.get("subagent_id"),
                "model": payload.get("model"),
                **ended_now(None),
                **self.read_call(payload),
            }
            hook.cwd, hook.calls = seen.get("cwd") or hook.cwd, [seen]
            if payload.get("is_limited"):
                _note_limit(hook, seen)
        return hook

    def before_call(self, hook: HookEvent, route: str, context: ProjectContext) -> Json | None:
        from harnez.core.project import config_candidates
        from harnez.shell.markers import LIMIT_NAMES

        settings = context.settings
        limit = _limit_of(hook.payload, settings)
        seconds = limit.seconds or (0 if limit.is_for_this_command else None)
        if limit.is_hosts:  # The agent's own timeout, or that of a `harnez exec` in the command.
            seconds = 0 if limit.is_for_this_command else None
        signs = [entry["sign"] for entry in settings.command_limits]
        usual = {
            "seconds": _limit_of({}, settings).seconds,
            "words": [*LIMIT_NAMES, "harnez exec", *signs],
            "files": [paths.user_config(), *config_candidates(context.project, context.cwd)],
        }
        return {"seconds": seconds, "usual": usual}

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        return {"context": context, "notice": "\n".join(hook.notices), "limit": new_input}

    def probe_payload(self, session_id: str, folder: str) -> Json:
        return {"moment": "start", "session_id": session_id, "cwd": folder}


def _limit_of(payload: Json, settings: Settings) -> Limit:
    from harnez.runner.limits import choose_limit, native_limit
    from harnez.shell.markers import markers_in_text

    command, own = str(as_object(payload.get("input")).get("command")), payload.get("own_seconds")
    native = native_limit(own if isinstance(own, int | float) else None, False, is_hosts=True)
    return choose_limit(command, markers_in_text(command), native, settings)


def _note_limit(hook: HookEvent, seen: Observation) -> None:
    """The host tells the agent only of a timeout, and not where that is set."""
    from harnez.journal.context import ProjectContext

    limit = _limit_of(hook.payload, ProjectContext(hook.payload.get("cwd")).settings)
    seen["timeout_s"], seen["timeout_source"] = limit.seconds, limit.source
    if seen.get("status") == "timeout" and not limit.is_hosts:
        hook.tips.append(limit.expired().text)
