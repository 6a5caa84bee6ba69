"""Remove all that an install added to a host."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from harnez.core import launcher
from harnez.core.durations import now
from harnez.core.errors import HarnezError, Instruction, as_harnez_error
from harnez.core.files import remove
from harnez.core.project import find_project
from harnez.daemon import instance
from harnez.hosts import HOSTS, adapter, shell_route
from harnez.hosts.base import Host
from harnez.ingest.access import catch_up
from harnez.install.hooks_file import open_hooks_file
from harnez.install.mcp import unregister
from harnez.install.plugin import update_plugin
from harnez.install.settings import PluginSettings, SettingsFile
from harnez.install.template import template_for
from harnez.install.user_timeout import set_user_timeout, user_timeout
from harnez.journal.installs import Install, active_install, load_installs, save_install
from harnez.journal.session_registry import registered_sessions
from harnez.textfiles.git import git_output


@dataclass
class UninstallResult:
    removed: list[tuple[Host, str]] = field(default_factory=list)
    """Each host with the settings file that harnez was taken out of."""
    kept: list[tuple[Host, str]] = field(default_factory=list)
    """The same for a project's file that was left as it is, since git tracks it."""
    warnings: list[Instruction] = field(default_factory=list)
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
        result.warnings.append(Instruction("harnez uninstall", "store", problem))
    roots = {"user": None, "project": find_project().root}
    for host in map(adapter, [host_id] if host_id else HOSTS):
        for root in [roots[scope]] if scope else roots.values():
            try:
                _uninstall(host, root, result, spare_tracked=bool(root and not scope))
            except (HarnezError, OSError) as error:
                result.errors += as_harnez_error(error).instructions
    if not scope:
        result.warnings += _warnings_for_other_projects(host_id)
    is_last = not result.errors and all(each.removed_at for each in load_installs())
    if is_last and (result.removed or result.kept):
        launcher.delete()
        _stop_daemon(result)
    return result


def _warnings_for_other_projects(host_id: str | None) -> list[Instruction]:
    return [
        Instruction(
            install.settings_path,
            "hooks",
            f"harnez is still installed here. Run `harnez uninstall` in {install.project_root}.",
        )
        for install in load_installs()
        if install.removed_at is None and install.project_root and host_id in (None, install.host)
    ]


def _uninstall(
    host: Host, project_root: str | None, result: UninstallResult, *, spare_tracked: bool
) -> None:
    settings = open_hooks_file(host, project_root)
    plugin = host.install.plugin
    if plugin and isinstance(settings, PluginSettings) and settings.is_on(plugin.published_id):
        fix = f"`{host.program} plugin uninstall {plugin.published_id}`"
        problem = f"the plugin from harnez's repository is still on. To remove it, run {fix}."
        result.warnings.append(Instruction(settings.path, plugin.settings_key, problem))
    active = active_install(settings.path)
    # An earlier run may have spared the files, and its record still says what was added to them.
    records = [each for each in load_installs() if each.settings_path == settings.path]
    install = active or (records[-1] if records else None)
    settings.was_empty = install.was_empty if install else []
    settings.remove_hooks(host.id)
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
        _restore_timeout(active)
        _stop_following(host)
    update_plugin(host)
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
    template = {} if host.has_shim else template_for(host.id, install.route)
    is_in_use = settings.has_other_keys({*template, *host.install.automatic_keys} - {"hooks"})
    for path in sorted(set(install.added_files) - set(spared), key=len, reverse=True):
        if os.path.isdir(path):
            if not os.listdir(path) and not os.path.islink(path):
                os.rmdir(path)
        elif path != settings.path or not is_in_use:
            remove(path)


def _restore_timeout(install: Install) -> None:
    if not install.set_timeout or user_timeout() != install.set_timeout[1]:
        return
    remaining = next((install for install in load_installs() if install.removed_at is None), None)
    if remaining is None:
        set_user_timeout(install.set_timeout[0])
    elif not remaining.set_timeout or remaining.set_timeout[0] == install.set_timeout[1]:
        # Another host still runs under this limit, and restores the earlier one when it is removed.
        remaining.set_timeout = install.set_timeout
        save_install(remaining)


def _stop_following(host: Host) -> None:
    if any(each.host == host.id and each.removed_at is None for each in load_installs()):
        return
    shell_route.remove_scripts(host.id)
    for session in registered_sessions():
        if session.host_id == host.id and all(is_on for _, is_on in session.switches):
            remove(session.path)


def _stop_daemon(result: UninstallResult) -> None:
    try:
        if daemon := instance.running():
            instance.stop(daemon)
            result.has_stopped_daemon = True
    except HarnezError as error:
        result.warnings += error.instructions
