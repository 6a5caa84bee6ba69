"""A host that loads JavaScript in place of running hooks. `hooks/shim.js` is its other end.

On the `shell` route the shim asks for a call's limit, keeps the time, and reports a call that
reaches it. It also sets the tool's own timeout, which would otherwise end some commands too early.
"""

from harnez.calls.context import ProjectContext
from harnez.calls.event import Observation
from harnez.config.cached import Settings
from harnez.core import paths
from harnez.core.launcher import ENTRY, PYTHON
from harnez.core.project import config_candidates
from harnez.hosts.base import Json
from harnez.hosts.hooks import HookEvent
from harnez.hosts.markers import wildcard_rule
from harnez.hosts.observations import ended_now, unique_call_id
from harnez.hosts.reading import as_object
from harnez.hosts.watched import ProbeCall, WatchedHooks
from harnez.runner.limits import Limit
from harnez.shell.markers import NAMES


class ShimHooks(WatchedHooks):
    max_hook_text_bytes = 32_000

    def read_call(self, payload: Json) -> Observation:
        """Read the tool, the input and the end of a call that the shim reports."""
        raise NotImplementedError

    def read_hook(self, payload: Json) -> HookEvent | None:
        moment, session_id = payload.get("moment"), payload.get("session_id")
        if not session_id or moment not in ("start", "before", "limit", "after", "end"):
            return None
        hook = HookEvent(payload, moment, session_id)
        hook.is_subagent = bool(payload.get("subagent_id"))
        hook.drops_tips = bool(payload.get("drops_tips"))
        hook.command = as_object(payload.get("input")).get("command")
        if moment == "after":
            seen: Observation = {
                "host_call_id": self.call_id(hook),
                "subagent_id": payload.get("subagent_id"),
                "model": payload.get("model"),
                **ended_now(None),
                **self.read_call(payload),
            }
            hook.cwd, hook.calls = seen.get("cwd") or hook.cwd, [seen]
            if payload.get("is_limited"):
                self._note_limit(hook, seen)
        return hook

    def _note_limit(self, hook: HookEvent, seen: Observation) -> None:
        limit = self.limit_at_start(hook, ProjectContext(hook.payload.get("cwd")).settings)
        seen["timeout_s"], seen["timeout_source"] = limit.seconds, limit.source
        if hook.payload.get("stopped"):
            hook.note_stop(str(hook.payload["stopped"]))
        elif seen.get("status") == "timeout" and not limit.is_hosts:
            hook.has_expired = True
            hook.note_stop(limit.expired())

    def limit_at_start(self, hook: HookEvent, settings: Settings) -> Limit:
        """Return the limit that the shim has kept since the call began."""
        kept = hook.payload.get("kept")
        return Limit.from_fields(kept) if kept else self.limit_of(hook, settings)

    def call_id(self, hook: HookEvent) -> str | None:
        call_id = hook.payload.get("call_id")
        return call_id and unique_call_id(call_id, hook.payload.get("message"))

    def restricting_rules(self, hook: HookEvent, context: ProjectContext) -> list[str]:
        return list(map(wildcard_rule, hook.payload.get("rules", ())))

    def own_seconds(self, hook: HookEvent) -> float | None:
        seconds = hook.payload.get("own_seconds")
        return seconds if isinstance(seconds, int | float) else None

    def before_call(self, hook: HookEvent, route: str, context: ProjectContext) -> Json | None:
        command = self.save_intent(hook, context, for_watchdog=False)
        if route == "observe":
            return {"command": command}
        settings = context.settings
        limit = self.limit_of(hook, settings)
        seconds = limit.seconds or (0 if limit.is_for_this_command else None)
        if limit.is_hosts:  # The agent's own timeout, or that of a `harnez exec` in the command.
            seconds = 0 if limit.is_for_this_command else None
        signs = [entry["sign"] for entry in settings.command_limits]
        configs = [paths.user_config(), *config_candidates(context.project, context.cwd)]
        usual_limit = self.limit_of(HookEvent({}, "before", hook.session_id), settings)
        usual = {
            "seconds": usual_limit.seconds,
            "kept": vars(usual_limit),
            "words": [*NAMES, "harnez exec", *signs],
            "files": [ENTRY, PYTHON, *configs],
        }
        return {"seconds": seconds, "kept": vars(limit), "command": command, "usual": usual}

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        return {"context": context, "notice": "\n".join(hook.notices), "limit": new_input}

    def probe_payload(self, session_id: str, folder: str) -> Json:
        return {"moment": "start", "session_id": session_id, "cwd": folder}

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall | None:
        return None
