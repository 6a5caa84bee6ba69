"""Tell which agent session this process runs in."""

import os

from harnez.calls.sessions import Session, announced_session
from harnez.core import platform
from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Json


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
