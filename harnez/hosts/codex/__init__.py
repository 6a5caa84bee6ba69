"""Codex CLI."""

from __future__ import annotations

import os

from harnez.hosts.base import Host, Json
from harnez.journal.session_registry import is_registered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.calls.event import Event
    from harnez.calls.sessions import Session


class Codex(Host):
    id = "codex"
    title = "Codex"
    program = "codex"
    default_home = "~/.codex"
    home_variable = "CODEX_HOME"
    project_folder = ".codex"
    settings_file = "hooks.json"
    routes = ("observe", "shell")
    edit_tools = ("apply_patch",)
    sandboxes_by_default = True

    def shell_session(self) -> str | None:
        """Return the session's id. Earlier versions give only the thread, such as a subagent's."""
        session, thread = os.environ.get("CODEX_SESSION_ID"), super().shell_session()
        return session or (self._session_of(thread) if thread else None)

    def session_of_request(self, meta: Json) -> str | None:
        """Return the session of the request's thread, since one process serves many chats."""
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

        return receipts.receipt(event, session)


HOST = Codex()
