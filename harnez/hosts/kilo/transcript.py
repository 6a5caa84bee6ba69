"""Kilo's history is in OpenCode's format."""

from harnez.hosts.kilo import HOST
from harnez.hosts.opencode.transcript import OpenCodeHistory


class KiloHistory(OpenCodeHistory):
    format_owner = "opencode"
    version = OpenCodeHistory.version + 1
    """Of two copies of a call, that of the higher version stays."""


HISTORY = KiloHistory(HOST)
