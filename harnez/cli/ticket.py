"""`harnez ticket`."""

from collections.abc import Mapping, Sequence

import click

from harnez.cli.filters import filter_options
from harnez.cli.output import Row, cell_text, emit, format_option
from harnez.cli.source import from_option
from harnez.core.project import find_project
from harnez.reports.filters import Filters

_FAILURES = {
    "id": "id",
    "started_at": "started",
    "unresolved": "unresolved",
    "unrated": "unrated",
    "signature_text": "fault",
}
_RATINGS = {"rated_at": "rated", "tool": "tool", "score": "score", "summary": "summary"}
_COLOURS = {"passed": "green", "failed": "red", "suspected": "red"}
_SHOWN = 15


@click.command()
@click.argument("name", metavar="TICKET")
@filter_options
@from_option
@format_option
def ticket(name: str, filters: Filters, folder: str | None, output_format: str) -> None:
    """Show what a ticket took, what is still open, and whether its last edit was tested.

    TICKET is a full name, a name, a number or a path in issues/.

    \b
    Example:
      harnez ticket 117
    """
    from harnez.export.folder import reading_from
    from harnez.reports.ticket import find_ticket, ticket_report

    with reading_from(folder) as db:
        report = ticket_report(db, find_ticket(db, name, find_project(), filters), filters)
    assert report is not None
    if output_format != "table":
        emit([report], output_format)
        return
    text = {key: cell_text(key, value) for key, value in report.items()}
    hidden = report["hidden_failure_count"]
    text["hidden"] = f" and {hidden:,} hidden" if hidden else ""
    click.secho(text["ticket"], bold=True)
    print_check_status(report["check_status"])
    last_check = "{last_check_at}  {last_check_command:.200}" if report["last_check_at"] else "-"
    for label, template in (
        ("Calls", "{call_count}, from {first_seen_at} to {last_seen_at}"),
        ("Sessions", "{session_count}"),
        ("Time", "{run_ms} in calls, {lost_ms} of it in failed ones"),
        (
            "Failures",
            "{failure_count}{hidden}: {unresolved_failure_count} unresolved, "
            "{unrated_failure_count} unrated",
        ),
        ("Tokens lost", "{lost_tokens}"),
        ("Ratings", "{rating_count}, on average {avg_score}" if report["ratings"] else "0"),
        ("Last edit", "{last_edit_at}"),
        ("Last check", last_check),
    ):
        click.echo(f"{label:12}{template.format_map(text)}")
    print_list("Open failures", report["open_failures"], _FAILURES)
    print_list("Ratings", report["ratings"], _RATINGS)


def print_check_status(status: str) -> None:
    from harnez.reports.ticket import CHECK_STATUS

    click.secho(CHECK_STATUS[status], fg=_COLOURS.get(status, "yellow"))


def print_list(title: str, rows: Sequence[Row], table: Mapping[str, str]) -> None:
    if rows:
        click.secho(f"\n{title}", bold=True)
        emit(rows[:_SHOWN], "table", table=table)
    if len(rows) > _SHOWN:
        click.echo(f"And {len(rows) - _SHOWN:,} more; --format json has them all.")
