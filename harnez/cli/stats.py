"""`harnez stats`."""

from collections.abc import Sequence

import click

from harnez.cli.filters import filter_options, from_option, nothing_found
from harnez.cli.output import Row, cell_text, emit, format_option
from harnez.reports.filters import STATS_KEYS, Filters
from harnez.reports.values import lost_price

_HEADINGS = {
    "call_count": "calls",
    "failure_count": "failed",
    "failure_rate": "rate",
    "hidden_failure_count": "hidden",
    "true_failure_rate": "true rate",
    "lost_tokens": "tokens lost",
    "unrated_failure_count": "unrated",
    "unrated_failure_rate": "unrated rate",
    "miss_count": "misses",
    "avg_score": "score",
    "masked_count": "masked",
}
_OF_RATINGS = ("unrated_failure_count", "unrated_failure_rate", "miss_count", "avg_score")
_COST_HEADINGS = {
    "name": "costing most",
    "large_output_call_count": "large outputs",
    "large_output_tokens": "tokens carried (est.)",
    "waiting_call_count": "waits",
    "waiting_tokens": "their tokens",
    "waiting_ms": "time waited",
}
_WORST, _FEW = 10, 5


@click.command()
@click.option("--by", type=click.Choice(STATS_KEYS, case_sensitive=False), help="One row for each.")
@filter_options
@from_option
@format_option
def stats(by: str | None, filters: Filters, folder: str | None, output_format: str) -> None:
    """Show how often calls fail, and where the tokens and the time go.

    \b
    Example:
      harnez stats --by program --since 7d
    """
    print_stats(filters, by, output_format, folder)


def print_stats(
    filters: Filters, by: str | None = None, output_format: str = "table", folder: str | None = None
) -> None:
    from harnez.export.folder import reading_from
    from harnez.reports import stats as queries

    is_summary = not by and output_format == "table"
    with reading_from(folder) as db:
        columns, rows = queries.stats_with_shares(db, filters, by)
        worst = queries.worst_tasks(db, filters, _WORST) if is_summary else []
        lists_costs = output_format == "table" and by in (None, "task")
        costliest = queries.costliest(db, filters, _WORST if by else _FEW) if lists_costs else []
    if not is_summary:
        if by in ("program", "task") and output_format == "table":
            rows = [row for row in rows if row[by] is not None]  # Those are not shell calls.
        table = {columns[0]: by or "", **_headings(rows)}
        emit(rows, output_format, columns=columns, table=table, empty=nothing_found(filters))
    elif not rows[0]["call_count"] and rows[0]["avg_score"] is None:
        click.echo(nothing_found(filters))
    else:
        _print_total(rows[0])
        _print_shares(rows[0])
        if worst:
            click.echo()
            emit(worst, "table", table={"name": "failing most", **_headings(worst)})
    if costliest:
        click.echo()
        emit(costliest, "table", table=_COST_HEADINGS)


def _print_shares(total: Row) -> None:
    from harnez.reports.stats import NOTE, listed_shares

    if not (total["total_tokens"] or total["total_ms"]):
        return
    rows = [
        {
            "label": f"- {share.label}" if share.is_part else share.label,
            "call_count": share.call_count,
            "token_rate": share.of_tokens,
            "time_rate": share.of_time,
        }
        for share in listed_shares(total)
    ]
    headings = {"label": "spent on", "call_count": "calls"}
    click.echo()
    emit(rows, "table", table=headings | {"token_rate": "of tokens", "time_rate": "of tool time"})
    click.secho(NOTE, dim=True)


def _headings(rows: Sequence[Row]) -> dict[str, str]:
    """Leave out the columns that have nothing to say, so that the table fits a terminal."""
    unused = set() if any(row["lost_tokens"] for row in rows) else {"lost_tokens"}
    if not any(row["rateable_failure_count"] or row["avg_score"] for row in rows):
        unused.update(_OF_RATINGS)
    return {name: heading for name, heading in _HEADINGS.items() if name not in unused}


def _print_total(total: Row) -> None:
    text = {name: cell_text(name, value) for name, value in total.items()}
    lines = [
        ("Calls", text["call_count"], ""),
        ("Failures", text["failure_count"], f"{text['failure_rate']} of calls"),
        (
            "Hidden failures",
            text["hidden_failure_count"],
            f"behind exit 0; with them {text['true_failure_rate']} of calls failed",
        ),
        ("Masked", text["masked_count"], "a step's exit status was dropped"),
    ]
    if total["rateable_failure_count"]:
        share = f"{text['unrated_failure_rate']} of {text['rateable_failure_count']} rateable"
        lines.append(("Unrated failures", text["unrated_failure_count"], share))
    if total["rateable_failure_count"] or total["avg_score"]:
        lines += [
            ("Misses", text["miss_count"], "rated 3 or less without failing"),
            ("Average score", text["avg_score"], "of 5" if total["avg_score"] else "no ratings"),
        ]
    if total["lost_tokens"]:
        share = f"{total['failed_token_share']:.1%} of {text['total_tokens']}"
        lines.insert(3, ("Tokens lost", text["lost_tokens"], f"{share}; {lost_price(total)}"))
    width = max(len(figure) for _, figure, _ in lines)
    for label, figure, note in lines:
        shown = click.style(figure.rjust(width), bold=True)
        click.echo(f"{label:17}{shown}  {click.style(note, dim=True) if note else ''}".rstrip())
