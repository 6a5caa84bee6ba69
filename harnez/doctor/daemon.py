"""Does the daemon run, and does it keep up?"""

import time
from collections.abc import Iterator

from harnez import __version__
from harnez.daemon.instance import running
from harnez.daemon.status import backlog_status
from harnez.doctor.finding import Finding, ok, problem

_MAX_LAG_SECONDS = 60


def check_daemon() -> Iterator[Finding]:
    daemon = running()
    if daemon is None:
        yield ok("not running; nothing depends on it, and each query catches up by itself")
    elif daemon.is_paused or daemon.is_older:
        state = "paused" if daemon.is_paused else f"harnez {daemon.version}, not {__version__}"
        yield problem("daemon", "pid", f"{daemon.pid} is {state}. Run `harnez daemon start`.")
    elif (
        lag := min(backlog_status()["lag_ms"] / 1000, time.time() - daemon.started_at)
    ) > _MAX_LAG_SECONDS:
        text = (
            f"new calls have waited for {lag:,.0f} s. Fix what is said of the store and the log, "
            "then run `harnez daemon stop` and `harnez daemon start`."
        )
        yield problem("daemon", "lag", text)
    else:
        yield ok(f"running (pid {daemon.pid}, harnez {daemon.version})")
