"""The adapter for Claude Code."""

from __future__ import annotations

import os

from harnez import places
from harnez.capture.events import now
from harnez.files import read_text
from harnez.hosts import launch
from harnez.hosts.base import Host, Report, folder_from, hook_specific_output
from harnez.hosts.claude_code import before, intents, results, transcript
from harnez.hosts.claude_code.directive import split_directive
from harnez.hosts.claude_code.script import snippet
from harnez.hosts.reading import text_of
from harnez.hosts.wrapping import unwrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from harnez.capture.events import Sighting
    from harnez.hosts.base import Json


class ClaudeCode(Host):
    id = "claude-code"
    title = "Claude Code"
    program = "claude"
    routes = ("shell", "observe", "rewrite")

    def report(self, payload: Json) -> Report | None:
        event, session_id = payload.get("hook_event_name"), payload.get("session_id")
        # Copilot and Cursor run Claude Code's hooks too, with payloads of their own.
        is_native = "transcript_path" in payload or "tool_use_id" in payload
        if not session_id or not is_native or "cursor_version" in payload:
            return None
        if event == "SessionStart":
            return Report(payload, "start", session_id)
        if event == "PreToolUse" and payload.get("tool_name") in ("Bash", "Monitor"):
            report = Report(payload, "before", session_id)
            report.command = payload["tool_input"].get("command")
            return report if report.command is not None else None
        report = Report(payload, "after", session_id)
        if event == "PostToolUse":
            report.calls = [_call(payload, payload, results.success(payload.get("tool_response")))]
        elif event == "PostToolUseFailure":
            ending = results.failure(str(payload.get("error", "")))
            if payload.get("is_interrupt"):
                ending["status"] = "cancelled"
            report.calls = [_call(payload, payload, ending)]
        elif event == "PostToolBatch":
            # A call that fails validation, such as an Edit that finds no match, fires nothing else.
            for call in payload["tool_calls"]:
                text = text_of(call.get("tool_response"))
                if text.startswith("<tool_use_error>"):
                    report.calls.append(_call(payload, call, results.failure(text)))
        return report if report.calls else None

    def start_session(self, report: Report, route: str) -> None:
        env_file = os.environ.get("CLAUDE_ENV_FILE")
        if route != "shell" or not env_file:
            return
        lines = read_text(places.shipped("hooks", "claude-code", "enter.sh")).splitlines()
        body = " ".join(line.strip() for line in lines if not line.startswith("#"))
        body = body.replace("@IS_INSTALLED@", launch.IS_INSTALLED)
        line = snippet(body.replace("@HARNEZ@", launch.ISOLATED))
        with open(env_file, "a+", encoding="utf-8", errors="surrogateescape") as file:
            file.seek(0)
            present = file.read()
            if line not in present:
                file.write(line if present[-1:] in ("", "\n") else f"\n{line}")

    def changed_input(self, report: Report, route: str) -> Json | None:
        if route == "observe":
            return None
        top = os.environ.get("CLAUDE_PROJECT_DIR") or report.cwd or "."
        local = os.path.join(top, ".claude", "settings.local.json")
        files = [self.settings_path(None), self.settings_path(top), local]
        return before.changed_input(report, route, files)

    def let_calls_pass(self, report: Report, count: int, seconds: float) -> None:
        if not intents.any_waiting(report.session_id):
            super().let_calls_pass(report, count, seconds)

    def same_turn(self, report: Report, call: Sighting) -> list[str] | None:
        if batch := report.payload.get("tool_calls"):
            alike = [other["tool_use_id"] for other in batch if other["tool_name"] == call["tool"]]
            return [other for other in alike if other != call["host_call_id"]]
        path = report.transcript or ""
        if subagent := call.get("subagent_id"):
            path = f"{path.removesuffix('.jsonl')}/subagents/agent-{subagent}.jsonl"
        return transcript.same_turn(path, call["host_call_id"] or "")

    def answer(self, report: Report, context: str | None, new_input: Json | None) -> Json:
        fields = {"additionalContext": context, "updatedInput": new_input}
        return hook_specific_output(report, fields)

    def history(self) -> Iterable[tuple[str, str]]:
        return [(os.path.join(self.home(), "projects"), "**/*.jsonl")]

    def transcripts_beside(self, path: str) -> list[str]:
        below = os.walk(os.path.join(path.removesuffix(".jsonl"), "subagents"))
        return [
            os.path.join(top, n) for top, _, names in below for n in names if n[-6:] == ".jsonl"
        ]

    def read(self, record: Json, state: Json) -> Iterable[Sighting]:
        return transcript.read(record, state)

    def home(self) -> str:
        return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        users = os.path.join(folder_from("CLAUDE_CONFIG_DIR", "~"), ".claude.json")
        return os.path.join(project_root, ".mcp.json") if project_root else users, {"type": "stdio"}

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".claude") if project_root else self.home()
        return os.path.join(folder, "settings.json")

    def rate_rules(self, program: str) -> dict[tuple[str, ...], list[str]]:
        return {("permissions", "allow"): [f"Bash({program} rate:*)"]}


def _call(payload: Json, call: Json, ending: Sighting) -> Sighting:
    ended_at, duration_ms = now(), call.get("duration_ms")
    duration_ms = round(duration_ms) if isinstance(duration_ms, int | float) else None
    seen: Sighting = {
        "host_call_id": call.get("tool_use_id"),
        "tool": call["tool_name"],
        "subagent_id": payload.get("agent_id"),
        "model": payload.get("model"),
        "started_at": ended_at - 1000 * (duration_ms or 0),
    }
    if ending:
        seen["ended_at"], seen["duration_ms"] = ended_at, duration_ms
    command = call["tool_input"].get("command") if call["tool_name"] == "Bash" else None
    if isinstance(command, str):
        seen["command"] = unwrap(split_directive(command)[1])
    return {**seen, **ending}


HOST = ClaudeCode()
