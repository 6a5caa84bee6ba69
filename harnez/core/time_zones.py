"""Choose the time zone in which this process shows and reads times."""

import os
import time
import zoneinfo
from importlib.util import find_spec

from harnez.core.text import closest, quoted

LOCAL = "local"


def zone_name(text: str) -> str:
    """Return a zone's name in its proper case. Raises a `ValueError` that says what to use."""
    wanted = text.strip()
    if wanted.lower() == LOCAL:
        return LOCAL
    if wanted.upper() == "UTC":
        return "UTC"
    if _zone_file(wanted):
        return wanted
    names = sorted(filter(_zone_file, zoneinfo.available_timezones()))
    if same := [name for name in names if name.lower() == wanted.lower()]:
        return same[0]
    if not names:
        raise ValueError("this system has no list of time zones. Install tzdata, or use local")
    nearest = closest(wanted[:100], names)[0]
    raise ValueError(f"{quoted(text)} is no time zone. Use local, UTC or a name like {nearest}")


def use_zone(name: str) -> None:
    """Make a result of `zone_name` the local zone."""
    if name != LOCAL:
        os.environ["TZ"] = "UTC0" if name == "UTC" else f":{_zone_file(name)}"
        time.tzset()


def _zone_file(name: str) -> str | None:
    if name.startswith("/") or "." in name:
        return None
    package = find_spec("tzdata")
    packaged = package.submodule_search_locations or () if package else ()
    for folder in (*zoneinfo.TZPATH, *(os.path.join(top, "zoneinfo") for top in packaged)):
        try:
            with open(path := os.path.join(folder, name), "rb") as file:
                if file.read(4) == b"TZif":
                    return path
        except (OSError, ValueError):
            continue
    return None
