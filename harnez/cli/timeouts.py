"""`harnez timeouts`."""

import click

from harnez.cli.filters import filter_options, limit_option, nothing_found
from harnez.cli.output import emit, format_option
from harnez.cli.source import from_option
from harnez.core.durations import format_duration
from harnez.core.text import printable, quoted
from harnez.store.filters import Filters

_TABLE = {
    "program": "program",
    "call_count": "calls",
    "median_ms": "median",
    "p95_ms": "p95",
    "max_ms": "longest",
    "timeout_count": "killed",
    "killed_after_ms": "after",
    "limit": "limit to set",
}


@click.command()
@limit_option
@filter_options
@from_option
@format_option
def timeouts(limit: int, filters: Filters, folder: str | None, output_format: str) -> None:
    """Show how long each program takes, what was killed, and the limit to set.

    \b
    Example:
      harnez timeouts --here --since 30d
    """
    from harnez.export.folder import reading_from
    from harnez.reports.timeouts import ADVICE, program_timeouts

    with reading_from(folder) as db:
        columns, rows = program_timeouts(db, filters, limit)
    if output_format != "table":
        emit(rows, output_format, columns=columns)
        return
    for row in rows:
        seconds = row["suggested_timeout_s"]
        row["limit"] = seconds and format_duration(seconds)
    emit(rows, "table", table=_TABLE, empty=nothing_found(filters))
    troubled = [row for row in rows if row["verdict"] in ADVICE]
    for row in troubled:
        click.echo(f"\n{click.style(printable(row['program']), bold=True)}: ", nl=False)
        click.echo(ADVICE[row["verdict"]])
        if row["last_killed_command"]:
            click.echo(f"  Last killed: {printable(quoted(row['last_killed_command']))}")
    if needy := [row for row in troubled if row["limit"] and row["verdict"] != "stalls"]:
        click.echo(
            f"\nPut a limit before one command, as in HTO={needy[0]['limit']}, or set one for all "
            "of a project's\nas `timeout` under [exec] in .harnez/config.toml."
        )
