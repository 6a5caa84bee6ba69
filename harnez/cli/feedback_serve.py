"""`harnez feedback serve`."""

import json
import os
from typing import Any

import click

from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.files import read_text
from harnez.core.project import find_project
from harnez.feedback.constants import ROUTE

_FILE = click.Path(exists=True, dir_okay=False)


@click.command()
@click.option("--audience", required=True, help="The `aud` that tokens must carry.")
@click.option("--key-file", type=_FILE, help="A PEM public key, or a shared secret.")
@click.option("--jwks", metavar="URL|FILE", help="The issuer's public keys.")
@click.option("--issuer", help="The `iss` that tokens must carry.")
@click.option("--algorithm", "algorithms", multiple=True, help="Accept only this one; repeatable.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8787, show_default=True, help="0 picks one."
)
@click.option(
    "--rate-limit",
    type=click.IntRange(1),
    default=30,
    show_default=True,
    help="Requests a minute for each operator.",
)
def serve(key_file: str | None, jwks: str | None, host: str, port: int, **options: Any) -> None:
    """Take feedback from MCP servers over HTTP.

    Entries go into this project. It needs --key-file, --jwks, or the key itself in HARNEZ_JWT_KEY.

    \b
    Example:
      harnez feedback serve --audience acme --key-file issuer.pem
    """
    import socket

    import uvicorn

    from harnez.feedback import create_feedback_app
    from harnez.feedback.settings import FeedbackSettings

    settings = FeedbackSettings(find_project())
    settings.refuse_broken_privacy()
    for warning in settings.config_problems:
        warn(warning)
    key = read_text(key_file).strip() if key_file else None
    key = key if key_file or jwks else os.environ.get("HARNEZ_JWT_KEY")
    try:
        keys = json.loads(read_text(jwks)) if jwks and "://" not in jwks else jwks
        app = create_feedback_app(key=key, jwks=keys, redact_patterns=settings.patterns, **options)
    except ValueError as error:
        cause = f"{jwks} is not JSON" if isinstance(error, json.JSONDecodeError) else error
        problem = f"{cause}. See --key-file and --jwks in `harnez feedback serve --help`."
        raise HarnezError(
            Instruction("harnez feedback serve", "key", problem), exit_code=2
        ) from None
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        problem = f"cannot listen on {host}:{port} ({error.strerror}). Choose another."
        raise HarnezError(Instruction("harnez feedback serve", "--port", problem)) from None
    shown = f"[{host}]" if ":" in host else host
    click.echo(f"Listening on http://{shown}:{listener.getsockname()[1]}{ROUTE}")
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
