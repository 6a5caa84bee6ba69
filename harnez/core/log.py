"""harnez's own log, for errors in hooks and background processes. It never grows past two files."""

import os
import time

from harnez.core import paths, store_files
from harnez.core.text import printable

_MAX_BYTES = 512 << 10


def log(who: str, message: str) -> None:
    """Append a line. `message` is stored as it is, so it must not quote a command or payload."""
    try:
        path = paths.in_store(store_files.LOG)
        paths.make_private_dir(paths.store())
        if os.path.exists(path) and os.path.getsize(path) > _MAX_BYTES:
            os.replace(path, f"{path}.1")
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"{moment} {who}: {printable(message)}\n")
    except OSError:
        pass


def log_error(who: str, error: BaseException) -> None:
    """Log what went wrong and where, without the error's text, which may quote a secret."""
    frames = []
    trace = error.__traceback__
    while trace:
        frames.append(f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}")
        trace = trace.tb_next
    reason = f" ({error.strerror})" if isinstance(error, OSError) else ""
    log(who, f"{type(error).__name__}{reason} at {' > '.join(frames[-4:])}")
