"""Read harnez's switches from the environment, and choose what a helper process inherits."""

from __future__ import annotations

import os

_SHARED = ("HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "LD_LIBRARY_PATH")
_SHARED_PREFIXES = ("LC_", "XDG_", "OTEL_", "SSL_CERT_")
# Where each host keeps its files, and how an export reaches the network.
FOLDER_SUFFIXES = ("_HOME", "_CONFIG_DIR", "_AGENT_DIR", "_SESSION_DIR", "_RUNTIME_DIR")
_SHARED_SUFFIXES = ("_TMPDIR", "_CA_BUNDLE", "_PROXY", "_proxy", *FOLDER_SUFFIXES)


def is_disabled() -> bool:
    return is_true(os.environ.get("HARNEZ_DISABLE"))


def is_true(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true", "yes", "on")


def shared_environment() -> dict[str, str]:
    """Return the variables that hold for the user, without those of one session or project."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in _SHARED or name.startswith(_SHARED_PREFIXES) or name.endswith(_SHARED_SUFFIXES)
    }
    for name, value in kept.items():
        if value and name.endswith(FOLDER_SUFFIXES) and not name.startswith("XDG_"):
            kept[name] = os.path.abspath(os.path.expanduser(value))
    return kept
