"""One adapter a host: hook payloads and transcript lines in, observations out."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import Host

HOSTS = {
    "claude-code": "harnez.hosts.claude_code",
    "codex": "harnez.hosts.codex",
    "gemini": "harnez.hosts.gemini",
    "copilot": "harnez.hosts.copilot",
    "qwen": "harnez.hosts.qwen",
    "pi": "harnez.hosts.pi",
    "opencode": "harnez.hosts.opencode",
}
"""Each host's id and package. Its template is `hooks/<id>.json`, or `hooks/<id>.js` for a shim."""
ALWAYS_INSTRUCTED = ("claude-code", "codex", "copilot")
"""`harnez generate` writes these hosts' instructions files even where they are not used."""


def adapter(host_id: str) -> Host:
    module = f"{HOSTS[host_id]}.adapter"
    __import__(module)
    host: Host = sys.modules[module].HOST
    return host


def adapters() -> list[Host]:
    return [adapter(host_id) for host_id in HOSTS]


def shell_variable(host_id: str) -> str:
    """Return the variable that is set in a host's shell. This does not load its adapter."""
    __import__(HOSTS[host_id])
    name: str = sys.modules[HOSTS[host_id]].SHELL_VARIABLE
    return name
