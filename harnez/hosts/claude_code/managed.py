"""Where an organisation puts settings that overrule the user's."""

from __future__ import annotations

import os

FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


def managed_settings() -> list[str]:
    """A later file overrules an earlier one."""
    files = []
    for folder in FOLDERS:
        files.append(os.path.join(folder, "managed-settings.json"))
        parts = os.path.join(folder, "managed-settings.d")
        try:
            names = sorted(os.listdir(parts))
        except OSError:
            continue
        files += [os.path.join(parts, name) for name in names if name.endswith(".json")]
    return files
