"""Kilo's history is in OpenCode's format."""

from harnez.hosts.kilo import HOST
from harnez.hosts.opencode.transcript import OpenCodeHistory

HISTORY = OpenCodeHistory(HOST)
