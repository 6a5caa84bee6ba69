"""Read the rules by which Copilot CLI denies a call or asks about it."""

import glob
import os

from harnez.core import platform
from harnez.core.errors import HarnezError
from harnez.hosts.base import folder_from
from harnez.hosts.copilot.trust import PROJECT_SETTINGS
from harnez.hosts.permissions import UNKNOWN, option_values, rules_in_settings, rules_in_text
from harnez.hosts.settings import read_settings, setting
from harnez.journal.sessions import client_pid

_DRIVEN = {"--acp", "--server", "--headless", "--stdio", "--ahp-host"}
_MANAGED = (
    "/etc/github-copilot/managed*",
    "/Library/Application Support/GitHubCopilot/managed*",
    "/Library/Managed Preferences/**/com.github.copilot*",
)


def restricting_rules(home: str, program: str, project_root: str) -> list[str]:
    """Return the deny and ask rules of this hook's client."""
    pid = client_pid(program)
    arguments = platform.command_line(pid) if pid else []
    if not arguments or _DRIVEN.intersection(arguments) or _is_managed(home):
        return [UNKNOWN]
    rules = [r for value in option_values(arguments, "--deny-tool") for r in rules_in_text(value)]
    urls = list(option_values(arguments, "--deny-url"))
    paths = [os.path.join(home, name) for name in ("config.json", "settings.json")]
    for path in (*paths, *(os.path.join(project_root, name) for name in PROJECT_SETTINGS)):
        try:
            settings = read_settings(path)
        except HarnezError:
            return [UNKNOWN]
        rules += rules_in_settings(settings)
        urls += setting(settings, "deniedUrls") or ()
    return [*rules, *(f"url({url})" for url in urls)]


def _is_managed(home: str) -> bool:
    """Tell whether an organisation has settings here, or the client has cached those of one."""
    caches = [
        home,
        folder_from("COPILOT_CACHE_HOME", f"{folder_from('XDG_CACHE_HOME', '~/.cache')}/copilot"),
        os.path.expanduser("~/Library/Caches/copilot"),
    ]
    patterns = (*_MANAGED, *(f"{glob.escape(folder)}/managed*" for folder in caches))
    return any(any(glob.iglob(pattern, recursive=True)) for pattern in patterns)
