"""Narrow a query by time and by key, in the same way for every report."""

from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, timedelta

from harnez.durations import parse_duration
from harnez.instruction import Instruction, Refusal, quoted

_CONDITIONS = {
    "since": "started_at >= ?",
    "until": "started_at < ?",
    "day": "started_at::DATE = ?",
    "tool": "lower(tool) = lower(?)",
    "program": "lower(program) = lower(?)",
    "agent": "lower(agent) = lower(?)",
    "model": "lower(model) = lower(?)",
    "session": "session_id = ?",
    "project": "lower(?) IN (lower(project), project_id)",
    "signature": "signature = ?",
    "project_id": "project_id = ?",
    # The full name, the name without its project, or the number.
    "ticket": "lower(?) IN (lower(ticket), lower(split_part(ticket, '/', -1)), "
    "regexp_extract(ticket, '/0*([0-9]+)[^/]*$', 1))",
}


@dataclass(frozen=True)
class Filters:
    """Times are UTC without a zone, as in the database. None leaves a key open."""

    since: datetime | None = None
    until: datetime | None = None
    day: date | None = None
    tool: str | None = None
    program: str | None = None
    agent: str | None = None
    model: str | None = None
    session: str | None = None
    project: str | None = None
    project_id: str | None = None
    ticket: str | None = None
    signature: str | None = None

    def where(self) -> tuple[str, list[object]]:
        """Return a condition on the columns of `calls`, and its parameters."""
        given = {f.name: v for f in fields(self) if (v := getattr(self, f.name)) is not None}
        return " AND ".join(_CONDITIONS[name] for name in given) or "true", [*given.values()]


def parse_time(text: str, flag: str, *, end_of_day: bool = False) -> datetime:
    """Read `7d` as so long ago, a date as a UTC day, and a time without a zone as local."""
    try:
        if not text.strip().isdigit() and (seconds := parse_duration(text)) is not None:
            moment = datetime.now(UTC) - timedelta(seconds=seconds)
        elif len(text.strip()) <= len("2026-01-31"):
            moment = datetime.fromisoformat(text.strip()).replace(tzinfo=UTC)
            moment += timedelta(days=end_of_day)
        else:
            moment = datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        problem = (
            f"{quoted(text)} is not a time. Use an age like 7d or 90m, a day like 2026-01-31, "
            "or a moment like 2026-01-31T14:00."
        )
        raise Refusal(Instruction("harnez", flag, problem), exit_code=2) from None
    return moment.replace(tzinfo=None)
