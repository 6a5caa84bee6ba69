"""Install into a host and uninstall from it. A plan is made whole before anything is written."""

import compileall
import os
import shutil
from dataclasses import dataclass, field

from harnez import places
from harnez.capture.events import now
from harnez.files import remove, write_atomically
from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Host
from harnez.hosts.installs import Install, load_installs, save_installs
from harnez.hosts.launch import typed_name
from harnez.hosts.sessions import noted_sessions
from harnez.install.mcp import Registration, unregister
from harnez.install.settings import SettingsFile
from harnez.install.template import template_for
from harnez.install.user_limit import set_user_limit, user_limit
from harnez.instruction import Instruction, Refusal


def hosts_found() -> list[Host]:
    hosts = map(adapter, HOSTS)
    return [host for host in hosts if os.path.isdir(host.home()) or shutil.which(host.program)]


def _active(installs: list[Install], path: str) -> Install | None:
    return next((i for i in installs if i.settings_path == path and i.removed_at is None), None)


def installed_route(host: Host, project_root: str | None) -> str | None:
    present = _active(load_installs(), host.settings_path(project_root))
    return present.route if present else None


def _remember(record: Install) -> None:
    installs = load_installs()
    earlier = _active(installs, record.settings_path)
    save_installs([*(install for install in installs if install is not earlier), record])


@dataclass
class Plan:
    host: Host
    settings: SettingsFile
    record: Install
    files: dict[str, str] = field(default_factory=dict)
    timeout: str | None = None
    mcp: Registration | None = None

    def register_mcp(self) -> None:
        self.mcp = Registration(self.host, self.record.project_root)
        if self.record.mcp_path != self.mcp.path:
            self.record.mcp_path, self.record.mcp_found_empty = self.mcp.path, self.mcp.found_empty

    def allow_rate(self) -> None:
        for path, rules in self.host.rate_rules(typed_name()).items():
            added = [rule for rule in rules if self.settings.add_item(path, rule)]
            self.record.added_rules += [[*path, rule] for rule in added]
        self.files = self.host.rate_rule_files(typed_name())

    def can_offer_rate(self) -> bool:
        name = typed_name()
        listed = self.host.rate_rules(name).items()
        return any(not os.path.exists(path) for path in self.host.rate_rule_files(name)) or any(
            rule not in (self.settings.json.get(path) or ())
            for path, rules in listed
            for rule in rules
        )

    def apply(self) -> None:
        record = self.record
        for path in (self.settings.path, *self.files):
            while not os.path.lexists(path):
                record.added_files.append(path)
                path = os.path.dirname(path)
        record.was_empty = sorted(set(self.settings.was_empty))
        if self.timeout is not None:
            earlier = record.set_timeout[0] if record.set_timeout else user_limit()
            record.set_timeout = [earlier, self.timeout]
        # The record goes first: with it, an install that is cut short can still be undone.
        _remember(record)
        if self.settings.has_changed:
            self.settings.save()
        for path, content in self.files.items():
            write_atomically(path, content)
        if self.mcp:
            self.mcp.apply()
        if self.timeout is not None:
            set_user_limit(self.timeout)
        _compile_hot_path()


def _compile_hot_path() -> None:
    """uv installs no bytecode, and in an agent's sandbox Python could never save its own."""
    compileall.compile_dir(places.PACKAGE, maxlevels=0, quiet=2)
    for name in ("capture", "config", "hosts", "tips"):
        compileall.compile_dir(os.path.join(places.PACKAGE, name), quiet=2)


def plan_install(host: Host, project_root: str | None, route: str, timeout: str | None) -> Plan:
    if route not in host.routes:
        problem = f"{host.title} has no {route} route. Use {' or '.join(host.routes)}."
        raise Refusal(Instruction("harnez install", "--route", problem), exit_code=2)
    if timeout is not None:
        user_limit()  # Refuses a file that cannot be edited.
    settings = SettingsFile(host.settings_path(project_root))
    record = _active(load_installs(), settings.path)
    record = record or Install(host.id, settings.path, project_root, route, now())
    record.route, settings.was_empty = route, list(record.was_empty)
    template = template_for(host.id, route)
    hooks = template.pop("hooks")
    for key, value in template.items():
        settings.add_key([], key, value)
    settings.set_hooks(host.id, hooks)
    return Plan(host, settings, record, timeout=timeout)


def uninstall(host: Host, project_root: str | None) -> str | None:
    """Remove all that an install added. Returns the settings' path, if there was anything."""
    record = _active(load_installs(), host.settings_path(project_root))
    if record and record.mcp_path:
        unregister(record.mcp_path, record.mcp_found_empty)
    settings = SettingsFile(host.settings_path(project_root))
    settings.was_empty = record.was_empty if record else []
    settings.set_hooks(host.id, {})
    for *path, rule in record.added_rules if record else ():
        settings.remove_item(path, rule)
    if settings.has_changed:
        settings.save()
    if record:
        _remove_files(record, settings)
        record.removed_at = now()
        _remember(record)
        _restore_timeout(record)
        _stop_following(host)
    return settings.path if record or settings.has_changed else None


def _remove_files(record: Install, settings: SettingsFile) -> None:
    fixed_keys = template_for(record.host, record.route).keys() - {"hooks"}
    is_in_use = bool(settings.json.value.keys() - fixed_keys)
    for path in sorted(set(record.added_files), key=len, reverse=True):
        if os.path.isdir(path):
            if not os.listdir(path) and not os.path.islink(path):
                os.rmdir(path)
        elif path != settings.path or not is_in_use:
            remove(path)


def _restore_timeout(record: Install) -> None:
    if not record.set_timeout or user_limit() != record.set_timeout[1]:
        return
    heir = next((install for install in load_installs() if install.removed_at is None), None)
    if heir is None:
        set_user_limit(record.set_timeout[0])
    elif not heir.set_timeout or heir.set_timeout[0] == record.set_timeout[1]:
        # Another host still runs under this limit, and takes it along when it goes.
        heir.set_timeout = record.set_timeout
        _remember(heir)


def _stop_following(host: Host) -> None:
    if not any(i.host == host.id and i.removed_at is None for i in load_installs()):
        for session in noted_sessions():
            if session.host_id == host.id and all(on for _, on in session.switches):
                remove(session.note)
