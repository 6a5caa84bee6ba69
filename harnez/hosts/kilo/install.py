"""Kilo is set up as OpenCode is."""

from harnez.hosts.install import NO_BACKGROUND_FLAG
from harnez.hosts.kilo import HOST
from harnez.hosts.opencode.install import OpenCodeInstaller


class KiloInstaller(OpenCodeInstaller):
    shell_caveat = NO_BACKGROUND_FLAG
    package = "@kilocode/cli"
    min_version = "7.7.9"
    newest_tested_major = 7


INSTALL = KiloInstaller(HOST)
