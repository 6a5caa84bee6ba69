"""Describe charts as data. static/charts.js gives them their colours and hands them to Plotly.

Plotly reads tags in its labels, so all recorded text goes through `_label`.
"""

from collections.abc import Sequence
from html import escape
from typing import Any

from harnez.core.text import counted, printable, short_count
from harnez.dashboard.formatting import call_text, elapsed, local, percent, when
from harnez.dashboard.url import PageUrl
from harnez.reports.values import lost_price
from harnez.store.sql import Row

Chart = dict[str, Any]

_STEP_MS = {"hour": 3_600_000, "day": 86_400_000, "week": 604_800_000}
_MAX_LANES = 11


def _label(text: str, limit: int) -> str:
    text = printable(" ".join(text.split()))
    return escape(text if len(text) <= limit else f"{text[: limit - 1]}…", quote=False)


def _point(row: Row, y: float, text: str, url: PageUrl, **link_filters: str) -> Row:
    """Describe one period. A day or a week starts on a local date already; an hour is in UTC."""
    start = row["start"]
    if row["unit"] == "hour":
        start, title = local(start), when(start)
    else:
        title = f"{'Week of ' if row['unit'] == 'week' else ''}{start:%b} {start.day}, {start.year}"
    link = url.link("/calls", **link_filters, **row["bounds"])
    return {"x": start.isoformat(), "y": y, "title": title, "text": text, "link": link}


def _over_time(kind: str, colour: str, rows: Sequence[Row], points: list[Row]) -> Chart:
    return {"type": kind, "colour": colour, "step": _STEP_MS[rows[0]["unit"]], "points": points}


def _all_failures(row: Row) -> int:
    return int(row["failure_count"] + row["hidden_failure_count"])


def _hidden_part(row: Row) -> str:
    return f", {row['hidden_failure_count']:,} hidden" if row["hidden_failure_count"] else ""


def failure_rate_chart(rows: Sequence[Row], url: PageUrl) -> Chart:
    """Chart the true rate, and as `dotted` the rate that exit statuses show."""
    points = []
    for row in rows:
        if row["call_count"]:
            rate, calls = row["true_failure_rate"], counted(row["call_count"], "call")
            text = f"{percent(rate)} · {_all_failures(row):,} of {calls}{_hidden_part(row)}"
            point = _point(row, rate, text, url, kind="any_failure")
            points.append({**point, "dotted": row["failure_rate"]})
    return _over_time("rate", "failed", rows, points)


def unrated_rate_chart(rows: Sequence[Row], url: PageUrl) -> Chart:
    points = []
    for row in rows:
        if rateable := row["rateable_failure_count"]:
            rate, unrated = row["unrated_failure_rate"], row["unrated_failure_count"]
            text = f"{percent(rate)} · {unrated:,} of {counted(rateable, 'rateable failure')}"
            points.append(_point(row, rate, text, url, kind="unrated"))
    return _over_time("rate", "unrated", rows, points)


def lost_tokens_chart(rows: Sequence[Row], url: PageUrl) -> Chart:
    points = []
    for row in rows:
        if lost := row["lost_tokens"]:
            failures = counted(_all_failures(row), "failure")
            text = f"{short_count(lost)} tokens, {lost_price(row)} · {failures}"
            points.append(_point(row, lost, text, url, kind="any_failure"))
    return _over_time("count", "failed", rows, points)


def failure_count_chart(rows: Sequence[Row], url: PageUrl, signature: str) -> Chart:
    points = []
    for row in rows:
        text = counted(_all_failures(row), "failure") + _hidden_part(row)
        points.append(_point(row, _all_failures(row), text, url, signature=signature))
    return _over_time("count", "failed", rows, points)


def timeline(calls: Sequence[Row], url: PageUrl) -> Chart:
    """Lay calls out in time, with a lane for each of the programs and tools used most."""
    names = [call["program"] or call["tool"] for call in calls]
    lanes = sorted(set(names), key=lambda name: (-names.count(name), name))[:_MAX_LANES]
    points = [
        {
            "x": local(call["started_at"]).isoformat(timespec="milliseconds"),
            "y": lanes.index(name) if name in lanes else len(lanes),
            "ms": call["duration_ms"] or 0,
            "mark": _mark(call),
            "title": _label(call_text(call), 70),
            "text": f"{_ending(call)} · {elapsed(call['duration_ms'])}",
            "link": url.link("/call", id=call["id"]),
        }
        for call, name in zip(calls, names, strict=True)
    ]
    labels = [_label(name, 14) for name in lanes]
    if len(set(names)) > len(lanes):
        labels.append("others")
    return {"type": "timeline", "lanes": labels, "points": points}


def _ending(call: Row) -> str:
    return "hidden failure" if call["masked_result"] == "failed" else str(call["outcome"])


def _mark(call: Row) -> str:
    if call["outcome"] in ("failed", "timeout"):
        return "failed"
    if call["masked_result"] == "failed":
        return "hidden"
    return "ok" if call["outcome"] == "ok" else "other"
