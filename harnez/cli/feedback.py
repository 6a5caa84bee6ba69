"""`harnez feedback …`, on the entries of this project. Only a command that runs loads its code."""

from __future__ import annotations

import json
import os
import socket
from typing import TYPE_CHECKING, Any, get_args

import click

from harnez.cli.output import emit, emit_record, format_option
from harnez.cli.stdin import read_stdin
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.files import decode_text, read_text
from harnez.core.project import find_project
from harnez.core.text import printable
from harnez.feedback import Kind, Severity, Status

if TYPE_CHECKING:
    from harnez.feedback.service import FeedbackService, ReportResult

_KIND = click.Choice(get_args(Kind), case_sensitive=False)
_SEVERITY = click.Choice(get_args(Severity), case_sensitive=False)
_STATUS = click.Choice(get_args(Status), case_sensitive=False)
_FILE = click.Path(exists=True, dir_okay=False)
_entry_argument = click.argument("wanted", metavar="ID")


@click.group()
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
    from harnez.feedback.entry import MAX_BODY_CHARS

    service = _open_service()
    if body == "-":  # A character takes up to four bytes.
        body = decode_text(read_stdin(4 * (MAX_BODY_CHARS + 2)), errors="replace")
    _print_result(service, service.report(body=body, **fields), output_format)


@feedback.command()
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
        for draft in _open_service().drafts()
    ]
    if output_format != "table" or not rows:
        emit(rows, output_format, columns=("draft_id", *names), empty="No drafts.")
        return
    for row in rows:
        emit_record({name: value for name, value in row.items() if value}, "table")
        click.echo()
    click.echo("Run `harnez feedback approve DRAFT_ID` or `harnez feedback discard DRAFT_ID`.")


@feedback.command()
@click.argument("draft_id")
@format_option
def approve(draft_id: str, output_format: str) -> None:
    """File a draft that the person has said yes to.

    \b
    Example:
      harnez feedback approve fb_7k2m9x4qtd
    """
    service = _open_service()
    _print_result(service, service.approve(draft_id), output_format)


@feedback.command()
@click.argument("draft_id")
def discard(draft_id: str) -> None:
    """Delete a draft without filing it.

    \b
    Example:
      harnez feedback discard fb_7k2m9x4qtd
    """
    service = _open_service()
    service.delete_draft(service.find_draft(draft_id))
    click.echo("Discarded.")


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

    rows, problems = _open_service().rows(**wanted)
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
    service = _open_service()
    stored = service.folder.find(wanted)
    row = {**service.row(stored), "body": stored.entry.body}
    emit_record({k: v for k, v in row.items() if v or output_format != "table"}, output_format)


@feedback.command()
@click.argument("names", nargs=-1, required=True, metavar="ID...")
@click.argument("status", type=_STATUS, metavar="STATUS")
@click.option("--reason", default="", help="Why. Needed to go straight from open to wontfix.")
def triage(names: tuple[str, ...], status: str, reason: str) -> None:
    """Set the status of entries: open, acknowledged, resolved or wontfix.

    \b
    Example:
      harnez feedback triage export-drops-the-last-row acknowledged
      harnez feedback triage fb_7k2m9x4qtd fb_3c8d1e5fgh wontfix --reason "Works as designed"
    """
    ids, warnings = _open_service().triage(names, status, reason)
    for entry_id in ids:
        click.echo(f"{entry_id} is {status}.")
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
    listing = _open_service().folder.read()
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

    service = _open_service()
    promotion = service.promote(wanted, target)
    verb = "is now" if promotion.is_new else "is already"
    click.echo(printable(f"{promotion.stored.entry.id} {verb} {promotion.link}"))
    if target == "ticket":
        # A first ticket changes what agents are told, and `harnez check` refuses a stale block.
        for name in refresh(service.project):
            click.echo(f"Wrote {name}")


@feedback.command()
@click.option("--audience", required=True, help="The `aud` that tokens must carry.")
@click.option("--key-file", type=_FILE, help="A PEM public key, or a shared secret.")
@click.option("--jwks", metavar="URL|FILE", help="The issuer's public keys.")
@click.option("--issuer", help="The `iss` that tokens must carry.")
@click.option("--algorithm", "algorithms", multiple=True, help="Accept only this one; repeatable.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8787, show_default=True, help="0 picks one."
)
@click.option(
    "--rate-limit",
    type=click.IntRange(1),
    default=30,
    show_default=True,
    help="Requests a minute for each operator.",
)
def serve(key_file: str | None, jwks: str | None, host: str, port: int, **options: Any) -> None:
    """Take feedback from MCP servers over HTTP.

    Entries go into this project. It needs --key-file, --jwks, or the key itself in HARNEZ_JWT_KEY.

    \b
    Example:
      harnez feedback serve --audience acme --key-file issuer.pem
    """
    import uvicorn

    from harnez.feedback.api import ROUTE
    from harnez.feedback.endpoint import create_feedback_app
    from harnez.feedback.settings import FeedbackSettings

    where = "harnez feedback serve"
    settings = FeedbackSettings(find_project())
    settings.refuse_broken_privacy()
    for warning in settings.config_problems:
        warn(warning)
    key = read_text(key_file).strip() if key_file else None
    key = key if key_file or jwks else os.environ.get("HARNEZ_JWT_KEY")
    try:
        keys = json.loads(read_text(jwks)) if jwks and "://" not in jwks else jwks
        app = create_feedback_app(key=key, jwks=keys, redact_patterns=settings.patterns, **options)
    except ValueError as error:
        cause = f"{jwks} is not JSON" if isinstance(error, json.JSONDecodeError) else error
        problem = f"{cause}. See --key-file and --jwks in `harnez feedback serve --help`."
        raise HarnezError(Instruction(where, "key", problem), exit_code=2) from None
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        problem = f"cannot listen on {host}:{port} ({error.strerror}). Choose another."
        raise HarnezError(Instruction(where, "--port", problem)) from None
    shown = f"[{host}]" if ":" in host else host
    click.echo(f"Listening on http://{shown}:{listener.getsockname()[1]}{ROUTE}")
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _print_result(service: FeedbackService, result: ReportResult, output_format: str) -> None:
    entry = result.entry
    if output_format != "table":
        emit([service.outcome(result)], output_format)
    elif result.stored:
        click.echo(printable(f"Filed {entry.id}: {service.folder.name(result.stored.path)}"))
        if entry.promoted_github:
            click.echo(printable(f"Opened {entry.promoted_github}"))
    else:
        click.echo("Draft; nothing was written to the project, since the policy is human-gate.\n")
        emit_record(result.draft_fields, "table")
        if result.draft_id:
            command = f"`harnez feedback approve {result.draft_id}`"
        else:
            command = "this again with --approved"
        click.echo(f"\nShow it to the person. After a yes, run {command}.")
    for warning in result.warnings:
        warn(warning)
    if result.problems:
        raise HarnezError(*result.problems)


def _open_service() -> FeedbackService:
    from harnez.feedback.service import FeedbackService

    service = FeedbackService(find_project())
    for problem in service.settings.warnings:
        warn(problem)
    return service
