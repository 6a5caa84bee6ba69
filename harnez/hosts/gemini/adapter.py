"""The adapter for Gemini CLI."""

from __future__ import annotations

import os

from harnez.core.durations import now
from harnez.hosts.base import HookEvent, Prompt, folder_from, hook_specific_output
from harnez.hosts.gemini import results, transcript
from harnez.hosts.reading import as_object, first_line, folder_within, text_of, texts_in
from harnez.hosts.watched import ProbeCall, WatchedHost, call_owner
from harnez.journal.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from harnez.core.errors import Instruction
    from harnez.core.platform import Process
    from harnez.hosts.base import Json
    from harnez.journal.context import ProjectContext
    from harnez.journal.event import Observation

_RATE_POLICY = """\
[[rule]]
toolName = "run_shell_command"
commandPrefix = {prefix}
decision = "allow"
priority = 1
"""


class Gemini(WatchedHost):
    id = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    package = "@google/gemini-cli"
    min_version = "0.44.0"
    routes = ("observe", "shell")
    shell_caveat = ""
    version = 2
    rewritten_suffixes = (".json",)
    edit_tools = ("replace", "write_file")
    reads_comments = True
    instructions_file = "GEMINI.md"
    rewrite_sign = r"hookSpecificOutput[\s\S]{0,200}tool_input"
    before_event = "BeforeTool"
    shell_knows_session = False
    max_hook_text_bytes = 32_000

    def read_hook(self, payload: Json) -> HookEvent | None:
        event_name, session_id = payload.get("hook_event_name"), payload.get("session_id")
        if not session_id:
            return None
        if event_name == "SessionStart":
            return HookEvent(payload, "start", session_id)
        if event_name == "AfterAgent":
            return HookEvent(payload, "end", session_id)
        name, given = payload.get("tool_name"), as_object(payload.get("tool_input"))
        if event_name == "BeforeTool" and name == results.SHELL:
            hook = HookEvent(payload, "before", session_id)
            hook.command, hook.drops_tips = given["command"], True
        elif event_name == "AfterTool" and name:
            hook = HookEvent(payload, "after", session_id)
            hook.calls = [_call(payload, name, given)]
            hook.drops_tips = bool(as_object(payload.get("tool_response")).get("error"))
        else:
            return None
        if name == results.SHELL:
            hook.cwd = folder_within(hook.cwd, given.get("dir_path"))
            return hook
        return hook if hook.calls[0]["status"] == "failed" else None

    def instructions_names(self, root: str) -> list[str]:
        from harnez.hosts.instructions import context_names

        settings = [self.settings_path(None), self.settings_path(root)]
        return context_names(self.instructions_file, settings)

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        from harnez.hosts.instructions import context_files

        return context_files(self.instructions_names(root), self.home(), folder, root)

    def restricting_rules(self, hook: HookEvent, context: ProjectContext) -> list[str]:
        from harnez.hosts.gemini.permissions import restricting_rules

        return restricting_rules(self.home(), self.settings_path(context.project.root))

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        from harnez.hosts.gemini.shells import find_shell

        return find_shell(hook.command or "", [each for each in children if each.started >= asked])

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        fields = {"additionalContext": context, "tool_input": new_input}
        return hook_specific_output(hook, fields)

    def history(self) -> Iterable[tuple[str, str]]:
        return [(os.path.join(top, "tmp"), "*/chats/**/*") for top in self._state_folders()]

    def _state_folders(self) -> list[str]:
        """Under its sandbox for macOS, it keeps chats and trusted folders in the second."""
        return [self.home(), os.path.join(os.path.dirname(self.home()), ".cache", ".gemini")]

    def is_rewritten(self, path: str) -> bool:
        from harnez.hosts.gemini.document import is_document

        return is_document(path)

    def records(self, path: str, since: int) -> Iterator[tuple[int, Json]]:
        """Any message may have changed, or been taken back, so all are read."""
        from harnez.hosts.gemini.document import records_in

        return enumerate(records_in(path), start=1)

    def transcripts_beside(self, path: str) -> list[str]:
        return transcript.files_beside(path)

    def first_state(self, path: str) -> Json:
        return transcript.first_state(path)

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        return transcript.read(line, state)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        return map(Prompt, texts_in(line.get("content"))) if line.get("type") == "user" else ()

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        """A file's name holds only the start of the id. Its header has all of it."""
        if session_id[:8] not in path:
            return False
        header = first_line(path)
        if self.is_rewritten(path):
            try:
                _, header = next(self.records(path, 0))
            except (OSError, ValueError):
                return False
        return header.get("sessionId") == session_id

    def home(self) -> str:
        return os.path.join(folder_from("GEMINI_CLI_HOME", "~"), ".gemini")

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        return self.settings_path(project_root), {}

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".gemini") if project_root else self.home()
        return os.path.join(folder, "settings.json")

    def rate_rule_files(self, program: str) -> dict[str, str]:
        import json

        policy = _RATE_POLICY.format(prefix=json.dumps(f"{program} rate", ensure_ascii=False))
        return {os.path.join(self.home(), "policies", "harnez.toml"): policy}

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall:
        from harnez.hosts.gemini.shells import script_for

        call = {"tool_name": results.SHELL, "tool_input": {"command": command}}
        payload = self.probe_payload(session_id, folder) | {"hook_event_name": "BeforeTool", **call}
        return ProbeCall(payload, script_for(command), {})

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        from harnez.hosts.gemini.trust import problems

        return list(problems(self._state_folders(), settings_path, project_root))


def _call(payload: Json, name: str, given: Json) -> Observation:
    response = as_object(payload.get("tool_response"))
    error = as_object(response.get("error"))
    text = text_of(response.get("llmContent")) or error.get("message") or ""
    ending = results.of_result(name, given, text, response.get("returnDisplay"), bool(error))
    seen = results.of_request(name, given, payload.get("cwd"))
    if (command := seen.get("command")) and (owner := call_owner()):
        from harnez.hosts.intents import as_written

        seen["command"] = as_written(command, payload["session_id"], owner)
    # There is no call id. This one is the same if the user's and the project's hook both run.
    seen["ref"] = digest(str(payload))
    if ending:
        seen["ended_at"] = now()
    return {**seen, **ending}


HOST = Gemini()
