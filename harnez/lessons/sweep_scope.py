"""Choose the sessions that a sweep reads."""

from dataclasses import dataclass
from datetime import datetime

from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.hosts import HOSTS
from harnez.hosts.sessions import current_session
from harnez.lessons.corpus import Corpus
from harnez.reports.queries import full_session_id
from harnez.store.sql import Connection, scalar, select, shipped_sql

COMMAND = "harnez lessons sweep"


@dataclass(frozen=True)
class SweptSession:
    id: str
    host_ids: list[str]
    """What its hosts call it."""
    has_transcript: bool = True
    """A terminal has none, nor has an agent that reports by `harnez record`."""
    is_elsewhere: bool = False


@dataclass(frozen=True)
class Scope:
    sessions: list[SweptSession]
    since: datetime | None
    project: str | None
    """A `Corpus.project_key`."""

    @property
    def parameters(self) -> dict[str, object]:
        ids = [session.id for session in self.sessions]
        return {"sessions": ids, "since": self.since, "project": self.project}


def find_scope(
    db: Connection,
    context: ProjectContext,
    corpus: Corpus,
    chosen: str | None,
    since: datetime | None,
) -> Scope:
    project = corpus.project_key
    session_id = None if since else _one_session(db, context, chosen)
    parameters = {"session_id": session_id, "since": since, "project": project}
    rows = select(db, shipped_sql("lessons/sessions"), {**parameters, "hosts": list(HOSTS)})
    found = [SweptSession(**row) for row in rows]
    if session_id and not found:
        found = [SweptSession(session_id, [session_id])]
    if session_id and found[0].is_elsewhere:
        problem = (
            f"{quoted(session_id)} ran in another project. Sweep it there, so that its words stay "
            "out of this corpus."
        )
        raise HarnezError(Instruction(COMMAND, "--session", problem), exit_code=2)
    return Scope([session for session in found if not session.is_elsewhere], since, project)


def _one_session(db: Connection, context: ProjectContext, chosen: str | None) -> str | None:
    session = current_session(chosen)
    if chosen:
        return full_session_id(db, context.session_name(session))
    # A plain terminal is not where the agent was corrected.
    if session.agent or not session.id.startswith("terminal-"):
        return context.session_name(session)
    latest: str | None = scalar(db, shipped_sql("lessons/latest_session"), [context.project_key])
    return latest
