"""The questions behind `harnez failures`."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from harnez.insight.scope import ask, limit_clause
from harnez.instruction import Instruction, Refusal, quoted
from harnez.store.filters import Filters
from harnez.store.queries import Table
from harnez.store.sql import Connection, Row, select

ORDERS = {
    "time": "lost_ms DESC, failure_count DESC",
    "count": "failure_count DESC, lost_ms DESC",
    "sessions": "session_count DESC, failure_count DESC",
    "recent": "last_seen_at DESC",
}
_WEEK = timedelta(days=7)
_MICROSECOND = timedelta(microseconds=1)
_SHOWN = 5


def ranked_failures(db: Connection, filters: Filters, limit: int = 0, by: str = "time") -> Table:
    """Return the rows of `failure_signatures`, the costliest first; a `limit` of 0 is all."""
    _set_trend(db, filters)
    query = f"FROM failure_signatures ORDER BY {ORDERS[by]}, signature {limit_clause(limit)}"
    return ask(db, filters, query)


def suspected_programs(db: Connection, filters: Filters, limit: int = 0) -> list[Row]:
    """Sum up the suspected failures of each program, with the latest one's evidence."""
    query = f"""
        SELECT
            program, count(*) AS suspected_count, count(DISTINCT session_id) AS session_count,
            coalesce(sum(duration_ms), 0)::BIGINT AS lost_ms,
            min(started_at) AS first_seen_at, max(started_at) AS last_seen_at,
            arg_max(evidence, started_at) AS evidence
        FROM suspected_failures GROUP BY program
        ORDER BY suspected_count DESC, program {limit_clause(limit)}
    """
    return ask(db, filters, query)[1]


def suspected_calls(db: Connection, filters: Filters, limit: int = 0) -> Table:
    query = f"FROM suspected_failures ORDER BY started_at DESC, id {limit_clause(limit)}"
    return ask(db, filters, query)


def one_failure(db: Connection, filters: Filters, wanted: str) -> Row:
    """Return one signature in full. `wanted` is its id, the start of that, or part of its text."""
    signature = _find(db, filters, wanted.strip())
    _set_trend(db, filters)

    def about(query: str) -> list[Row]:
        return ask(db, replace(filters, signature=signature), query)[1]

    (row,) = about("FROM failure_signatures")
    fixes = about(
        "SELECT * EXCLUDE (signature) FROM failure_fixes "
        f"ORDER BY fix_count DESC, last_seen_at DESC, fix LIMIT {_SHOWN}",
    )
    resolutions = about(
        "SELECT coalesce(resolution, 'unresolved') AS name, count(*) AS count "
        "FROM failure_resolutions GROUP BY ALL ORDER BY count DESC, name",
    )
    calls = about(
        "SELECT id, started_at, session_id, project, agent, tool, command, duration_ms, error "
        f"FROM calls ORDER BY started_at DESC, id LIMIT {_SHOWN}",
    )
    counts = {entry["name"]: entry["count"] for entry in resolutions}
    return {**row, "resolutions": counts, "fixes": fixes, "latest_calls": calls}


def _find(db: Connection, filters: Filters, wanted: str) -> str:
    where, parameters = filters.where()
    known = select(
        db,
        "SELECT signature, min(signature_text) AS text FROM internal.failures "
        f"WHERE signature IS NOT NULL AND {where} GROUP BY signature ORDER BY count(*) DESC, 1",
        parameters,
    )
    word = wanted.lower()
    found = (
        [row for row in known if word in (row["signature"], (row["text"] or "").lower())]
        or [row for row in known if len(word) >= 4 and row["signature"].startswith(word)]
        or [row for row in known if word and word in (row["text"] or "").lower()]
    )
    if len(found) == 1:
        return str(found[0]["signature"])
    if found:
        some = ", ".join(f"{row['signature']} {quoted(row['text'], 60)}" for row in found[:3])
        problem = f"{quoted(wanted)} fits {len(found)} signatures, such as {some}. Give one id."
    else:
        among = " among the calls that match" if filters != Filters() else ""
        problem = f"there is no signature {quoted(wanted)}{among}. Take one from `harnez failures`."
    raise Refusal(Instruction("harnez failures", "SIGNATURE", problem))


def _set_trend(db: Connection, filters: Filters) -> None:
    """Both spans of a trend must lie in the time asked about, or all would seem to rise."""
    since, end = filters.since, datetime.now(UTC).replace(tzinfo=None)
    end = min(end, filters.until or end)
    if filters.day:
        since = datetime.fromordinal(filters.day.toordinal())
        end = since + min(end - since, timedelta(days=1))
    span = max(min(_WEEK, (end - since) / 2), _MICROSECOND) if since else _WEEK
    db.execute(f"SET VARIABLE trend_end = {(end - datetime(1970, 1, 1)) // _MICROSECOND}")
    db.execute(f"SET VARIABLE trend_span = {span // _MICROSECOND}")
