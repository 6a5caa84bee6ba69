"""Narrow a query by time and by key, in the same way for every report."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from harnez.core.durations import now, parse_duration
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted

PERIODS = ("day", "week")
KEYS = ("tool", "program", "task", "ticket", "project", "agent", "model", "session")
"""What a person can filter by, besides the time."""
STATS_KEYS = (*KEYS, *PERIODS)


@dataclass(frozen=True)
class Filters:
    """Times are UTC without a zone, as in the database. None leaves a key open.

    sql/filters.sql applies them.
    """

    since: datetime | None = None
    until: datetime | None = None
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


def parse_filters(
    since: str | None, until: str | None, day: str | None, *, prefix: str = "", **keys: str | None
) -> Filters:
    """Read filters as a person wrote them. An error names one with `prefix` in front."""
    starts = [parse_time(since, f"{prefix}since")] if since else []
    ends = [parse_time(until, f"{prefix}until", end_of_day=True)] if until else []
    if day:
        try:
            name = parse_time(day, f"{prefix}day").replace(tzinfo=UTC).astimezone().date()
            starts.append(day_start(name))
            ends.append(day_start(name + timedelta(days=1)))
        except (ValueError, OverflowError):
            raise _no_time(day, f"{prefix}day") from None
    return Filters(max(starts, default=None), min(ends, default=None), **keys)


def parse_time(
    text: str, flag: str, *, end_of_day: bool = False, local_days: bool = True
) -> datetime:
    """Read `7d` as so long ago, a date as a day, and a time without a zone as local."""
    given = text.strip()
    # A bare number with a point is seconds; without one it is a day, as in 20260131.
    ago = time_ago(f"{given}s" if given.strip("0123456789") == "." else given, "harnez", flag)
    try:
        if ago is not None:
            moment = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=ago)
        elif len(given) <= len("2026-01-31"):
            day = date.fromisoformat(given) + timedelta(days=1 if end_of_day else 0)
            return day_start(day, local_days)
        else:
            moment = datetime.fromisoformat(given).astimezone(UTC)
    except (ValueError, OverflowError):
        raise _no_time(text, flag) from None
    return moment.replace(tzinfo=None)


def day_start(day: date, is_local: bool = True) -> datetime:
    """Return the moment at which a day begins, as the database holds times."""
    midnight = datetime.fromordinal(day.toordinal())
    return midnight.astimezone(UTC).replace(tzinfo=None) if is_local else midnight


def _no_time(text: str, flag: str) -> HarnezError:
    problem = (
        f"{quoted(text)} is not a time. Use an age like 7d or 90m, a day like 2026-01-31, "
        "or a moment like 2026-01-31T14:00."
    )
    return HarnezError(Instruction("harnez", flag, problem), exit_code=2)


def time_ago(age: str, command: str, flag: str) -> int | None:
    """Return the time that lies `age` back, or None if that is not an age.

    An age is a duration that may start with calendar years and months, as in `1y6mo` or `90d`.
    Elsewhere a bare number is seconds. Here someone who means 90 days could lose everything.
    """
    parts = re.fullmatch(r"(?:([0-9]{1,2})y)?(?:([0-9]{1,3})mo)?(.*[a-z])?", age.strip().lower())
    if not (parts and parts[0]):
        return None
    years, months, rest = parts.groups(default="0")
    if (seconds := parse_duration(rest)) is None:
        return None
    if re.search(r"M(?![oOsS])", age):
        problem = f'{quoted(age)} may mean months or minutes. Write "6mo" for six months, or "6m".'
        raise HarnezError(Instruction(command, flag, problem), exit_code=2)
    present = now()
    today = datetime.fromtimestamp(present / 1e6, UTC).date()
    then: date = today - relativedelta(years=int(years), months=int(months))
    return present - round(((today - then).total_seconds() + seconds) * 1e6)
