"""Stop work that a repository's own files could make endless."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class CpuTimeout(BaseException):
    """The time ran out. An `Exception` might be caught by the interrupted library."""


@contextmanager
def cpu_timeout(seconds: float) -> Iterator[None]:
    """Raise `CpuTimeout` in the block, on the main thread, after that much processor time.

    A signal reaches into `re`, so this covers a backtracking pattern as well as a `$ref` that
    multiplies. Processor time, unlike the clock, gives the same result on a busy machine.
    """

    def stop(*_: object) -> None:
        raise CpuTimeout

    signal.signal(signal.SIGVTALRM, stop)  # Nothing else uses this signal, so the handler may stay.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
