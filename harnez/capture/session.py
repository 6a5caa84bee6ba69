"""Tell which agent session this process runs in."""

from __future__ import annotations

import os

from harnez import places
from harnez.capture import ancestry
from harnez.files import read_text, write_atomically
from harnez.hashing import short_hash
from harnez.instruction import Refusal

# For each host, the variable that shows its shell. All but Gemini's hold the session id.
_VARIABLES = {
    "codex": "CODEX_SESSION_ID",
    "copilot": "COPILOT_AGENT_SESSION_ID",
    "gemini": "GEMINI_CLI",
    "claude-code": "CLAUDE_CODE_SESSION_ID",
}
_WITHOUT_ID = ("gemini",)


class Session:
    """`own` is the host's id for the session. `id` differs from it when the user chose one."""

    __slots__ = ("agent", "id", "own")

    def __init__(self, agent: str | None, own: str | None, chosen: str | None = None) -> None:
        self.agent = agent
        self.own = own
        self.id = chosen or own or _terminal_session()


def current_session(chosen: str | None = None, agent: str | None = None) -> Session:
    """Return the session of the innermost host; in a plain terminal its `agent` is None."""
    agent = agent or _innermost_host()
    own = os.environ.get(_VARIABLES[agent]) if agent in _VARIABLES else None
    if agent in _WITHOUT_ID:
        own = announced_session(agent)
    elif agent == "copilot" and not os.path.exists(places.session_file(own or "", "tips")):
        own = announced_session(agent) or own  # A subagent's shell has an id that no hook sees.
    return Session(agent, own or None, chosen or os.environ.get("HARNEZ_SESSION"))


def served_session(client_name: str) -> Session:
    """Return the session of an MCP server's client, by the name that the client gave.

    The server's environment is that of its start, and a new conversation does not change it.
    """
    named = (agent for agent in _VARIABLES if agent in client_name.lower())
    session = current_session(agent=next(named, None))
    own = (session.agent and announced_session(session.agent)) or session.own
    return Session(session.agent, own, os.environ.get("HARNEZ_SESSION"))


def announce_session(agent: str, session_id: str, is_new: bool = False) -> None:
    """From a hook: leave the session id where the same client's shell and servers will find it."""
    if (is_new or agent in _WITHOUT_ID) and (client := _client_process(agent)):
        places.make_private_dir(places.store("sessions"))
        write_atomically(_announcement(client), session_id, sync=False)


def _innermost_host() -> str | None:
    present = [agent for agent, variable in _VARIABLES.items() if os.environ.get(variable)]
    if len(present) > 1:
        # One agent runs inside another. Going up, the inner one's variable is the first to go.
        for pid in ancestry.ancestors():
            above = ancestry.environment(pid)
            for agent in present if above else ():
                if above.get(_VARIABLES[agent]) != os.environ[_VARIABLES[agent]]:
                    return agent
    return present[0] if present else None


def _client_process(agent: str) -> str | None:
    """Name the nearest ancestor that is the client itself, safely against a reused pid."""
    name = agent.removesuffix("-code")
    for pid in ancestry.ancestors():
        program, *arguments = ancestry.command_line(pid) or [""]
        is_shell = os.path.basename(program).lstrip("-") in ("sh", "bash", "dash", "zsh")
        script = next((word for word in arguments if not word.startswith("-")), "")
        if not is_shell and any(os.path.basename(w).startswith(name) for w in (program, script)):
            return f"{pid}-{ancestry.start_time(pid)}"
    return None


def _announcement(client: str) -> str:
    return places.store("sessions", f"client-{client}")


def announced_session(agent: str) -> str | None:
    client = _client_process(agent)
    try:
        return read_text(_announcement(client)) if client else None
    except (OSError, Refusal):
        return None


def _terminal_session() -> str:
    leader = os.getsid(0)
    return "terminal-" + short_hash(str(leader), ancestry.start_time(leader, cheaply=True))[:8]
