"""An age: a duration that may start with calendar years and months, as in `1y6mo` or `90d`."""

import calendar
import re
from datetime import UTC, date, datetime, timedelta

from harnez.core.durations import now, parse_duration


def time_ago(age: str) -> int | None:
    """Return the time that lies `age` back, or None if that is no age.

    Elsewhere a bare number is seconds. Here someone who means 90 days could lose everything.
    """
    parts = re.fullmatch(r"(?:([0-9]{1,2})y)?(?:([0-9]{1,3})mo)?(.*[a-z])?", age.strip().lower())
    if not (parts and parts[0]):
        return None
    years, months, rest = parts.groups(default="0")
    if (seconds := parse_duration(rest)) is None:
        return None
    return _months_ago(12 * int(years) + int(months)) - round(seconds * 1e6)


def _months_ago(count: int) -> int:
    """Go back to the same day of the month, or to the last one if that month is shorter."""
    present = now()
    today = datetime.fromtimestamp(present / 1e6, UTC).date()
    year, month_index = divmod(today.year * 12 + today.month - 1 - count, 12)
    _, last_day = calendar.monthrange(year, month_index + 1)
    then = date(year, month_index + 1, min(today.day, last_day))
    return present - (today - then) // timedelta(microseconds=1)
