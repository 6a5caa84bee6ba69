"""Is the host's client new enough for the hooks? It may have been replaced since the install."""

from collections.abc import Iterator

from harnez.doctor.finding import Finding, ok, problem_from
from harnez.hosts.base import Host
from harnez.install.client_version import client_version, is_supported, too_old, too_old_for_route
from harnez.store.ingest.sources import history_of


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
    elif found:
        yield ok(f"{host.title} {found} is supported")


def _last_used(host: Host, since: int) -> str | None:
    recent = [s for s in history_of(host.id) if s.found.st_mtime_ns >= since * 1000]
    latest = max(recent, key=lambda source: source.found.st_mtime_ns, default=None)
    return host.version_in(latest.path) if latest else None
