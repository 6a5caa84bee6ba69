"""Work out what each call's command or tool says of it: its program, masking and effect."""

from functools import lru_cache
from typing import cast

from harnez.hosts import HOSTS, adapter
from harnez.hosts.tools import is_rating_tool, tool_effect
from harnez.journal.calls import SHELL_TOOL
from harnez.journal.context import CUT
from harnez.journal.event import Event
from harnez.shell.classify import CommandFacts, classify
from harnez.store.sql import Row

_MAX_CACHE_BYTES = 24 << 20
_BYTES_PER_FACTS = 1200
_KEPT_FACTS = {*vars(CommandFacts()), "facts_version"} - {"expected"}

_cache: dict[tuple[str, bool], Row] = {}
_cache_bytes = 0


def facts_of(command: str, errexit_works: bool) -> Row:
    """Return those `CommandFacts` that are not None.

    Commands repeat, and the reader of a transcript asks about the same ones just before.
    """
    global _cache_bytes
    facts = _cache.get((command, errexit_works))
    if facts is None:
        _cache_bytes += len(command) + _BYTES_PER_FACTS
        if _cache_bytes > _MAX_CACHE_BYTES:
            _cache.clear()
            _cache_bytes = 0
        found = vars(classify(command, errexit_works=errexit_works))
        facts = {name: value for name, value in found.items() if value is not None}
        _cache[command, errexit_works] = facts
    return facts


def with_facts(event: Event) -> Row:
    """Return a copy of a call's event with the facts."""
    command, agent = event.get("command"), event.get("agent")
    if "exit_masked" in event:
        if command is None or CUT in command:
            program = event.get("program")
            return {"facts_version": 1, **({"task": program} if program else {}), **event}
        # Releases before format 2 also stored facts beside a whole command.
        event = cast(Event, {name: event.get(name) for name in event.keys() - _KEPT_FACTS})
    row = {**event, **_tool_facts(agent, event.get("tool"))}
    if command is not None:
        row |= facts_of(command, _errexit_works(agent))
        if event.get("expected"):
            row["expected"] = True
    return row


@lru_cache(maxsize=64)
def _errexit_works(agent: str | None) -> bool:
    return agent is None or agent not in HOSTS or adapter(agent).errexit_works


@lru_cache(maxsize=1024)
def _tool_facts(agent: str | None, tool: str | None) -> Row:
    if tool is None or tool == SHELL_TOOL:
        return {}
    facts = {"effect": tool_effect(agent, tool), "only_rates": is_rating_tool(tool)}
    return {name: value for name, value in facts.items() if value is not None}
