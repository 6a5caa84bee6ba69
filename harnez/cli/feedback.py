"""`harnez feedback …`, on the entries of this project."""

import click

from harnez.cli.feedback_report import (
    KIND,
    SEVERITY,
    STATUS,
    approve,
    discard,
    drafts,
    open_service,
    report,
)
from harnez.cli.feedback_serve import serve
from harnez.cli.output import emit, emit_record, format_option
from harnez.core.errors import HarnezError, warn
from harnez.core.text import printable

_entry_argument = click.argument("wanted", metavar="ID")


@click.group(commands=[report, drafts, approve, discard, serve])
def feedback() -> None:
    """Report, triage and promote bugs, improvements and questions.

    An ID is an entry's id or the name of its file.

    \b
    Example:
      harnez feedback list --status open
    """


@feedback.command("list")
@click.option("--status", type=STATUS, help="Only entries with this status.")
@click.option("--kind", type=KIND, help="Only entries of this kind.")
@click.option("--severity", type=SEVERITY, help="Only entries of this severity.")
@format_option
def list_entries(output_format: str, **wanted: str | None) -> None:
    """List the entries, the newest first.

    \b
    Example:
      harnez feedback list --status open --format json
    """
    from harnez.feedback.service import COLUMNS

    rows, problems = open_service().rows(**wanted)
    for problem in problems:
        warn(problem)
    table = {name: name for name in ("id", "status", "kind", "severity", "summary")}
    if output_format == "table":
        for row in rows:
            links = filter(None, (row["promoted_ticket"], row["promoted_github"]))
            row["promoted_to"] = ", ".join(links) or None
        if any(row["promoted_to"] for row in rows):
            table["promoted_to"] = "promoted to"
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
    service = open_service()
    stored = service.folder.find(wanted)
    row = {**service.row(stored), "body": stored.entry.body}
    emit_record({k: v for k, v in row.items() if v or output_format != "table"}, output_format)


@feedback.command()
@click.argument("names", nargs=-1, required=True, metavar="ID...")
@click.argument("status", type=STATUS, metavar="STATUS")
@click.option("--reason", default="", help="Why. Needed to go straight from open to wontfix.")
def triage(names: tuple[str, ...], status: str, reason: str) -> None:
    """Set the status of entries: open, acknowledged, resolved or wontfix.

    \b
    Example:
      harnez feedback triage export-drops-the-last-row acknowledged
      harnez feedback triage fb_7k2m9x4qtd fb_3c8d1e5fgh wontfix --reason "Works as designed"
    """
    from harnez.feedback.service import clean_reason, set_status

    service = open_service()
    reason, warnings = clean_reason(service.settings, reason)
    for stored in set_status(service.folder, names, status, reason):
        click.echo(f"{stored.entry.id} is {status}.")
    for warning in warnings:
        warn(warning)


@feedback.command()
@format_option
def validate(output_format: str) -> None:
    """Check every entry file; exit 1 if one is wrong.

    \b
    Example:
      harnez feedback validate
    """
    listing = open_service().folder.read()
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
    from harnez.feedback.instructions_files import refresh
    from harnez.feedback.settings import FeedbackSettings

    service = open_service()
    promotion = service.promote(wanted, target)
    verb = "is now" if promotion.is_new else "is already"
    click.echo(printable(f"{promotion.stored.entry.id} {verb} {promotion.link}"))
    if target == "ticket":
        # A first ticket changes what agents are told, and `harnez check` refuses a stale block.
        for name in refresh(FeedbackSettings.at_root(service.project)):
            click.echo(f"Wrote {name}")
