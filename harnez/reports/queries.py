"""The questions behind `stats`, `log`, `show` and `sql`."""

import re
from dataclasses import asdict, replace
from datetime import timedelta

import duckdb

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.reports.filters import PERIODS, Filters, day_start
from harnez.reports.session_ids import full_session_id
from harnez.store.schema import views
from harnez.store.sql import Connection, Row, Table, limit_clause, scalar, select, select_table

_KEY_COLUMNS = {
    "project": "project, project_id",
    "session": "session_id",
}
_MEASURED = "outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd"
METRICS = f"unnest(internal.metrics({_MEASURED}))"
WEIGHTED_METRICS = f"unnest(internal.metrics({_MEASURED}, weight))"
_WORST_FIRST = "failure_count + hidden_failure_count DESC, true_failure_rate DESC, call_count DESC"

# For an id or a name that no project has now, and that one project once had.
_PRESENT_PROJECT = """
    SELECT min(project_id) FROM internal.folders
    WHERE $1 IN (project_id, lower(project), seen_project_id) OR list_contains(former_ids, $1)
        OR ($1 = lower(seen_project) AND NOT is_lost)
    HAVING count(DISTINCT project_id) = 1 AND NOT bool_or($1 IN (project_id, lower(project)))
"""

_DAY = timedelta(days=1)


def filtered(db: Connection, filters: Filters, query: str, **parameters: object) -> Table:
    """Run a query that passes `$filters` to the table macros of sql/filters.sql and sql/views."""
    if filters.session:
        filters = replace(filters, session=full_session_id(db, filters.session))
    filters = with_present_project(db, filters)
    return select_table(db, query, {"filters": asdict(filters), **parameters})


def with_present_project(db: Connection, filters: Filters) -> Filters:
    """Put a project's present id in place of an id or a name that it had before."""
    present = filters.project and scalar(db, _PRESENT_PROJECT, [filters.project.lower()])
    return replace(filters, project=present) if present else filters


def stats(db: Connection, filters: Filters, by: str | None = None) -> Table:
    """Return one row of metrics for each value of `by`, one of `STATS_KEYS`, or else the total."""
    if by in PERIODS:
        day = day_column(db) if filters.local_days else "started_at::DATE"
        return _grouped(db, filters, f"date_trunc('{by}', {day})::DATE AS {by}", by)
    if by:
        return _grouped(db, filters, _KEY_COLUMNS.get(by, by), None)
    return filtered(db, filters, f"SELECT {WEIGHTED_METRICS} FROM ({counted_rows()})")


def worst_tasks(db: Connection, filters: Filters, limit: int) -> list[Row]:
    """Return the tasks that fail most.

    A call without a task stands under its tool's name.
    """
    rows = _grouped(db, filters, "coalesce(task, tool) AS name", None)[1]
    return [row for row in rows[:limit] if row["true_failure_rate"]]


def counted_rows(*keys: str) -> str:
    """Return a query that counts like rows, for `WEIGHTED_METRICS` to be taken over.

    The metrics then test a few dozen rows for each value of `keys`, and not millions.
    """
    columns = ", ".join([*keys, "outcome, rateable, score, exit_masked, masked_result"])
    return (
        f"SELECT {columns}, cost_usd IS NULL AS is_unpriced, "
        "count(*) AS weight, sum(tokens) AS tokens, sum(cost_usd) AS cost_usd "
        "FROM internal.calls_and_ratings_matching($filters) GROUP BY ALL"
    )


def _grouped(db: Connection, filters: Filters, keys: str, order: str | None) -> Table:
    names = keys.rpartition(" AS ")[2]
    return filtered(
        db,
        filters,
        f"FROM (SELECT {names}, {WEIGHTED_METRICS} FROM ({counted_rows(keys)}) "
        f"GROUP BY {names}) "
        f"ORDER BY {order or _WORST_FIRST}, 1, 2",
    )


