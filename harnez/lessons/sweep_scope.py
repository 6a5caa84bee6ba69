"""Choose the sessions that a sweep reads."""

from dataclasses import dataclass
from datetime import datetime

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.hosts.sessions import current_session
from harnez.lessons.corpus import Corpus
from harnez.store.sql import Connection, scalar, select, shipped_sql

COMMAND = "harnez lessons sweep"


@dataclass(frozen=True)
class SweptSession:
    id: str
    host_ids: list[str]
    """What its hosts call it."""
    is_terminal: bool = False
    is_elsewhere: bool = False


@dataclass(frozen=True)
class Scope:
    sessions: list[SweptSession]
    since: datetime | None
    project_id: str | None
    """None for a shared corpus, which takes lessons from every project."""

    @property
    def parameters(self) -> dict[str, object]:
        ids = [session.id for session in self.sessions]
        return {"sessions": ids, "since": self.since, "project_id": self.project_id}


def find_scope(db: Connection, corpus: Corpus, chosen: str | None, since: datetime | None) -> Scope:
    project_id = None if corpus.is_shared else corpus.project.id
    session_id = None if since else _one_session(db, corpus, chosen)
    parameters = {"session_id": session_id, "since": since, "project_id": project_id}
    found = [SweptSession(**row) for row in select(db, shipped_sql("lessons/sessions"), parameters)]
    if session_id and not found:
        found = [SweptSession(session_id, [session_id])]
    if session_id and found[0].is_elsewhere:
        problem = (
            f"{quoted(session_id)} ran in another project. Sweep it there, so that its words stay "
            "out of this corpus."
        )
        raise HarnezError(Instruction(COMMAND, "--session", problem), exit_code=2)
    return Scope([session for session in found if not session.is_elsewhere], since, project_id)


def _one_session(db: Connection, corpus: Corpus, chosen: str | None) -> str | None:
    session = current_session(chosen)
    # A plain terminal is not where the agent was corrected.
    if chosen or session.agent or not session.id.startswith("terminal-"):
        return session.id
    latest: str | None = scalar(db, shipped_sql("lessons/latest_session"), [corpus.project.id])
    return latest
