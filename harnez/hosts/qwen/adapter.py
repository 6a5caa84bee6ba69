"""The adapter for Qwen Code."""

from __future__ import annotations

import os

from harnez.hosts.base import HookEvent, Host, Prompt, folder_from, hook_specific_output
from harnez.hosts.qwen import results, transcript
from harnez.hosts.reading import as_object, ended_now, folder_within, text_of, texts_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from harnez.core.errors import Instruction
    from harnez.hosts.base import Json
    from harnez.journal.event import Observation


class Qwen(Host):
    id = "qwen"
    title = "Qwen Code"
    program = "qwen"
    package = "@qwen-code/qwen-code"
    min_version = "0.24.4"
    routes = ("observe",)
    edit_tools = ("edit", "notebook_edit", "write_file")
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
        if event_name not in ("PostToolUse", "PostToolUseFailure"):
            return None
        hook = HookEvent(payload, "after", session_id)
        hook.calls = [_call(payload)]
        hook.cwd = folder_within(hook.cwd, as_object(payload["tool_input"]).get("directory"))
        return hook

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        from harnez.hosts.instructions import context_files

        settings = [self.settings_path(None), self.settings_path(root)]
        return context_files(
            [self.instructions_file, "AGENTS.md"], settings, self.home(), folder, root
        )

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
