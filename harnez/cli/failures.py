"""`harnez failures`."""

import shutil
import sys
from collections.abc import Sequence

import click

from harnez.cli.filters import filter_options, limit_option
from harnez.cli.output import Row, cell_text, emit, format_option
from harnez.cli.source import from_option
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import printable
from harnez.store.filters import Filters

_SUSPECTED_PROGRAMS = {
    "program": "program",
    "suspected_count": "calls",
    "session_count": "sessions",
    "evidence": "latest output",
}
_SUSPECTED_CALLS = {"id": "id", "started_at": "started", "command": "call", "evidence": "output"}
_CALLS = {"id": "id", "started_at": "started", "project": "project", "command": "call"}
_FIXES = {"fix_count": "times", "resolution": "as", "fix": "command"}
_FIGURES = {
    "signature": "signature",
    "lost_ms": "lost",
    "failure_count": "failed",
    "session_count": "sessions",
    "trend": "trend",
    "failure_class": "class",
}
_RANKING = "{:12}  {:>7}  {:>7}  {:>8}  {:7}  {}"
_ERROR_LINES = 20


@click.command()
@click.argument("signature", required=False)
@click.option(
    "--sort",
    type=click.Choice(["time", "count", "sessions", "recent"], case_sensitive=False),
    default="time",
    show_default=True,
    help="What ranks the signatures.",
)
@click.option("--suspected", is_flag=True, help="List the calls that hid a failure behind exit 0.")
@limit_option
@filter_options
@from_option
@format_option
def failures(
    signature: str | None,
    sort: str,
    suspected: bool,
    limit: int,
    filters: Filters,
    folder: str | None,
    output_format: str,
) -> None:
    """Rank the faults that cost the most time, with what fixed them.

    SIGNATURE shows one in full: give its id, or words from its text.

    \b
    Example:
      harnez failures --here --since 30d
      harnez failures "No module named"
    """
    from harnez.export.folder import reading_from
    from harnez.reports import failures as answers

    if signature is not None and suspected:
        problem = "a suspected failure has no signature. Leave out SIGNATURE, or --suspected."
        raise HarnezError(Instruction("harnez failures", "--suspected", problem), exit_code=2)
    with reading_from(folder) as db:
        if signature is not None:
            one = answers.one_failure(db, filters, signature)
        elif suspected:
            columns, rows = answers.suspected_calls(db, filters, limit)
        else:
            columns, rows = answers.ranked_failures(db, filters, limit, sort)
            hidden = answers.suspected_programs(db, filters, limit)
    if signature is not None:
        _print_one(one) if output_format == "table" else emit([one], output_format)
    elif suspected:
        empty = "No suspected failures."
        emit(rows, output_format, columns=columns, table=_SUSPECTED_CALLS, empty=empty)
    elif output_format == "table":
        _print_ranking(rows, hidden, filters)
    else:
        blank = {**dict.fromkeys(columns), "suspected": False, "suspected_count": 0}
        listed = [{**blank, **row} for row in rows] + [_apart(row, blank) for row in hidden]
        emit(listed, output_format, columns=list(blank))


def _apart(hidden: Row, blank: Row) -> Row:
    """Give a program's suspected failures the columns of a signature, and no failure to count."""
    shared = ("suspected_count", "session_count", "first_seen_at", "last_seen_at")
    return {
        **blank,
        **{name: hidden[name] for name in shared},
        **dict.fromkeys(("failure_count", "lost_ms", "fix_count"), 0),
        "signature_text": f"{hidden['program']}: {hidden['evidence']}",
        "summaries": [],
        "suspected": True,
    }


def _print_ranking(rows: Sequence[Row], hidden: Sequence[Row], filters: Filters) -> None:
    if rows:
        click.secho(_RANKING.format(*_FIGURES.values()).rstrip(), dim=True)
    elif filters != Filters():
        click.echo("No failures match.")
    else:
        click.echo("No failures yet. See `harnez stats`.")
    for row in rows:
        click.echo(_RANKING.format(*(cell_text(name, row[name]) for name in _FIGURES)).rstrip())
        click.secho(_below(row["signature_text"]), bold=True)
        if row["fix"]:
            click.secho(_below(f"fixed {row['fix_count']:,}x by: {row['fix']}"), fg="green")
        for summary in row["summaries"][:2]:
            click.echo(_below(f'agent said: "{summary}"'))
        click.echo()
    if hidden:
        click.echo("Suspected, and not counted above: exit 0, but the output reports a failure.")
        emit(hidden, "table", table=_SUSPECTED_PROGRAMS)


def _below(text: str) -> str:
    """Indent one line, and cut it to the terminal's width."""
    line, room = f"  {printable(text)}", shutil.get_terminal_size().columns
    return f"{line[: room - 1]}…" if len(line) > room and sys.stdout.isatty() else line


def _print_one(row: Row) -> None:
    text = {name: cell_text(name, value) for name, value in row.items()}
    resolved = ", ".join(f"{count:,} {name}" for name, count in row["resolutions"].items())
    click.secho(text["signature_text"], bold=True)
    for label, value in (
        ("Signature", f"{text['signature']} ({text['failure_class']})"),
        ("Split off", ", ".join(row["other_signatures"])),
        ("Failures", text["failure_count"]),
        ("Sessions", text["session_count"]),
        ("Time lost", text["lost_ms"]),
        ("Trend", f"{text['trend']}: {text['previous_count']}, then {text['recent_count']}"),
        ("Seen", f"{text['first_seen_at']} to {text['last_seen_at']}"),
        ("Resolutions", resolved),
        ("Time to pass", row["resolved_count"] and f"{text['median_recovery_ms']} (median)"),
        *(("Agent said", f'"{printable(summary)}"') for summary in row["summaries"]),
    ):
        if value:
            click.echo(f"{label:14}{value}")
    click.secho("\nFixes", bold=True)
    emit(row["fixes"], "table", table=_FIXES, empty="No command is known to fix it.", wrap=True)
    click.secho("\nLatest calls", bold=True)
    calls = [{**call, "command": call["command"] or call["tool"]} for call in row["latest_calls"]]
    emit(calls, "table", table=_CALLS)
    if error := next(filter(None, (call["error"] for call in calls)), None):
        click.secho("\nLatest error", bold=True)
        for line in error.splitlines()[-_ERROR_LINES:]:
            click.echo(f"  {printable(line.expandtabs())}")
