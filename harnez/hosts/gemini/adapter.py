"""The adapter for Gemini CLI."""

from __future__ import annotations

import os

from harnez.capture.events import digest, now
from harnez.hosts.base import Host, Report, folder_from, hook_specific_output
from harnez.hosts.gemini import results, transcript
from harnez.hosts.reading import as_object, folder_within, text_of
from harnez.hosts.wrapping import wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from harnez.capture.events import Sighting
    from harnez.hosts.base import Json
    from harnez.instruction import Instruction

_RATE_POLICY = """\
[[rule]]
toolName = "run_shell_command"
commandPrefix = {prefix}
decision = "allow"
priority = 1
"""


class Gemini(Host):
    id = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    routes = ("observe", "rewrite")

    def report(self, payload: Json) -> Report | None:
        event, session_id = payload.get("hook_event_name"), payload.get("session_id")
        if not session_id:
            return None
        if event == "SessionStart":
            return Report(payload, "start", session_id)
        name, given = payload.get("tool_name"), as_object(payload.get("tool_input"))
        if event == "BeforeTool" and name == results.SHELL:
            report = Report(payload, "before", session_id)
            report.command, report.drops_tips = given["command"], True
        elif event == "AfterTool" and name:
            report = Report(payload, "after", session_id)
            report.calls = [_call(payload, name, given)]
            report.drops_tips = bool(as_object(payload.get("tool_response")).get("error"))
        else:
            return None
        if name == results.SHELL:
            report.cwd = folder_within(report.cwd, given.get("dir_path"))
            return report
        return report if report.calls[0]["status"] == "failed" else None

    def changed_input(self, report: Report, route: str) -> Json | None:
        if route != "rewrite":
            return None
        given = report.payload["tool_input"]
        wrapped = wrap(given["command"], self.id, background=bool(given.get("is_background")))
        return {**given, "command": wrapped} if wrapped else None

    def answer(self, report: Report, context: str | None, new_input: Json | None) -> Json:
        fields = {"additionalContext": context, "tool_input": new_input}
        return hook_specific_output(report, fields)

    def history(self) -> Iterable[tuple[str, str]]:
        return [(os.path.join(self.home(), "tmp"), "*/chats/**/*.jsonl")]

    def transcripts_beside(self, path: str) -> list[str]:
        return transcript.files_beside(path)

    def first_state(self, path: str) -> Json:
        return transcript.first_state(path)

    def read(self, record: Json, state: Json) -> Iterable[Sighting]:
        return transcript.read(record, state)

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

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        from harnez.hosts.gemini.trust import problems

        return list(problems(self.home(), settings_path, project_root))


def _call(payload: Json, name: str, given: Json) -> Sighting:
    response = as_object(payload.get("tool_response"))
    error = as_object(response.get("error"))
    text = text_of(response.get("llmContent")) or error.get("message") or ""
    ending = results.of_result(name, given, text, response.get("returnDisplay"), bool(error))
    seen = results.of_request(name, given)
    # There is no call id. This one is the same if the user's and the project's hook both run.
    seen["ref"] = digest(str(payload))
    if ending:
        seen["ended_at"] = now()
    return {**seen, **ending}


HOST = Gemini()
