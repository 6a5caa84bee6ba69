"""Keep a host's one plugin in step with all the installs that switch it on."""

import os

from harnez.core.files import read_text, write_atomically
from harnez.hosts.base import Host
from harnez.hosts.install import Plugin
from harnez.install.template import template_for
from harnez.journal.installs import Install, load_installs


def _installs(host: Host) -> list[Install]:
    return [
        each
        for each in load_installs()
        if each.removed_at is None and each.settings_path == host.settings_path(each.project_root)
    ]


def _is_in_place(install: Install) -> bool:
    return os.path.isdir(install.project_root or os.sep)


def routes_of(host: Host) -> dict[str | None, str]:
    """Return the route of each project with an install, and under None that of the user's.

    A choice of `observe` outlasts its folder, which may only have been renamed.
    """
    lasting = (each for each in _installs(host) if each.route == "observe" or _is_in_place(each))
    return {each.project_root: each.route for each in lasting}


def may_have_chosen_observe(host: Host, project_root: str | None) -> bool:
    """Tell whether a project without an install may be a copy of one that chose `observe`."""
    routes, plugin = routes_of(host), host.install.plugin
    if not (plugin and project_root) or project_root in routes:
        return False
    if "observe" not in (route for root, route in routes.items() if root):
        return False
    path = host.settings_path(project_root)
    return os.path.isfile(path) and f'"{plugin.published_id}' in read_text(path, errors="replace")


def default_route(routes: dict[str | None, str]) -> str:
    """Return the route where no install applies, as in another clone of an installed project.

    That may be a clone of any of them, so it gets neither a limit nor a wrapper against a choice.
    """
    return "observe" if "observe" in routes.values() else "shell"


def _outdated_files(host: Host, plugin: Plugin, routes: dict[str | None, str]) -> dict[str, str]:
    files = plugin.files(template_for(host.id, default_route(routes), plugin.choose_route), routes)
    return {
        path: text
        for path, text in files.items()
        if not os.path.isfile(path) or read_text(path, errors="replace") != text
    }


def is_current(host: Host, plugin: Plugin, routes: dict[str | None, str]) -> bool:
    return plugin.is_registered() and not _outdated_files(host, plugin, routes)


def update_plugin(host: Host) -> None:
    """Write the host's plugin, if it takes one, or remove it after the last install."""
    if not (plugin := host.install.plugin):
        return
    if installs := list(filter(_is_in_place, _installs(host))):
        for path, text in _outdated_files(host, plugin, routes_of(host)).items():
            write_atomically(path, text)
        # The rule of --allow-rate names no path, so the plain name must work.
        plugin.register(with_program=any(each.added_rules for each in installs))
    elif os.path.isdir(plugin.folder()) and os.listdir(plugin.folder()):
        plugin.remove()
