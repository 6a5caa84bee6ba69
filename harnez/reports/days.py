"""Group calls by the day: UTC's, or the local zone's."""

from datetime import timedelta

from harnez.reports.filters import day_start
from harnez.store.sql import Connection

_DAY = timedelta(days=1)


def day_column(db: Connection, is_local: bool) -> str:
    """Return SQL for the day on which `started_at` falls."""
    if not is_local:
        return "started_at::DATE"
    # DuckDB knows zones only by name, and the local one may have none. So the offsets are listed.
    query = "SELECT DISTINCT started_at::DATE FROM internal.calls_and_ratings"
    found = db.execute(query).fetchall()
    days = sorted({day + n * _DAY for (day,) in found for n in (-1, 0, 1, 2)})
    cases, in_force = [], None
    for day in days:
        start = day_start(day, True)
        offset = int((day_start(day, False) - start).total_seconds())
        if in_force is not None and offset != in_force:
            # Clocks change at night, and at noon either offset gives the same day.
            cases.append(f"WHEN started_at < TIMESTAMP '{start - _DAY / 2}' THEN {in_force}")
        in_force = offset
    seconds = f"CASE {' '.join(cases)} ELSE {in_force} END" if cases else in_force or 0
    return f"(started_at + to_seconds({seconds}))::DATE"
