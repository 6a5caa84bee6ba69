"""Look at the processes above this one: from /proc where there is one, else through psutil."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# In a sandbox /proc may number processes as an outer namespace does, unlike os.getpid().
HAS_PROC = os.path.exists("/proc/self/stat")


def read_proc(pid: int | str, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


def _ask(pid: int, question: str, default: Any) -> Any:
    import psutil

    try:
        return getattr(psutil.Process(pid), question)()
    except psutil.Error:
        return default


def stat_field(pid: int | str, number: int) -> int:
    """Return a field of /proc/PID/stat, numbered as in proc(5); 0 when it cannot be read."""
    fields = read_proc(pid, "stat").rpartition(b")")[2].split()
    return int(fields[number - 3]) if len(fields) > number - 3 else 0


def ancestors() -> Iterator[int]:
    pid = stat_field("self", 4) if HAS_PROC else os.getppid()
    while pid > 0:
        yield pid
        pid = stat_field(pid, 4) if HAS_PROC else _ask(pid, "ppid", 0)


def start_time(pid: int, cheaply: bool = False) -> str:
    """Return a value that tells two processes of one pid apart."""
    if HAS_PROC:
        return str(stat_field(pid, 22))
    return "" if cheaply else str(_ask(pid, "create_time", ""))


def command_line(pid: int) -> list[str]:
    if HAS_PROC:
        return os.fsdecode(read_proc(pid, "cmdline")).split("\0")[:-1]
    return list(_ask(pid, "cmdline", []))


def environment(pid: int | str) -> dict[str, str]:
    """Return the environment that a process started with; empty when it cannot be read."""
    if not HAS_PROC:
        return dict(_ask(int(pid), "environ", {}))
    pairs = (entry.partition("=") for entry in os.fsdecode(read_proc(pid, "environ")).split("\0"))
    return {name: value for name, equals, value in pairs if name and equals}


def original_environment() -> dict[str, str]:
    """Return this process's environment as it was before Python added to it."""
    if HAS_PROC and (found := environment("self")):
        return found
    # Python sets LC_CTYPE to one of these when it starts without a locale.
    coerced = os.environ.get("LC_CTYPE") in ("C.UTF-8", "C.utf8", "UTF-8")
    if coerced and (HAS_PROC or "LC_CTYPE" not in environment(os.getpid())):
        return {name: value for name, value in os.environ.items() if name != "LC_CTYPE"}
    return dict(os.environ)
