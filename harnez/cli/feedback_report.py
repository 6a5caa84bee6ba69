"""`harnez feedback report`, and the drafts that it leaves under human-gate."""

from typing import TYPE_CHECKING, Any, get_args

import click

from harnez.cli.output import emit, emit_record, format_option
from harnez.cli.stdin import read_stdin
from harnez.core.errors import HarnezError, warn
from harnez.core.files import decode_text
from harnez.core.project import find_project
from harnez.core.text import printable
from harnez.feedback.constants import MAX_BODY_CHARS, Kind, Severity, Status

if TYPE_CHECKING:
    from harnez.feedback.service import FeedbackService, ReportResult


KIND = click.Choice(get_args(Kind), case_sensitive=False)
SEVERITY = click.Choice(get_args(Severity), case_sensitive=False)
STATUS = click.Choice(get_args(Status), case_sensitive=False)


@click.command()
@click.option("--kind", type=KIND, required=True, help="What it is.")
@click.option("--severity", type=SEVERITY, required=True, help="How much it matters.")
@click.option("--summary", required=True, help="One line.")
@click.option("--body", default="", help="The details, in Markdown; - reads them from stdin.")
@click.option("--call", metavar="CALL_ID", help="The tool call that it is about.")
@click.option("--ticket", metavar="TICKET", help="The ticket that was being worked on.")
@click.option("--reported-by", metavar="NAME", help="By default the agent, else your login name.")
@click.option("--approved", is_flag=True, help="The person has said yes, so make no draft.")
@format_option
def report(body: str, output_format: str, **fields: Any) -> None:
    """File an entry, as the project's policy says.

    Under human-gate it keeps a draft outside the project, for `harnez feedback approve`. Under
    direct-to-github it stores the entry, then opens an issue.

    \b
    Example:
      harnez feedback report --kind bug --severity high --summary "Export drops the last row"
    """
    service = open_service()
    if body == "-":  # A character takes up to four bytes.
        body = decode_text(read_stdin(4 * (MAX_BODY_CHARS + 2)), errors="replace")
    _print_result(service, service.report(body=body, **fields), output_format)


@click.command()
@format_option
def drafts(output_format: str) -> None:
    """Show the drafts that wait for approval.

    \b
    Example:
      harnez feedback drafts
    """
    from harnez.feedback.service import DRAFT_FIELDS

    names = ("created_at", "reported_by", *DRAFT_FIELDS)
    rows = [
        {"draft_id": draft.id, **{name: getattr(draft, name) for name in names}}
        for draft in open_service().drafts()
    ]
    if output_format != "table" or not rows:
        emit(rows, output_format, columns=("draft_id", *names), empty="No drafts.")
        return
    for row in rows:
        emit_record({name: value for name, value in row.items() if value}, "table")
        click.echo()
    click.echo("Run `harnez feedback approve DRAFT_ID` or `harnez feedback discard DRAFT_ID`.")


@click.command()
@click.argument("draft_id")
@format_option
def approve(draft_id: str, output_format: str) -> None:
    """File a draft that the person has said yes to.

    \b
    Example:
      harnez feedback approve fb_7k2m9x4qtd
    """
    service = open_service()
    _print_result(service, service.approve(draft_id), output_format)


@click.command()
@click.argument("draft_id")
def discard(draft_id: str) -> None:
    """Delete a draft without filing it.

    \b
    Example:
      harnez feedback discard fb_7k2m9x4qtd
    """
    open_service().discard(draft_id)
    click.echo("Discarded.")


def _print_result(service: "FeedbackService", result: "ReportResult", output_format: str) -> None:
    from harnez.feedback.service import draft_fields

    entry = result.entry
    if output_format != "table":
        emit([service.outcome(result)], output_format)
    elif result.stored:
        click.echo(printable(f"Filed {entry.id}: {service.folder.name(result.stored.path)}"))
        if entry.promoted_github:
            click.echo(printable(f"Opened {entry.promoted_github}"))
    else:
        click.echo("Draft; nothing was written to the project, since the policy is human-gate.\n")
        emit_record(draft_fields(entry), "table")
        if result.draft_id:
            command = f"`harnez feedback approve {result.draft_id}`"
        else:
            command = "this again with --approved"
        click.echo(f"\nShow it to the person. After a yes, run {command}.")
    for warning in result.warnings:
        warn(warning)
    if result.problems:
        raise HarnezError(*result.problems)


def open_service() -> "FeedbackService":
    from harnez.feedback.service import FeedbackService

    service = FeedbackService(find_project())
    for problem in service.settings.warnings:
        warn(problem)
    return service
