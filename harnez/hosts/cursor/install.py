"""How Cursor is set up."""

import os

from harnez.hosts.base import Json
from harnez.hosts.cursor import HOST
from harnez.hosts.install import Installer


class CursorInstaller(Installer):
    package = "cursor"
    min_version = "2.4.0"
    newest_tested_major = None  # Its CLI is numbered by date, and only its SDK can be tested.
    old_client_risk = "An older one may ignore all of a hooks.json that holds harnez's hooks."
    automatic_keys = ("version",)
    reads_comments = True

    def instructions_names(self, root: str) -> list[str]:
        return ["AGENTS.md"]

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        return os.path.join(os.path.dirname(HOST.settings_path(project_root)), "mcp.json"), {}


INSTALL = CursorInstaller(HOST)