def latest_calls(
    db: Connection, filters: Filters, limit: int, *, failed: bool = False, unrated: bool = False
) -> Table:
    """Return the last `limit` calls, the newest first; 0 is all of them."""
    if unrated:
        condition = "internal.is_unrated_failure(outcome, rateable, score)"
    else:
        condition = "signature IS NOT NULL" if failed else "true"
    query = f"FROM internal.public_calls($filters) WHERE {condition} ORDER BY started_at DESC, id"
    return filtered(db, filters, f"{query} {limit_clause(limit)}")


def former_signatures(db: Connection) -> list[tuple[str, str]]:
    """Pair each id that earlier rules gave with each that it became, the commonest first."""
    return db.execute(
        "SELECT former, signature "
        "FROM (SELECT unnest(former_signatures) AS former, signature FROM internal.failures) "
        "GROUP BY ALL ORDER BY count(*) DESC, former, signature"
    ).fetchall()


def present_signature(db: Connection, signature: str) -> str:
    """Return the id under which most of the failures that once had this id are found now."""
    if scalar(db, "SELECT 1 FROM internal.failures WHERE signature = ? LIMIT 1", [signature]):
        return signature
    return next((now for old, now in former_signatures(db) if old == signature), signature)


def one_call(db: Connection, call_id: str) -> Row:
    """Return a call with its rating's summary. Any id that it ever had will do."""
    rows = select(
        db,
        "SELECT calls.*, ratings.summary FROM calls LEFT JOIN ratings ON call_id = calls.id "
        "WHERE calls.id = (SELECT min(id) FROM internal.calls WHERE id = $1 OR $1 IN aliases)",
        [call_id.strip().lower()],
    )
    if not rows:
        problem = f"there is no call {quoted(call_id)}. Take an id from `harnez log`."
        raise HarnezError(Instruction("harnez show", "CALL_ID", problem))
    return rows[0]


def users_query(db: Connection, query: str) -> Table:
    """Run one query that only reads. A read-only DuckDB would still write and read other files."""

    def refuse(problem: str) -> HarnezError:
        return HarnezError(Instruction("harnez sql", "QUERY", problem), exit_code=2)

    db.execute("SET TimeZone = 'UTC'; SET enable_external_access = false")
    db.execute("SET lock_configuration = true")
    try:
        explained = re.sub(r"(?i)^\s*explain\s+(analy[sz]e\s+)?", "", query)
        kinds = [statement.type for statement in db.extract_statements(explained)]
        is_pivot = kinds == [duckdb.StatementType.MULTI] and re.match(r"(?i)\s*pivot\b", explained)
        if kinds != [duckdb.StatementType.SELECT] and not is_pivot:
            raise refuse(
                "only one SELECT is run here, so that nothing can change. To save rows, add "
                "--format csv and redirect the output."
            )
        return select_table(db, query)
    except duckdb.Error as error:
        reason = " ".join(str(error).partition("\n\nLINE")[0].split()).rstrip(".")
        reason += "" if reason.endswith(("?", "!")) else "."
        raise refuse(f"{reason} Fix the query; the views are {', '.join(views())}.") from None


def day_column(db: Connection) -> str:
    """Return SQL for the local day on which `started_at` falls."""
    # DuckDB knows zones only by name, and the local one may have none. So the offsets are listed.
    query = "SELECT DISTINCT started_at::DATE FROM internal.calls_and_ratings"
    found = db.execute(query).fetchall()
    days = sorted({day + n * _DAY for (day,) in found for n in (-1, 0, 1, 2)})
    cases, in_force = [], None
    for day in days:
        start = day_start(day)
        offset = int((day_start(day, False) - start).total_seconds())
        if in_force is not None and offset != in_force:
            # Clocks change at night, and at noon either offset gives the same day.
            cases.append(f"WHEN started_at < TIMESTAMP '{start - _DAY / 2}' THEN {in_force}")
        in_force = offset
    seconds = f"CASE {' '.join(cases)} ELSE {in_force} END" if cases else in_force or 0
    return f"(started_at + to_seconds({seconds}))::DATE"
