"""Install into a host. The whole plan is made before anything is written."""

import compileall
import difflib
import os
from contextlib import AbstractContextManager, nullcontext

from harnez.core import launcher, paths
from harnez.core.durations import now
from harnez.core.errors import warn
from harnez.core.files import write_atomically
from harnez.hosts.base import Host
from harnez.install import mcp
from harnez.install.hooks_file import PluginSwitch, open_hooks_file
from harnez.install.settings import SettingsFile
from harnez.install.time_limit import set_user_timeout, user_timeout
from harnez.journal.installs import Install, active_install, save_install
from harnez.textfiles.documents import locked

_ALLOWED = ["permissions", "allow"]


class Plan:
    """The changes of one install, held in memory until `apply`."""

    def __init__(
        self, host: Host, project_root: str | None, route: str | None, *, with_mcp: bool = False
    ) -> None:
        """Plan the install. If the host lacks `route`, keep its present or default one."""
        self.host = host
        self.settings = settings = open_hooks_file(host, project_root)
        earlier = active_install(settings.path)
        self.route = route if route in host.routes else self._usual_route(earlier)
        self.install = earlier or Install(host.id, settings.path, project_root, self.route, now())
        self.install.route, settings.was_empty = self.route, list(self.install.was_empty)
        settings.add_hooks(self.route)
        self.changes_plugin = isinstance(settings, PluginSwitch) and not settings.is_plugin_current(
            {**settings.routes(), project_root: self.route}
        )
        self.mcp_path = mcp.plan_registration(host, self.install, is_asked=with_mcp)
        self.files: dict[str, str] = {}
        """The text of each other file to write."""
        # An earlier release may have written a rule that names a path which it should not.
        if any(each not in self._rate_rules() for each in self.install.added_rules):
            self._set_rate_rules()

    def _usual_route(self, earlier: Install | None) -> str:
        if isinstance(self.settings, PluginSwitch) and self.settings.may_have_chosen_observe():
            return "observe"
        if earlier is None:
            return self.host.routes[0]
        # Where `rewrite` is gone, `shell` gives the time limit.
        return earlier.route if earlier.route in self.host.routes else "shell"

    def _rate_rules(self) -> list[list[str]]:
        """Return the rules that allow `harnez rate`, each after the path of its list.

        The client's PATH need not be ours, so a tip may give the program's full name. But a
        project's settings are for every machine, and a plugin puts harnez on the PATH.
        """
        names, rule = ["harnez"], self.host.install.rate_rule
        if not (self.install.project_root or self.host.install.plugin):
            names.append(launcher.full_name())
        return [[*_ALLOWED, rule.format(program=name)] for name in names] if rule else []

    def _set_rate_rules(self) -> None:
        if not isinstance(settings := self.settings, SettingsFile):
            return
        wanted, added = self._rate_rules(), self.install.added_rules
        added += [each for each in wanted if settings.add_item(each[:-1], each[-1])]
        for outdated in [each for each in added if each not in wanted]:
            settings.remove_item(outdated[:-1], outdated[-1])
            added.remove(outdated)

    def allow_rate(self) -> None:
        self._set_rate_rules()
        for name in ("harnez", launcher.full_name()):  # These files are in the user's home.
            for file, content in self.host.install.rate_rule_files(name).items():
                self.files[file] = self.files.get(file, "") + content

    def lacks_rate_rule(self) -> bool:
        if (rule := self.host.install.rate_rule) and isinstance(self.settings, SettingsFile):
            return rule.format(program="harnez") not in (self.settings.get(_ALLOWED) or ())
        files = self.host.install.rate_rule_files(launcher.typed_name())
        return not all(map(os.path.exists, files))

    def changed_lines(self) -> list[str]:
        """Return a diff without lines of context, since the settings may hold a key."""
        before, after = self.settings.before.splitlines(), self.settings.text.splitlines()
        diff = list(difflib.unified_diff(before, after, n=0))[2:]
        return [line for line in diff if not line.startswith("@@")]

    def apply(self, timeout: str | None = None) -> None:
        """Write it all. `timeout` becomes the user's `exec.timeout`."""
        host, install, settings = self.host, self.install, self.settings
        for path in (settings.path, *self.files, *([host.home()] if host.install.plugin else [])):
            while not os.path.lexists(path):
                install.added_files.append(path)
                path = os.path.dirname(path)
        install.was_empty = sorted(set(settings.was_empty))
        if timeout is not None:
            earlier = install.set_timeout[0] if install.set_timeout else user_timeout()
            install.set_timeout = [earlier, timeout]
        # The record is saved first, so that an install that is cut short can still be undone.
        save_install(install)
        launcher.write()
        if isinstance(settings, PluginSwitch):
            settings.update_plugin()
        if settings.has_changed:
            settings.save()
        for path, content in self.files.items():
            write_atomically(path, content)
        if self.mcp_path:
            mcp.register(host, self.mcp_path, install.project_root)
        if timeout is not None:
            set_user_timeout(timeout)
        if unreadable := settings.why_unreadable():
            warn(unreadable)
        elif host.install.plugin:
            for problem in host.install.diagnose(settings.path, install.project_root):
                warn(problem)
        # uv installs no bytecode, and in an agent's sandbox Python could never save its own.
        compileall.compile_dir(paths.PACKAGE, quiet=2)


def install_lock(*, create_store: bool) -> AbstractContextManager[None]:
    """Let installs take turns, by locking the store's folder. Without one, none is under way."""
    if create_store:
        paths.make_private_dir(paths.store())
    is_there = os.path.isdir(paths.store()) and os.access(paths.store(), os.R_OK)
    return locked(paths.store()) if is_there else nullcontext()
