"""Remove all that an install added to a host."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from harnez.core import launcher
from harnez.core.durations import now
from harnez.core.errors import HarnezError, Instruction, as_harnez_error, warn
from harnez.core.files import remove
from harnez.core.project import find_project
from harnez.daemon import instance
from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Host
from harnez.ingest.access import catch_up
from harnez.install.hooks_file import PluginSwitch, open_hooks_file
from harnez.install.mcp import unregister
from harnez.install.settings import SettingsFile
from harnez.install.time_limit import restore_timeout
from harnez.journal.installs import Install, active_installs, load_installs, save_install
from harnez.journal.session_registry import registered_sessions
from harnez.textfiles.git import git_output


@dataclass
class UninstallResult:
    removed: list[tuple[Host, str]] = field(default_factory=list)
    """Each host with the settings file that harnez was taken out of."""
    kept: list[tuple[Host, str]] = field(default_factory=list)
    """The same for a project's file that was left as it is, since git tracks it."""
    errors: list[Instruction] = field(default_factory=list)
    has_stopped_daemon: bool = False


def uninstall_hosts(host_id: str | None, scope: str | None) -> UninstallResult:
    """Remove what `install` added.

    None stands for every host, and for both the `user` and the `project` scope. What git tracks is
    the whole team's, and changes only if the scope is named.
    """
    result = UninstallResult()
    try:
        if load_installs():
            catch_up()  # Transcripts are no longer followed afterwards.
    except Exception:
        problem = "the newest calls could not be read now. Run `harnez import` to get them."
        warn(Instruction("harnez uninstall", "store", problem))
    roots = {"user": None, "project": find_project().root}
    for host in map(adapter, [host_id] if host_id else HOSTS):
        for root in [roots[scope]] if scope else roots.values():
            try:
                _uninstall(host, root, result, spare_tracked=bool(root and not scope))
            except (HarnezError, OSError) as error:
                result.errors += as_harnez_error(error).instructions
    remaining = active_installs()
    for install in remaining:
        if not scope and (root := install.project_root) and host_id in (None, install.host):
            problem = f"harnez is still installed here. Run `harnez uninstall` in {root}."
            warn(Instruction(install.settings_path, "hooks", problem))
    if (result.removed or result.kept) and not (remaining or result.errors):
        launcher.delete()
        try:
            result.has_stopped_daemon = bool(instance.stop_running())
        except HarnezError as error:
            warn(error)
    return result


def _uninstall(
    host: Host, project_root: str | None, result: UninstallResult, *, spare_tracked: bool
) -> None:
    settings = open_hooks_file(host, project_root)
    plugin = host.install.plugin
    if plugin and isinstance(settings, PluginSwitch) and settings.is_on(plugin.published_id):
        fix = f"`{host.program} plugin uninstall {plugin.published_id}`"
        problem = f"the plugin from harnez's repository is still on. To remove it, run {fix}."
        warn(Instruction(settings.path, plugin.settings_key, problem))
    # An earlier run may have spared the files, and its record still says what was added to them.
    records = [each for each in load_installs() if each.settings_path == settings.path]
    active = next((each for each in records if each.removed_at is None), None)
    install = active or (records[-1] if records else None)
    settings.was_empty = install.was_empty if install else []
    settings.remove_hooks()
    if not (active or settings.has_changed):
        return
    if plugin:
        plugin.is_registered()  # Refuses a broken list of plugins before anything has changed.
    if install and isinstance(settings, SettingsFile):
        for *path, rule in install.added_rules:
            settings.remove_item(path, rule)
    files = [settings.path, *([install.mcp_path] if install and install.mcp_path else [])]
    tracked = [file for file in files if spare_tracked and _is_tracked(file)]
    if tracked:
        result.kept.append((host, tracked[0]))
    else:
        if settings.has_changed:
            settings.save()
        if install and install.mcp_path:
            unregister(host, install.mcp_path, install.mcp_found_empty)
        result.removed.append((host, settings.path))
    if active:
        active.removed_at = now()
        save_install(active)
        restore_timeout(active)
        _stop_following(host)
    if isinstance(settings, PluginSwitch):
        settings.update_plugin()
    if install:
        _remove_files(host, install, spared=files if tracked else [])


def _is_tracked(path: str) -> bool:
    for file in filter(os.path.exists, {path, os.path.realpath(path)}):
        with suppress(HarnezError):  # It is in no repository.
            if git_output(os.path.dirname(file), "ls-files", "--", os.path.basename(file)):
                return True
    return False


def _remove_files(host: Host, install: Install, spared: list[str]) -> None:
    settings = open_hooks_file(host, install.project_root)
    is_in_use = settings.has_other_keys(host.install.automatic_keys)
    for path in sorted(set(install.added_files) - set(spared), key=len, reverse=True):
        if os.path.isdir(path):
            if not os.listdir(path) and not os.path.islink(path):
                os.rmdir(path)
        elif path != settings.path or not is_in_use:
            remove(path)


def _stop_following(host: Host) -> None:
    if any(each.host == host.id for each in active_installs()):
        return
    host.hooks.remove_scripts()
    for session in registered_sessions():
        if session.host_id == host.id and all(is_on for _, is_on in session.switches):
            remove(session.path)
