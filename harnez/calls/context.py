"""A working folder's project and settings. Every event starts here, and is redacted by it."""

from __future__ import annotations

import os

from harnez.calls.digest import digest, store_key
from harnez.calls.event import Event
from harnez.config.cached import Settings
from harnez.core.durations import now
from harnez.core.hashing import random_id
from harnez.core.project import find_project, is_known_folder, remote_of, working_folder
from harnez.core.tickets import branch_ticket, typed_ticket
from harnez.redact import fingerprints, redact, secret_values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from harnez.calls.event import Kind, Source
    from harnez.calls.sessions import Session

MAX_COMMAND_CHARS = 16_000
MAX_ERROR_CHARS = 4_000
MAX_SUMMARY_CHARS = 2_000
MAX_NAME_CHARS = 300
CUT = "\n[…]\n"
"""Stands where the middle of a long text was left out."""
HIDDEN_FOLDER = "/[not recorded]"
"""Stands for each part of the path of a folder that is not recorded."""
# Text is redacted before it is cut, so that no cut leaves half a secret unrecognised.
_REDACTION_MARGIN = 16_000
_PASSING_KEY = os.urandom(32)


class ProjectContext:
    """A working folder, with its project and the settings in force there."""

    def __init__(self, cwd: str | None = os.curdir, remote_url: str | None = None) -> None:
        """Find the project and settings of `cwd`, which is None where a source names no folder.

        `remote_url` is from a transcript, and counts where the folder is in no repository.
        """
        self.cwd = cwd if cwd and cwd != os.curdir else working_folder()
        self.project = find_project(self.cwd)
        self.settings = Settings(self.project)
        if not (cwd and is_known_folder(self.cwd)) and self.settings["privacy.exclude_projects"]:
            self.settings.withhold_text()  # It may be an excluded one.
        enabled = self.settings["rating.enabled"]
        self.tracked: bool = bool(self.project.issues_dir) if enabled is None else enabled
        self.remote = remote_of(remote_url) if remote_url and not self.project.git_dir else None
        is_on = self.settings["privacy.record"]
        self.is_recorded: bool = is_on and not self._is_excluded(self.remote)
        self._redacted_cwd: str | None = None
        self._checkout: str | None = None
        self._key = b""
        self._names: dict[str, str] = {}
        self._branches: dict[str, str | None] = {"HEAD": None}

    def _is_excluded(self, remote: str | None) -> bool:
        if self.cwd.startswith(HIDDEN_FOLDER):
            return True
        if not self.settings["privacy.exclude_projects"]:
            return False
        from harnez.calls.exclusion import is_excluded

        return is_excluded(self.cwd, self.project, remote, self.settings)

    @property
    def project_key(self) -> str:
        """Return the project's id in the store, or its name in lower case if the user maps it so.

        The store learns of a new remote when it catches up, so ask after that for a query.
        """
        from harnez.core.known_projects import stored_id

        chosen = ""
        if self.settings["projects.folders"]:
            from harnez.core.folder_patterns import mapped_project

            chosen = mapped_project(self.cwd, self.settings["projects.folders"]) or ""
        if os.path.isabs(folder := os.path.expanduser(chosen)):
            return stored_id(find_project(folder))
        return chosen.lower() or stored_id(self.project)

    def is_in_project(self, project_id: str, name: str) -> bool:
        return self.project_key in (project_id, name.lower())

    def redact(
        self, text: str, limit: int, values: Sequence[str] = (), *, is_name: bool = False
    ) -> str:
        """Redact `text` and cut it to about `limit` characters, keeping its start and end.

        `values` come from `values_in`, and are redacted too.
        """
        how = (self.settings.patterns, values, _value_key() if values else b"", is_name)
        head, tail = limit // 3, limit - limit // 3
        ends = [redact(end, *how) for end in _ends(text, limit)]
        if len(ends) == 1 and len(ends[0]) <= limit:
            return ends[0]
        return ends[0][:head] + CUT + ends[-1][-tail:]

    def digest(self, text: str) -> str | None:
        """Return a text's keyed hash, or None if the store has no key."""
        self._key = self._key or store_key()
        return digest(text, self._key) or None

    def values_in(self, command: str) -> list[str]:
        """Return the fingerprints of a command's secrets, which are safe to store."""
        ends = _ends(command, MAX_COMMAND_CHARS)
        values = [value for end in ends for value in secret_values(end, self.settings.patterns)]
        return fingerprints(values, _value_key()) if values else []

    def redact_error(self, text: str, values: Sequence[str] = ()) -> str | None:
        """Redact an error. Errors quote their commands, so none is kept where commands are not."""
        if not self.settings["privacy.store_commands"]:
            return None
        return self.redact(text.strip(), MAX_ERROR_CHARS, values) or None

    def session_name(self, session: Session) -> str:
        """Return the id under which a session is stored. One that a person chose is redacted."""
        name = session.id[:MAX_NAME_CHARS]
        if session.id == session.own:
            return name
        return redacted_session(name, self.redact_name(name))

    def redact_name(self, name: str) -> str:
        """Redact a name or an id. Those come up again and again, and may look random."""
        if name not in self._names:
            self._names[name] = self.redact(name, MAX_NAME_CHARS, is_name=True)
        return self._names[name]

    def branch_ticket(self, branch: str) -> str | None:
        """Return a branch's ticket, "" if it names none, or None for a detached HEAD."""
        if branch not in self._branches:
            ticket = branch_ticket(branch, self.project, self.settings["tickets.pattern"])
            self._branches[branch] = self.redact_name(ticket) if ticket else ""
        return self._branches[branch]

    def known_ticket(self, text: str) -> str | None:
        return typed_ticket(text, self.project, self.settings["tickets.pattern"])

    def ticket(self, text: str) -> str:
        """Return a ticket's full name, or what was written when there is no such ticket."""
        return self.redact_name(self.known_ticket(text) or text.strip())

    def new_event(self, kind: Kind, session: Session, source: Source) -> Event:
        """Start an event of this folder, with a new id and the present time.

        A transcript's line gives both, so that it makes the same event whenever it is read.
        """
        if self._redacted_cwd is None:
            self._redacted_cwd = self.redact(self.cwd, MAX_ERROR_CHARS, is_name=True)
            self._checkout = self.project.checkout
        is_live = source != "transcript"
        fields = {
            "id": random_id() if is_live else "",
            "kind": kind,
            "ts": now() if is_live else 0,
            "session_id": self.session_name(session),
            "host_session": session.own if session.own != session.id else None,
            "agent": session.agent,
            "source": source,
            "cwd": self._redacted_cwd,
            "project": self.redact_name(self.project.name),
            "project_id": self.project.id,
            "checkout": self._checkout,
            "tracked": self.tracked,
        }
        return Event(fields)


def _ends(text: str, limit: int) -> list[str]:
    """Return the text, or its start and end if the rest would be cut anyway."""
    reach = limit + _REDACTION_MARGIN
    return [text] if len(text) < 2 * reach else [text[:reach], text[-reach:]]


def redacted_session(name: str, redacted: str) -> str:
    """Return a session's redacted name, with a hash that keeps apart those that now look alike."""
    return name if redacted == name else f"{redacted}-{digest(name)[:8]}"


def _value_key() -> bytes:
    return store_key() or _PASSING_KEY
