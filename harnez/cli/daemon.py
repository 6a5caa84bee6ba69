"""`harnez daemon`."""

import click

from harnez.cli.output import emit_record, format_option
from harnez.core import paths, platform
from harnez.core.durations import parse_duration
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.log import log, log_error
from harnez.core.text import quoted


@click.group()
def daemon() -> None:
    """Keep the database up to date in the background.

    An agent's session starts the daemon by itself, and every command works without it.

    \b
    Example:
      harnez daemon status
    """


@daemon.command()
def start() -> None:
    """Start the daemon in the background, unless it runs already.

    \b
    Example:
      harnez daemon start
    """
    from harnez.daemon import instance

    found, is_new = instance.start()
    click.echo(f"The daemon {'has started' if is_new else 'runs already'} (pid {found.pid}).")


@daemon.command()
def stop() -> None:
    """Stop the daemon. Recording goes on.

    \b
    Example:
      harnez daemon stop
    """
    from harnez.daemon import instance

    found = instance.stop_running()
    click.echo(f"The daemon has stopped (pid {found.pid})." if found else "No daemon runs.")


@daemon.command()
@format_option
def status(output_format: str) -> None:
    """Show whether the daemon runs, and what waits to be ingested.

    \b
    Example:
      harnez daemon status --format json
    """
    import duckdb

    from harnez.daemon.status import backlog_status, process_status

    row = process_status()
    try:
        row |= backlog_status()
    except HarnezError as error:
        warn(error)
    except duckdb.Error:
        problem = "it cannot be read, so the backlog is unknown. Run `harnez doctor`."
        warn(Instruction(paths.store(), "database", problem))
    emit_record(row, output_format)


@daemon.command()
@click.option("--idle-exit", metavar="D", help="Exit after this long without work; 0 is never.")
@click.option("--replace", is_flag=True, help="Take the place of a daemon that runs.")
@click.option("--detached", is_flag=True, hidden=True)
def run(idle_exit: str | None, replace: bool, detached: bool) -> None:
    """Run the daemon in the foreground, until Ctrl-C.

    \b
    Example:
      harnez daemon run --idle-exit 0
    """
    from harnez.daemon import instance, loop

    seconds = None if idle_exit is None else parse_duration(idle_exit)
    if idle_exit is not None and seconds is None:
        problem = f'{quoted(idle_exit)} is not a duration. Use a form like "30m" or "2h", or 0.'
        raise HarnezError(Instruction("harnez daemon run", "--idle-exit", problem), exit_code=2)
    try:
        loop.run(instance.DaemonLock(replace), seconds)
    except Exception as error:
        if detached and not isinstance(error, instance.AlreadyRunning):  # Nobody reads its stderr.
            log_error("daemon", error)
        raise


@daemon.command(hidden=True)
def work() -> None:
    """Ingest on the daemon's behalf; only the daemon runs this.

    \b
    Example:
      harnez daemon work
    """
    from harnez.daemon import worker

    worker.serve()


@daemon.command(hidden=True)
@click.option("--again", is_flag=True, help="The last round failed, and the log has said why.")
def export(again: bool) -> int:
    """Run one round of the configured exports; only the daemon runs this.

    \b
    Example:
      harnez daemon export
    """
    from harnez.daemon.loop import load_user_config
    from harnez.export.continuous import export_configured

    try:
        problems = export_configured(load_user_config().export)
    except Exception as error:
        if not again:
            log_error("export", error)
        return 1
    for problem in () if again else problems:
        log("export", str(problem))
    return int(bool(problems))


@daemon.command()
@click.option(
    "--for",
    "manager",
    type=click.Choice(["systemd", "launchd"], case_sensitive=False),
    default="launchd" if platform.IS_MACOS else "systemd",
    help="The service manager; by default this system's.",
)
def unit(manager: str) -> None:
    """Print a systemd user unit, or a launchd plist, that keeps the daemon running.

    \b
    Example:
      harnez daemon unit > ~/.config/systemd/user/harnez.service
    """
    from harnez.daemon.unit import launchd_plist, systemd_unit

    click.echo(launchd_plist() if manager == "launchd" else systemd_unit(), nl=False)
