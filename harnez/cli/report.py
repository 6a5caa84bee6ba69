"""`harnez report`."""

from datetime import UTC, datetime

import click

from harnez.cli.filters import filter_options, from_option, nothing_found
from harnez.cli.output import emit
from harnez.cli.report_page import as_markdown, for_terminal, period_text
from harnez.reports.filters import Filters


@click.command()
@filter_options
@from_option
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "markdown", "json"], case_sensitive=False),
    default="table",
    show_default=True,
    help="For a terminal, to paste, or for a program.",
)
def report(filters: Filters, folder: str | None, output_format: str) -> None:
    """Sum up the week on one page: what changed, what it cost, and what to do next.

    The period is the last 7 days, or the 7 up to --until, unless you give --since or --day. It is
    compared with the period of the same length before it.

    \b
    Example:
      harnez report --here
      harnez report --from ~/team/harnez --format markdown
    """
    from harnez.export.folder import lacks_text, reading_from
    from harnez.period_report import latest_call_at, period_report, periods

    period, before = periods(filters, datetime.now(UTC).replace(tzinfo=None))
    with reading_from(folder) as db:
        found = period_report(db, period, before)
        found["lacks_text"] = folder is not None and lacks_text(db)
        is_empty = not found["totals"]["call_count"]
        latest = latest_call_at(db, period) if is_empty else None
    if output_format == "json":
        emit([found], output_format)
    elif latest:
        day = latest.replace(tzinfo=UTC).astimezone().date()
        hint = f"The last was on {day}: try {'--since' if filters.since else '--until'} {day}."
        click.echo(f"No calls in this period, {period_text(found)}. {hint}")
    elif is_empty:
        click.echo(nothing_found(filters))
    else:
        click.echo((as_markdown if output_format == "markdown" else for_terminal)(found, filters))
