"""Install into hosts. A plan is made whole before anything is written."""

import compileall
import difflib
import os
import shutil
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from harnez.core import launcher, paths
from harnez.core.durations import now, parse_duration
from harnez.core.errors import HarnezError, Instruction, as_harnez_error, warn
from harnez.core.files import write_atomically
from harnez.core.launcher import full_name, typed_name
from harnez.core.project import find_project
from harnez.core.text import quoted
from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Host
from harnez.install.client_version import (
    client_version,
    is_supported,
    too_new,
    too_old,
    too_old_for_route,
)
from harnez.install.hooks_file import HooksFile, open_hooks_file, why_unreadable
from harnez.install.libraries import check_libraries
from harnez.install.mcp import McpRegistration
from harnez.install.plugin import is_current, may_have_chosen_observe, routes_of, update_plugin
from harnez.install.settings import SettingsFile
from harnez.install.user_timeout import set_user_timeout, user_timeout
from harnez.journal.installs import Install, active_install, load_installs, save_install
from harnez.textfiles.documents import locked


def detected_hosts() -> list[Host]:
    hosts = map(adapter, HOSTS)
    return [host for host in hosts if os.path.isdir(host.home()) or shutil.which(host.program)]


@dataclass
class Plan:
    host: Host
    settings: HooksFile
    install: Install
    files: dict[str, str] = field(default_factory=dict)
    timeout: str | None = None
    mcp: McpRegistration | None = None
    changes_plugin: bool = False

    def register_mcp(self, *, is_asked: bool) -> None:
        """Add the MCP server if it is asked for, and else only update an entry that is there."""
        install = self.install
        if not (is_asked or install.mcp_path):
            return
        mcp = McpRegistration(self.host, install.project_root, install.mcp_path)
        self.mcp = mcp if is_asked or mcp.is_present else None
        if not install.mcp_path:
            install.mcp_path, install.mcp_found_empty = mcp.path, mcp.was_empty

    def _rate_rules(self) -> list[list[str]]:
        """Return the rules that allow `harnez rate`, each after the path of its list.

        The client's PATH need not be ours, so a tip may give the program's full name. But a
        project's settings are for every machine, and a plugin puts harnez on the PATH.
        """
        is_portable = self.install.project_root or self.host.install.plugin
        return [
            [*path, rule]
            for name in (["harnez"] if is_portable else ["harnez", full_name()])
            for path, rules in self.host.install.rate_rules(name).items()
            for rule in rules
        ]

    def _set_rules(self, wanted: list[list[str]]) -> None:
        if not isinstance(settings := self.settings, SettingsFile):
            return
        added = self.install.added_rules
        added += [each for each in wanted if settings.add_item(each[:-1], each[-1])]
        for outdated in [each for each in added if each not in wanted]:
            settings.remove_item(outdated[:-1], outdated[-1])
            added.remove(outdated)

    def update_rules(self) -> None:
        """Replace the rules of an earlier install, if one names a path that it should not."""
        wanted = self._rate_rules()
        if any(each not in wanted for each in self.install.added_rules):
            self._set_rules(wanted)

    def allow_rate(self) -> None:
        self._set_rules(self._rate_rules())
        self.files = {}
        for name in ("harnez", full_name()):  # These files are in the user's home.
            for file, content in self.host.install.rate_rule_files(name).items():
                self.files[file] = self.files.get(file, "") + content

    def lacks_rate_rule(self) -> bool:
        name = typed_name()
        if not all(map(os.path.exists, self.host.install.rate_rule_files(name))):
            return True
        return isinstance(self.settings, SettingsFile) and any(
            rule not in (self.settings.json.get(path) or ())
            for path, rules in self.host.install.rate_rules("harnez").items()
            for rule in rules
        )

    def changed_lines(self) -> list[str]:
        """Return a diff without lines of context, since the settings may hold a key."""
        before, after = self.settings.before.splitlines(), self.settings.text.splitlines()
        diff = list(difflib.unified_diff(before, after, n=0))[2:]
        return [line for line in diff if not line.startswith("@@")]

    def apply(self) -> None:
        install = self.install
        plugin = self.host.install.plugin
        for path in (self.settings.path, *self.files, *([self.host.home()] if plugin else [])):
            while not os.path.lexists(path):
                install.added_files.append(path)
                path = os.path.dirname(path)
        install.was_empty = sorted(set(self.settings.was_empty))
        if self.timeout is not None:
            earlier = install.set_timeout[0] if install.set_timeout else user_timeout()
            install.set_timeout = [earlier, self.timeout]
        # The install is saved first: so one that is cut short can still be undone.
        save_install(install)
        launcher.write()
        update_plugin(self.host)
        if self.settings.has_changed:
            self.settings.save()
        for path, content in self.files.items():
            write_atomically(path, content)
        if self.mcp:
            self.mcp.apply()
        if self.timeout is not None:
            set_user_timeout(self.timeout)
        if unreadable := why_unreadable(self.host, self.settings):
            warn(unreadable)
        elif plugin:
            for problem in self.host.install.diagnose(self.settings.path, install.project_root):
                warn(problem)
        _compile_bytecode()


