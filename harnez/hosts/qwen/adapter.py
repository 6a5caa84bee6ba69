"""The adapter for Qwen Code."""

from __future__ import annotations

import os

from harnez.hosts.base import HookEvent, Prompt, folder_from, hook_specific_output
from harnez.hosts.qwen import SHELL_VARIABLE, results, transcript
from harnez.hosts.reading import as_object, ended_now, folder_within, text_of, texts_in
from harnez.hosts.watched import ProbeCall, WatchedHost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from harnez.core.errors import Instruction
    from harnez.core.platform import Process
    from harnez.hosts.base import Json
    from harnez.journal.context import ProjectContext
    from harnez.journal.event import Observation


class Qwen(WatchedHost):
    id = "qwen"
    title = "Qwen Code"
    program = "qwen"
    package = "@qwen-code/qwen-code"
    min_version = "0.24.4"
    routes = ("observe", "shell")
    shell_caveat = (
        "Its own limit of 2 minutes still holds, whatever HTO= says. To leave that to harnez,\n"
        "set tools.shell.defaultTimeoutMs to 0 in its settings."
    )
    edit_tools = ("edit", "notebook_edit", "write_file")
    reads_comments = reads_bom = True
    instructions_file = "QWEN.md"
    automatic_keys = ("$version",)

    def read_hook(self, payload: Json) -> HookEvent | None:
        event_name, session_id = payload.get("hook_event_name"), payload.get("session_id")
        if not session_id:
            return None
        if event_name == "SessionStart":
            return HookEvent(payload, "start", session_id)
        if event_name == "Stop":
            return HookEvent(payload, "end", session_id)
        if event_name == "PreToolUse" and payload.get("tool_name") == results.SHELL:
            hook = HookEvent(payload, "before", session_id)
            hook.command = payload["tool_input"]["command"]
        elif event_name in ("PostToolUse", "PostToolUseFailure"):
            hook = HookEvent(payload, "after", session_id)
            hook.calls = [_call(payload)]
            # It drops what a hook says when a subagent starts.
            if payload["tool_name"] == results.SHELL and payload.get("agent_id"):
                hook.is_subagent, hook.subagent_to_brief = True, str(payload["agent_id"])
        else:
            return None
        hook.cwd = folder_within(hook.cwd, as_object(payload["tool_input"]).get("directory"))
        return hook

    def instructions_names(self, root: str) -> list[str]:
        from harnez.hosts.instructions import context_names

        settings = [self.settings_path(None), self.settings_path(root)]
        return context_names([self.instructions_file, "AGENTS.md"], settings)

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        from harnez.hosts.instructions import context_files

        return context_files(self.instructions_names(root), self.home(), folder, root)

    def without_markers(self, hook: HookEvent, context: ProjectContext) -> str | None:
        """It ignores a changed input. Its deny rules skip markers by themselves."""
        return None

    def call_id(self, hook: HookEvent) -> str | None:
        return hook.payload.get("tool_call_id")

    def own_seconds(self, hook: HookEvent) -> float | None:
        given = hook.payload["tool_input"].get("timeout")
        return given / 1000 if isinstance(given, int | float) else None

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        from harnez.hosts.qwen.shells import find_shell

        return find_shell(hook, children, asked)

    def wait_for_turn(self, hook: HookEvent) -> None:
        if hook.transcript and os.path.exists(hook.transcript):
            transcript.wait_for_answer(hook.transcript)

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        return hook_specific_output(hook, {"additionalContext": context})

    def history(self) -> Iterable[tuple[str, str]]:
        projects = os.path.join(folder_from("QWEN_RUNTIME_DIR", self.home()), "projects")
        return [(projects, "*/chats/**/*.jsonl"), (projects, "*/subagents/*/*.jsonl")]

    def transcripts_beside(self, path: str) -> list[str]:
        return transcript.files_beside(path)

    def first_state(self, path: str) -> Json:
        return transcript.first_state(path)

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        return transcript.read(line, state)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        if line.get("type") != "user" or line.get("provenance", "real_user") != "real_user":
            return ()
        return map(Prompt, texts_in(as_object(line.get("message")).get("parts")))

    def home(self) -> str:
        return folder_from("QWEN_HOME", "~/.qwen")

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".qwen") if project_root else self.home()
        return os.path.join(folder, "settings.json")

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        return self.settings_path(project_root), {}

    def rate_rules(self, program: str) -> dict[tuple[str, ...], list[str]]:
        return {("permissions", "allow"): [f"Bash({program} rate *)"]}

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall:
        call = {"tool_name": results.SHELL, "tool_input": {"command": command}}
        payload = self.probe_payload(session_id, folder) | {"hook_event_name": "PreToolUse", **call}
        return ProbeCall(payload, command, {SHELL_VARIABLE: session_id})

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        from harnez.hosts.qwen.trust import problems

        return list(problems(self.home(), project_root))


def _call(payload: Json) -> Observation:
    name, is_error = payload["tool_name"], "error" in payload
    text = text_of(
        payload.get("error") or as_object(payload.get("tool_response")).get("llmContent")
    )
    details = {"status": "cancelled"} if payload.get("is_interrupt") else {}
    ending = results.of_result(name, text, is_error, details)
    return {
        # `tool_use_id` is the hooks' own, and is in no transcript.
        "host_call_id": payload.get("tool_call_id"),
        "subagent_id": payload.get("agent_id"),
        **results.of_request(name, as_object(payload["tool_input"]), payload.get("cwd")),
        **(ended_now(payload.get("duration_ms")) if ending else {}),
        **ending,
    }


HOST = Qwen()
