"""`harnez stats`."""

from collections.abc import Mapping
from typing import Any

import click

from harnez.cli.filters import filter_options, nothing_found
from harnez.cli.output import cell_text, emit, format_option
from harnez.cli.source import from_option
from harnez.store.filters import STATS_KEYS, Filters

_HEADINGS = {
    "call_count": "calls",
    "failure_count": "failed",
    "failure_rate": "rate",
    "unrated_failure_count": "unrated",
    "unrated_failure_rate": "unrated rate",
    "miss_count": "misses",
    "avg_score": "score",
    "masked_count": "masked",
}
_WORST = 10


@click.command()
@click.option("--by", type=click.Choice(STATS_KEYS, case_sensitive=False), help="One row for each.")
@filter_options
@from_option
@format_option
def stats(by: str | None, filters: Filters, folder: str | None, output_format: str) -> None:
    """Show how often calls fail, and how many failures went unrated.

    \b
    Example:
      harnez stats --by program --since 7d
    """
    print_stats(filters, by, output_format, folder)


def print_stats(
    filters: Filters, by: str | None = None, output_format: str = "table", folder: str | None = None
) -> None:
    from harnez.export.folder import reading_from
    from harnez.store import queries

    is_summary = not by and output_format == "table"
    with reading_from(folder) as db:
        columns, rows = queries.stats(db, filters, by)
        worst = queries.worst_programs(db, filters, _WORST) if is_summary else []
    if not is_summary:
        table = {columns[0]: by or "", **_HEADINGS}
        emit(rows, output_format, columns=columns, table=table, empty=nothing_found(filters))
    elif not rows[0]["call_count"] and rows[0]["avg_score"] is None:
        click.echo(nothing_found(filters))
    else:
        _print_total(rows[0])
        if worst:
            click.echo()
            emit(worst, "table", table={"name": "failing most", **_HEADINGS})


def _print_total(total: Mapping[str, Any]) -> None:
    text = {name: cell_text(name, value) for name, value in total.items()}
    unrated = f"{text['unrated_failure_rate']} of {text['rateable_failure_count']} rateable"
    lines = [
        ("Calls", text["call_count"], ""),
        ("Failures", text["failure_count"], f"{text['failure_rate']} of calls"),
        (
            "Unrated failures",
            text["unrated_failure_count"],
            unrated if total["rateable_failure_count"] else "no failure was rateable",
        ),
        ("Misses", text["miss_count"], "rated 3 or less without failing"),
        ("Masked", text["masked_count"], "exit status dropped by a pipe, ; or ||"),
        ("Average score", text["avg_score"], "of 5" if total["avg_score"] else "no ratings"),
    ]
    width = max(len(figure) for _, figure, _ in lines)
    for label, figure, note in lines:
        shown = click.style(figure.rjust(width), bold=True)
        click.echo(f"{label:17}{shown}  {click.style(note, dim=True) if note else ''}".rstrip())
