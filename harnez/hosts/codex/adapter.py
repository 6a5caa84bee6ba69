"""The adapter for Codex CLI."""

from __future__ import annotations

import os

from harnez.hosts.base import (
    HookEvent,
    Prompt,
    folder_from,
    hook_specific_output,
    start_that_keeps_context,
)
from harnez.hosts.codex import after_call, receipts, transcript
from harnez.hosts.reading import SHAPE_ERRORS, as_object, first_line, texts_in
from harnez.hosts.watched import ProbeCall, WatchedHost
from harnez.journal.session_registry import is_registered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from harnez.core.errors import Instruction
    from harnez.core.platform import Process
    from harnez.hosts.base import Json
    from harnez.journal.event import Event, Observation
    from harnez.journal.sessions import Session

_LATE = "harnez: Codex reports exit codes late, so this is about the command before the last."
_MAX_INSTRUCTIONS_BYTES = 32 << 10


class Codex(WatchedHost):
    id = "codex"
    title = "Codex"
    program = "codex"
    package = "@openai/codex"
    min_version = "0.142.0"
    min_version_for_shell = "0.163.0"
    routes = ("observe", "shell")
    call_variable = "CODEX_TOOL_CALL_ID"
    after_install = "Codex skips hooks until you trust them: start `codex` and open /hooks."
    version = 2
    edit_tools = ("apply_patch",)
    instructions_file = "AGENTS.md"
    sandboxes_by_default = True
    rewrite_sign = "updatedInput"

    def shell_session(self) -> str | None:
        """Earlier versions name only the thread, which in a subagent is not the session."""
        session, thread = os.environ.get("CODEX_SESSION_ID"), super().shell_session()
        return session or (self._session_of(thread) if thread else None)

    def session_of_request(self, meta: Json) -> str | None:
        """One process serves many chats."""
        thread = meta.get("threadId")
        return self._session_of(thread) if thread and isinstance(thread, str) else None

    def _session_of(self, thread: str) -> str:
        if is_registered(self.id, thread):
            return thread
        import glob

        top = os.path.join(self.home(), "sessions")
        for name in glob.iglob(f"*/*/*/rollout-*-{glob.escape(thread)}.jsonl", root_dir=top):
            try:
                header = first_line(os.path.join(top, name))
                return str(transcript.read_header(header["payload"])["session"])
            except SHAPE_ERRORS:
                continue
        return thread

    def receipt(self, event: Event, session: Session) -> str | None:
        return receipts.receipt(event) if receipts.is_awaited(session) else None

    def read_hook(self, payload: Json) -> HookEvent | None:
        event_name, session_id = payload.get("hook_event_name"), payload.get("session_id")
        if session_id and event_name in ("SessionStart", "SubagentStart"):
            hook = start_that_keeps_context(payload, session_id)
            if hook.is_subagent and _is_fork(hook.transcript):
                hook.earlier_context = "forked"
            return hook
        if session_id and event_name == "Stop":
            return HookEvent(payload, "end", session_id)
        if not session_id or payload.get("tool_name") != "Bash":
            return None
        if event_name == "PreToolUse":
            hook = HookEvent(payload, "before", session_id)
            hook.command = payload["tool_input"]["command"]
            return hook
        return after_call.read_payload(payload) if event_name == "PostToolUse" else None

    def disable_notice(self, is_disabled: bool) -> str | None:
        from harnez.hosts.codex.shared_server import disable_notice

        return disable_notice(is_disabled)

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """It takes one file from each folder, and cuts what is past its limit."""
        from harnez.hosts.instructions import files_named, folders_down_to, texts_of

        def chosen(top: str) -> list[str]:
            return texts_of(files_named(("AGENTS.override.md", "AGENTS.md"), top, top))[:1]

        texts = [text for top in folders_down_to(folder, root) for text in chosen(top)]
        within_limit = "\n".join(texts).encode()[:_MAX_INSTRUCTIONS_BYTES]
        return [*chosen(os.path.realpath(self.home())), within_limit.decode(errors="ignore")]

    def call_id(self, hook: HookEvent) -> str | None:
        return hook.payload.get("tool_use_id")

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        from harnez.hosts.shells import inside_sandbox

        first = super().shell_of(hook, children, asked)
        return first and inside_sandbox(first, ("codex-linux-sandbox", "bwrap"))

    def same_turn(self, hook: HookEvent, call: Observation) -> list[str] | None:
        """The last command may have failed too, so a late tip must name its call."""
        return [hook.payload["tool_use_id"]] if _is_late(hook) else None

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        if context and _is_late(hook):
            context = f"{_LATE}\n{context}"
        fields: Json = {"additionalContext": context}
        if new_input:
            # Codex ignores a new input without this word, and applies its rules all the same.
            fields |= {"permissionDecision": "allow", "updatedInput": new_input}
        return hook_specific_output(hook, fields)

    def history(self) -> Iterable[tuple[str, str]]:
        folders = ("sessions", "archived_sessions")
        return [(os.path.join(self.home(), name), "**/rollout-*") for name in folders]

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        return transcript.read(line, state)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        match line.get("payload"):
            case (
                {"item": {"type": "UserMessage", "content": content}}
                | {"type": "user_message", "message": content}  # Older versions.
            ):
                return map(Prompt, texts_in(content))
        return ()

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        return super().is_transcript_of(session_id, path.removesuffix(".zst"))

    def home(self) -> str:
        return folder_from("CODEX_HOME", "~/.codex")

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        # A server gets only the variables that are named here.
        ours = ["HARNEZ_HOME", "HARNEZ_DISABLE", "HARNEZ_SESSION"]
        path = os.path.join(os.path.dirname(self.settings_path(project_root)), "config.toml")
        return path, {"env_vars": [*ours, "XDG_CONFIG_HOME", "XDG_DATA_HOME"]}

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".codex") if project_root else self.home()
        return os.path.join(folder, "hooks.json")

    def rate_rule_files(self, program: str) -> dict[str, str]:
        import json
        import shlex

        words = shlex.split(program)
        # An allowed command leaves the sandbox, and `python -m` would load the project's code.
        if len(words) > 1:
            return {}
        rule = f'prefix_rule(pattern={json.dumps([*words, "rate"])}, decision="allow")\n'
        return {os.path.join(self.home(), "rules", "harnez.rules"): rule}

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall:
        payload = self.probe_payload(session_id, folder) | {
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": "probe",
        }
        return ProbeCall(payload, command, {self.call_variable: "probe"})

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        from harnez.hosts.codex.trust import problems

        return list(problems(os.path.join(self.home(), "config.toml"), settings_path, project_root))


def _is_fork(transcript: str | None) -> bool:
    return bool(as_object(first_line(transcript or "").get("payload")).get("forked_from_id"))


def _is_late(hook: HookEvent) -> bool:
    return isinstance(hook, after_call.AfterCall) and hook.is_late


HOST = Codex()
