"""Write docs/reference/ from the code: `make docs`. A test fails when the two differ."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from copy import copy
from itertools import takewhile
from pathlib import Path

import click

from harnez.cli.filters import filter_options
from harnez.cli.main import GROUPS, harnez
from harnez.config.json_schema import config_schema
from harnez.core import store_files
from harnez.store.connection import in_memory
from harnez.store.schema import views

FOLDER = Path(__file__).parent.parent / "docs/reference"
_NOTE = "<!-- Made by `make docs`; edit the source instead. -->\n"


def command_contexts() -> Iterator[click.Context]:
    """Yield a context for every command and subcommand, in the order of `harnez --help`."""

    def below(parent: click.Context) -> Iterator[click.Context]:
        group = parent.command
        for name in group.list_commands(parent) if isinstance(group, click.Group) else ():
            command = group.get_command(parent, name)
            if not command.hidden:
                context = click.Context(command, parent, info_name=name)
                yield context
                yield from below(context)

    return below(
        click.Context(harnez, info_name="harnez", terminal_width=100, **harnez.context_settings)
    )


def _help(context: click.Context, filters: click.Command) -> str:
    """Return a command's help without --help, and without the filters where it has them all."""
    command, shared = copy(context.command), {option.name for option in filters.params}
    command.add_help_option = False
    if shared <= {option.name for option in command.params}:
        command.params = [option for option in command.params if option.name not in shared]
        command.options_metavar = "[OPTIONS] [FILTERS]"
    return command.get_help(context)


def commands_page() -> str:
    parts = [_NOTE, "# Commands\n", "| Job | Commands |", "|---|---|"]
    for job, names in GROUPS.items():
        links = ", ".join(f"[`{name}`](#harnez-{name})" for name in names)
        parts.append(f"| {job} | {links} |")
    filters = filter_options(lambda: None)
    shared = click.Context(click.command(add_help_option=False)(filters), terminal_width=100)
    options = shared.get_help().partition("Options:\n")[2]
    parts.append(
        f"\n## Filters\n\nEach command with `[FILTERS]` takes these.\n\n```text\n{options}\n```"
    )
    for context in command_contexts():
        depth = "#" * len(context.command_path.split())
        parts.append(
            f"\n{depth} {context.command_path}\n\n```text\n{_help(context, shared.command)}\n```"
        )
    return "\n".join(parts) + "\n"


def settings() -> Iterator[tuple[str, str, str]]:
    schema = config_schema()
    return _settings(schema, schema["$defs"])


def _settings(table: dict, tables: dict, prefix: str = "") -> Iterator[tuple[str, str, str]]:
    """Yield the key, default and meaning of each setting in a table of the config's schema."""
    for name, field in table["properties"].items():
        key, meaning = prefix + name, field.get("description", "")
        if inner := re.search(r"#/\$defs/(\w+)", json.dumps(field)):
            if meaning:
                yield key, "", meaning
            yield from _settings(tables[inner[1]], tables, f"{key}.")
        elif field.get("default") is not None:
            yield key, f"`{json.dumps(field['default'])}`", meaning
        else:
            yield key, "unset" if "default" in field else "required", meaning


def config_page() -> str:
    intro = "[Config](configuration.md) says where these go. A number for a duration is seconds.\n"
    rows = [
        f"| `{key}` | {default} | {meaning.replace('|', chr(92) + '|')} |"
        for key, default, meaning in settings()
    ]
    head = [_NOTE, "# Settings\n", intro, "| Key | Default | Meaning |", "|---|---|---|"]
    return "\n".join([*head, *rows]) + "\n"


def views_page() -> str:
    parts = [_NOTE, "# Views\n", "[Stats](stats.md) defines the outcomes and the metrics."]
    with closing(in_memory()) as db:
        for name, definition in views().items():
            header = takewhile(lambda line: line.startswith("--"), definition.splitlines())
            question = " ".join(line.lstrip("- ") for line in header)
            columns = db.execute(f"DESCRIBE {name}").fetchall()
            listed = ", ".join(f"`{column}` {kind.lower()}" for column, kind, *_ in columns)
            parts.append(f"\n## {name}\n\n{question}\n\n{listed}")
    return "\n".join(parts) + "\n"


def files_page() -> str:
    removals = {
        "kept": "Keep it",
        "rebuilt": "Write it again",
        "journal lines": "Take out the lines",
        "event lines": "Take out the lines",
        "log lines": "Take out the lines",
        "by session": "Delete the session's",
        "registry entries": "Delete the session's",
        "by day": "Prune deletes old days",
        "deleted": "Delete it",
        "if abandoned": "Delete it, unless it is in use",
    }
    rows = [
        f"| {', '.join(f'`{pattern}`' for pattern in file.patterns)} | {file.holds} | "
        f"{file.version} | {file.kept} | {'Yes' if file.in_backup else 'No'} | "
        f"{removals[file.removal]} |"
        for file in store_files.ALL
    ]
    intro = "Every file of [the store](store.md).\n"
    columns = "| Path | Holds | Format version | Kept | In a backup | Prune and forget |"
    return "\n".join([_NOTE, "# Files\n", intro, columns, "|---" * 6 + "|", *rows]) + "\n"


PAGES = {
    "files.md": files_page,
    "commands.md": commands_page,
    "config.md": config_page,
    "views.md": views_page,
}


def main() -> None:
    for name, page in PAGES.items():
        (FOLDER / name).write_text(page())


if __name__ == "__main__":
    main()
