"""Read and answer the hooks of GitHub Copilot CLI."""

import glob
import os

from harnez.calls.context import ProjectContext
from harnez.calls.digest import digest
from harnez.calls.event import Observation
from harnez.calls.sessions import announced_session, client_pid
from harnez.config.cached import Settings
from harnez.core import platform
from harnez.core.durations import now
from harnez.core.errors import HarnezError
from harnez.hosts.base import Json, folder_from
from harnez.hosts.copilot import HOST, transcript
from harnez.hosts.copilot.install import PROJECT_SETTINGS
from harnez.hosts.hooks import HookEvent, Hooks, Moment
from harnez.hosts.reading import as_object, text_of
from harnez.hosts.rewrite import rewritten
from harnez.hosts.settings import (
    UNKNOWN,
    option_values,
    read_settings,
    rules_in_settings,
    rules_in_text,
    setting,
)

_DRIVEN = {"--acp", "--server", "--headless", "--stdio", "--ahp-host"}
_MANAGED = (
    "/etc/github-copilot/managed*",
    "/Library/Application Support/GitHubCopilot/managed*",
    "/Library/Managed Preferences/**/com.github.copilot*",
)


class CopilotHooks(Hooks):
    max_hook_text_bytes = 32_000

    def read_hook(self, payload: Json) -> HookEvent | None:
        if not payload.get("sessionId") or not (moment := _moment_of(payload)):
            return None
        hook = HookEvent(payload, moment, _session_of(payload, moment))
        hook.transcript = HOST.transcript_path(hook.session_id)
        if moment == "start":
            hook.is_subagent = "agentName" in payload
            return hook
        if moment == "after":
            hook.calls = _calls(hook, payload["toolName"])
            return hook if hook.calls else None
        hook.command = as_object(payload.get("toolArgs")).get("command")
        return hook if payload["toolName"] == "bash" and isinstance(hook.command, str) else None

    def before_call(self, hook: HookEvent, route: str, context: ProjectContext) -> Json | None:
        if route != "rewrite":  # Its rules skip markers by themselves, so those stay.
            return None
        given = as_object(hook.payload["toolArgs"])
        command = rewritten(
            given["command"],
            HOST.id,
            restricting_rules(HOST.home(), HOST.program, context.project.root),
            # Copilot starts a plain command such that Python loses its virtual environment.
            launcher="exec ",
            background=_is_meant_to_last(given, context.settings),
        )
        return None if command == given["command"] else {**given, "command": command}

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        fields = {"additionalContext": context, "modifiedArgs": new_input}
        return {name: value for name, value in fields.items() if value}

    def probe_payload(self, session_id: str, folder: str) -> Json:
        return {"sessionId": session_id, "source": "startup", "cwd": folder}


HOOKS = CopilotHooks(HOST)


def _moment_of(payload: Json) -> Moment | None:
    """Tell a payload's event by its fields, since it does not name it."""
    if not payload.get("toolName"):
        return "start" if "agentName" in payload or "source" in payload else None
    return "after" if "toolResult" in payload or "error" in payload else "before"


def _session_of(payload: Json, moment: Moment) -> str:
    session_id: str = payload.get("parentAgentId") or payload["sessionId"]
    # A subagent's subagent has no transcript, nor has a subagent that names no parent, as in
    # earlier versions.
    may_be_inner = "parentAgentId" in payload or moment != "start"
    if may_be_inner and not os.path.isdir(os.path.dirname(HOST.transcript_path(session_id))):
        return announced_session(HOST.program) or session_id
    return session_id


def _is_meant_to_last(given: Json, settings: Settings) -> bool:
    """Tell whether the agent expects a command to outlast harnez's limit.

    `initial_wait` is not a limit: after it, the command goes on in the background.
    """
    wait, limit = given.get("initial_wait"), settings["exec.timeout"]
    waits_longer = isinstance(wait, int | float) and bool(limit) and wait >= limit
    return waits_longer or given.get("mode") == "async"


def _calls(hook: HookEvent, name: str) -> list[Observation]:
    payload = hook.payload
    seen = transcript.of_request(name, payload.get("toolArgs"), hook.cwd)
    # There is no call id. This one is the same if the user's and the project's hook both run.
    seen["ref"] = digest(str(payload))
    seen["subagent_id"] = payload.get("agentId")
    if "error" in payload:
        ending = transcript.of_error(name, text_of(payload["error"]), bool(seen.get("command")))
        return [{**seen, **ending, "ended_at": now()}]
    text = text_of(as_object(payload.get("toolResult")).get("textResultForLlm"))
    if not (ending := transcript.of_command(text)):
        return []  # If it goes on in the background, its start is in the transcript.
    start = seen if name in transcript.SHELLS else None
    if name in transcript.SHELL_READS:
        shell = str(as_object(payload.get("toolArgs")).get("shellId"))
        start = transcript.call_in_shell(hook.transcript, shell)
    return [{**start, **ending, "ended_at": now()}] if start else []


def restricting_rules(home: str, program: str, project_root: str) -> list[str]:
    """Return the deny and ask rules of this hook's client."""
    pid = client_pid(program)
    arguments = platform.command_line(pid) if pid else []
    if not arguments or _DRIVEN.intersection(arguments) or _is_managed(home):
        return [UNKNOWN]
    rules = [r for value in option_values(arguments, "--deny-tool") for r in rules_in_text(value)]
    urls = list(option_values(arguments, "--deny-url"))
    paths = [os.path.join(home, name) for name in ("config.json", "settings.json")]
    for path in (*paths, *(os.path.join(project_root, name) for name in PROJECT_SETTINGS)):
        try:
            settings = read_settings(path)
        except HarnezError:
            return [UNKNOWN]
        rules += rules_in_settings(settings)
        urls += setting(settings, "deniedUrls") or ()
    return [*rules, *(f"url({url})" for url in urls)]


def _is_managed(home: str) -> bool:
    """Tell whether an organisation has settings here, or the client has cached those of one."""
    caches = [
        home,
        folder_from("COPILOT_CACHE_HOME", f"{folder_from('XDG_CACHE_HOME', '~/.cache')}/copilot"),
        os.path.expanduser("~/Library/Caches/copilot"),
    ]
    patterns = (*_MANAGED, *(f"{glob.escape(folder)}/managed*" for folder in caches))
    return any(any(glob.iglob(pattern, recursive=True)) for pattern in patterns)
