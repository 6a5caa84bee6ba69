"""What the store knows of a failure, in the words of a case and of a rule."""

from dataclasses import dataclass
from datetime import datetime

from harnez.core.text import counted
from harnez.store.sql import Connection, select, shipped_sql

_MAX_COMMAND_CHARS = 200


@dataclass(frozen=True)
class Failure:
    """One signature, with its latest call and the fix that worked most often."""

    signature: str
    text: str
    failure_class: str
    program: str
    failure_count: int
    session_count: int
    call_id: str
    session_id: str
    last_seen_at: datetime
    command: str | None
    fix: str | None
    resolution: str | None
    fix_count: int

    def evidence(self) -> list[str]:
        lines = [
            f"Signature {self.signature}: {counted(self.failure_count, 'failure')} in "
            f"{counted(self.session_count, 'session')}, the last on {self.last_seen_at:%Y-%m-%d}.",
            f"The last was call {self.call_id}: {first_words(self.command or self.program)}",
        ]
        return [*lines, *self.fix_evidence()]

    def fix_evidence(self) -> list[str]:
        return [f"Fixed {counted(self.fix_count, 'time')} by: {self.fix}"] if self.fix else []


def first_words(command: str) -> str:
    return command if len(command) <= _MAX_COMMAND_CHARS else f"{command[:_MAX_COMMAND_CHARS]}…"


def known_failures(
    db: Connection, signatures: list[str], project_id: str | None
) -> dict[str, Failure]:
    """Look in one project, or with None in all."""
    parameters = {"signatures": signatures, "project_id": project_id}
    rows = select(db, shipped_sql("lessons/failures"), parameters)
    return {row["signature"]: Failure(**row) for row in rows}


def default_sentence(failure: Failure) -> str | None:
    """Word the known fix as a rule. The error stays out: any program's output can set it."""
    if not failure.fix:
        return None
    if failure.resolution == "variant":
        return f"Run `{failure.program}` with this change: {failure.fix}."
    return f"If `{failure.program}` fails, run `{failure.fix}` and try again."
