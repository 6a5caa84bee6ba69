"""Kilo's hooks are OpenCode's."""

from harnez.hosts.kilo import HOST
from harnez.hosts.opencode.hooks import OpenCodeHooks

HOOKS = OpenCodeHooks(HOST)
