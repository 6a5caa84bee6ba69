"""`harnez export`."""

import click

from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.core.text import counted, printable

_include_text = click.option(
    "--include-text",
    is_flag=True,
    help="Also export commands, paths, errors and summaries.",
)


@click.group()
def export() -> None:
    """Send calls and ratings to a shared folder or to OpenTelemetry.

    \b
    Example:
      harnez export parquet ~/team/harnez
    """


@export.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False))
@_include_text
@click.option(
    "--replace",
    is_flag=True,
    help="Also remove this machine's rows that the store no longer has, as after `harnez forget`.",
)
def parquet(folder: str, include_text: bool, replace: bool) -> None:
    """Write what has changed to a folder that many machines can share.

    \b
    Example:
      harnez export parquet ~/team/harnez
      harnez stats --from ~/team/harnez --by agent
    """
    from harnez.export.parquet import export_parquet

    written = export_parquet(folder, include_text=include_text, replace=replace)
    if written.file_count:
        files, calls = counted(written.file_count, "file"), counted(written.call_count, "call")
        click.echo(f"Updated {files} with {calls} in {printable(folder)}.")
    else:
        click.echo(f"{printable(folder)} is up to date.")


@export.command()
@click.option(
    "--endpoint",
    metavar="URL",
    help="The receiver's base URL. Default: OTEL_EXPORTER_OTLP_ENDPOINT, else the config's.",
)
@click.option("--since", metavar="WHEN", help="From an age (7d), a day or a local time.")
@_include_text
def otlp(endpoint: str | None, since: str | None, include_text: bool) -> None:
    """Send an OpenTelemetry receiver the calls and ratings that it has not had yet.

    To have the daemon keep sending, set export.otlp_endpoint in your user config.

    \b
    Example:
      harnez export otlp --endpoint http://localhost:4318 --since 7d
    """
    from harnez.config.load import load_config
    from harnez.export.otlp import export_otlp
    from harnez.reports.filters import parse_time

    start = parse_time(since, "--since") if since else None
    settings = load_config(find_project()).config.export
    sent = export_otlp(endpoint, settings, include_text=include_text, since=start)
    calls, ratings = counted(sent.call_count, "call"), counted(sent.rating_count, "rating")
    click.echo(f"Sent {calls} and {ratings}.")
    if sent.rejections:
        raise HarnezError(*sent.rejections)
