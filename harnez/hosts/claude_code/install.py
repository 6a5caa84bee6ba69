"""How Claude Code is set up, and what in that keeps harnez from working."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside
from harnez.core.project import find_project
from harnez.hosts.base import Json
from harnez.hosts.claude_code import HOST
from harnez.hosts.claude_code.permissions import managed_settings
from harnez.hosts.claude_code.plugin import MARKETPLACE, PLUGIN
from harnez.hosts.install import Installer
from harnez.hosts.instructions import files_named, folders_down_to, markdown_below, texts_of
from harnez.hosts.reading import as_list
from harnez.hosts.settings import read_settings, setting

_PREFIX = "CLAUDE_CODE_SHELL_PREFIX"

_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_FIRST_WITH_AGENTS_FILE = [2, 1, 281]


class ClaudeCodeInstaller(Installer):
    package = "@anthropic-ai/claude-code"
    min_version = "2.1.132"
    newest_tested_major = 2
    old_client_risk = (
        "An older one cannot load the plugin's hooks, or records calls twice. The plugin leaves "
        "its permission rules as they are."
    )
    plugin = PLUGIN
    after_install = (
        "If you ever want a session without harnez, start it with `HARNEZ_DISABLE=1 claude`.\n"
        "For a background session the variable alone cannot do that, so start it with\n"
        """`claude --bg --settings '{"env": {"HARNEZ_DISABLE": "1"}}'`."""
    )
    reads_bom = True
    instructions_file = "CLAUDE.md"
    rate_rule = "Bash({program} rate:*)"
    rewrite_sign = "updatedInput"

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """Return the texts that it loads, without imports and links that leave its start folder."""
        start = os.environ.get("CLAUDE_PROJECT_DIR") or folder
        start = start if is_inside(start, root) else folder
        users_file = os.path.join(HOST.home(), "CLAUDE.md")
        own = [path for path in files_named(_OWN_FILES, start, os.sep) if path != users_file]
        names = ("AGENTS.md",) if not own and _reads_agents_file() else _OWN_FILES
        rules = [
            path
            for top in folders_down_to(start, root)
            for path in markdown_below(os.path.join(top, ".claude", "rules"))
            if not os.path.islink(path) or is_inside(path, start)
        ]
        users = [users_file, *markdown_below(os.path.join(HOST.home(), "rules"))]
        projects = [*files_named(names, start, root), *rules]
        return texts_of(projects, start) + texts_of(users, os.sep)

    def own_programs(self) -> list[str]:
        return [os.path.expanduser("~/.local/bin/claude"), f"{HOST.home()}/local/claude"]

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        return os.path.join(project_root or PLUGIN.folder(), ".mcp.json"), {"type": "stdio"}

    def _problems(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        files = HOST.settings_files(project_root or find_project().root)
        return [*_hook_problems(files), *_plugin_problems(files, settings_path)]

    def warnings(self, route: str) -> list[Instruction]:
        found = super().warnings(route)
        # The prefix is not run to find out what it does, since it may be a repository's.
        path, value = _deciding(HOST.settings_files(find_project().root), "env", _PREFIX)
        if route == "shell" and (os.environ.get(_PREFIX) if value is None else value):
            problem = (
                'this program gets each command\'s script. Unless it runs it as `bash -c "$1"`, '
                "harnez cannot see the command, which then has no time limit. To find out, have "
                "the agent run `HTO=1s sleep 5`, which must be stopped."
            )
            found.append(Instruction(path or "environment", _PREFIX, problem))
        return found

    def lessons_folder(self, kind: str, project_root: str | None) -> str:
        return os.path.join(os.path.dirname(HOST.settings_path(project_root)), kind)

    def link_caveat(self, leads_outside: bool) -> str:
        if leads_outside:
            return "But Claude Code skips a project's link that leads out of it. Use --scope user."
        return "Start Claude Code at the project's root: from a subfolder it skips this link."


INSTALL = ClaudeCodeInstaller(HOST)


def _hook_problems(settings_files: list[str]) -> Iterator[Instruction]:
    """Yield each file that cannot be read, and each setting that switches all hooks off."""
    for path in dict.fromkeys(settings_files):
        try:
            read_settings(path)
        except HarnezError as error:
            yield from error.instructions
    for switch in ("disableAllHooks", "allowManagedHooksOnly"):
        path, value = _deciding(settings_files if switch == "disableAllHooks" else [], switch)
        if value is True:
            problem = (
                "this switches harnez's hooks off, so there are no time limits and no tips. "
                "Remove it, or ask whoever manages this file."
            )
            yield Instruction(path, switch, problem)


def _plugin_problems(settings_files: list[str], settings_path: str) -> Iterator[Instruction]:
    """Yield what keeps the client from loading the plugin that `settings_path` switches on."""
    if not _deciding([settings_path], PLUGIN.settings_key, PLUGIN.id)[0]:
        return
    loss = "so there are no time limits and no tips"
    path, value = _deciding(settings_files, PLUGIN.settings_key, PLUGIN.id)
    if value is False:
        problem = f"this switches {PLUGIN.id} off, {loss}. Remove that line."
        yield Instruction(path, PLUGIN.settings_key, problem)
    folder = os.path.dirname(PLUGIN.folder())
    for key, must_match in (("strictKnownMarketplaces", True), ("blockedMarketplaces", False)):
        path, sources = _deciding([], key)
        if path and any(_covers(source, folder) for source in as_list(sources)) != must_match:
            problem = (
                f"this rules out the marketplace {MARKETPLACE}, {loss}. Ask whoever manages this "
                f"file to allow the directory {folder}."
            )
            yield Instruction(path, key, problem)


def _covers(source: object, folder: str) -> bool:
    """Tell whether an entry of a policy on marketplaces is about the one in `folder`."""
    if setting(source, "source") == "pathPattern":
        with suppress(re.error):
            return bool(re.search(str(setting(source, "pathPattern")), folder))
    return (setting(source, "source"), setting(source, "path")) == ("directory", folder)


def _deciding(settings_files: list[str], *keys: str) -> tuple[str, Any]:
    """Return the last file that has a setting, and its value there."""
    for path in reversed([*settings_files, *managed_settings()]):
        with suppress(HarnezError):
            if (value := setting(read_settings(path), *keys)) is not None:
                return path, value
    return "", None


def _reads_agents_file() -> bool:
    """Tell whether the client is recent enough to read AGENTS.md. Outside a hook, assume so.

    Hooks get its version as `AI_AGENT=claude-code_2-1-358_harness`.
    """
    if "CLAUDE_PROJECT_DIR" not in os.environ:
        return True
    version = os.environ.get("AI_AGENT", "").partition("claude-code_")[2].partition("_")[0]
    return [int(part) for part in version.split("-") if part.isdecimal()] >= _FIRST_WITH_AGENTS_FILE
