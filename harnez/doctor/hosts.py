"""Check one host: its client, its hooks, and whether its calls reach the store."""

import os
import re
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from harnez.core import launcher
from harnez.core.errors import HarnezError, Instruction, as_harnez_error
from harnez.core.project import find_project
from harnez.core.text import counted
from harnez.doctor import Finding, guarded, ok, problem, problem_from, warning, warning_from
from harnez.doctor.hook_conflicts import check_hook_conflicts
from harnez.hosts.base import Host
from harnez.hosts.sqlite import opened
from harnez.ingest.history import first_call_at
from harnez.ingest.sources import Source, history_of
from harnez.install.hooks_file import (
    HooksFile,
    PluginSwitch,
    has_folder,
    installs_of,
    open_hooks_file,
)
from harnez.install.preconditions import (
    client_version,
    is_present,
    is_supported,
    too_new,
    too_old,
    too_old_for_route,
)
from harnez.store import schema
from harnez.store.database import snapshot
from harnez.store.sql import scalar

_START_TIMEOUT = 30

_LAST_FIRED = """
    SELECT max(ts) FROM internal.events WHERE agent = ? AND source IN ('hook', 'wrapper')
"""
_SILENT_SESSIONS = """
    SELECT count(*) FROM (
        SELECT 1 FROM internal.events WHERE agent = $1
        GROUP BY coalesce(host_session, session_id)
        HAVING min(ts) > $2 AND bool_or(recording)
    )
"""

# How a tool call looks in any host's history; see `check_history`.
_CALL = re.compile(
    r'(?:input|args|arguments|parameters)\\*" ?: ?"?\{[^{}]{0,300}"(?:command|cmd)\\*" ?: ?\\*"'
    r'|"type" ?: ?"(?:tool|function)[-_.]?(?:use|call)"',
    re.IGNORECASE,
)
_SQLITE_HEADER = b"SQLite format 3\0"
_MAX_FILES = 20
_MAX_BYTES = 4 << 20
_MAX_ROWS = 200
_SLACK_MS = 60_000


def check_host(host: Host, routes: dict[str, str]) -> Iterator[Finding]:
    """Check each of a host's installs, and add the route that applies here to `routes`."""
    root = find_project().root
    since = {each.project_root: each.installed_at for each in installs_of(host) if has_folder(each)}
    # In the home folder, the project's file is the user's.
    places: dict[str, str | None] = {}
    for place in (*since, None, root):
        places.setdefault(host.settings_path(place), place)
    files: list[HooksFile] = []
    errors: list[Instruction] = []
    for place in places.values():
        try:
            file = open_hooks_file(host, place)
            # Hooks that are not on record may be a teammate's, or the plugin from the repository.
            if file.has_hooks() or place in since:
                files.append(file)
        except (HarnezError, OSError) as error:
            errors += as_harnez_error(error).instructions
    yield from map(problem_from, errors)
    if not (files or errors) and is_present(host):
        text = f"{host.title} is here, without harnez. To add it: `harnez install {host.id}`."
        yield warning(host.settings_path(None), "hooks", text)
    for file in files:
        yield from guarded(_check_hooks(file))
    if present := [file for file in files if file.has_hooks()]:
        first = min(present, key=lambda file: file.project_root not in (None, root))
        route = routes[host.id] = first.route()
        installed_at = since.get(first.project_root, 0)
        yield from guarded(check_client(host, route, installed_at))
        yield from map(warning_from, host.install.warnings(route))
        if host.install.rewrite_sign:
            yield from check_hook_conflicts(host, route, root)
        yield from _check_activity(host, first.path, installed_at)
        yield from check_history(host, installed_at)


def _check_hooks(file: HooksFile) -> Iterator[Finding]:
    fix = f"Run `harnez install {file.host.id}"
    fix += f" --scope project` in {file.project_root}" if file.project_root else "`"
    if fault := _why_outdated(file) or launcher_fault():
        yield problem(file.path, "hooks", f"{fault}. {fix}.")
    else:
        yield ok(f"installed in {file.path} ({file.route()} route)")
    if not file.has_hooks():
        return
    if unreadable := file.why_unreadable():
        yield problem_from(unreadable)
    else:
        yield from map(problem_from, file.host.install.diagnose(file.path, file.project_root))


def _why_outdated(file: HooksFile) -> str | None:
    """Say how a file's hooks differ from those that an install would write, or return None."""
    if not file.has_hooks():
        what = "plugin is switched off or gone" if file.host.install.plugin else "hooks are gone"
        return f"harnez was installed here, but its {what}"
    if isinstance(file, PluginSwitch):
        return file.why_outdated()
    installed = open_hooks_file(file.host, file.project_root)
    installed.add_hooks(file.route())
    if installed.has_changed:
        return "some of the hooks are missing, edited or from another version of harnez"
    return None


