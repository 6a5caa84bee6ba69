"""The option by which a report reads an exported folder in place of this machine's store."""

import click

from_option = click.option(
    "--from",
    "folder",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Read this folder of `harnez export parquet` instead of the store.",
)
"""Pass the command's `folder` to `harnez.export.folder.reading_from`."""
