"""`harnez session`."""

import click

from harnez.cli.filters import choose_zone, zone_option
from harnez.cli.output import call_text, cell_text, emit, format_option
from harnez.cli.source import from_option
from harnez.cli.ticket import print_check_status, print_list

_STUCK = {
    "signature": "signature",
    "failure_count": "times",
    "lost_tokens": "tokens",
    "resolved": "resolved",
    "signature_text": "fault",
}
_OPEN = {"id": "id", "started_at": "started", "command": "call", "signature_text": "fault"}
_PROCESSES = {"pid": "pid", "started_at": "started", "ports": "ports", "command": "command"}


@click.command()
@click.argument("given", metavar="[ID]", default="last")
@zone_option
@from_option
@format_option
def session(given: str, zone: str | None, folder: str | None, output_format: str) -> None:
    """Show what a session took, where it got stuck, and what it left open or running.

    ID is a session's id, the start of that, or `last`: this project's latest, and the default.

    \b
    Example:
      harnez session last
    """
    from harnez.export.folder import reading_from
    from harnez.reports.session import session_now

    choose_zone(zone)
    with reading_from(folder) as db:
        report = session_now(db, given, is_local=folder is None)
    if output_format != "table":
        emit([report], output_format)
        return
    text = {key: cell_text(key, value) for key, value in report.items()}
    click.secho(text["session_id"], bold=True)
    print_check_status(report["check_status"])
    price = ", {lost_usd} at list prices" if report["lost_usd"] else ""
    last_check = "{last_check_at}  {last_check_command:.200}" if report["last_check_at"] else "-"
    for label, template in (
        ("Project", "{projects}"),
        ("Agent", "{agent}, with {models}" if report["models"] else "{agent}"),
        ("Calls", "{call_count}, from {first_seen_at} to {last_seen_at}"),
        (
            "Failures",
            "{failure_count} and {hidden_failure_count} hidden, {true_failure_rate} of calls: "
            "{unresolved_failure_count} unresolved, {unrated_failure_count} unrated",
        ),
        ("Tokens lost", f"{{lost_tokens}} of {{tokens}}{price}" if report["tokens"] else "-"),
        ("Last edit", "{last_edit_at}"),
        ("Last check", last_check),
    ):
        click.echo(f"{label:12}{template.format_map(text)}")
    print_list("Stuck on", report["stuck"], _STUCK)
    failures = [{**row, "command": call_text(row)} for row in report["open_failures"]]
    print_list("Open failures", failures, _OPEN)
    running = [{**row, "ports": ", ".join(map(str, row["ports"]))} for row in report["processes"]]
    print_list("Left running", running, _PROCESSES)
