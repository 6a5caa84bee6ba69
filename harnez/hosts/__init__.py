"""One adapter a host: hook payloads and transcript lines in, observations out."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from harnez.hosts.base import Host

HOSTS = {
    "claude-code": "CLAUDE_CODE_SESSION_ID",
    "codex": "CODEX_THREAD_ID",
    "gemini": "GEMINI_CLI",
    "copilot": "COPILOT_AGENT_SESSION_ID",
    "qwen": "QWEN_CODE_SESSION_ID",
    "pi": "PI_SESSION_ID",
    "opencode": "OPENCODE_SESSION_ID",
    "kilo": "KILO_SESSION_ID",
    "cursor": "CURSOR_AGENT",
}
"""Each host's id, and a variable that is set in its shell. In some, harnez's plugin sets it."""
ALWAYS_INSTRUCTED = ("claude-code", "codex", "copilot")
"""`harnez generate` writes these hosts' instructions files even where they are not used."""


def module_of(host_id: str, part: str = "") -> ModuleType:
    name = f"harnez.hosts.{host_id.replace('-', '_')}{part}"
    __import__(name)  # importlib is too slow to load for `exec`.
    return sys.modules[name]


def adapter(host_id: str) -> Host:
    host: Host = module_of(host_id).HOST
    return host


def adapters() -> list[Host]:
    return [adapter(host_id) for host_id in HOSTS]
