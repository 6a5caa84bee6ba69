"""The options by which every report is narrowed."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from harnez.journal.context import ProjectContext
from harnez.store.filters import Filters, parse_time

_OPTIONS = (
    click.option("--here", is_flag=True, help="Only this project."),
    click.option("--since", metavar="WHEN", help="From an age (7d), a UTC day or a local time."),
    click.option("--until", metavar="WHEN", help="Up to an age, the end of a day, or a time."),
    click.option("--day", metavar="DAY", help="Only this UTC day, as 2026-01-31."),
    click.option("--tool", help="Only this tool."),
    click.option("--program", help="Only this program."),
    click.option("--task", help="Only this task, such as 'go test'."),
    click.option("--ticket", help="Only this ticket, by name or number."),
    click.option("--project", help="Only this project, by name or id."),
    click.option("--agent", help="Only this host, such as claude-code."),
    click.option("--model", help="Only this model."),
    click.option("--session", help="Only this session: its id, the start of that, or last."),
)
_KEYS = ("tool", "program", "task", "ticket", "project", "agent", "model", "session")

limit_option = click.option(
    "-n",
    "limit",
    type=click.IntRange(0, 10**15),
    metavar="N",
    default=20,
    help="How many; 20 unless given, 0 for all.",
)


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the filter options to a command, which gets them as one `filters` argument."""

    @wraps(command)
    def with_filters(
        here: bool, since: str | None, until: str | None, day: str | None, **rest: Any
    ) -> Any:
        filters = Filters(
            since=parse_time(since, "--since") if since else None,
            until=parse_time(until, "--until", end_of_day=True) if until else None,
            day=parse_time(day, "--day").date() if day else None,
            project_id=ProjectContext().project_key if here else None,
            **{key: rest.pop(key) for key in _KEYS},
        )
        return command(filters=filters, **rest)

    for option in reversed(_OPTIONS):
        with_filters = option(with_filters)
    return with_filters


def nothing_found(filters: Filters) -> str:
    if filters != Filters():
        return "No calls match. Try fewer filters, or a longer --since."
    return (
        "No calls yet. Run `harnez install` and work with your agent as usual.\n"
        "`harnez import` reads its history; or try one command now: harnez exec -- ls"
    )
