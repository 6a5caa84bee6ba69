"""Read Claude Code's deny and ask rules, and find the settings that an administrator manages."""

import glob
import json
import os
import re

from harnez.calls.sessions import client_pid
from harnez.core import platform
from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.hosts.settings import UNKNOWN, option_values, rules_in_settings, rules_in_text

_PROFILES = "/Library/Managed Preferences/**/com.anthropic.claudecode.plist"
_DEFINITIONS = ("skills/*/SKILL.md", "commands/**/*.md", "agents/**/*.md")

FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


def restricting_rules(home: str, project_folders: list[str]) -> list[str]:
    """Return the deny and ask rules of this hook's client."""
    pid = os.environ.get("CLAUDE_PID") or str(client_pid("claude"))
    arguments = platform.command_line(int(pid)) if pid.isdigit() else []
    # A program that drives it, or the daemon of `--bg`, gives it rules that leave no trace.
    is_driven = "CLAUDE_JOB_DIR" in os.environ or any(option_values(arguments, "--input-format"))
    has_profile = any(glob.iglob(_PROFILES, recursive=True))
    rules = [UNKNOWN] if is_driven or has_profile or not arguments else []
    for value in option_values(arguments, "--disallowedTools", "--disallowed-tools"):
        rules += rules_in_text(value)
    for value in option_values(arguments, "--settings", "--managed-settings"):
        rules += _rules_given(value, project_folders[0])
    folders = [home, *(os.path.join(top, ".claude") for top in dict.fromkeys(project_folders))]
    names = ("settings.json", "settings.local.json", "remote-settings.json")
    for path in (*(f"{top}/{name}" for top in folders for name in names), *managed_settings()):
        rules += _rules_given(path, "") if os.path.lexists(path) else []
    for top in (*map(glob.escape, folders), f"{glob.escape(home)}/plugins/cache/*/*/*"):
        for pattern in _DEFINITIONS:
            rules += (r for p in glob.iglob(f"{top}/{pattern}", recursive=True) for r in _header(p))
    return rules


def _rules_given(settings: str, folder: str) -> list[str]:
    """Read settings that are given as JSON, or as a file in `folder`."""
    try:
        is_json = settings.lstrip().startswith("{")
        text = settings if is_json else read_text(os.path.join(folder, settings), errors="replace")
        return rules_in_settings(json.loads(text.strip() or "{}"))
    except (OSError, HarnezError, ValueError, RecursionError):
        return [UNKNOWN]


def _header(path: str) -> list[str]:
    """Return the commands in the header of a skill or an agent that disallows tools."""
    try:
        header = read_text(path, errors="replace").partition("\n---")[0]
    except (OSError, HarnezError):
        return [UNKNOWN]
    return re.findall(r"Bash\([^)]*\)", header) if "disallowed" in header else []


def managed_settings() -> list[str]:
    """Return the files that an administrator manages. A later one overrules an earlier one."""
    files = []
    for folder in FOLDERS:
        parts = glob.glob(f"{glob.escape(folder)}/managed-settings.d/*.json", include_hidden=True)
        files += [os.path.join(folder, "managed-settings.json"), *sorted(parts)]
    return files
