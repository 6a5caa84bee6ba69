"""Find the processes that a session's commands started and left running."""

import os
from datetime import UTC, datetime, timedelta

import psutil

from harnez.calls.context import MAX_NAME_CHARS, ProjectContext
from harnez.core import platform
from harnez.hosts import HOSTS, adapter
from harnez.store.sql import Row

_CLOCK_ERROR = timedelta(seconds=1)
_OURS = ("/harnez/entry.py", "/bin/harnez")


def left_running(session_id: str, first_call_at: datetime) -> list[Row]:
    """A process is known by the session's id in the environment that it inherited.

    A client's MCP servers have that too, but were started before its first call.
    """
    variables = ["HARNEZ_SESSION", *HOSTS.values()]
    above = {os.getpid(), *platform.ancestors()}
    context, rows = ProjectContext(), []
    for pid in sorted(set(platform.pids()) - above):
        environment = platform.environment(pid)
        if all(environment.get(variable) != session_id for variable in variables):
            continue
        words = platform.command_line(pid)
        if not words or _is_no_commands(words, environment):
            continue
        try:
            created = psutil.Process(pid).create_time()
        except (psutil.Error, OSError):
            continue
        started = datetime.fromtimestamp(created, UTC).replace(tzinfo=None)
        if started < first_call_at - _CLOCK_ERROR:
            continue
        ports = platform.listening_ports(pid)
        command = context.redact(" ".join(words), MAX_NAME_CHARS)
        rows.append({"pid": pid, "started_at": started, "ports": ports, "command": command})
    return rows


def _is_no_commands(words: list[str], environment: dict[str, str]) -> bool:
    """Tell harnez's own processes, a client, and the shell in which a client runs a command."""
    is_client = any(os.path.basename(words[0]) == adapter(host).program for host in HOSTS)
    is_ours = "HARNEZ_SCRIPT" in environment or any(word.endswith(_OURS) for word in words[:5])
    return is_client or is_ours or "; : harnez; }" in words[-1]
