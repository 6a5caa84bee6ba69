"""The queries of `harnez failures`."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.reports.filters import Filters
from harnez.reports.queries import filtered, former_signatures
from harnez.store.sql import Connection, Row, Table, limit_clause

_COUNT = "failure_count + hidden_failure_count DESC"
ORDERS = {
    "tokens": f"lost_tokens DESC NULLS LAST, {_COUNT}, lost_ms DESC",
    "time": f"lost_ms DESC, {_COUNT}",
    "count": f"{_COUNT}, lost_ms DESC",
    "sessions": f"session_count DESC, {_COUNT}",
    "recent": "last_seen_at DESC",
}
_WEEK = timedelta(days=7)
_MICROSECOND = timedelta(microseconds=1)
_SHOWN = 5
# An earlier search that found nothing has left its own words in an error of harnez.
_IN_ERRORS = """
    SELECT DISTINCT signature FROM internal.public_calls($filters)
    WHERE contains(lower(error), $word) AND program IS DISTINCT FROM 'harnez'
"""


def ranked_failures(
    db: Connection, filters: Filters, limit: int = 0, by: str = "tokens", *, flaky: bool = False
) -> Table:
    """Return the rows of `failure_signatures`, the costliest first; a `limit` of 0 is all."""
    _set_trend(db, filters)
    query = f"FROM internal.failure_signatures($filters) WHERE flaky_count >= {int(flaky)}"
    return filtered(db, filters, f"{query} ORDER BY {ORDERS[by]}, signature {limit_clause(limit)}")


def suspected_programs(db: Connection, filters: Filters, limit: int = 0) -> list[Row]:
    """Sum up the suspected failures of each program, with the latest one's evidence."""
    query = f"""
        SELECT
            program, count(*) AS suspected_count, count(DISTINCT session_id) AS session_count,
            coalesce(sum(duration_ms), 0)::BIGINT AS lost_ms,
            min(started_at) AS first_seen_at, max(started_at) AS last_seen_at,
            arg_max(evidence, started_at) AS evidence
        FROM internal.suspected_failures($filters) GROUP BY program
        ORDER BY suspected_count DESC, program {limit_clause(limit)}
    """
    return filtered(db, filters, query)[1]


def suspected_calls(db: Connection, filters: Filters, limit: int = 0) -> Table:
    query = "FROM internal.suspected_failures($filters) ORDER BY started_at DESC, id"
    return filtered(db, filters, f"{query} {limit_clause(limit)}")


def one_failure(db: Connection, filters: Filters, wanted: str) -> Row:
    """Return one signature in full.

    `wanted` is its id, the start of that, a former id, or part of its text or else of an error.
    """
    wanted = wanted.strip()
    # Better rules may have split the failures that had one id.
    became = [now for old, now in former_signatures(db) if old == wanted.lower()]
    signature = _find(db, filters, wanted, became)
    _set_trend(db, filters)

    def about(query: str) -> list[Row]:
        return filtered(db, replace(filters, signature=signature), query)[1]

    (row,) = about("FROM internal.failure_signatures($filters)")
    fixes = about(
        "SELECT * EXCLUDE (signature) FROM internal.failure_fixes($filters) "
        f"ORDER BY fix_count DESC, last_seen_at DESC, fix LIMIT {_SHOWN}",
    )
    resolutions = about(
        "SELECT coalesce(resolution, 'unresolved') AS name, count(*) AS count "
        "FROM internal.failure_resolutions($filters) GROUP BY ALL ORDER BY count DESC, name",
    )
    calls = about(
        "SELECT id, started_at, session_id, project, agent, tool, command, duration_ms, error, "
        "task, target, masked_result, project_id "
        f"FROM internal.public_calls($filters) ORDER BY started_at DESC, id LIMIT {_SHOWN}",
    )
    targets = about(
        "SELECT target, count(*) AS failure_count FROM internal.failure_resolutions($filters) "
        f"WHERE target IS NOT NULL GROUP BY ALL ORDER BY failure_count DESC, target LIMIT {_SHOWN}",
    )
    return {
        **row,
        "resolutions": {entry["name"]: entry["count"] for entry in resolutions},
        "fixes": fixes,
        "latest_calls": calls,
        "other_signatures": [other for other in became if other != signature],
        "targets": targets,
    }


def no_fix_line(is_export: bool, lacks_text: bool) -> str:
    """Say that a signature has no fix to show. An export may not hold all that is known."""
    if lacks_text:
        return "Text was not exported, so fixes cannot be shown. Export with --include-text."
    return (
        "The files that were read name no fix." if is_export else "No command is known to fix it."
    )


def _find(db: Connection, filters: Filters, wanted: str, became: list[str]) -> str:
    known = filtered(
        db,
        filters,
        "SELECT signature, min(signature_text) AS text FROM internal.failures_matching($filters) "
        "WHERE signature IS NOT NULL GROUP BY signature ORDER BY count(*) DESC, 1",
    )[1]
    word = wanted.lower()
    found = (
        [row for row in known if word in (row["signature"], (row["text"] or "").lower())]
        or [row for row in known if row["signature"] in became][:1]
        or [row for row in known if len(word) >= 4 and row["signature"].startswith(word)]
        or [row for row in known if word and word in (row["text"] or "").lower()]
    )
    if word and not found:
        in_errors = {row["signature"] for row in filtered(db, filters, _IN_ERRORS, word=word)[1]}
        found = [row for row in known if row["signature"] in in_errors]
    if len(found) == 1:
        return str(found[0]["signature"])
    if found:
        some = ", ".join(f"{row['signature']} {quoted(row['text'], 60)}" for row in found[:3])
        problem = f"{quoted(wanted)} fits {len(found)} signatures, such as {some}. Give one id."
    else:
        among = " among the calls that match" if filters != Filters() else ""
        problem = f"there is no signature {quoted(wanted)}{among}. Take one from `harnez failures`."
    raise HarnezError(Instruction("harnez failures", "SIGNATURE", problem))


def _set_trend(db: Connection, filters: Filters) -> None:
    """Choose the two spans that a trend compares.

    Both must lie in the time asked about, or every failure would seem to rise.
    """
    since, end = filters.since, datetime.now(UTC).replace(tzinfo=None)
    end = min(end, filters.until or end)
    span = max(min(_WEEK, (end - since) / 2), _MICROSECOND) if since else _WEEK
    db.execute(f"SET VARIABLE trend_end = {(end - datetime(1970, 1, 1)) // _MICROSECOND}")
    db.execute(f"SET VARIABLE trend_span = {span // _MICROSECOND}")
