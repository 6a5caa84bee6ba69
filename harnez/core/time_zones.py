"""Choose the time zone in which this process shows and reads times."""

import os
import time
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

from harnez.core.text import closest, quoted

LOCAL = "local"


def zone_name(text: str) -> str:
    """Return a zone's name in its proper case. Raises a `ValueError` that says what to use."""
    names = sorted({LOCAL, *available_timezones()})
    wanted = text.strip()
    if found := next((name for name in names if name.lower() == wanted.lower()), None):
        return found
    nearest = closest(wanted[:100], (name for name in names if "/" in name))[0]
    raise ValueError(f"{quoted(text)} is not a time zone. Use local, UTC or a name like {nearest}")


def use_zone(name: str) -> None:
    """Make a result of `zone_name` the local zone. Raises a `ValueError` if the system lacks it."""
    if name == LOCAL:
        return
    os.environ["TZ"] = name
    time.tzset()
    # The C library silently takes a zone that it has no file for as UTC.
    if time.localtime().tm_zone != datetime.now(ZoneInfo(name)).tzname():
        raise ValueError(f"this system lacks the zone {name}. Install its tzdata, or use local")
