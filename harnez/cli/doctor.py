"""`harnez doctor`: the checks of each feature, put together."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from harnez.cli.output import emit, format_option
from harnez.finding import Finding, problem, problem_from, warning
from harnez.hosts import HOSTS, adapter
from harnez.instruction import counted

if TYPE_CHECKING:
    from harnez.hosts.base import Host

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@format_option
def doctor(output_format: str) -> int:
    """Check the store, the daemon and each host's hooks; exit 1 on a problem.

    \b
    Example:
      harnez doctor
    """
    rows: list[dict[str, str]] = []
    for check, findings in _checks():
        for finding in _guarded(findings):
            if any(finding.message == row["message"] for row in rows):
                continue  # One cause, such as a locked database, can stop several checks.
            rows.append({"check": check, "status": finding.status, "message": finding.message})
            if output_format == "table":
                status = click.style(f"{finding.status:8}", _COLOURS[finding.status])
                click.echo(f"{status} {check:12} {finding.message}")
    statuses = [row["status"] for row in rows]
    if output_format == "table":
        counts = (counted(statuses.count(name), name) for name in ("problem", "warning"))
        click.echo(f"\n{', '.join(counts)}.")
    else:
        emit(rows, output_format)
    return int("problem" in statuses)


def _guarded(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A check that cannot finish is a problem, and no reason to skip the others."""
    from harnez.instruction import as_refusal

    try:
        yield from findings
    except Exception as error:
        yield from map(problem_from, as_refusal(error).instructions)


def _checks() -> Iterator[tuple[str, Iterable[Finding]]]:
    from harnez.care.doctor import gaps, probe, store
    from harnez.daemon.status import check_daemon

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
    start_hooks: dict[str, str] = {}
    for host in map(adapter, HOSTS):
        yield host.id, _check_host(host, start_hooks)
    if not start_hooks:
        text = "no agent has harnez's hooks, so no agent's calls are seen. Run `harnez install`."
        yield "hosts", [problem("harnez doctor", "hooks", text)]
    yield "probe", probe.check_end_to_end(start_hooks)


def _check_host(host: "Host", start_hooks: dict[str, str]) -> Iterator[Finding]:
    from harnez.care.doctor.firing import check_firing
    from harnez.install.health import hooks_of
    from harnez.install.hosts import hosts_found
    from harnez.install.rivals import check_rivals
    from harnez.project import find_project

    root = find_project().root
    found = hooks_of(host, root)
    if not found and host in hosts_found():
        text = f"{host.title} is here, without harnez. To add it: `harnez install {host.id}`."
        yield warning(host.settings_path(None), "hooks", text)
    for hooks in found:
        yield from _guarded(hooks.check())
    if present := [hooks for hooks in found if hooks.text]:
        first = min(present, key=lambda hooks: hooks.project_root not in (None, root))
        start_hooks[host.id] = first.start_command
        yield from check_rivals(host, first.route, root)
        yield from check_firing(host, first.path, first.installed_at or 0)
