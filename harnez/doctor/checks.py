"""Run every check of `harnez doctor`, in order."""

import time
from collections.abc import Iterable, Iterator

from harnez import __version__
from harnez.daemon.instance import running
from harnez.daemon.status import backlog_status
from harnez.doctor import Finding, guarded, ok, probe, problem, problem_from, store
from harnez.doctor.hosts import check_host, launcher_fault
from harnez.hosts import adapters
from harnez.install.preconditions import missing_libraries

_MAX_LAG_SECONDS = 600


def run_checks() -> Iterator[tuple[str, Finding]]:
    """Yield each finding with the name of its check."""
    said = set()
    for check, findings in _checks():
        for finding in guarded(findings):
            # One cause, such as a locked database, can stop several checks.
            if finding.message not in said:
                said.add(finding.message)
                yield check, finding


def _checks() -> Iterator[tuple[str, Iterable[Finding]]]:
    # These two must run first, since the check of the database ingests all that is waiting.
    daemon, spools = list(guarded(check_daemon())), list(guarded(store.check_spools()))
    yield "config", store.check_config()
    yield "store", store.check_folder()
    yield "store", store.check_database()
    yield "store", store.check_files()
    gaps = [*spools, *guarded(store.check_gaps()), *guarded(store.check_unread_calls())]
    yield "gaps", [gap for gap in gaps if gap.status != "ok"] or gaps
    yield "log", store.check_log()
    yield "daemon", daemon
    routes: dict[str, str] = {}
    for host in adapters():
        yield host.id, check_host(host, routes)
    if not routes:
        text = "no agent has harnez's hooks, so no agent's calls are seen. Run `harnez install`."
        yield "hosts", [problem("harnez doctor", "hooks", text)]
    yield "probe", map(problem_from, missing_libraries())
    # A fault of the launcher is reported above, with its fix, and would only fail the probe too.
    yield "probe", probe.check_end_to_end({} if routes and launcher_fault() else routes)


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
            f"new calls have waited for {lag:,.0f} s. Fix any problem with the store or the log, "
            "then run `harnez daemon stop` and `harnez daemon start`."
        )
        yield problem("daemon", "lag", text)
    else:
        yield ok(f"running (pid {daemon.pid}, harnez {daemon.version})")
