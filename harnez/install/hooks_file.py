"""Read and edit harnez's hooks in a host's file: as JSON entries, a plugin's switch, or a shim."""

import os
from collections.abc import Iterable

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text, remove, write_atomically
from harnez.hosts.base import Host, Json
from harnez.hosts.install import Plugin
from harnez.hosts.reading import as_list
from harnez.hosts.settings import setting
from harnez.install.settings import SettingsFile
from harnez.install.template import SHIM_HEADER, is_ours, shim_for, template_for
from harnez.journal.installs import Install, active_installs


class JsonHooks(SettingsFile):
    """A settings file that lists hooks, with harnez's among those of others."""

    def __init__(self, host: Host, project_root: str | None) -> None:
        super().__init__(host.settings_path(project_root))
        self.host, self.project_root = host, project_root

    def has_hooks(self) -> bool:
        return bool(self._hook_paths())

    def route(self) -> str:
        return _route_in(self.text, self.host)

    def add_hooks(self, route: str) -> None:
        template = template_for(self.host.id, route)
        hooks = template.pop("hooks")
        for key, value in template.items():
            self.add_key([], key, value)
        self._set_hooks(hooks)

    def remove_hooks(self) -> None:
        self._set_hooks({})

    def why_unreadable(self) -> Instruction | None:
        """Say why the host would not read this file, or return None.

        harnez reads more than some clients do.
        """
        if self.has_comments and not self.host.install.reads_comments:
            cause, fix = "comments", "Take them out"
        elif self._encoding != "utf-8" and not self.host.install.reads_bom:
            cause, fix = "a byte order mark", "Save it as UTF-8 without one"
        else:
            return None
        problem = f"{self.host.title} does not read a file with {cause}, so no hook runs. {fix}."
        return Instruction(self.path, "syntax", problem)

    def _hook_paths(self) -> list[list[str | int]]:
        """Return the path of each of our hooks, whether it is in a group or stands alone."""
        found: list[list[str | int]] = []
        for event, entries in (self._get_checked(["hooks"], dict) or {}).items():
            for at, entry in enumerate(as_list(entries)):
                group = as_list(setting(entry, "hooks"))
                ours = [n for n, hook in enumerate(group) if is_ours(hook, self.host.id)]
                if is_ours(entry, self.host.id) or (ours and len(ours) == len(group)):
                    found.append(["hooks", event, at])
                else:
                    found += [["hooks", event, at, "hooks", n] for n in ours]
        return found

    def _set_hooks(self, wanted: dict[str, list[Json]]) -> None:
        """Make `wanted` our only hooks. One that is right already stays where it is."""
        missing = [(event, entry) for event, entries in wanted.items() for entry in entries]
        for path in reversed(self._hook_paths()):
            if (present := (str(path[1]), self.get(path))) in missing:
                missing.remove(present)
            else:
                self.remove(path)
                self._remove_if_empty(path[:2])
        for event, entry in missing:
            self.add_item(["hooks", event], entry)


