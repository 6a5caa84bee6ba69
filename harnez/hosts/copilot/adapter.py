"""The adapter for GitHub Copilot CLI."""

from __future__ import annotations

import os

from harnez.core import paths
from harnez.core.durations import now
from harnez.hosts.base import HookEvent, Host, Prompt, folder_from
from harnez.hosts.copilot import results, transcript
from harnez.hosts.reading import as_object, text_of, texts_in
from harnez.hosts.rewrite import rewritten
from harnez.journal.digest import digest
from harnez.journal.sessions import announced_session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from harnez.config.cached import Settings
    from harnez.core.errors import Instruction
    from harnez.hosts.base import Json, Moment
    from harnez.journal.context import ProjectContext
    from harnez.journal.event import Observation

_TRANSCRIPT = "events.jsonl"


class Copilot(Host):
    id = "copilot"
    title = "Copilot CLI"
    program = "copilot"
    package = "@github/copilot"
    min_version = "1.0.70"
    routes = ("observe", "rewrite")
    # Its rules cannot tell `harnez rate` from `harnez exec`, and a hook's approval overrules them.
    after_install = (
        "Copilot cannot allow `harnez rate` alone, so --allow-rate adds nothing. For ratings with\n"
        "no prompt, install with --mcp and run: copilot --allow-tool 'harnez(harnez_rate)'"
    )
    version = 2
    edit_tools = ("apply_patch", "create", "edit", "str_replace_editor")
    instructions_file = ".github/copilot-instructions.md"
    rewrite_sign = "modifiedArgs"
    before_event = "preToolUse"
    max_hook_text_bytes = 32_000

    def shell_session(self) -> str | None:
        """A subagent's shell has an id that no hook sees, and so has no state for tips."""
        own = super().shell_session()
        if os.path.exists(paths.session_file(own or "", "tips")):
            return own
        return announced_session(self.program) or own

    def read_hook(self, payload: Json) -> HookEvent | None:
        if not payload.get("sessionId"):
            return None
        # A payload does not name its event.
        name, given = payload.get("toolName"), as_object(payload.get("toolArgs"))
        if not name and "agentName" in payload:
            hook = self._hook_event(payload, "start")
            hook.is_subagent = True
            return hook
        if not name:
            return self._hook_event(payload, "start") if "source" in payload else None
        if "toolResult" in payload or "error" in payload:
            hook = self._hook_event(payload, "after")
            hook.calls = _calls(hook, name)
            return hook if hook.calls else None
        if name != "bash" or not isinstance(given.get("command"), str):
            return None
        hook = self._hook_event(payload, "before")
        hook.command = given["command"]
        return hook

    def _hook_event(self, payload: Json, moment: Moment) -> HookEvent:
        session_id = payload.get("parentAgentId") or payload["sessionId"]
        # A subagent's subagent has no transcript, nor has a subagent that names no parent, as in
        # earlier versions.
        may_be_inner = "parentAgentId" in payload or moment != "start"
        if may_be_inner and not os.path.isdir(os.path.dirname(self._transcript(session_id))):
            session_id = announced_session(self.program) or session_id
        hook = HookEvent(payload, moment, session_id)
        hook.transcript = self._transcript(session_id)
        return hook

    def _transcript(self, session_id: str) -> str:
        return os.path.join(self.home(), "session-state", session_id, _TRANSCRIPT)

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        from harnez.hosts.copilot.instructions import loaded

        return loaded(self.home(), folder, root)

    def before_call(self, hook: HookEvent, route: str, context: ProjectContext) -> Json | None:
        """Its rules skip markers by themselves, so those stay."""
        from harnez.hosts.copilot.permissions import restricting_rules

        if route != "rewrite":
            return None
        given = as_object(hook.payload["toolArgs"])
        command = rewritten(
            given["command"],
            self.id,
            restricting_rules(self.home(), self.program, context.project.root),
            # Copilot starts a plain command such that Python loses its virtual environment.
            launcher="exec ",
            background=_is_meant_to_last(given, context.settings),
        )
        return None if command == given["command"] else {**given, "command": command}

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        fields = {"additionalContext": context, "modifiedArgs": new_input}
        return {name: value for name, value in fields.items() if value}

    def history(self) -> Iterable[tuple[str, str]]:
        return [(os.path.join(self.home(), "session-state"), f"*/{_TRANSCRIPT}")]

    def first_state(self, path: str) -> Json:
        """A session is named by its folder, since a copy of one may open with the original's id."""
        top, session_id = os.path.split(os.path.dirname(os.path.abspath(path)))
        return {"session": session_id} if os.path.basename(top) == "session-state" else {}

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        return transcript.read(line, state)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        match line:
            case {"type": "user.message", "data": {"content": content}}:
                return map(Prompt, texts_in(content))
        return ()

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        return os.path.basename(os.path.dirname(path)) == session_id

    def home(self) -> str:
        return folder_from("COPILOT_HOME", "~/.copilot")

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        users = os.path.join(self.home(), "mcp-config.json")
        path = os.path.join(project_root, ".github", "mcp.json") if project_root else users
        return path, {"type": "local", "tools": ["*"]}

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".github") if project_root else self.home()
        return os.path.join(folder, "hooks", "harnez.json")

    def probe_payload(self, session_id: str, folder: str) -> Json:
        return {"sessionId": session_id, "source": "startup", "cwd": folder}

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        from harnez.hosts.copilot.trust import problems

        return list(problems(self.home(), settings_path, project_root))


def _is_meant_to_last(given: Json, settings: Settings) -> bool:
    """`initial_wait` is no limit: after it, the command goes on in the background.

    But an agent that will wait for longer than harnez's limit expects the command to outlast it.
    """
    if given.get("mode") == "async":
        return True
    wait = given.get("initial_wait")
    if not isinstance(wait, int | float):
        return False
    limit = settings["exec.timeout"]
    return bool(limit) and wait >= limit


def _calls(hook: HookEvent, name: str) -> list[Observation]:
    payload = hook.payload
    seen = results.of_request(name, payload.get("toolArgs"), hook.cwd)
    # There is no call id. This one is the same if the user's and the project's hook both run.
    seen["ref"] = digest(str(payload))
    seen["subagent_id"] = payload.get("agentId")
    if "error" in payload:
        ending = results.of_error(name, text_of(payload["error"]), bool(seen.get("command")))
        return [{**seen, **ending, "ended_at": now()}]
    if name not in (*results.SHELLS, *results.SHELL_READS):
        return []
    text = text_of(as_object(payload.get("toolResult")).get("textResultForLlm"))
    ending = results.of_command(text)
    if not ending:  # It goes on in the background. Its start is in the transcript.
        return []
    if name in results.SHELL_READS:
        shell = str(as_object(payload.get("toolArgs")).get("shellId"))
        start = transcript.call_in_shell(hook.transcript, shell)
        if not start:
            return []
        seen = start
    return [{**seen, **ending, "ended_at": now()}]


HOST = Copilot()
