"""`harnez config`."""

import json

import click

from harnez.cli.output import emit, format_option
from harnez.core.errors import warn
from harnez.core.project import find_project


@click.command()
@format_option
def config(output_format: str) -> None:
    """Show each setting in force here, and where it comes from.

    \b
    Example:
      harnez config --format json
    """
    from harnez.config.load import load_config

    loaded = load_config(find_project())
    for problem in loaded.problems:
        warn(problem)
    rows = [
        {
            "key": key,
            "value": json.dumps(value, ensure_ascii=False) if output_format == "table" else value,
            "source": loaded.sources.get(key, "default"),
        }
        for key, value in loaded.values().items()
    ]
    emit(rows, output_format, wrap=True)
