"""The questions behind `stats`, `log`, `show` and `sql`."""

import re

import duckdb

from harnez.instruction import Instruction, Refusal, quoted
from harnez.store.filters import Filters
from harnez.store.schema import views
from harnez.store.sql import Connection, Row, select, select_with_names

KEYS = {
    "tool": "tool",
    "program": "program",
    "ticket": "ticket",
    "project": "project, project_id",
    "agent": "agent",
    "model": "model",
    "session": "session_id",
    "day": "started_at::DATE AS day",
}
METRICS = "unnest(internal.metrics(outcome, rateable, score, exit_masked))"
_WEIGHTED_METRICS = "unnest(internal.metrics(outcome, rateable, score, exit_masked, weight))"

Table = tuple[list[str], list[Row]]
"""The names of the columns, and the rows."""


def stats(db: Connection, filters: Filters, by: str | None = None) -> Table:
    """Return one row of metrics for each value of the key `by`, or else the one total row."""
    if by:
        return _grouped(db, filters, KEYS[by], "day" if by == "day" else None)
    rows, parameters = _tallied(filters)
    return select_with_names(db, f"SELECT {_WEIGHTED_METRICS} FROM ({rows})", parameters)


def worst_programs(db: Connection, filters: Filters, limit: int) -> list[Row]:
    """A call without a program stands under its tool's name."""
    rows = _grouped(db, filters, "coalesce(program, tool) AS name", None)[1]
    return [row for row in rows[:limit] if row["failure_count"]]


def _tallied(filters: Filters, *keys: str) -> tuple[str, list[object]]:
    """Count like rows first: the metrics then test a few dozen rows, and not millions."""
    where, parameters = filters.where()
    needs_calls = filters.since or filters.until or filters.signature
    weight, source = ("count(*)", "scored") if needs_calls else ("sum(weight)", "tallies")
    columns = ", ".join([*keys, "outcome, rateable, score, exit_masked"])
    query = f"SELECT {columns}, {weight} AS weight FROM internal.{source} WHERE {where}"
    return f"{query} GROUP BY ALL", parameters


def _grouped(db: Connection, filters: Filters, keys: str, order: str | None) -> Table:
    rows, parameters = _tallied(filters, keys)
    names = keys.rpartition(" AS ")[2]
    return select_with_names(
        db,
        f"FROM (SELECT {names}, {_WEIGHTED_METRICS} FROM ({rows}) GROUP BY {names}) "
        f"ORDER BY {order or 'failure_count DESC, failure_rate DESC, call_count DESC, 1, 2'}",
        parameters,
    )


def latest_calls(
    db: Connection, filters: Filters, limit: int, *, failed: bool = False, unrated: bool = False
) -> Table:
    """Return the last `limit` calls, the newest first; 0 is all of them."""
    where, parameters = filters.where()
    return select_with_names(
        db,
        f"SELECT * FROM {'unrated_failures' if unrated else 'calls'} WHERE {where} "
        f"AND {'internal.is_failure(outcome)' if failed else 'true'} "
        f"ORDER BY started_at DESC, id {f'LIMIT {int(limit)}' if limit else ''}",
        parameters,
    )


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
        raise Refusal(Instruction("harnez show", "CALL_ID", problem))
    return rows[0]


def users_query(db: Connection, query: str) -> Table:
    """Run one query that only reads. A read-only DuckDB would still write and read other files."""

    def refuse(problem: str) -> Refusal:
        return Refusal(Instruction("harnez sql", "QUERY", problem), exit_code=2)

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
        return select_with_names(db, query)
    except duckdb.Error as error:
        reason = " ".join(str(error).partition("\n\nLINE")[0].split()).rstrip(".")
        raise refuse(f"{reason}. Fix the query; the views are {', '.join(views())}.") from None
