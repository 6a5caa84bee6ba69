"""Narrow a query by time and by key, in the same way for every report."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from harnez.core.durations import parse_duration
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted

STATS_KEYS = ("tool", "program", "task", "ticket", "project", "agent", "model", "session", "day")


@dataclass(frozen=True)
class Filters:
    """Times are UTC without a zone, as in the database. None leaves a key open.

    sql/filters.sql applies them.
    """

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
    task: str | None = None


def parse_time(text: str, flag: str, *, end_of_day: bool = False) -> datetime:
    """Read `7d` as so long ago, a date as a UTC day, and a time without a zone as local."""
    try:
        if not text.strip().isdigit() and (seconds := parse_duration(text)) is not None:
            moment = datetime.now(UTC) - timedelta(seconds=seconds)
        elif len(text.strip()) <= len("2026-01-31"):
            moment = datetime.fromisoformat(text.strip()).replace(tzinfo=UTC)
            moment += timedelta(days=1 if end_of_day else 0)
        else:
            moment = datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        problem = (
            f"{quoted(text)} is not a time. Use an age like 7d or 90m, a day like 2026-01-31, "
            "or a moment like 2026-01-31T14:00."
        )
        raise HarnezError(Instruction("harnez", flag, problem), exit_code=2) from None
    return moment.replace(tzinfo=None)