def launcher_fault() -> str | None:
    """Say why hooks do not reach this installation, if they do not."""
    if not (target := launcher.target()):  # The first hook writes it, if it finds the program.
        return None if shutil.which("harnez") else f"{launcher.hook_path()} is missing"
    python, folder = target
    if not (os.access(python, os.X_OK) and os.path.isdir(folder)):
        return f"the hooks point at a harnez that has been removed ({python}, {folder})"
    if reason := _why_it_cannot_start(python):
        return (
            f"the hooks' Python, {python}, cannot start harnez ({reason}), so commands run with no "
            "time limit and get no tips. Reinstall harnez"
        )
    # `python` and `python3` of one environment are the same thing.
    ours = os.path.dirname(launcher.PYTHON), launcher.HOOKS_FOLDER
    if (os.path.dirname(python), folder) != ours:
        return f"the hooks run another installation of harnez ({python}, {folder})"
    return None


def _why_it_cannot_start(python: str) -> str | None:
    argv = [python, "-I", "-S", launcher.ENTRY, "hook"]
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_START_TIMEOUT
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return getattr(error, "strerror", None) or "it hangs"
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
    return (said or f"exit status {done.returncode}") if done.returncode else None


def check_client(host: Host, route: str, installed_at: int) -> Iterator[Finding]:
    fix = f"Update it, or run `harnez uninstall {host.id}` now."
    found, recent = client_version(host), _transcripts_since(host, installed_at)
    used = host.history.version_in(recent[0].path) if recent else None
    if found and not is_supported(host, found):
        yield problem_from(too_old(host, found, fix))
    elif used and not is_supported(host, used):
        where = "It wrote the latest session, so look for another copy, such as an editor's."
        yield problem_from(too_old(host, used, f"{where} {fix}"))
    elif found and (refusal := too_old_for_route(host, route, found)):
        yield problem_from(refusal)
    elif untested := too_new(host, found) or too_new(host, used):
        yield warning_from(untested)
    elif found:
        yield ok(f"{host.title} {found} is supported")


def _transcripts_since(host: Host, since: int) -> list[Source]:
    """Return the host's transcripts that have changed since a time, the latest first."""
    recent = [source for source in history_of(host.id) if source.found.st_mtime_ns >= since * 1000]
    return sorted(recent, key=lambda source: -source.found.st_mtime_ns)


def _check_activity(host: Host, settings_path: str, installed_at: int) -> Iterator[Finding]:
    with snapshot() as db:
        if not (db and schema.is_current(db)):
            return
        fired = scalar(db, _LAST_FIRED, [host.id]) or 0
        silent = scalar(db, _SILENT_SESSIONS, [host.id, max(fired, installed_at)])
    if silent:
        text = (
            f"{host.title} made calls in {counted(silent, 'new session')}, and no hook has fired "
            "since. Their transcripts are read, but they get no tips or time limits. Check that "
            f"hooks are on and trusted in {host.title}, then start a new session."
        )
        yield problem(settings_path, "hooks", text)
    elif fired >= max(installed_at, 1):
        yield ok(f"a hook last fired at {datetime.fromtimestamp(fired / 1e6):%Y-%m-%d %H:%M:%S}")
    else:
        text = f"no hook has fired yet. Start a new session of {host.title}, and check again."
        yield warning(settings_path, "hooks", text)


def check_history(host: Host, installed_at: int) -> Iterator[Finding]:
    """Report it if the adapter reads none of the latest calls, as after a change of format.

    A session may have no calls, so growth alone proves nothing. The calls are looked for without
    the adapter, by words that every host's format has had.
    """
    for source in _transcripts_since(host, installed_at)[:_MAX_FILES]:
        with suppress(OSError, ValueError):  # Other checks report a file that cannot be read.
            is_read = _are_calls_read(host, source, installed_at // 1000)
            if is_read is False:
                text = (
                    f"{host.title} has written calls here since the install, and harnez can read "
                    f"none of them, so they have no rows. {host.title} may have changed its "
                    "format: upgrade harnez, then run `harnez import`."
                )
                yield problem(source.path, "history", text)
            if is_read is not None:
                return


def _are_calls_read(host: Host, source: Source, since_ms: int) -> bool | None:
    """Tell whether the adapter reads a file's calls. None means that it seems to have none."""
    with open(source.path, "rb") as file:
        start = file.read(_MAX_BYTES)
    if not start.startswith(_SQLITE_HEADER):
        return bool(first_call_at(source)) if _CALL.search(start.decode(errors="replace")) else None
    # A database has old sessions too, so only its last call counts.
    last = max(_times_of_calls(source.path, source.found.st_mtime_ns // 10**6), default=0)
    if last <= since_ms:
        return None
    try:
        return any(host.history.records(source.path, max(last - _SLACK_MS, since_ms)))
    except ValueError:  # A table or a column is not as the adapter knows it.
        return False


def _times_of_calls(path: str, changed_ms: int) -> Iterator[int]:
    """Yield the times of the tables' last rows that hold a call, taken from any column."""
    with opened(path) as db:
        for (table,) in db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            name = table.replace('"', '""')
            query = f'SELECT * FROM "{name}" ORDER BY rowid DESC LIMIT {_MAX_ROWS}'
            with suppress(sqlite3.OperationalError):  # Some tables have no rowid.
                for row in db.execute(query).fetchall():
                    if any(isinstance(value, str) and _CALL.search(value) for value in row):
                        numbers = (value for value in row if isinstance(value, int))
                        yield max((n for n in numbers if n < changed_ms + _SLACK_MS), default=0)
