"""Describe charts as data. static/charts.js gives them their colours and hands them to Plotly.

Plotly reads tags in its labels, so all recorded text goes through `_label`.
"""

from collections.abc import Sequence
from datetime import datetime
from html import escape
from typing import Any

from harnez.core.text import counted, printable
from harnez.dashboard.address import Address
from harnez.dashboard.wording import elapsed, local, percent, when
from harnez.store.sql import Row

Chart = dict[str, Any]

_SERIES = {
    "failed": ("failure_rate", "failure_count", "call_count", "call"),
    "unrated": (
        "unrated_failure_rate",
        "unrated_failure_count",
        "rateable_failure_count",
        "rateable failure",
    ),
}
_STEP_MS = {"hour": 3_600_000, "day": 86_400_000, "week": 604_800_000}
_MAX_LANES = 11


def _label(text: str, limit: int) -> str:
    text = printable(" ".join(text.split()))
    return escape(text if len(text) <= limit else f"{text[: limit - 1]}…", quote=False)


def _period(row: Row) -> tuple[datetime, str]:
    """Days and weeks are UTC, as in `harnez stats`; hours are local."""
    start = row["start"]
    if row["unit"] == "hour":
        return local(start), when(start)
    return start, f"{'Week of ' * (row['unit'] == 'week')}{start:%b} {start.day}, {start.year}"


def rate_chart(rows: Sequence[Row], kind: str, address: Address) -> Chart:
    """Chart the rate of the calls of `kind`, failed or unrated, over time."""
    rate, part, whole, noun = _SERIES[kind]
    points = [
        {
            "x": _period(row)[0].isoformat(),
            "y": row[rate],
            "period": _period(row)[1],
            "text": f"{percent(row[rate])} · {row[part]:,} of {counted(row[whole], noun)}",
            "link": address.link("/calls", kind=kind, **row["bounds"]),
        }
        for row in rows
        if row[whole]
    ]
    return {"type": "rate", "tone": kind, "step": _step(rows), "points": points}


def count_chart(rows: Sequence[Row], address: Address, signature: str) -> Chart:
    points = [
        {
            "x": _period(row)[0].isoformat(),
            "y": row["failure_count"],
            "period": _period(row)[1],
            "text": counted(row["failure_count"], "failure"),
            "link": address.link("/calls", signature=signature, **row["bounds"]),
        }
        for row in rows
    ]
    return {"type": "count", "tone": "failed", "step": _step(rows), "points": points}


def _step(rows: Sequence[Row]) -> int:
    return _STEP_MS[rows[0]["unit"] if rows else "day"]


def timeline(calls: Sequence[Row], address: Address) -> Chart:
    """Lay calls out in time, with a lane for each of the programs and tools used most."""
    names = [call["program"] or call["tool"] for call in calls]
    lanes = sorted(set(names), key=lambda name: (-names.count(name), name))[:_MAX_LANES]
    points = [
        {
            "x": local(call["started_at"]).isoformat(timespec="milliseconds"),
            "y": lanes.index(name) if name in lanes else len(lanes),
            "ms": call["duration_ms"] or 0,
            "tone": _tone(call),
            "period": _label(call["command"] or name, 70),
            "text": f"{call['outcome']} · {elapsed(call['duration_ms'])}",
            "link": address.link("/call", id=call["id"]),
        }
        for call, name in zip(calls, names, strict=True)
    ]
    labels = [_label(name, 14) for name in lanes] + ["others"] * (len(set(names)) > len(lanes))
    return {"type": "timeline", "lanes": labels, "points": points}


def _tone(call: Row) -> str:
    if call["outcome"] in ("failed", "timeout"):
        return "failed"
    return "suspected" if call["suspect"] else "ok" if call["outcome"] == "ok" else "other"
