"""The daemon as a service of the user's, for systemd or launchd."""

import os
import plistlib

from harnez.core import paths
from harnez.core.environment import FOLDER_SUFFIXES, shared_environment
from harnez.core.launcher import own_command
from harnez.hosts import HOSTS

_ARGUMENTS = ("daemon", "run", "--replace", "--idle-exit", "0")
_SYSTEMD = """\
# Save as ~/.config/systemd/user/harnez.service, then: systemctl --user enable --now harnez
[Unit]
Description=harnez: keeps the database of tool calls up to date

[Service]
ExecStart={start}
{environment}
Restart=on-failure
RestartSec=30

[Install]
WantedBy=default.target
"""


def _environment() -> dict[str, str]:
    """Pass on only folders, since other variables may hold a token or a proxy's password."""
    named = {name: v for name, v in shared_environment().items() if name.endswith(FOLDER_SUFFIXES)}
    databases = (f"{host_id.upper()}_DB" for host_id in HOSTS)
    named |= {name: os.environ[name] for name in databases if name in os.environ}
    return {**named, "HARNEZ_HOME": paths.store()}


def _systemd_quoted(text: str) -> str:
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        text = text.replace(plain, escaped)
    return f'"{text}"'


def systemd_unit() -> str:
    program, *arguments = own_command(*_ARGUMENTS)
    # systemd expands variables in the arguments alone.
    words = [program, *(argument.replace("$", "$$") for argument in arguments)]
    settings = (_systemd_quoted(f"{name}={value}") for name, value in _environment().items())
    return _SYSTEMD.format(
        start=" ".join(map(_systemd_quoted, words)),
        environment="\n".join(f"Environment={setting}" for setting in settings),
    )


def launchd_plist() -> str:
    agent = {
        "Label": "harnez.daemon",
        "ProgramArguments": own_command(*_ARGUMENTS),
        "EnvironmentVariables": _environment(),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
    }
    return plistlib.dumps(agent).decode()
