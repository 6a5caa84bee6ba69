"""Find what in Claude Code's settings keeps harnez from working, or is left over from it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.hosts.claude_code.managed import managed_settings
from harnez.hosts.reading import as_list
from harnez.hosts.settings import read_settings, setting

_PREFIX = "CLAUDE_CODE_SHELL_PREFIX"


def problems(settings_files: list[str]) -> Iterator[Instruction]:
    for path in dict.fromkeys(settings_files):
        try:
            settings = read_settings(path)
        except HarnezError as error:
            yield from error.instructions
            continue
        for rule in as_list(setting(settings, "permissions", "allow")):
            if str(rule).startswith("Bash(# harnez"):
                problem = (
                    f"the rule {quoted(rule)} was saved from a comment that an earlier harnez "
                    "added to commands, and you never meant to allow it. Remove it."
                )
                yield Instruction(path, "permissions.allow", problem)
    for switch in ("disableAllHooks", "allowManagedHooksOnly"):
        path, value = _deciding(settings_files if switch == "disableAllHooks" else [], switch)
        if value is True:
            problem = (
                "this switches harnez's hooks off, so there are no time limits and no tips. "
                "Remove it, or ask whoever manages this file."
            )
            yield Instruction(path, switch, problem)


def shell_prefix(settings_files: list[str]) -> Iterator[Instruction]:
    """The prefix is not run to find out, since it may be a repository's."""
    path, value = _deciding(settings_files, "env", _PREFIX)
    if os.environ.get(_PREFIX) if value is None else value:
        problem = (
            'this program gets each command\'s script. Unless it runs it as `bash -c "$1"`, '
            "harnez cannot see the command, which then has no time limit. To find out, have the "
            "agent run `HTO=1s sleep 5`, which must be stopped."
        )
        yield Instruction(path or "environment", _PREFIX, problem)


def _deciding(settings_files: list[str], *keys: str) -> tuple[str, Any]:
    """Return the last file that has a setting, and its value there."""
    for path in reversed([*settings_files, *managed_settings()]):
        with suppress(HarnezError):
            if (value := setting(read_settings(path), *keys)) is not None:
                return path, value
    return "", None
