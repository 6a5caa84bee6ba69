"""Read the rules by which Gemini CLI denies a command or asks about it."""

import glob
import os
from collections.abc import Iterator
from typing import Any

from harnez.core.errors import HarnezError
from harnez.hosts.markers import wildcard_rule
from harnez.hosts.reading import as_list, as_object
from harnez.hosts.settings import read_settings, setting

_SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
_EXCLUDED = "run_shell_command("


def restricting_rules(home: str, project_settings: str) -> list[str]:
    """Return them as regular expressions. Gemini ignores a project's policies and broken files."""
    paths = [project_settings]
    for folder in (home, *_SYSTEM_FOLDERS):
        for pattern in ("settings.json", "policies/*.toml", "extensions/*/policies/*.toml"):
            paths += glob.glob(os.path.join(glob.escape(folder), pattern))
    rules: list[str] = []
    for path in paths:
        try:
            rules += _rules_in(read_settings(path))
        except HarnezError:
            continue
    return rules


def _rules_in(settings: Any) -> Iterator[str]:
    for name in map(str, as_list(setting(settings, "tools", "exclude"))):
        if name.startswith(_EXCLUDED):
            yield wildcard_rule(f"{name[len(_EXCLUDED) : -1]} *")
    for rule in map(as_object, as_list(setting(settings, "rule"))):
        if rule.get("decision") == "allow":
            continue
        if given := rule.get("commandPrefix"):
            yield from (wildcard_rule(f"{prefix} *") for prefix in as_list(given) or [given])
        elif given := rule.get("commandRegex"):
            yield str(given)
        elif given := rule.get("argsPattern"):  # It is matched against the input as JSON.
            yield ".*(?:{})".format(str(given).replace('"command":"', "^"))
