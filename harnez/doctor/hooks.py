"""Check the hooks in a host's settings against those that an install would write."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from harnez.core import launcher
from harnez.core.text import counted
from harnez.doctor.finding import Finding, ok, problem, problem_from, warning
from harnez.hosts.base import Host
from harnez.install.hooks_file import HooksFile, open_hooks_file, why_unreadable
from harnez.install.plugin import default_route, is_current, may_have_chosen_observe, routes_of
from harnez.install.settings import PluginSettings
from harnez.journal.installs import load_installs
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


@dataclass
class Hooks:
    """harnez's hooks in one settings file. They may be gone, or be another person's."""

    host: Host
    project_root: str | None
    installed_at: int | None

    @property
    def path(self) -> str:
        return self.host.settings_path(self.project_root)

    @cached_property
    def _file(self) -> HooksFile:
        return open_hooks_file(self.host, self.project_root)

    @cached_property
    def _plugins(self) -> list[str]:
        """The ids of harnez's plugins that the file switches on."""
        if (plugin := self.host.install.plugin) and isinstance(self._file, PluginSettings):
            return list(filter(self._file.is_on, (plugin.id, plugin.published_id)))
        return []

    @cached_property
    def text(self) -> str:
        """The hooks' commands, or the ids of the plugins that bring them."""
        return "\n".join([*self._file.hook_commands(self.host.id), *self._plugins])

    @property
    def route(self) -> str:
        routes, plugin = self.host.routes, self.host.install.plugin
        if plugin and self._plugins:
            chosen = routes_of(self.host)
            if may_have_chosen_observe(self.host, self.project_root):
                return "observe"
            default = default_route(chosen) if plugin.id in self._plugins else routes[0]
            return chosen.get(self.project_root) or chosen.get(None, default)
        return next((route for route in routes if f" --route {route} " in self.text), routes[0])

    def check(self) -> Iterator[Finding]:
        fix = f"Run `harnez install {self.host.id}"
        fix += f" --scope project` in {self.project_root}" if self.project_root else "`"
        if fault := self._fault():
            yield problem(self.path, "hooks", f"{fault}. {fix}.")
        else:
            yield ok(f"installed in {self.path} ({self.route} route)")
        if not self.text:
            return
        if unreadable := why_unreadable(self.host, self._file):
            yield problem_from(unreadable)
        else:
            yield from map(problem_from, self.host.install.diagnose(self.path, self.project_root))

    def _fault(self) -> str | None:
        plugin = self.host.install.plugin
        if not self.text:
            what = "plugin is switched off or gone" if plugin else "hooks are gone"
            return f"harnez was installed here, but its {what}"
        if plugin and self._file.hook_commands(self.host.id):
            return (
                "this file has the hooks of an earlier harnez, for which an old client ignores all "
                "of it, deny rules included. The plugin replaces them"
            )
        if plugin and plugin.id in self._plugins:
            if not (routes := routes_of(self.host)) or not plugin.is_registered():
                return f"this file switches {plugin.id} on, but that plugin is not installed here"
            if not is_current(self.host, plugin, routes):
                return "the plugin is edited, or from another version of harnez"
        elif not plugin:
            settings = open_hooks_file(self.host, self.project_root)
            settings.add_hooks(self.host.id, self.route)
            if settings.has_changed:
                return "some of the hooks are missing, edited or from another version of harnez"
        return launcher_fault()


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


def hooks_of(host: Host, project_root: str) -> list[Hooks]:
    """Return those on record, and those that apply in this project though they are not."""
    found: dict[str, Hooks] = {}
    for install in load_installs():
        root = install.project_root
        if install.host == host.id and not install.removed_at and os.path.isdir(root or os.sep):
            hooks = Hooks(host, root, install.installed_at)
            if hooks.path == install.settings_path:  # Else it is for another home of the host's.
                found[hooks.path] = hooks
    for root in (None, project_root):
        hooks = Hooks(host, root, None)
        if hooks.path not in found and os.path.isfile(hooks.path) and hooks.text:
            found[hooks.path] = hooks
    return list(found.values())


def check_hook_activity(host: Host, settings_path: str, installed_at: int) -> Iterator[Finding]:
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