def _compile_bytecode() -> None:
    """uv installs no bytecode, and in an agent's sandbox Python could never save its own."""
    compileall.compile_dir(paths.PACKAGE, quiet=2)


def supported_hosts(host_id: str | None, *, skip_check: bool) -> list[Host]:
    """Without `host_id`, return each host found, and warn of those whose client is too old."""
    hosts = [adapter(host_id)] if host_id else detected_hosts()
    if not hosts:
        problem = f"no agent was found here. Name one: {', '.join(HOSTS)}."
        raise HarnezError(Instruction("harnez install", "HOST", problem))
    check_libraries()
    refusals = {host: refusal for host in hosts if not skip_check and (refusal := _refusal(host))}
    if len(refusals) == len(hosts):
        raise HarnezError(*refusals.values())
    for refusal in refusals.values():
        warn(refusal)
    return [host for host in hosts if host not in refusals]


def _refusal(host: Host) -> Instruction | None:
    version = client_version(host)
    if doubt := too_new(host, version):
        warn(doubt)
    if version is None or is_supported(host, version):
        return None
    fix = "Nothing was written for it. Update it; if you run another copy, add --any-version."
    if any(each.host == host.id and not each.removed_at for each in load_installs()):
        if host.install.plugin:  # It is harmless there, unlike the hooks that it replaces.
            return None
        fix = f"An earlier install is still there: update, or run `harnez uninstall {host.id}` now."
    return too_old(host, version, fix)


def plan_installs(
    hosts: list[Host],
    scope: str,
    route: str | None,
    timeout: str | None,
    *,
    is_named: bool,
    mcp: bool,
    skip_check: bool,
) -> tuple[list[Plan], list[Instruction]]:
    """Return a plan for each host that can take the install, and why the others cannot.

    Unless the user named the host, `route` is only for those that have it.
    """
    if timeout is not None:
        if parse_duration(timeout) is None:
            problem = f'{quoted(timeout)} is not a duration. Use a form like "90s" or "10m", or 0.'
            raise HarnezError(Instruction("harnez install", "--timeout", problem), exit_code=2)
        user_timeout()  # Refuses a file that cannot be edited.
    root = find_project().root if scope == "project" else None
    plans: list[Plan] = []
    errors: list[Instruction] = []
    for host in hosts:
        if route and (is_named or route in host.routes):
            chosen = route
        elif may_have_chosen_observe(host, root):
            chosen = "observe"
        else:
            present = active_install(host.settings_path(root))
            chosen = present.route if present else host.routes[0]
            if chosen not in host.routes:  # `rewrite`, whose limit `shell` now gives.
                chosen = "shell"
        if chosen not in host.routes:
            problem = f"{host.title} has no {route} route. Use {' or '.join(host.routes)}."
            raise HarnezError(Instruction("harnez install", "--route", problem), exit_code=2)
        try:
            must_check = chosen == "shell" and host.install.min_version_for_shell and not skip_check
            if must_check and (refusal := too_old_for_route(host, chosen, client_version(host))):
                raise HarnezError(refusal)
            plan = plan_install(host, root, chosen, timeout)
            plan.register_mcp(is_asked=mcp)
            plans.append(plan)
        except (HarnezError, OSError) as error:
            errors += as_harnez_error(error).instructions
    if not plans:
        raise HarnezError(*errors)
    return plans, errors


def plan_install(host: Host, project_root: str | None, route: str, timeout: str | None) -> Plan:
    settings = open_hooks_file(host, project_root)
    install = active_install(settings.path)
    install = install or Install(host.id, settings.path, project_root, route, now())
    install.route, settings.was_empty = route, list(install.was_empty)
    settings.add_hooks(host.id, route)
    plan = Plan(host, settings, install, timeout=timeout)
    plan.update_rules()
    if plugin := host.install.plugin:
        routes = {**routes_of(host), project_root: route}
        plan.changes_plugin = not is_current(host, plugin, routes)
    return plan


def install_lock(*, create_store: bool) -> AbstractContextManager[None]:
    """Let installs take turns, by locking the store's folder. Without one, none is under way."""
    if create_store:
        paths.make_private_dir(paths.store())
    is_there = os.path.isdir(paths.store()) and os.access(paths.store(), os.R_OK)
    return locked(paths.store()) if is_there else nullcontext()
