"""Look for the permission rules that taking a marker out of a command would get around."""

from __future__ import annotations

import glob
import os

from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.hosts.settings import read_settings, setting

_SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")


def a_rule_names_a_marker(folders: list[str]) -> bool:
    """Each of `folders` may hold policies, extensions with policies, and settings."""
    texts: list[str] = []
    for folder in (*folders, *_SYSTEM_FOLDERS):
        top = glob.escape(folder)
        try:
            for pattern in ("policies/*.toml", "extensions/*/policies/*.toml"):
                texts += map(read_text, glob.glob(f"{top}/{pattern}"))
            if os.path.exists(path := os.path.join(folder, "settings.json")):
                texts.append(str(setting(read_settings(path), "tools")))
        except (OSError, HarnezError):
            continue
    return any(name in text for text in texts for name in ("HTO", "HARNEZ_"))
