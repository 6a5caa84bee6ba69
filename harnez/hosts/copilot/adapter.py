"""The adapter for GitHub Copilot CLI."""

from __future__ import annotations

import os

from harnez.capture.events import digest, now
from harnez.capture.session import announced_session
from harnez.hosts.base import Host, Report, folder_from
from harnez.hosts.copilot import results, transcript
from harnez.hosts.reading import as_object, text_of
from harnez.hosts.wrapping import wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from harnez.capture.events import Sighting
    from harnez.hosts.base import Json, Moment
    from harnez.instruction import Instruction

_TRANSCRIPT = "events.jsonl"


class Copilot(Host):
    id = "copilot"
    title = "Copilot CLI"
    program = "copilot"
    routes = ("observe", "rewrite")
    # Its rules cannot tell `harnez rate` from `harnez exec`, and a hook's approval overrules them.
    after_install = (
        "Copilot cannot allow `harnez rate` alone, so --allow-rate adds nothing. For ratings with\n"
        "no prompt, install with --mcp and run: copilot --allow-tool 'harnez(harnez_rate)'"
    )

    def report(self, payload: Json) -> Report | None:
        if not payload.get("sessionId"):
            return None
        # A payload does not name its event.
        name, given = payload.get("toolName"), as_object(payload.get("toolArgs"))
        if not name:
            return self._report(payload, "start") if "source" in payload else None
        if "toolResult" in payload or "error" in payload:
            report = self._report(payload, "after")
            report.calls = _calls(report, name, given)
            return report if report.calls else None
        if name != results.SHELL:
            return None
        report = self._report(payload, "before")
        report.command = given["command"]
        return report

    def _report(self, payload: Json, moment: Moment) -> Report:
        session_id = payload.get("parentAgentId") or payload["sessionId"]
        if "parentAgentId" in payload and not os.path.exists(self._transcript(session_id)):
            session_id = announced_session(self.id) or session_id  # A subagent's subagent.
        report = Report(payload, moment, session_id)
        report.transcript = self._transcript(session_id)
        return report

    def _transcript(self, session_id: str) -> str:
        return os.path.join(self.home(), "session-state", session_id, _TRANSCRIPT)

    def changed_input(self, report: Report, route: str) -> Json | None:
        if route != "rewrite":
            return None
        given = as_object(report.payload["toolArgs"])
        wait = given.get("initial_wait")
        wrapped = wrap(
            given["command"],
            self.id,
            timeout=wait if isinstance(wait, int | float) and wait > 0 else None,
            background=given.get("mode") == "async",
        )
        # Copilot starts a plain command such that Python loses its virtual environment.
        return {**given, "command": f"exec {wrapped}"} if wrapped else None

    def answer(self, report: Report, context: str | None, new_input: Json | None) -> Json:
        fields = {"additionalContext": context, "modifiedArgs": new_input}
        return {name: value for name, value in fields.items() if value}

    def history(self) -> Iterable[tuple[str, str]]:
        return [(os.path.join(self.home(), "session-state"), f"*/{_TRANSCRIPT}")]

    def first_state(self, path: str) -> Json:
        """A session is named by its folder, since a copy of one may open with the original's id."""
        top, session_id = os.path.split(os.path.dirname(os.path.abspath(path)))
        return {"session": session_id} if os.path.basename(top) == "session-state" else {}

    def read(self, record: Json, state: Json) -> Iterable[Sighting]:
        return transcript.read(record, state)

    def home(self) -> str:
        return folder_from("COPILOT_HOME", "~/.copilot")

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        users = os.path.join(self.home(), "mcp-config.json")
        path = os.path.join(project_root, ".github", "mcp.json") if project_root else users
        return path, {"type": "local", "tools": ["*"]}

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".github") if project_root else self.home()
        return os.path.join(folder, "hooks", "harnez.json")

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        from harnez.hosts.copilot.trust import problems

        return list(problems(self.home(), settings_path, project_root))


def _calls(report: Report, name: str, given: Json) -> list[Sighting]:
    payload = report.payload
    text = text_of(as_object(payload.get("toolResult")).get("textResultForLlm"))
    seen = results.of_request(name, given)
    # There is no call id. This one is the same if the user's and the project's hook both run.
    seen["ref"] = digest(str(payload))
    seen["subagent_id"] = payload.get("agentId")
    if "error" in payload:
        ending = results.of_error(name, text_of(payload["error"]))
    else:
        ending = results.of_command(text) if name in (results.SHELL, "read_bash") else {}
        if name != results.SHELL:
            start = ending and transcript.call_in_shell(report.transcript, str(given["shellId"]))
            if not start:
                return []
            seen = start
    if ending:
        seen["ended_at"] = now()
    return [{**seen, **ending}]


HOST = Copilot()
