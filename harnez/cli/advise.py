"""`harnez advise`. DuckDB is imported late, so that help and the shell's completion stay quick."""

from collections.abc import Sequence
from itertools import filterfalse, groupby
from typing import Any

import click

from harnez.calls.context import ProjectContext
from harnez.cli.filters import filter_options, from_option
from harnez.cli.output import Row, cell_text, emit, format_option
from harnez.core.errors import Instruction, warn
from harnez.core.text import counted, printable
from harnez.reports.filters import Filters
from harnez.reports.values import project_labels

_CALL_HEADINGS = {"id": "call", "started_at": "when", "session_id": "session"}
_OF_FAILURES = {"tokens": "tokens", "call": "command", "signature_text": "error"}
_HEADINGS_BY_KIND = {
    "large_output": {"output_chars": "characters", "carried_tokens": "carried", "call": "command"},
    "polling": {"tokens": "tokens", "call": "command"},
}


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--apply", is_flag=True, help="Make this project's lines, or those, rules and limits."
)
@filter_options
@from_option
@format_option
def advise(
    ids: tuple[str, ...], apply: bool, filters: Filters, folder: str | None, output_format: str
) -> None:
    """Say what to change in each project to stop recurring failures and waste.

    ID shows the calls behind a line. --apply takes a line that quotes a command's output, or
    depends on what is installed, only if you give its ID. It never takes the machine's lines.

    \b
    Example:
      harnez advise --here
      harnez advise 5kq0c1xw
      harnez advise --apply
    """
    from harnez.export.folder import lacks_text, reading_from
    from harnez.lessons import advice
    from harnez.reports.queries import former_signatures

    shows_calls = bool(ids) and not apply
    with reading_from(folder) as db:
        rows = advice.advice_rows(db, filters, ids if shows_calls else ())
        former = former_signatures(db) if apply else []
        is_partial = folder is not None and lacks_text(db)
    if apply:
        _apply(rows, ids, former, output_format)
    elif output_format != "table":
        columns = [*advice.COLUMNS, "calls"] if shows_calls else advice.COLUMNS
        emit(rows, output_format, columns=columns)
    elif shows_calls:
        for row in rows:
            _print_lines([row], folder)
            _print_calls(row["calls"], row["kind"])
    elif rows:
        _print_lines(rows, folder)
        click.echo("For the calls behind a line: harnez advise ID")
        click.echo("To make a project's lines permanent, run there: harnez advise --apply [ID...]")
    elif not is_partial:
        click.echo("No advice yet: no cause has come up in two sessions. See `harnez failures`.")
    if folder and is_partial:
        problem = (
            "these are only the lines that need no commands or errors. For the rest, each machine "
            "must export with --include-text."
        )
        warn(Instruction(folder, "--from", problem))


def print_top_advice() -> None:
    from harnez.ingest.access import reading
    from harnez.lessons import advice

    with reading() as db:
        rows = advice.advice_rows(db, Filters())
    if top := advice.top_advice(rows):
        click.secho("\nWhat to change first\n", bold=True)
        _print_lines(top)
        preceded = counted(sum(row["preceded_count"] for row in rows), "failure")
        if lines := sum(1 for row in rows if row["failure_count"]):
            click.echo(f"{counted(lines, 'line')} of advice would have come before {preceded}.")
        click.echo("For all the advice: harnez advise")


def _print_calls(calls: Sequence[Row], kind: str) -> None:
    rows = [{**call, "call": call["command"] or call["target"] or call["tool"]} for call in calls]
    emit(rows, "table", table=_CALL_HEADINGS | _HEADINGS_BY_KIND.get(kind, _OF_FAILURES))


def _print_lines(rows: Sequence[Row], folder: str | None = None) -> None:
    from harnez.lessons.advice import evidence

    machine = "The machines that exported" if folder else "This machine"
    labels = project_labels(rows)
    for project_id, lines in groupby(rows, key=lambda row: row["project_id"]):
        click.secho(printable(labels.get(project_id, machine)), bold=True)
        for row in lines:
            facts = [
                evidence(row),
                row["lost_tokens"] and _tokens(row),
                row["preceded_count"] and f"{row['preceded_count']:,} after it was known",
                row["rule"] and f"covered by {row['rule']}",
            ]
            click.echo(f"- {printable(row['advice'])}")
            click.secho(printable(f"  {row['id']}: {', '.join(filter(None, facts))}"), dim=True)
        click.echo()


def _tokens(row: Row) -> str:
    text = f"{cell_text('lost_tokens', row['lost_tokens'])} tokens"
    return f"about {text} carried" if row["kind"] == "large_output" else text


def _apply(
    rows: list[dict[str, Any]],
    ids: Sequence[str],
    former: list[tuple[str, str]],
    output_format: str,
) -> None:
    """Apply the rows that were named by id, or else this project's that need no review."""
    from harnez.lessons import advice

    context, applied = ProjectContext(), []
    named = advice.rows_with_ids(rows, ids)
    for row in named:
        advice.require_own(row, context)
    uncovered = [row for row in rows if advice.is_for(context, row) and not row["rule"]]
    for chosen in named or filterfalse(advice.reason_to_review, uncovered):
        row = advice.apply(chosen, context, former)
        applied.append(row)
        if output_format == "table" and row["rule"]:
            click.echo(printable(f"{row['rule']}: {row['advice']}"))
    written = dict.fromkeys(path for row in applied for path in row["written"])
    if output_format != "table":
        emit(applied, output_format, columns=[*advice.COLUMNS, "written"])
    elif written:
        click.echo("\nCommit these, and every clone has them:")
        for path in written:
            click.echo(f"  {printable(path)}")
    else:
        click.echo("There is no advice to apply here. Nothing has changed.")
        others = (row for row in rows if row["project"] and not advice.is_for(context, row))
        if names := ", ".join(dict.fromkeys(str(row["project"]) for row in others)):
            click.echo(printable(f"For the lines of {names}, run this in that project's folder."))
    if output_format == "table" and not ids:
        for row in uncovered:
            if reason := advice.reason_to_review(row):
                click.echo(printable(f"\nLeft out, since {reason}: {row['advice']}"))
                click.echo(f"  To apply it: harnez advise --apply {row['id']}")
