"""All that differs between Linux and macOS: other processes, signals, and the age of a folder.

Linux is read through /proc, since psutil is too slow to load for every command. In a sandbox that
/proc may be an outer namespace's, whose numbers are not those of `os.getpid` and `os.kill`.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Iterable, Iterator
    from typing import Any
else:
    import _signal as signal  # The public module imports enum, and so doubles the start-up time.

IS_MACOS = sys.platform == "darwin"
HAS_PROC = os.path.exists("/proc/self/stat")

_PR_SET_CHILD_SUBREAPER = 36
_AT_FDCWD, _STATX_BTIME = -100, 0x800
_MAX_PROBED_PIDS = 100_000


class Process:
    """One process at one moment. Only `pid` is fit for `os.kill`; the other ids are /proc's."""

    def __init__(self, pid: int, ids: tuple[int, int, int, int], started: float) -> None:
        self.pid = pid
        self.id, self.parent, self.group, self.session = ids
        self.started = started
        """Seconds, on a clock that serves only to compare processes."""
        self.is_running = True
        """False for a zombie."""
        self.is_stopped = False

    @property
    def key(self) -> tuple[int, float]:
        """Tells two processes of one pid apart."""
        return self.id, self.started


def _read_proc(pid: int | str, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


def _stat(pid: int | str) -> list[bytes]:
    """Return the fields of /proc/PID/stat from the state on, which proc(5) numbers 3."""
    return _read_proc(pid, "stat").rpartition(b")")[2].split()


def _status(pid: int | str, name: bytes) -> list[bytes]:
    return _read_proc(pid, "status").partition(b"\n" + name + b":")[2].partition(b"\n")[0].split()


def _ask(pid: int, question: str, default: Any) -> Any:
    import psutil

    try:
        return getattr(psutil.Process(pid), question)()
    except (psutil.Error, OSError):
        return default


def ancestors() -> Iterator[int]:
    def parent_of(pid: int | str) -> int:
        return int(fields[1]) if (fields := _stat(pid)) else 0

    pid = parent_of("self") if HAS_PROC else os.getppid()
    while pid > 0:
        yield pid
        pid = parent_of(pid) if HAS_PROC else _ask(pid, "ppid", 0)


def start_time(pid: int, cheaply: bool = False) -> str:
    """Return a value that tells two processes of one pid apart."""
    if HAS_PROC:
        return fields[19].decode() if (fields := _stat(pid)) else "0"
    return "" if cheaply else str(_ask(pid, "create_time", ""))


def command_line(pid: int) -> list[str]:
    if HAS_PROC:
        return os.fsdecode(_read_proc(pid, "cmdline")).split("\0")[:-1]
    return list(_ask(pid, "cmdline", []))


def program_name(pid: int) -> str:
    """Return the name of the file that a process runs, whatever it has made of its arguments."""
    if HAS_PROC:
        return os.fsdecode(_read_proc(pid, "comm")).strip()
    return str(_ask(pid, "name", ""))


def working_folder(pid: int) -> str:
    folder: str = _ask(pid, "cwd", "")
    return folder


def listening_ports(pid: int) -> list[int]:
    sockets = _ask(pid, "net_connections", [])
    return sorted({each.laddr.port for each in sockets if each.status == "LISTEN"})


def writes_to(other: Process, file: os.stat_result) -> bool:
    """Tell whether `file` is a process's output or its errors. Only Linux tells."""
    for descriptor in (1, 2):
        try:
            if os.path.samestat(os.stat(f"/proc/{other.id}/fd/{descriptor}"), file):
                return True
        except OSError:
            pass
    return False


def may_read_a_pipe(other: Process) -> bool:
    """Tell whether a process may be reading a pipe. Only Linux lets us find out."""
    try:
        return os.readlink(f"/proc/{other.id}/fd/0").startswith("pipe:")
    except OSError:
        return not HAS_PROC


def environment(pid: int | str) -> dict[str, str]:
    """Return the environment that a process started with.

    It is empty when it cannot be read, as on macOS for Apple's own programs, the shells among them.
    """
    if not HAS_PROC:
        return dict(_ask(int(pid), "environ", {}))
    pairs = (entry.partition("=") for entry in os.fsdecode(_read_proc(pid, "environ")).split("\0"))
    return {name: value for name, equals, value in pairs if name and equals}


def original_environment() -> dict[str, str]:
    """Return this process's environment as it was before Python changed it."""
    if HAS_PROC and (found := environment("self")):
        return found
    present = dict(os.environ)
    # Python sets LC_CTYPE to one of these when it starts without a locale, or in the C locale.
    if present.get("LC_CTYPE") in ("C.UTF-8", "C.utf8", "UTF-8"):
        del present["LC_CTYPE"]
        if given := environment(os.getpid()).get("LC_CTYPE"):
            present["LC_CTYPE"] = given
    return present


def process(pid: int) -> Process | None:
    """Look at one process, by the number that this process knows it by."""
    if not HAS_PROC:
        return _from_psutil(pid)
    if len(_status("self", b"NSpid")) < 2:
        return _from_proc(pid, level=0)
    ours = _namespace("self")
    return next((p for p in processes() if p.pid == pid and _namespace(p.id) == ours), None)


def processes(since_pid: int = 0) -> list[Process]:
    """Look at every process; where a sandbox forbids that, at those from `since_pid` on."""
    found: Iterable[Process | None]
    if HAS_PROC:
        level = max(len(_status("self", b"NSpid")) - 1, 0)
        found = (_from_proc(int(name), level) for name in os.listdir("/proc") if name.isdigit())
    else:
        found = map(_from_psutil, pids(since_pid))
    return [each for each in found if each]


def pids(since_pid: int = 0) -> list[int]:
    import psutil

    try:
        return psutil.pids()
    except (psutil.Error, OSError):  # Codex's sandbox on macOS denies the list.
        return _probe_pids(since_pid) if since_pid else []


def _probe_pids(first: int) -> list[int]:
    """Return the pids that exist from `first` on, where they cannot be listed.

    Pids are given out in order, so that of a new child tells which have been used since.
    """
    if not (newest := os.fork()):
        os._exit(0)
    os.waitpid(newest, 0)
    if newest > first:
        used = [*range(first, min(newest, first + _MAX_PROBED_PIDS))]
    else:  # They have wrapped around.
        used = [*range(first, first + _MAX_PROBED_PIDS), *range(2, min(newest, _MAX_PROBED_PIDS))]
    return [pid for pid in dict.fromkeys([os.getpid(), *used]) if exists(pid)]


def exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except OSError:
        pass
    return True


def _namespace(pid: int | str) -> str:
    try:
        return os.readlink(f"/proc/{pid}/ns/pid")
    except OSError:
        return ""


def shares_our_numbers(other: Process) -> bool:
    """Tell whether `other.pid` means that process here, and not one in another sandbox."""
    return other.pid == other.id or _namespace(other.id) == _namespace("self")


def _from_proc(number: int, level: int) -> Process | None:
    fields = _stat(number)
    local = _status(number, b"NSpid")[level:] if level else [str(number).encode()]
    if not fields or not local:
        return None
    ids = (number, int(fields[1]), int(fields[2]), int(fields[3]))
    found = Process(int(local[0]), ids, int(fields[19]) / os.sysconf("SC_CLK_TCK"))
    # A process whose first thread has ended shows as a zombie while its others run.
    found.is_running = fields[0] != b"Z" or int(fields[17]) > 1
    found.is_stopped = fields[0] in (b"T", b"t")
    return found


def _from_psutil(pid: int) -> Process | None:
    import psutil

    try:
        seen = psutil.Process(pid)
        with seen.oneshot():
            ids = (pid, seen.ppid(), os.getpgid(pid), os.getsid(pid))
            found, status = Process(pid, ids, seen.create_time()), seen.status()
    except (psutil.Error, OSError):
        return None
    found.is_running = status != psutil.STATUS_ZOMBIE
    found.is_stopped = status == psutil.STATUS_STOPPED
    return found


def handles(other: Process, number: int) -> bool | None:
    """Tell whether a process catches a signal. None means that the system does not say."""
    mask = _status(other.id, b"SigCgt") if HAS_PROC else []
    return bool(int(mask[0], 16) >> (number - 1) & 1) if mask else None


def open_stderr_of(other: Process) -> int | None:
    try:
        return os.open(f"/proc/{other.id}/fd/2", os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK)
    except OSError:
        return None


def send_signal(pid: int, number: int) -> bool:
    """Send a signal. Return False if the process is gone, is another user's, or is out of reach."""
    try:
        os.kill(pid, number)
    except OSError:
        return False
    return True


def next_signal(awaited: set[signal.Signals]) -> tuple[int, int | None]:
    """Wait for a blocked signal, and return it with its sender where the system tells that."""
    if IS_MACOS or not hasattr(signal, "sigwaitinfo"):
        return signal.sigwait(awaited), None
    info = signal.sigwaitinfo(awaited)
    return info.si_signo, info.si_pid


def _c_function(name: str) -> Any:
    import _ctypes  # The ctypes package takes four times as long to load.

    class Function(_ctypes.CFuncPtr):
        _flags_ = _ctypes.FUNCFLAG_CDECL

    return Function(_ctypes.dlsym(_ctypes.dlopen(None), name))  # type: ignore[arg-type]


def birth_time(path: str) -> int:
    """Return when a file was made, in microseconds since 1970, or 0 if the system does not say."""
    if sys.platform == "darwin":
        return max(int(os.stat(path).st_birthtime * 1e6), 0)
    try:
        import _ctypes

        class Word(_ctypes._SimpleCData):  # type: ignore[type-arg]
            _type_ = "I"

        found = (Word * 64)()  # A `struct statx`, whose `stx_btime` is at byte 80.
        failed = _c_function("statx")(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, found)
    except (ImportError, OSError):
        return 0
    if failed or not found[0] & _STATX_BTIME:
        return 0
    return memoryview(found).cast("B").cast("q")[10] * 1_000_000 + int(found[22]) // 1000


def adopt_orphans() -> None:
    """Become the parent of the descendants whose own parent ends. macOS cannot."""
    if IS_MACOS:
        return
    try:
        _c_function("prctl")(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    except (ImportError, OSError):
        pass
