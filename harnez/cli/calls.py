"""`harnez log`, `harnez show` and `harnez sql`."""

import click

from harnez.cli.filters import (
    choose_zone,
    filter_options,
    from_option,
    limit_option,
    nothing_found,
    zone_option,
)
from harnez.cli.output import Row, call_text, emit, emit_record, format_option
from harnez.cli.stdin import read_stdin
from harnez.core.text import without_escapes
from harnez.reports.filters import Filters

_LOG_TABLE = {
    "id": "id",
    "started_at": "started",
    "outcome": "outcome",
    "exit_code": "exit",
    "duration_ms": "took",
    "score": "score",
    "call": "call",
}


@click.command()
@click.option("--failed", is_flag=True, help="Only failures, hidden ones too, and timeouts.")
@click.option("--unrated", is_flag=True, help="Only rateable failures without a rating.")
@limit_option
@filter_options
@from_option
@format_option
def log(
    failed: bool,
    unrated: bool,
    limit: int,
    filters: Filters,
    folder: str | None,
    output_format: str,
) -> None:
    """List the latest calls, the newest first.

    \b
    Example:
      harnez log --failed --here -n 10
    """
    from harnez.export.folder import reading_from
    from harnez.reports.queries import latest_calls

    with reading_from(folder) as db:
        columns, rows = latest_calls(db, filters, limit, failed=failed, unrated=unrated)
    if output_format == "table":
        rows = list(map(_for_the_table, rows))
    kind = "unrated failures" if unrated else "failures"
    ending = "." if filters == Filters() else " match."
    empty = f"No {kind}{ending}" if failed or unrated else nothing_found(filters)
    emit(rows, output_format, columns=columns, table=_LOG_TABLE, empty=empty)


def _for_the_table(call: Row) -> dict[str, object]:
    outcome = "hidden" if call["masked_result"] == "failed" else call["outcome"]
    return {**call, "outcome": outcome, "call": call_text(call)}


@click.command()
@click.argument("call_id")
@zone_option
@from_option
@format_option
def show(call_id: str, zone: str | None, folder: str | None, output_format: str) -> None:
    """Show one call in full, with its error and its rating.

    \b
    Example:
      harnez show 4f7k2m9qx1ab
    """
    from harnez.export.folder import reading_from
    from harnez.reports.queries import one_call

    choose_zone(zone)
    with reading_from(folder) as db:
        row = one_call(db, call_id)
    if output_format == "table" and row["error"]:
        row["error"] = without_escapes(row["error"])
    emit_record(row, output_format)


@click.command()
@click.argument("query")
@from_option
@format_option
def sql(query: str, folder: str | None, output_format: str) -> None:
    """Run a read-only query on the views. A QUERY of - is read from stdin.

    \b
    Example:
      harnez sql "SELECT program, count(*) FROM unrated_failures GROUP BY program"
    """
    from harnez.export.folder import reading_from
    from harnez.reports.queries import users_query

    if query == "-":
        query = read_stdin().decode("utf-8-sig", errors="replace")
    with reading_from(folder) as db:
        columns, rows = users_query(db, query)
    emit(rows, output_format, columns=columns, wrap=True)
