"""`harnez feedback …`, on the entries of this project."""

from typing import TYPE_CHECKING, Any, get_args

import click

from harnez.cli.feedback_serve import serve
from harnez.cli.output import emit, emit_record, format_option
from harnez.cli.stdin import read_stdin
from harnez.core.errors import HarnezError, warn
from harnez.core.files import decode_text
from harnez.core.project import find_project
from harnez.core.text import printable
from harnez.feedback.constants import MAX_BODY_CHARS, Kind, Severity, Status

if TYPE_CHECKING:
    from harnez.feedback.service import FeedbackService

_KIND, _SEVERITY, _STATUS = (
    click.Choice(get_args(words), case_sensitive=False) for words in (Kind, Severity, Status)
)
_entry_argument = click.argument("wanted", metavar="ID")


def _service() -> "FeedbackService":
    from harnez.feedback.service import FeedbackService

    service = FeedbackService(find_project())
    for problem in service.settings.warnings:
        warn(problem)
    return service


@click.group(commands=[serve])
def feedback() -> None:
    """Report, triage and promote bugs, improvements and questions.

    An ID is an entry's id or the name of its file.

    \b
    Example:
      harnez feedback list --status open
    """


@feedback.command()
@click.option("--kind", type=_KIND, required=True, help="What it is.")
@click.option("--severity", type=_SEVERITY, required=True, help="How much it matters.")
@click.option("--summary", required=True, help="One line.")
@click.option("--body", default="", help="The details, in Markdown; - reads them from stdin.")
@click.option("--call", metavar="CALL_ID", help="The tool call that it is about.")
@click.option("--ticket", metavar="TICKET", help="The ticket that was being worked on.")
@click.option("--reported-by", metavar="NAME", help="By default the agent, else your login name.")
@click.option("--approved", is_flag=True, help="The person said yes; needed under human-gate.")
@format_option
def report(body: str, output_format: str, **fields: Any) -> None:
    """File an entry, as the project's policy says.

    Under human-gate it prints a draft and writes nothing without --approved. Under
    direct-to-github it stores the entry, then opens an issue.

    \b
    Example:
      harnez feedback report --kind bug --severity high --summary "Export drops the last row"
    """
    service = _service()
    if body == "-":  # A character takes up to four bytes.
        body = decode_text(read_stdin(4 * (MAX_BODY_CHARS + 2)))
    filed = service.report(body=body, **fields)
    entry = filed.entry
    if output_format != "table":
        emit([service.outcome(filed)], output_format)
    elif filed.stored:
        click.echo(printable(f"Filed {entry.id}: {service.folder.name(filed.stored.path)}"))
        if entry.promoted_github:
            click.echo(printable(f"Opened {entry.promoted_github}"))
    else:
        click.echo("Draft; nothing was written, since the policy is human-gate.\n")
        emit_record(service.draft(entry), "table")
        click.echo("\nShow it to the person. After a yes, run this again with --approved.")
    if filed.problems:
        raise HarnezError(*filed.problems)


@feedback.command("list")
@click.option("--status", type=_STATUS, help="Only entries with this status.")
@click.option("--kind", type=_KIND, help="Only entries of this kind.")
@click.option("--severity", type=_SEVERITY, help="Only entries of this severity.")
@format_option
def list_entries(output_format: str, **wanted: str | None) -> None:
    """List the entries, the newest first.

    \b
    Example:
      harnez feedback list --status open --format json
    """
    from harnez.feedback.service import COLUMNS

    rows, problems = _service().rows(**wanted)
    for problem in problems:
        warn(problem)
    table = {name: name for name in ("id", "status", "kind", "severity", "summary")}
    empty = "No entries. File one with `harnez feedback report`."
    emit(rows, output_format, columns=COLUMNS, table=table, empty=empty)


@feedback.command()
@_entry_argument
@format_option
def show(wanted: str, output_format: str) -> None:
    """Show one entry in full.

    \b
    Example:
      harnez feedback show export-drops-the-last-row
    """
    service = _service()
    stored = service.folder.find(wanted)
    row = {**service.row(stored), "body": stored.entry.body}
    emit_record({k: v for k, v in row.items() if v or output_format != "table"}, output_format)


@feedback.command()
@_entry_argument
@click.argument("status", type=_STATUS, metavar="STATUS")
def triage(wanted: str, status: str) -> None:
    """Move an entry on: open, acknowledged, then resolved or wontfix.

    \b
    Example:
      harnez feedback triage export-drops-the-last-row acknowledged
    """
    click.echo(f"{_service().triage(wanted, status).entry.id} is {status}.")


@feedback.command()
@format_option
def validate(output_format: str) -> None:
    """Check every entry file; exit 1 if one is wrong.

    \b
    Example:
      harnez feedback validate
    """
    listing = _service().folder.read()
    if output_format != "table":
        rows = [problem.as_dict() for problem in listing.problems]
        emit(rows, output_format, columns=("path", "field", "instruction", "source"))
        click.get_current_context().exit(1 if rows else 0)
    if listing.problems:
        raise HarnezError(*listing.problems)
    click.echo(f"Every entry is valid ({len(listing.entries):,} checked).")


@feedback.command()
@_entry_argument
@click.option(
    "--to",
    "target",
    type=click.Choice(["ticket", "github"], case_sensitive=False),
    required=True,
    help="The next numbered file in issues/, or an issue opened through gh.",
)
def promote(wanted: str, target: str) -> None:
    """Turn an entry into a ticket or a GitHub issue, and link the two.

    \b
    Example:
      harnez feedback promote export-drops-the-last-row --to ticket
    """
    promotion = _service().promote(wanted, target)
    verb = "is now" if promotion.is_new else "is already"
    click.echo(printable(f"{promotion.stored.entry.id} {verb} {promotion.link}"))
