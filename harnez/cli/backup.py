"""`harnez backup` and `harnez restore`."""

import os
import time

import click

from harnez.core import paths, store_files
from harnez.core.text import counted, printable


@click.command()
@click.argument("path", type=click.Path())
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def backup(path: str, force: bool) -> None:
    """Copy the store into one file, while agents and the daemon go on.

    PATH is the file, or a folder to put one in that is named for the time.

    \b
    Example:
      harnez backup ~/backups/
    """
    from harnez.maintenance.backup import back_up

    if os.path.isdir(path) or path.endswith(os.sep):
        path = os.path.join(path, time.strftime("harnez-%Y%m%dT%H%M%SZ.duckdb", time.gmtime()))
    count = back_up(path, overwrite=force)
    click.echo(f"Saved {counted(count, 'call')} in {printable(path)}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
def restore(file: str) -> None:
    """Add to the store what a backup has and it lacks.

    Nothing is replaced: calls since the backup stay. Only what was forgotten stays out.

    \b
    Example:
      harnez restore ~/backups/harnez.duckdb
    """
    from harnez.maintenance.restore import restore

    done = restore(file)
    click.echo(f"Added {done.added_count:,} of the backup's {counted(done.call_count, 'call')}.")
    if done.forgotten_count:
        click.echo(
            f"Left out {counted(done.forgotten_count, 'event')} that had been forgotten. "
            "To have those too, delete "
            f"{printable(paths.in_store(store_files.TOMBSTONES))} and restore again."
        )
    if done.pruned_count:
        click.echo(
            f"The backup has {counted(done.pruned_count, 'event')} from before the cut-off of this "
            "store's prune. They are restored too; to remove them, run `harnez prune` again."
        )
