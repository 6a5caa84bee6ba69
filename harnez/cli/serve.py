"""`harnez dashboard` and `harnez mcp`, which serve until they are stopped."""

import os
from typing import TYPE_CHECKING

import click

from harnez.cli.filters import choose_zone, from_option, zone_option
from harnez.core.errors import HarnezError, Instruction
from harnez.core.project import find_project

if TYPE_CHECKING:
    from socket import socket


_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 7478


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"Unless given, {_USUAL_PORT} if that is free; 0 picks one.",
)
@click.option("--no-open", is_flag=True, help="Only print the link.")
@zone_option
@from_option
def dashboard(port: int | None, no_open: bool, zone: str | None, folder: str | None) -> None:
    """Serve a live dashboard to this machine, and open it in the browser.

    \b
    Example:
      harnez dashboard --port 8080 --no-open
    """
    import secrets
    import threading

    import uvicorn

    from harnez.dashboard.app import create_app
    from harnez.export.folder import check_folder

    if folder is not None:
        check_folder(folder := os.path.abspath(folder))
    token = secrets.token_urlsafe(24)
    choose_zone(zone)
    app = create_app(token, find_project(), folder)
    with _listen(port) as listener:
        link = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token="
        click.echo(link + token)
        click.echo("The dashboard is at this link. Press Ctrl-C to stop it.", err=True)
        if not no_open:
            once = link + app.single_use_token()
            threading.Thread(target=_open, args=[once], daemon=True).start()
        config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none")
        try:
            uvicorn.Server(config).run([listener])
        except KeyboardInterrupt:
            pass


def _listen(port: int | None) -> "socket":
    from socket import create_server

    try:
        return create_server((_LOOPBACK, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        problem = (
            f"cannot listen on port {port} ({os.strerror(error.errno or 0)}). Choose another, or "
            "leave --port out."
        )
        raise HarnezError(Instruction("harnez dashboard", "--port", problem)) from None


def _open(link: str) -> None:
    import sys
    import webbrowser

    # Without a desktop, Python would start a text browser in this very terminal.
    wanted = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    if sys.platform == "darwin" or any(map(os.environ.get, wanted)):
        webbrowser.open(link)


@click.command()
def mcp() -> None:
    """Serve feedback, rating and reports to an agent, as MCP tools over stdio.

    The agent's host runs this, once it is registered there.

    \b
    Example:
      harnez install --mcp  # has each agent start `harnez mcp`
    """
    from harnez.mcp_server import create_server

    create_server().run()
