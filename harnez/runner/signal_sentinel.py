"""Tell a signal to the whole process group from one to harnez alone.

Ctrl-C and killpg reach the child by themselves, and it must not get them a second time. No
system call says how a signal was addressed, but one to the group also kills an idle sentinel.
"""

from __future__ import annotations

import os
import time

from harnez.core.platform import send_signal

_SIGQUIT, _SIGKILL = 3, 9


class SignalSentinel:
    def __init__(self) -> None:
        self.pid = 0
        self._start()

    def _start(self) -> None:
        pipe, self._pipe_in = os.pipe()  # It reads this pipe, so it never outlives harnez.
        streams = [
            (os.POSIX_SPAWN_DUP2, pipe, 0),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ]
        program = "/bin/cat" if os.path.exists("/bin/cat") else "cat"
        try:
            # QUIT would make it dump core.
            self.pid = os.posix_spawnp(
                program, ["cat"], {}, file_actions=streams, setsigmask=[_SIGQUIT]
            )
        except OSError:
            self.pid = 0
        os.close(pipe)

    def also_got(self, number: int) -> bool:
        if number == _SIGQUIT:
            return is_in_foreground()
        time.sleep(0.02)  # A host that signals a whole tree does so one process at a time.
        # A process keeps the first fatal signal that it got, so a KILL now shows an earlier one.
        ended_by = self.dismiss()
        self._start()
        return ended_by == number

    def dismiss(self) -> int | None:
        """End the sentinel, and return the signal that it died of."""
        pid, self.pid = self.pid, 0
        if not pid:
            return None
        send_signal(pid, _SIGKILL)
        os.close(self._pipe_in)  # Where a sandbox forbids signals, this ends it.
        return os.WTERMSIG(os.waitpid(pid, 0)[1])


def is_in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