class PluginSwitch(JsonHooks):
    """The settings of a host that gets its hooks from a plugin. They only switch that on.

    All installs in one home share the plugin, which holds the route of each.
    """

    def __init__(self, host: Host, project_root: str | None, plugin: Plugin) -> None:
        super().__init__(host, project_root)
        self.plugin = plugin

    def is_on(self, plugin_id: str) -> bool:
        return bool(setting(self.value, self.plugin.settings_key, plugin_id))

    def has_hooks(self) -> bool:
        ids = (self.plugin.id, self.plugin.published_id)
        return super().has_hooks() or any(map(self.is_on, ids))

    def route(self) -> str:
        if self.may_have_chosen_observe():
            return "observe"
        routes = self.routes()
        default = _default_route(routes) if self.is_on(self.plugin.id) else super().route()
        return routes.get(self.project_root) or routes.get(None, default)

    def add_hooks(self, route: str) -> None:
        super().remove_hooks()
        # Of two plugins with one name the client loads the first, and ours may have the server.
        self.add_key([self.plugin.settings_key], self.plugin.id, True, first=True)

    def remove_hooks(self) -> None:
        super().remove_hooks()
        self.remove_key([self.plugin.settings_key], self.plugin.id)

    def routes(self) -> dict[str | None, str]:
        """Return the route of each project with an install, and under None that of the user's.

        A choice of `observe` outlasts its folder, which may only have been renamed.
        """
        return {
            each.project_root: each.route
            for each in installs_of(self.host)
            if each.route == "observe" or has_folder(each)
        }

    def may_have_chosen_observe(self) -> bool:
        """Tell whether this project, if it has no install, may be a copy of one with `observe`."""
        routes = self.routes()
        return (
            self.project_root not in (None, *routes)
            and any(root and route == "observe" for root, route in routes.items())
            and f'"{self.plugin.published_id}' in self.before
        )

    def is_plugin_current(self, routes: dict[str | None, str]) -> bool:
        return self.plugin.is_registered() and not self._outdated_files(routes)

    def why_outdated(self) -> str | None:
        """Say what an install would have to repair, or return None."""
        if super().has_hooks():
            return (
                "this file has the hooks of an earlier harnez, for which an old client ignores all "
                "of it, deny rules included. The plugin replaces them"
            )
        if not self.is_on(self.plugin.id):
            return None
        if not (routes := self.routes()) or not self.plugin.is_registered():
            return f"this file switches {self.plugin.id} on, but that plugin is not installed here"
        if self._outdated_files(routes):
            return "the plugin is edited, or from another version of harnez"
        return None

    def update_plugin(self) -> None:
        """Write the plugin for all the installs on record, or remove it after the last."""
        if installs := list(filter(has_folder, installs_of(self.host))):
            for path, text in self._outdated_files(self.routes()).items():
                write_atomically(path, text)
            # The rule of --allow-rate names no path, so the plain name must work.
            self.plugin.register(with_program=any(each.added_rules for each in installs))
        elif os.path.isdir(self.plugin.folder()) and os.listdir(self.plugin.folder()):
            self.plugin.remove()

    def _outdated_files(self, routes: dict[str | None, str]) -> dict[str, str]:
        hooks = template_for(self.host.id, _default_route(routes), self.plugin.choose_route)
        return {
            path: text
            for path, text in self.plugin.files(hooks, routes).items()
            if not os.path.isfile(path) or read_text(path, errors="replace") != text
        }


class ShimFile:
    """A JavaScript file that is all harnez's. It has the methods of `JsonHooks`."""

    def __init__(self, host: Host, project_root: str | None) -> None:
        self.host, self.project_root = host, project_root
        self.path = host.settings_path(project_root)
        self.before = self.text = read_text(self.path) if os.path.exists(self.path) else ""
        self.was_empty: list[str] = []

    @property
    def has_changed(self) -> bool:
        return self.text != self.before

    def save(self) -> None:
        if self.text:
            write_atomically(self.path, self.text)
        else:
            remove(self.path)

    def has_hooks(self) -> bool:
        return SHIM_HEADER in self.text

    def route(self) -> str:
        return _route_in(self.text, self.host)

    def add_hooks(self, route: str) -> None:
        if os.path.exists(self.path) and not self.has_hooks():
            problem = "harnez did not write this file. Rename it; it has not been touched."
            raise HarnezError(Instruction(self.path, "file", problem))
        self.text = shim_for(self.host.id, route)

    def remove_hooks(self) -> None:
        if self.has_hooks():
            self.text = ""

    def why_unreadable(self) -> None:
        return None

    def has_other_keys(self, ignored: Iterable[str]) -> bool:
        return bool(self.text)


HooksFile = JsonHooks | ShimFile


def open_hooks_file(host: Host, project_root: str | None) -> HooksFile:
    if host.install.plugin:
        return PluginSwitch(host, project_root, host.install.plugin)
    return ShimFile(host, project_root) if host.has_shim else JsonHooks(host, project_root)


def installs_of(host: Host) -> list[Install]:
    """Return a host's installs, without those for another of its homes."""
    return [
        each
        for each in active_installs()
        if each.host == host.id and each.settings_path == host.settings_path(each.project_root)
    ]


def has_folder(install: Install) -> bool:
    return os.path.isdir(install.project_root or os.sep)


def _route_in(text: str, host: Host) -> str:
    named = (route for route in host.routes if f" hook {host.id} --route {route} " in text)
    return next(named, host.routes[0])


def _default_route(routes: dict[str | None, str]) -> str:
    """Return the route where no install applies, as in another clone of an installed project.

    That may be a clone of any of them, so it gets neither a limit nor a wrapper against a choice.
    """
    return "observe" if "observe" in routes.values() else "shell"
