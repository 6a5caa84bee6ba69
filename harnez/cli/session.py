"""`harnez session` and `harnez ticket`."""

from collections.abc import Mapping, Sequence

import click

from harnez.cli.filters import choose_zone, filter_options, from_option, zone_option
from harnez.cli.output import Row, call_text, cell_text, emit, format_option
from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.core.text import printable
from harnez.reports.filters import Filters
from harnez.reports.values import lost_price

_STUCK = {
    "signature": "signature",
    "failure_count": "times",
    "lost_tokens": "tokens",
    "resolved": "resolved",
    "signature_text": "fault",
}
_OPEN = {"id": "id", "started_at": "started", "command": "call", "signature_text": "fault"}
_PROCESSES = {"pid": "pid", "started_at": "started", "ports": "ports", "command": "command"}

_FAILURES = {
    "id": "id",
    "started_at": "started",
    "unresolved": "unresolved",
    "unrated": "unrated",
    "signature_text": "fault",
}
_RATINGS = {"rated_at": "rated", "tool": "tool", "score": "score", "summary": "summary"}
_COLOURS = {"passed": "green", "failed": "red", "suspected": "red"}
_FAILING = {"id": "id", "started_at": "started", "command": "check", "signature_text": "fault"}
_SHOWN = 15

_check_option = click.option(
    "--check",
    is_flag=True,
    help="Exit 1 if a check is still failing, or source was edited after the last one that passed.",
)


@click.command()
@click.argument("given", metavar="[ID]", default="last")
@_check_option
@zone_option
@from_option
@format_option
def session(
    given: str, check: bool, zone: str | None, folder: str | None, output_format: str
) -> None:
    """Show what a session took, where it got stuck, and what it left open or running.

    ID is a session's id, the start of that, or `last`: this project's latest, and the default.

    \b
    Example:
      harnez session last
      harnez session last --check
    """
    from harnez.export.folder import reading_from
    from harnez.reports.session import session_report, session_to_check
    from harnez.reports.verdicts import require_green

    choose_zone(zone)
    with reading_from(folder) as db:
        given = session_to_check(db, given) if check else given
        report = session_report(db, given, is_local=folder is None)
    if output_format == "table":
        _print_session(report)
    else:
        emit([report], output_format)
    if check:
        require_green(report, "harnez session")


def _print_session(report: Row) -> None:
    click.secho(printable(report["session_id"]), bold=True)
    _print_summary(
        report,
        ("Project", "{projects}"),
        ("Agent", "{agent}, with {models}" if report["models"] else "{agent}"),
        ("Calls", "{call_count}, from {first_seen_at} to {last_seen_at}"),
        (
            "Failures",
            "{failure_count} and {hidden_failure_count} hidden, {true_failure_rate} of calls: "
            "{unresolved_failure_count} unresolved, {unrated_failure_count} unrated",
        ),
        ("Tokens lost", "{lost_tokens} of {tokens}{price}" if report["tokens"] else "-"),
    )
    _print_list("Stuck on", report["stuck"], _STUCK)
    failures = [{**row, "command": call_text(row)} for row in report["open_failures"]]
    _print_list("Open failures, within this session", failures, _OPEN)
    running = [{**row, "ports": ", ".join(map(str, row["ports"]))} for row in report["processes"]]
    _print_list("Left running", running, _PROCESSES)


@click.command()
@click.argument("name", metavar="TICKET")
@_check_option
@filter_options
@from_option
@format_option
def ticket(
    name: str, check: bool, filters: Filters, folder: str | None, output_format: str
) -> None:
    """Show what a ticket took, what is still open, and whether its last edit was tested.

    TICKET is a key such as ENG-482, a number, or a name or path in issues/.

    \b
    Example:
      harnez ticket 117
    """
    from harnez.export.folder import reading_from
    from harnez.reports.ticket import find_ticket, ticket_report
    from harnez.reports.verdicts import require_green

    with reading_from(folder) as db:
        try:
            found = find_ticket(db, name, find_project(), filters)
        except HarnezError as error:
            if check:  # Status 1 is for work that is not green.
                error.exit_code = 2
            raise
        report = ticket_report(db, found, filters)
    assert report is not None
    if output_format == "table":
        _print_ticket(report)
    else:
        emit([report], output_format)
    if check:
        require_green(report, "harnez ticket")


def _print_ticket(report: Row) -> None:
    click.secho(printable(report["ticket"]), bold=True)
    if report["link"]:
        click.echo(printable(report["link"]))
    hidden = " and {hidden_failure_count} hidden" if report["hidden_failure_count"] else ""
    still_open = ": {unresolved_failure_count} unresolved, {unrated_failure_count} unrated"
    _print_summary(
        report,
        ("Calls", "{call_count}, from {first_seen_at} to {last_seen_at}"),
        ("Sessions", "{session_count}"),
        ("Time", "{run_ms} in calls, {lost_ms} of it in failed ones"),
        ("Failures", "{failure_count}" + hidden + still_open),
        ("Tokens lost", "{lost_tokens}{price}"),
        ("Ratings", "{rating_count}, on average {avg_score}" if report["ratings"] else "0"),
    )
    _print_list("Open failures", report["open_failures"], _FAILURES)
    _print_list("Ratings", report["ratings"], _RATINGS)


def _print_summary(report: Row, *lines: tuple[str, str]) -> None:
    """Print the verdict, each line's label and template of the report's fields, and the checks."""
    from harnez.reports.verdicts import CHECK_STATUS

    status = report["check_status"]
    click.secho(CHECK_STATUS[status], fg=_COLOURS.get(status, "yellow"))
    text = {key: cell_text(key, value) for key, value in report.items()}
    text["price"] = f", {lost_price(report)}" if report["lost_tokens"] else ""
    last_check = "{last_check_at}  {last_check_command:.200}" if report["last_check_at"] else "-"
    for label, template in (*lines, ("Last edit", "{last_edit_at}"), ("Last check", last_check)):
        click.echo(f"{label:12}{template.format_map(text)}")
    _print_list("Checks that have not passed", report["failing_checks"], _FAILING)


def _print_list(title: str, rows: Sequence[Row], table: Mapping[str, str]) -> None:
    if rows:
        click.secho(f"\n{title}", bold=True)
        emit(rows[:_SHOWN], "table", table=table)
    if len(rows) > _SHOWN:
        click.echo(f"And {len(rows) - _SHOWN:,} more; --format json has them all.")
