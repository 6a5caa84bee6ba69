"""One adapter a host: payloads and transcript lines in, sightings out."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import Host

HOSTS = {
    "claude-code": "harnez.hosts.claude_code.adapter",
    "codex": "harnez.hosts.codex.adapter",
    "gemini": "harnez.hosts.gemini.adapter",
    "copilot": "harnez.hosts.copilot.adapter",
}
"""Each host's id, and the module whose `HOST` adapts it. Its template is `hooks/<id>.json`."""


def adapter(host_id: str) -> Host:
    __import__(HOSTS[host_id])
    host: Host = sys.modules[HOSTS[host_id]].HOST
    return host
