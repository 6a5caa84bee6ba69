"""Find and stop everything that a command started."""

from __future__ import annotations

import os
import signal
import time

from harnez.core import platform
from harnez.runner.signal_sentinel import send_signal


def stop_tree(child: int, grace: float) -> None:
    """Send TERM to `child` and all that it started, then KILL to what outlives `grace`."""
    tree = _ProcTree(child) if platform.HAS_PROC else _PortableTree(child)
    _send(tree.living() or [child], signal.SIGTERM, signal.SIGCONT)
    deadline = time.monotonic() + grace
    while tree.living() and time.monotonic() < deadline:
        time.sleep(0.02)
    _send([child], signal.SIGKILL)
    # Again and again, since what is being killed may be forking; but not for ever, since a
    # process of another user cannot be killed at all.
    while (living := tree.living()) and time.monotonic() < deadline + grace:
        _send(living, signal.SIGKILL)
        time.sleep(0.01)


def _send(pids: list[int], *signals: int) -> None:
    for number in signals:
        for pid in pids:
            send_signal(pid, number)


class _ProcTree:
    """Linux. This process adopts orphans, so the whole tree hangs below it.

    psutil will not do here: in a sandbox, /proc and kill(2) number processes differently.
    """

    def __init__(self, child: int) -> None:
        own_ids = self._ids("self")
        self._self, self._level = own_ids[0], len(own_ids) - 1
        children = self._children().get(self._self, [])
        born = [born for pid, born, _ in children if self._local(pid) == child]
        self._born = born[0] if born else 0

    @staticmethod
    def _ids(pid: int | str) -> list[int]:
        line = platform.read_proc(pid, "status").partition(b"\nNSpid:")[2].partition(b"\n")[0]
        return [*map(int, line.split())] or [os.getpid() if pid == "self" else int(pid)]

    def _local(self, pid: int) -> int | None:
        ids = self._ids(pid)
        return ids[self._level] if len(ids) > self._level else None

    @staticmethod
    def _children() -> dict[int, list[tuple[int, int, bool]]]:
        children: dict[int, list[tuple[int, int, bool]]] = {}
        for name in filter(str.isdigit, os.listdir("/proc")):
            if fields := platform.read_proc(name, "stat").rpartition(b")")[2].split():
                entry = (int(name), int(fields[19]), fields[0] != b"Z" or int(fields[17]) > 1)
                children.setdefault(int(fields[1]), []).append(entry)
        return children

    def living(self) -> list[int]:
        children = self._children()
        # A shell that replaced itself with harnez may have left children that are the caller's.
        found = [entry for entry in children.pop(self._self, []) if entry[1] >= self._born]
        for pid, _, _ in found:
            found += children.pop(pid, [])
        return [local for pid, _, alive in found if alive and (local := self._local(pid))]


class _PortableTree:
    """Elsewhere orphans go to init, and are known only by their process group and their age."""

    def __init__(self, child: int) -> None:
        import psutil

        self._psutil = psutil
        self._known = {psutil.Process(child)}
        born = min(process.create_time() for process in self._known)
        if os.getpgrp() == os.getpid():
            for process in psutil.process_iter(["ppid", "create_time"]):
                orphan = process.info["ppid"] == 1 and (process.info["create_time"] or 0) >= born
                try:
                    if orphan and os.getpgid(process.pid) == os.getpid():
                        self._known.add(process)
                except OSError:
                    pass

    def living(self) -> list[int]:
        living = []
        for process in list(self._known):
            try:
                if process.is_running() and process.status() != self._psutil.STATUS_ZOMBIE:
                    below = process.children(recursive=True)
                    living += [process.pid, *(p.pid for p in below if p not in self._known)]
                    self._known.update(below)
            except self._psutil.Error:
                pass
        return living
