"""`harnez timeouts`."""

from collections.abc import Sequence

import click

from harnez.calls.context import ProjectContext
from harnez.cli.filters import filter_options, from_option, limit_option, nothing_found
from harnez.cli.output import Row, emit, format_option
from harnez.core.durations import format_duration
from harnez.core.errors import warn
from harnez.core.text import counted, printable, quoted
from harnez.reports.filters import Filters

_TABLE = {
    "program": "program",
    "call_count": "calls",
    "median_ms": "median",
    "p95_ms": "p95",
    "max_ms": "longest",
    "timeout_count": "killed",
    "killed_after_ms": "after",
    "limit": "limit to set",
}
_RAISED = {
    "task": "task",
    "call_count": "calls",
    "longest_ms": "longest",
    "timeout_count": "killed",
    "limit": "new limit",
}


@click.command()
@click.option("--apply", is_flag=True, help="Give this project's slow tasks the time they need.")
@limit_option
@filter_options
@from_option
@format_option
def timeouts(
    apply: bool, limit: int, filters: Filters, folder: str | None, output_format: str
) -> None:
    """Show how long each program takes, what was killed, and the limit to set.

    --apply writes `[exec.limits]` in .harnez/config.toml. It only ever raises a limit.

    \b
    Example:
      harnez timeouts --here --since 30d
      harnez timeouts --apply
    """
    from harnez.export.folder import reading_from
    from harnez.reports.timeouts import limits_to_raise, program_timeouts, set_usual_limit

    context = ProjectContext()
    with reading_from(folder) as db:
        set_usual_limit(db, context.settings["exec.timeout"])
        columns, rows = ([], []) if apply else program_timeouts(db, filters, limit)
        is_needed = apply or output_format == "table"
        needed = limits_to_raise(db, filters, context) if is_needed else []
    if apply:
        _apply(needed, context, output_format)
    elif output_format != "table":
        emit(rows, output_format, columns=columns)
    else:
        _print_programs(rows, filters, needed)


def _apply(needed: Sequence[Row], context: ProjectContext, output_format: str) -> None:
    from harnez.runner.limits import would_lower
    from harnez.textfiles.toml_file import write_limits

    conflicts = [would_lower(r["suggested_timeout_s"], r["task"], context.settings) for r in needed]
    for conflict in filter(None, conflicts):
        warn(conflict)
    needed = [row for row, conflict in zip(needed, conflicts, strict=True) if not conflict]
    limits = {row["task"]: row["suggested_timeout_s"] for row in needed}
    path = write_limits(context.project.root, limits) if limits else None
    if output_format != "table":
        emit(needed, output_format)
    elif path:
        emit(_with_limits(needed), "table", table=_RAISED)
        click.echo(printable(f"Written to {path}. Commit it to share them."))
    else:
        click.echo("No task of this project is known to need more time. Nothing has changed.")


def _with_limits(rows: Sequence[Row]) -> list[Row]:
    return [
        {**row, "limit": (seconds := row["suggested_timeout_s"]) and format_duration(seconds)}
        for row in rows
    ]


def _print_programs(rows: Sequence[Row], filters: Filters, needed: Sequence[Row]) -> None:
    from harnez.reports.timeouts import ADVICE

    rows = _with_limits(rows)
    emit(rows, "table", table=_TABLE, empty=nothing_found(filters))
    troubled = [row for row in rows if row["verdict"] in ADVICE]
    for verdict, advice in ADVICE.items():
        alike = [row for row in troubled if row["verdict"] == verdict]
        if names := printable(", ".join(row["program"] for row in alike)):
            click.echo(f"\n{click.style(names, bold=True)}: {advice}")
        for command in filter(None, (row["last_killed_command"] for row in alike)):
            click.echo(f"  Last killed: {printable(quoted(command))}")
    if limits := [row["limit"] for row in troubled if row["limit"]]:
        click.echo(f"\nTo give one command more time, put a limit in front: HTO={limits[0]}")
    if needed:
        tasks = counted(len(needed), "task")
        click.echo(f"To raise the limit of {tasks} in this project: harnez timeouts --apply")
