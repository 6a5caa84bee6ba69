"""harnez's own log, for trouble that nobody is there to see. It never grows past two files."""

from __future__ import annotations

import os
import time

from harnez import places
from harnez.instruction import printable

NAME = "harnez.log"
_LARGEST = 512 << 10


def log(who: str, message: str) -> None:
    """Append a line. `message` is stored as it is, so it must not quote a command or payload."""
    try:
        path = os.path.join(places.make_private_dir(places.store()), NAME)
        if os.path.exists(path) and os.path.getsize(path) > _LARGEST:
            os.replace(path, f"{path}.1")
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"{moment} {who}: {printable(message)}\n")
    except OSError:
        pass


def log_error(who: str, error: BaseException) -> None:
    """Log what went wrong and where, without the error's text, which may quote a secret."""
    places_in_code = []
    trace = error.__traceback__
    while trace:
        places_in_code.append(
            f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
        )
        trace = trace.tb_next
    reason = f" ({error.strerror})" if isinstance(error, OSError) else ""
    log(who, f"{type(error).__name__}{reason} at {' > '.join(places_in_code[-4:])}")
