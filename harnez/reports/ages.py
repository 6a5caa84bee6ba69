"""An age: a duration that may start with calendar years and months, as in `1y6mo` or `90d`."""

import re
from datetime import UTC, date, datetime

from dateutil.relativedelta import relativedelta

from harnez.core.durations import now, parse_duration


def time_ago(age: str) -> int | None:
    """Return the time that lies `age` back, or None if that is not an age.

    Elsewhere a bare number is seconds. Here someone who means 90 days could lose everything.
    """
    parts = re.fullmatch(r"(?:([0-9]{1,2})y)?(?:([0-9]{1,3})mo)?(.*[a-z])?", age.strip().lower())
    if not (parts and parts[0]):
        return None
    years, months, rest = parts.groups(default="0")
    if (seconds := parse_duration(rest)) is None:
        return None
    present = now()
    today = datetime.fromtimestamp(present / 1e6, UTC).date()
    then: date = today - relativedelta(years=int(years), months=int(months))
    return present - round(((today - then).total_seconds() + seconds) * 1e6)
