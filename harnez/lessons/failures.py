"""Look up what the store knows of a failure, and word it for a case and for a rule."""

from dataclasses import dataclass
from datetime import datetime

from harnez.core.text import counted
from harnez.failures.fix_wording import sentence_for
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
    """Hidden failures too."""
    hidden_count: int
    session_count: int
    call_id: str
    last_seen_at: datetime
    command: str | None
    fix: str | None
    fixed_command: str | None
    task: str | None
    """Of the step that was fixed."""
    fix_kind: str | None
    fix_value: str | None
    fix_count: int

    def evidence(self) -> list[str]:
        hidden = f" ({self.hidden_count:,} behind exit 0)" if self.hidden_count else ""
        lines = [
            f"Signature {self.signature}: {counted(self.failure_count, 'failure')}{hidden} in "
            f"{counted(self.session_count, 'session')}, the last on {self.last_seen_at:%Y-%m-%d}.",
            f"The last was call {self.call_id}: {shortened(self.command or self.program)}",
        ]
        return [*lines, *self.fix_evidence()]

    def fix_evidence(self) -> list[str]:
        return [f"Fixed {counted(self.fix_count, 'time')} by: {self.fix}"] if self.fix else []

    def fix_sentence(self) -> str | None:
        """Word the known fix as a rule. The error stays out: any program's output can set it."""
        return sentence_for(self.fixed_command, self.task, self.fix_kind, self.fix_value, self.fix)


def shortened(command: str) -> str:
    return command if len(command) <= _MAX_COMMAND_CHARS else f"{command[:_MAX_COMMAND_CHARS]}…"


def known_failures(
    db: Connection, signatures: list[str], project: str | None
) -> dict[str, Failure]:
    """Return what the store knows of each signature. `project` is a `Corpus.project_key`."""
    parameters = {"signatures": signatures, "project": project}
    rows = select(db, shipped_sql("lessons/failures"), parameters)
    return {row["signature"]: Failure(**row) for row in rows}
