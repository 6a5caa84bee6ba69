"""Gemini CLI."""

import os

from harnez.hosts.base import Host, folder_from


class Gemini(Host):
    id = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    project_folder = ".gemini"
    routes = ("observe", "shell")
    edit_tools = ("replace", "write_file")
    shell_knows_session = False

    def state_folders(self) -> list[str]:
        """Return where it keeps chats and trusted folders. Its sandbox for macOS moves them."""
        return [self.home(), os.path.join(os.path.dirname(self.home()), ".cache", ".gemini")]

    def home(self) -> str:
        return os.path.join(folder_from("GEMINI_CLI_HOME", "~"), ".gemini")


HOST = Gemini()
