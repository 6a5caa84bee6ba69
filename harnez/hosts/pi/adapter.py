"""The adapter for Pi."""

from __future__ import annotations

import os

from harnez.hosts.base import Prompt, folder_from
from harnez.hosts.pi import transcript
from harnez.hosts.reading import as_object, text_of, texts_in
from harnez.hosts.shim import ShimHost
from harnez.hosts.watched import ProbeCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from harnez.core.errors import Instruction
    from harnez.core.platform import Process
    from harnez.hosts.base import HookEvent, Json
    from harnez.journal.event import Observation

_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")


class Pi(ShimHost):
    id = "pi"
    title = "Pi"
    program = "pi"
    package = "@earendil-works/pi-coding-agent"
    min_version = "1.10.0"
    edit_tools = ("edit", "write")

    def read_call(self, payload: Json) -> Observation:
        name, text = payload["tool"], text_of(payload.get("text"))
        return {
            **transcript.of_request(name, as_object(payload.get("input")), payload.get("cwd")),
            **transcript.of_result(name, text, bool(payload.get("is_error"))),
        }

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        """The extension has seen it start."""
        return next((each for each in children if each.pid == hook.payload.get("shell_pid")), None)

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """It takes one file from each folder, also from those above the project."""
        from harnez.hosts.instructions import files_named, folders_down_to, texts_of

        tops = [os.path.realpath(self.home()), *folders_down_to(folder, os.sep)]
        return texts_of(path for top in tops for path in files_named(_INSTRUCTIONS, top, top)[:1])

    def history(self) -> Iterable[tuple[str, str]]:
        usual = os.path.join(self.home(), "sessions")
        return [(folder_from("PI_CODING_AGENT_SESSION_DIR", usual), "**/*.jsonl")]

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        return transcript.read(line, state)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        message = as_object(line.get("message"))
        if message.get("stopReason") == "aborted":
            return [Prompt("", interrupts=True)]
        return (
            map(Prompt, texts_in(message.get("content"))) if message.get("role") == "user" else ()
        )

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        return path.endswith(f"_{session_id}.jsonl")

    def home(self) -> str:
        return folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent")

    def _folder(self, project_root: str | None) -> str:
        return os.path.join(project_root, ".pi") if project_root else self.home()

    def settings_path(self, project_root: str | None) -> str:
        return os.path.join(self._folder(project_root), "extensions", "harnez.js")

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        return os.path.join(self._folder(project_root), "mcp.json"), {}

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall:
        call = {"moment": "limit", "call_id": "probe", "input": {"command": command}}
        return ProbeCall(self.probe_payload(session_id, folder) | call, command, {})

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        from harnez.hosts.pi.trust import problems

        return list(problems(self.home(), project_root)) if project_root else []


HOST = Pi()
