"""The adapter for Codex CLI."""

from __future__ import annotations

import os
import time

from harnez.core.durations import now
from harnez.hosts.base import HookEvent, Host, Prompt, folder_from, hook_specific_output
from harnez.hosts.codex import receipts, results, transcript
from harnez.hosts.reading import last_lines, text_of, texts_in
from harnez.hosts.rewrite import unwrap, wrap
from harnez.journal.calls import SHELL_TOOL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from harnez.core.errors import Instruction
    from harnez.hosts.base import Json
    from harnez.journal.event import Event, Observation
    from harnez.journal.sessions import Session

_FLUSH_SECONDS = 0.2


class Codex(Host):
    id = "codex"
    title = "Codex"
    program = "codex"
    routes = ("observe", "rewrite")
    after_install = "Codex skips hooks until you trust them: start `codex` and open /hooks."
    edit_tools = ("apply_patch",)
    instructions_file = "AGENTS.md"
    sandboxes_by_default = True
    rewrite_sign = "updatedInput"

    def receipt(self, event: Event, session: Session) -> str | None:
        return receipts.receipt(event) if receipts.is_awaited(session) else None

    def read_hook(self, payload: Json) -> HookEvent | None:
        event_name, session_id = payload.get("hook_event_name"), payload.get("session_id")
        if session_id and event_name in ("SessionStart", "SubagentStart"):
            return HookEvent(payload, "start", session_id)
        if not session_id or payload.get("tool_name") != "Bash":
            return None
        if event_name == "PreToolUse":
            hook = HookEvent(payload, "before", session_id)
            hook.command = payload["tool_input"]["command"]
            return hook
        if event_name != "PostToolUse":
            return None
        hook, call = HookEvent(payload, "after", session_id), payload["tool_use_id"]
        output = text_of(payload.get("tool_response"))
        seen: Observation = {
            "host_call_id": call,
            "tool": SHELL_TOOL,
            "command": unwrap(payload["tool_input"]["command"]),
            "subagent_id": payload.get("agent_id"),
            "model": payload.get("model"),
            "ended_at": now(),
        }
        hook.calls = [{**seen, **_ending(hook.transcript, call, output)}]
        hook.receipts = receipts.receipts_in(output, call)
        return hook

    def changed_input(self, hook: HookEvent, route: str) -> Json | None:
        if route != "rewrite":
            return None
        wrapped = wrap(hook.command or "", self.id, call=hook.payload.get("tool_use_id"))
        return {**hook.payload["tool_input"], "command": wrapped} if wrapped else None

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        fields: Json = {"additionalContext": context}
        if new_input:
            # Codex ignores a new input without this word, and applies its rules all the same.
            fields |= {"permissionDecision": "allow", "updatedInput": new_input}
        return hook_specific_output(hook, fields)

    def history(self) -> Iterable[tuple[str, str]]:
        folders = ("sessions", "archived_sessions")
        return [(os.path.join(self.home(), name), "**/rollout-*.jsonl") for name in folders]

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

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        from harnez.hosts.codex.trust import problems

        return list(problems(os.path.join(self.home(), "config.toml"), settings_path, project_root))


def _ending(path: str | None, call: str, output: str) -> Observation:
    """The payload has no exit status, but by now the transcript has it as a rule."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while path and os.path.exists(path):
        for line in last_lines(path, f'"id":"{call}"', limit=1):
            if item := line["payload"].get("item"):
                return results.of_command(item)
        if time.monotonic() > deadline:
            is_stopped = results.looks_stopped_by_sandbox(output)
            return {"status": "failed", "error": output} if is_stopped else {}
        time.sleep(0.02)
    return {}


HOST = Codex()
