"""Run every check, in an order in which none spoils another."""

import time
from collections.abc import Iterable, Iterator

from harnez import __version__
from harnez.core.errors import HarnezError, as_harnez_error
from harnez.core.project import find_project
from harnez.daemon.instance import running
from harnez.daemon.status import backlog_status
from harnez.doctor import gaps, probe, store
from harnez.doctor.finding import Finding, ok, problem, problem_from, warning
from harnez.doctor.history import check_history
from harnez.doctor.hook_conflicts import check_hook_conflicts
from harnez.doctor.hooks import check_hook_activity, hooks_of, launcher_fault
from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Host
from harnez.ingest.sources import history_of
from harnez.install.client_version import (
    client_version,
    is_supported,
    too_new,
    too_old,
    too_old_for_route,
)
from harnez.install.libraries import check_libraries
from harnez.install.plan import detected_hosts

_MAX_LAG_SECONDS = 600


def run_checks() -> Iterator[tuple[str, Finding]]:
    """Yield each finding with the name of its check."""
    said = set()
    for check, findings in _checks():
        for finding in _guarded(findings):
            # One cause, such as a locked database, can stop several checks.
            if finding.message not in said:
                said.add(finding.message)
                yield check, finding


def _guarded(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yield a check's findings, and any error of its own as a problem, so that the others run."""
    try:
        yield from findings
    except Exception as error:
        yield from map(problem_from, as_harnez_error(error).instructions)


def _checks() -> Iterator[tuple[str, Iterable[Finding]]]:
    # These two look at what is waiting, and the check of the database takes that in.
    daemon, spools = list(_guarded(check_daemon())), list(_guarded(store.check_spools()))
    yield "config", store.check_config()
    yield "store", store.check_folder()
    yield "store", store.check_database()
    yield "store", store.check_files()
    yield "gaps", spools
    yield "gaps", gaps.check_gaps()
    yield "gaps", store.check_unread_calls()
    yield "log", gaps.check_log()
    yield "daemon", daemon
    routes: dict[str, str] = {}
    for host in map(adapter, HOSTS):
        yield host.id, _check_host(host, routes)
    if not routes:
        text = "no agent has harnez's hooks, so no agent's calls are seen. Run `harnez install`."
        yield "hosts", [problem("harnez doctor", "hooks", text)]
    yield "probe", _check_libraries()
    # A fault of the launcher is reported above, with its fix, and would only fail the probe too.
    yield "probe", probe.check_end_to_end({} if routes and launcher_fault() else routes)


def _check_libraries() -> Iterator[Finding]:
    try:
        check_libraries()
    except HarnezError as error:
        yield from map(problem_from, error.instructions)


def _check_host(host: Host, routes: dict[str, str]) -> Iterator[Finding]:
    root = find_project().root
    found = hooks_of(host, root)
    if not found and host in detected_hosts():
        text = f"{host.title} is here, without harnez. To add it: `harnez install {host.id}`."
        yield warning(host.settings_path(None), "hooks", text)
    for hooks in found:
        yield from _guarded(hooks.check())
    if present := [hooks for hooks in found if hooks.text]:
        first = min(present, key=lambda hooks: hooks.project_root not in (None, root))
        routes[host.id] = first.route
        yield from _guarded(check_client(host, first.route, first.installed_at or 0))
        yield from (Finding("warning", str(doubt)) for doubt in host.install.warnings(first.route))
        if host.install.rewrite_sign:
            yield from check_hook_conflicts(host, first.route, root)
        yield from check_hook_activity(host, first.path, first.installed_at or 0)
        yield from _guarded(check_history(host, first.installed_at or 0))


def check_client(host: Host, route: str, installed_at: int) -> Iterator[Finding]:
    fix = f"Update it, or run `harnez uninstall {host.id}` now."
    found, used = client_version(host), _last_used(host, installed_at)
    if found and not is_supported(host, found):
        yield problem_from(too_old(host, found, fix))
    elif used and not is_supported(host, used):
        where = "It wrote the latest session, so look for another copy, such as an editor's."
        yield problem_from(too_old(host, used, f"{where} {fix}"))
    elif found and (refusal := too_old_for_route(host, route, found)):
        yield problem_from(refusal)
    elif doubt := too_new(host, found) or too_new(host, used):
        yield Finding("warning", str(doubt))
    elif found:
        yield ok(f"{host.title} {found} is supported")


def _last_used(host: Host, since: int) -> str | None:
    recent = [s for s in history_of(host.id) if s.found.st_mtime_ns >= since * 1000]
    latest = max(recent, key=lambda source: source.found.st_mtime_ns, default=None)
    return host.history.version_in(latest.path) if latest else None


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
