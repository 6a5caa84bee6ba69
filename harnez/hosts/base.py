"""Tell which host and session a process runs in. `exec` and `rate` load only this much of a host.

A host's transcripts, hooks and set-up each have an interface, and are loaded on first use.
"""

from __future__ import annotations

import os

from harnez.calls.sessions import Session, announced_session
from harnez.core import platform
from harnez.hosts import HOSTS, adapter, module_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from harnez.calls.event import Event
    from harnez.hosts.history import History
    from harnez.hosts.hooks import Hooks
    from harnez.hosts.install import Installer

Json = dict[str, "Any"]


class Host:
    id: str
    title: str
    program: str
    routes: tuple[str, ...]
    """The default comes first."""
    edit_tools: tuple[str, ...] = ()
    """Its own tools that change files. Other tools are judged by their names."""
    default_home: str
    home_variable = ""
    """Its own folder, and the variable that moves it."""
    project_folder: str
    """The name of its folder in a project."""
    settings_file = "settings.json"
    """The file in either folder that holds its hooks or shim."""
    shim_file = ""
    """For a host that loads JavaScript in place of hooks: its file in harnez's hooks/."""
    sandboxes_by_default = False
    errexit_works = True
    """Whether `set -e` has an effect in the script in which it runs a command."""
    shell_knows_session = True
    """Whether its `shell_variable` holds the session id. If not, every hook announces the id."""

    @property
    def shell_variable(self) -> str:
        return HOSTS[self.id]

    @property
    def has_shim(self) -> bool:
        return bool(self.shim_file)

    @property
    def history(self) -> History:
        part: History = module_of(self.id, ".transcript").HISTORY
        return part

    @property
    def hooks(self) -> Hooks:
        part: Hooks = module_of(self.id, ".hooks").HOOKS
        return part

    @property
    def install(self) -> Installer:
        part: Installer = module_of(self.id, ".install").INSTALL
        return part

    def shell_session(self) -> str | None:
        """Return the id of the session whose shell this process runs in."""
        if self.shell_knows_session:
            return os.environ.get(self.shell_variable) or None
        return announced_session(self.program)

    def session_of_request(self, meta: Json) -> str | None:
        """Return the id of the session that an MCP request's `_meta` names."""
        return None

    def sandbox_folders(self, temporary: list[str]) -> list[str]:
        """Return the folders that its sandbox leaves writable, given the temporary folders."""
        return []

    def receipt(self, event: Event, session: Session) -> str | None:
        """Return a line by which its hook can store a rating that `harnez rate` could not."""
        return None

    def home(self) -> str:
        """Return the host's own folder in the user's home."""
        return folder_from(self.home_variable, self.default_home)

    def folder(self, project_root: str | None) -> str:
        """Return its folder in a project, or without one in the user's home."""
        return os.path.join(project_root, self.project_folder) if project_root else self.home()

    def settings_path(self, project_root: str | None) -> str:
        """Return the file of its hooks or shim: the project's, or without one the user's."""
        return os.path.join(self.folder(project_root), self.settings_file)


def folder_from(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def current_session(chosen: str | None = None, agent: str | None = None) -> Session:
    """Return the session of the innermost host; in a plain terminal its `agent` is None."""
    agent = agent or _innermost_host()
    own = adapter(agent).shell_session() if agent in HOSTS else None
    return Session(agent, own, chosen or os.environ.get("HARNEZ_SESSION"))


def served_session(client_name: str, meta: Json) -> Session:
    """Return the session of an MCP server's client, by the name that the client gave.

    The server's environment is that of its start, and a new conversation does not change it.
    """
    words = "".join(letter if letter.isalnum() else "-" for letter in client_name.lower())
    named = (agent for agent in HOSTS if f"-{agent}-" in f"-{words}-")
    session = current_session(agent=next(named, None))
    own = None
    if session.agent:
        host = adapter(session.agent)
        own = host.session_of_request(meta) or announced_session(host.program)
    return Session(session.agent, own or session.own, os.environ.get("HARNEZ_SESSION"))


def _innermost_host() -> str | None:
    present = [agent for agent in reversed(HOSTS) if os.environ.get(HOSTS[agent])]
    if len(present) < 2:
        return present[0] if present else None
    # A sandbox may hide the processes above, and is then the inner agent's.
    present.sort(key=lambda agent: not adapter(agent).sandboxes_by_default)
    # One agent runs inside another. Going up, the inner one's variable is the first to go.
    for above in filter(None, map(platform.environment, platform.ancestors())):
        for agent in present:
            variable = HOSTS[agent]
            if above.get(variable) != os.environ[variable]:
                return agent
    return present[0]
