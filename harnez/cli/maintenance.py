"""`harnez prune`, `forget`, `backup` and `restore`."""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from harnez.cli.stdin import is_terminal
from harnez.core import paths, store_files
from harnez.core.text import counted, printable, quoted

if TYPE_CHECKING:
    from harnez.maintenance.removal import RemovalCounts
    from harnez.maintenance.targets import Target
    from harnez.store.sql import Connection


_dry_run = click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
_yes = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


@click.command()
@click.option("--older-than", "age", metavar="AGE", help="Such as 90d, 2w, 6mo or 1y.")
@click.option(
    "--lift", is_flag=True, help="Remove nothing, and let pruned calls be imported again."
)
@_dry_run
@_yes
def prune(age: str | None, lift: bool, dry_run: bool, yes: bool) -> None:
    """Remove what is older than an age from every file of the store.

    An import does not bring it back until you lift the prune. A restore does.

    \b
    Example:
      harnez prune --older-than 90d --dry-run
    """
    from harnez.maintenance.targets import older_than

    if lift and age is None and not dry_run:
        _lift()
    elif age is not None and not lift:
        target = older_than(age)
        _remove(lambda db: target, f"older than {age.strip()}", dry_run, yes)
    else:
        raise click.UsageError("Give either --older-than, or --lift alone.")


def _lift() -> None:
    from harnez.maintenance.removal import lift_prune

    cut_off = lift_prune()
    done = f"Lifted the cut-off at {_utc(cut_off)}." if cut_off else "No prune is in force."
    click.echo(f"{done} Run `harnez import` for the older calls that transcripts still have.")


def _utc(microseconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(microseconds // 1_000_000))


@click.command()
@click.option("--session", metavar="ID", help="The session to remove.")
@click.option("--project", metavar="NAME", help="The project to remove: its name, id or folder.")
@_dry_run
@_yes
def forget(session: str | None, project: str | None, dry_run: bool, yes: bool) -> None:
    """Remove a session or a project from every file of the store.

    A later import or restore does not bring it back. New calls are recorded as usual; to stop
    that, set privacy.exclude_projects.

    \b
    Example:
      harnez forget --project . --dry-run
    """
    from harnez.maintenance.removal import refresh_projects
    from harnez.maintenance.targets import one_project, one_session, project_at

    if session and project is None:
        _remove(lambda db: one_session(db, session), f"of session {quoted(session)}", dry_run, yes)
    elif project and session is None:
        refresh_projects(project_at(project))
        _remove(lambda db: one_project(db, project), f"of project {quoted(project)}", dry_run, yes)
    else:
        raise click.UsageError("Give either --session or --project.")


def _remove(find: "Callable[[Connection], Target]", what: str, dry_run: bool, yes: bool) -> None:
    from harnez.ingest.access import reading
    from harnez.maintenance.removal import preview_removal, remove_permanently
    from harnez.maintenance.targets import name_and_folders

    must_ask = not yes and is_terminal()
    with reading() as db:
        target = find(db)
        counts = preview_removal(db, target) if dry_run or must_ask else None
        if target.project_id and (found := name_and_folders(db, target.project_id)):
            name, folders = found
            click.echo(printable(f"The project is {name} ({target.project_id}), in {folders}."))
            what = f"of project {quoted(name)}"
        elif target.project_id:
            click.echo("The store has no calls of this project. See `harnez stats --by project`.")
    if counts:
        _print_counts("Would remove" if dry_run else "This removes", counts, what, target)
    if dry_run:
        return
    if must_ask and not click.confirm("It cannot be undone. Go on?"):
        click.echo("Nothing was removed.")
        raise click.exceptions.Exit(1)
    _print_counts("Removed", remove_permanently(target), what, target)


def _print_counts(verb: str, counts: "RemovalCounts", what: str, target: "Target") -> None:
    calls, ratings = counted(counts.call_count, "call"), counted(counts.rating_count, "rating")
    sessions = counted(counts.session_count, "session")
    click.echo(printable(f"{verb} {calls} and {ratings} {what}, from {sessions}."))
    if target.before:
        click.echo(f"The cut-off is {_utc(target.before)}.")
    for path in counts.files_set_aside:
        click.echo(printable(f"{verb} all of {path}, since a damaged file cannot be filtered."))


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
    from harnez.maintenance.backup import restore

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
