"""A working folder's project and settings. Every event starts here, and is redacted by it."""

from __future__ import annotations

import os

from harnez.config.cached import Settings
from harnez.core.durations import now
from harnez.core.hashing import random_id
from harnez.core.project import find_project, working_folder
from harnez.core.tickets import branch_ticket, resolve_ticket
from harnez.redact import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.journal.event import Event, Kind, Source
    from harnez.journal.sessions import Session

MAX_COMMAND_CHARS = 16_000
MAX_ERROR_CHARS = 4_000
MAX_SUMMARY_CHARS = 2_000
MAX_NAME_CHARS = 300
CUT = "\n[…]\n"
"""Stands where the middle of a long text was left out."""
# Text is redacted before it is cut, so that no cut leaves half a secret unrecognised.
_REDACTION_MARGIN = 16_000


class ProjectContext:
    """A working folder, with its project and the settings in force there."""

    def __init__(self, cwd: str | None = None) -> None:
        self.cwd = cwd or working_folder()
        self.project = find_project(self.cwd)
        self.settings = Settings(self.project)
        enabled = self.settings["rating.enabled"]
        self.tracked: bool = bool(self.project.issues_dir) if enabled is None else enabled
        self.is_recorded: bool = self.settings["privacy.record"] and not self._is_excluded()
        self._redacted_cwd: str | None = None
        self._names: dict[str, str] = {}
        self._branches: dict[str, str | None] = {}

    def _is_excluded(self) -> bool:
        patterns = self.settings["privacy.exclude_projects"]
        if not patterns:
            return False
        from fnmatch import fnmatchcase

        project = self.project
        names = (project.name, project.id, f"{project.home}/", f"{self.cwd}/")
        wanted = [os.path.expanduser(pattern).rstrip("/") for pattern in patterns]
        return any(fnmatchcase(n, p) or fnmatchcase(n, f"{p}/*") for n in names for p in wanted)

    def redact(self, text: str, limit: int) -> str:
        """Redact `text` and cut it to about `limit` characters, keeping its start and end."""
        patterns = self.settings.patterns
        head, tail = limit // 3, limit - limit // 3
        if len(text) > limit + 2 * _REDACTION_MARGIN:
            first = redact(text[: head + _REDACTION_MARGIN], patterns)
            last = redact(text[-tail - _REDACTION_MARGIN :], patterns)
            return first[:head] + CUT + last[-tail:]
        text = redact(text, patterns)
        return text if len(text) <= limit else text[:head] + CUT + text[-tail:]

    def redact_error(self, text: str) -> str | None:
        """Errors quote their commands, so they are not kept where commands are not."""
        if not self.settings["privacy.store_commands"]:
            return None
        return self.redact(text.strip(), MAX_ERROR_CHARS) or None

    def redact_name(self, name: str) -> str:
        """As `redact`, for short texts that come up again and again."""
        if name not in self._names:
            self._names[name] = self.redact(name, MAX_NAME_CHARS)
        return self._names[name]

    def branch_ticket(self, branch: str) -> str | None:
        if branch not in self._branches:
            ticket = branch_ticket(branch, self.project)
            self._branches[branch] = ticket and self.redact_name(ticket)
        return self._branches[branch]

    def ticket(self, text: str) -> str:
        """Return a ticket's full name, or what was written when there is no such ticket."""
        return self.redact(resolve_ticket(text, self.project) or text.strip(), MAX_NAME_CHARS)

    def new_event(self, kind: Kind, session: Session, source: Source) -> Event:
        """Start an event of this folder, with a new id and the present time."""
        if self._redacted_cwd is None:
            self._redacted_cwd = self.redact(self.cwd, MAX_ERROR_CHARS)
        return {
            "id": random_id(),
            "kind": kind,
            "ts": now(),
            "session_id": session.id[:MAX_NAME_CHARS],
            "host_session": session.own if session.own != session.id else None,
            "agent": session.agent,
            "source": source,
            "cwd": self._redacted_cwd,
            "project": self.redact_name(self.project.name),
            "project_id": self.project.id,
            "tracked": self.tracked,
        }
