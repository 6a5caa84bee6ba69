"""The options that reports share: their filters, their length and their source."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError, Instruction
from harnez.core.time_zones import use_zone, zone_name
from harnez.reports.filters import KEYS, Filters, parse_filters

zone_option = click.option(
    "--tz", "zone", metavar="ZONE", help="Days and times in this zone, such as UTC or Europe/Paris."
)
_OPTIONS = (
    click.option("--here", is_flag=True, help="Only this project."),
    click.option("--since", metavar="WHEN", help="From an age (7d), a day or a local time."),
    click.option("--until", metavar="WHEN", help="Up to an age, the end of a day, or a time."),
    click.option("--day", metavar="DAY", help="Only this day, as 2026-01-31."),
    zone_option,
    click.option("--tool", help="Only this tool."),
    click.option("--program", help="Only this program."),
    click.option("--task", help="Only this task, such as 'go test'."),
    click.option("--ticket", help="Only this ticket, by name or number."),
    click.option("--project", help="Only this project, by name or id."),
    click.option("--agent", help="Only this host, such as claude-code."),
    click.option("--model", help="Only this model."),
    click.option("--session", help="Only this session: its id, the start of that, or last."),
)

limit_option = click.option(
    "-n",
    "limit",
    type=click.IntRange(0, 10**15),
    metavar="N",
    default=20,
    help="How many; 20 unless given, 0 for all.",
)

from_option = click.option(
    "--from",
    "folder",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Read this folder of `harnez export parquet` instead of the store.",
)
"""Pass the command's `folder` to `harnez.export.folder.reading_from`."""


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the filter options to a command, which gets them as one `filters` argument."""

    @wraps(command)
    def with_filters(here: bool, zone: str | None, **rest: Any) -> Any:
        choose_zone(zone)
        times = [rest.pop(name) for name in ("since", "until", "day")]
        filters = parse_filters(
            *times,
            prefix="--",
            project_id=_this_project(rest.get("folder")) if here else None,
            **{key: rest.pop(key) for key in KEYS},
        )
        return command(filters=filters, **rest)

    for option in reversed(_OPTIONS):
        with_filters = option(with_filters)
    return with_filters


def _this_project(export_folder: str | None) -> str:
    from harnez.ingest.access import project_here

    return ProjectContext().project_key if export_folder else project_here()


def choose_zone(given: str | None) -> None:
    """Switch to the zone of `--tz`, else of the config."""
    try:
        zone = ProjectContext().settings["report.timezone"] if given is None else zone_name(given)
        if zone:
            use_zone(zone)
    except ValueError as error:
        raise HarnezError(Instruction("harnez", "--tz", f"{error}."), exit_code=2) from None


def nothing_found(filters: Filters) -> str:
    if filters != Filters():
        return (
            f"No calls match. Try fewer filters{', or a longer --since' if filters.since else ''}."
        )
    return (
        "No calls yet. Run `harnez install` and work with your agent as usual.\n"
        "`harnez import` reads its history; or try one command now: harnez exec -- ls"
    )
