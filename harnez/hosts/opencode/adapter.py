"""The adapter for OpenCode."""

from __future__ import annotations

import os

from harnez.hosts.base import Prompt, folder_from
from harnez.hosts.opencode import calls
from harnez.hosts.reading import as_object, text_of
from harnez.hosts.shim import ShimHost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from harnez.hosts.base import HookEvent, Json
    from harnez.journal.event import Observation


class OpenCode(ShimHost):
    id = "opencode"
    title = "OpenCode"
    program = "opencode"
    package = "opencode-ai"
    min_version = "1.19.5"
    edit_tools = ("apply_patch", "edit", "write")
    rewritten_suffixes = (".db",)
    has_one_history = True
    automatic_keys = ("$schema",)
    mcp_key = "mcp"
    call_variable = "OPENCODE_CALL_ID"
    own_timeout_delay = 2.3

    def read_hook(self, payload: Json) -> HookEvent | None:
        if hook := super().read_hook(payload):
            hook.transcript = self._database()
        return hook

    def read_call(self, payload: Json) -> Observation:
        name, text = payload["tool"], text_of(payload.get("text"))
        return {
            **calls.of_request(name, as_object(payload.get("input")), payload.get("cwd")),
            **calls.of_result(name, text, bool(payload.get("is_error")), payload.get("exit")),
        }

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """It takes the files of the first name that it finds."""
        from harnez.hosts.instructions import files_named, texts_of

        found = (files_named([name], folder, root) for name in ("AGENTS.md", "CLAUDE.md"))
        return texts_of([os.path.join(self.home(), "AGENTS.md"), *next(filter(None, found), ())])

    def _database(self) -> str:
        folder = os.path.join(folder_from("XDG_DATA_HOME", "~/.local/share"), "opencode")
        return os.path.join(folder, os.environ.get("OPENCODE_DB") or "opencode.db")

    def history(self) -> Iterable[tuple[str, str]]:
        import glob

        folder, name = os.path.split(self._database())
        # A build from another channel has the channel in the name.
        return [(folder, "opencode*.db" if name == "opencode.db" else glob.escape(name))]

    def records(self, path: str, since: int) -> Iterator[tuple[int, Json]]:
        from harnez.hosts.opencode.database import changed_records

        return changed_records(path, since)

    def session_records(
        self, path: str, session_id: str | None, limit: int, *, first: bool
    ) -> list[Json]:
        from harnez.hosts.opencode.database import session_records

        return session_records(path, session_id, limit, first=first)

    def conversation(self, path: str, session_id: str) -> list[Json]:
        from harnez.hosts.opencode.database import conversation

        return conversation(path, session_id)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        if as_object(as_object(line.get("info")).get("error")).get("name") == "MessageAbortedError":
            return [Prompt("", interrupts=True)]
        # It adds text of its own to a prompt, such as the files that are named there.
        typed = (part for part in line.get("parts", ()) if not part.get("synthetic"))
        return [Prompt(text_of(part.get("text"))) for part in typed if part.get("type") == "text"]

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        from harnez.hosts.opencode.database import has_session

        try:
            return has_session(path, session_id)
        except (OSError, ValueError):
            return False

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        return calls.read(line)

    def home(self) -> str:
        return os.path.join(folder_from("XDG_CONFIG_HOME", "~/.config"), "opencode")

    def own_programs(self) -> list[str]:
        return [os.path.expanduser("~/.opencode/bin/opencode")]

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".opencode") if project_root else self.home()
        return os.path.join(folder, "plugins", "harnez.js")

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        path = os.path.join(project_root or self.home(), "opencode.json")
        return f"{path}c" if os.path.exists(f"{path}c") else path, {"type": "local"}

    def mcp_command(self, words: list[str]) -> Json:
        return {"command": words}


HOST = OpenCode()
