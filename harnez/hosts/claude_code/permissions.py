"""Look for the permission rules that taking a marker out of a command would get around."""

from __future__ import annotations

import os

from harnez.core import platform
from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.hosts.claude_code.managed import managed_settings
from harnez.shell.markers import NAMES


def a_rule_names_a_marker(settings_files: list[str]) -> bool:
    """Removing a marker would get the call past a deny or ask rule that is about the marker."""
    import json

    pid = os.environ.get("CLAUDE_PID", "")
    arguments = platform.command_line(int(pid)) if pid.isdigit() else []
    rules = [argument for argument in arguments if "Bash(" in argument]
    named_files = [a.removeprefix("--settings=") for a in arguments if a.endswith(".json")]
    for path in (*settings_files, *managed_settings(), *named_files):
        text = ""
        try:
            text = read_text(path)
            permissions = json.loads(text).get("permissions", {})
            rules += map(str, [*permissions.get("deny", []), *permissions.get("ask", [])])
        except (OSError, HarnezError, ValueError, AttributeError, TypeError):
            rules.append(text)
    # "HARNEZ_" also stands for a rule with a wildcard after it.
    return any(name in rule for rule in rules for name in (*NAMES, "HARNEZ_"))
