"""Run every check, in an order in which none spoils another."""

from collections.abc import Iterable, Iterator

from harnez.core.errors import HarnezError, as_harnez_error
from harnez.core.project import find_project
from harnez.doctor import gaps, probe, store
from harnez.doctor.client import check_client
from harnez.doctor.daemon import check_daemon
from harnez.doctor.finding import Finding, problem, problem_from, warning
from harnez.doctor.hook_activity import check_hook_activity
from harnez.doctor.hook_conflicts import check_hook_conflicts
from harnez.doctor.hooks import hooks_of
from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Host
from harnez.install.libraries import check_libraries
from harnez.install.plan import detected_hosts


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
    """A check that cannot finish is a problem, and no reason to skip the others."""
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
    yield "log", gaps.check_log()
    yield "daemon", daemon
    routes: dict[str, str] = {}
    for host in map(adapter, HOSTS):
        yield host.id, _check_host(host, routes)
    if not routes:
        text = "no agent has harnez's hooks, so no agent's calls are seen. Run `harnez install`."
        yield "hosts", [problem("harnez doctor", "hooks", text)]
    yield "probe", _check_libraries()
    yield "probe", probe.check_end_to_end(routes)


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
        yield from (Finding("warning", str(doubt)) for doubt in host.doubts(first.route))
        if host.rewrite_sign:
            yield from check_hook_conflicts(host, first.route, root)
        yield from check_hook_activity(host, first.path, first.installed_at or 0)
