"""Codex CLI."""

from __future__ import annotations

import os

from harnez.hosts.base import Host, folder_from
from harnez.journal.session_registry import is_registered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.calls.event import Event
    from harnez.calls.sessions import Session
    from harnez.hosts.base import Json


class Codex(Host):
    id = "codex"
    title = "Codex"
    program = "codex"
    routes = ("observe", "shell")
    edit_tools = ("apply_patch",)
    sandboxes_by_default = True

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

        from harnez.hosts.codex import transcript
        from harnez.hosts.reading import SHAPE_ERRORS, first_line

        top = os.path.join(self.home(), "sessions")
        for name in glob.iglob(f"*/*/*/rollout-*-{glob.escape(thread)}.jsonl", root_dir=top):
            try:
                header = first_line(os.path.join(top, name))
                return str(transcript.read_header(header["payload"])["session"])
            except SHAPE_ERRORS:
                continue
        return thread

    def receipt(self, event: Event, session: Session) -> str | None:
        from harnez.hosts.codex import receipts

        return receipts.receipt(event) if receipts.is_awaited(session) else None

    def home(self) -> str:
        return folder_from("CODEX_HOME", "~/.codex")

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".codex") if project_root else self.home()
        return os.path.join(folder, "hooks.json")


HOST = Codex()
