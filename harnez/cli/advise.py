"""`harnez advise`."""

from collections.abc import Sequence
from itertools import groupby

import click

from harnez.calls.context import ProjectContext
from harnez.cli.filters import filter_options, from_option
from harnez.cli.output import Row, cell_text, emit, format_option
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.text import counted, printable
from harnez.reports.filters import Filters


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
    """Say what to change in each project so that its recurring failures stop.

    Each line can be pasted into AGENTS.md as it is. --apply takes a line that quotes a command's
    output only if you give its ID.

    \b
    Example:
      harnez advise --here
      harnez advise --apply
    """
    from harnez.export.folder import reading_from
    from harnez.lessons.advice import COLUMNS, advice_rows
    from harnez.reports.queries import former_signatures

    if ids and not apply:
        problem = "an id chooses what --apply applies. Add --apply, or leave the id out."
        raise HarnezError(Instruction("harnez advise", "ID", problem), exit_code=2)
    with reading_from(folder) as db:
        rows = advice_rows(db, filters)
        former = former_signatures(db) if apply else []
    if apply:
        _apply(rows, ids, former, output_format)
    elif output_format != "table":
        emit(rows, output_format, columns=COLUMNS)
    elif rows:
        _print_lines(rows)
        click.echo("To make a project's lines permanent, run there: harnez advise --apply [ID...]")
    else:
        click.echo("No advice yet: no cause has come up in two sessions. See `harnez failures`.")


def print_top_advice() -> None:
    from harnez.ingest.access import reading
    from harnez.lessons.advice import top_advice

    with reading() as db:
        rows = top_advice(db, Filters())
    if rows:
        click.secho("\nWhat to change first\n", bold=True)
        _print_lines(rows)
        click.echo("For all the advice: harnez advise")


def _print_lines(rows: Sequence[Row]) -> None:
    for (_, project), lines in groupby(rows, key=lambda row: (row["project_id"], row["project"])):
        click.secho(printable(project), bold=True)
        for row in lines:
            facts = [
                f"{counted(row['failure_count'], 'failure')} in "
                f"{counted(row['session_count'], 'session')}",
                row["lost_tokens"] and f"{cell_text('lost_tokens', row['lost_tokens'])} tokens",
                row["rule"] and f"covered by {row['rule']}",
                "applied only by this id" if row["quotes_output"] and not row["rule"] else None,
            ]
            click.echo(f"- {printable(row['advice'])}")
            click.secho(printable(f"  {row['id']}: {', '.join(filter(None, facts))}"), dim=True)
        click.echo()


def _apply(
    rows: Sequence[dict[str, object]],
    ids: Sequence[str],
    former: list[tuple[str, str]],
    output_format: str,
) -> None:
    from harnez.lessons.advice import COLUMNS, apply, choose, uncovered

    context, applied = ProjectContext(), []
    for row in apply(choose(rows, ids, context), context, former):
        for warning in row.pop("warnings"):
            warn(warning)
        applied.append(row)
        if output_format == "table" and row["rule"]:
            click.echo(printable(f"{row['rule']}: {row['advice']}"))
    written = dict.fromkeys(path for row in applied for path in row["written"])
    if output_format != "table":
        emit(applied, output_format, columns=[*COLUMNS, "written"])
    elif written:
        click.echo("\nCommit these, and every clone has them:")
        for path in written:
            click.echo(f"  {printable(path)}")
    else:
        click.echo("There is no advice to apply here. Nothing has changed.")
    if output_format == "table" and not ids:
        for row in uncovered(rows, context):
            if row["quotes_output"]:
                click.echo(printable(f"\nLeft out, since it quotes output: {row['advice']}"))
                click.echo(f"  To apply it: harnez advise --apply {row['id']}")
