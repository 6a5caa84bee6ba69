"""Work out what each call's command or tool says of it: its program, masking and effect."""

from functools import lru_cache

from msgspec.structs import replace

from harnez.calls.context import CUT
from harnez.calls.observation import SHELL_TOOL
from harnez.hosts import HOSTS, adapter
from harnez.hosts.tools import is_rating_tool, tool_effect
from harnez.ingest.derive.events import StoredEvent
from harnez.ingest.derive.long_texts import whole
from harnez.shell.classify import CommandFacts, classify

_MAX_CACHE_BYTES = 24 << 20
_BYTES_PER_FACTS = 1200

_cache: dict[tuple[str, bool], CommandFacts] = {}
_cache_bytes = 0


def facts_of(command: str, errexit_works: bool) -> CommandFacts:
    """Commands repeat, and the reader of a transcript asks about the same ones just before."""
    global _cache_bytes
    facts = _cache.get((command, errexit_works))
    if facts is None:
        _cache_bytes += len(command) + _BYTES_PER_FACTS
        if _cache_bytes > _MAX_CACHE_BYTES:
            _cache.clear()
            _cache_bytes = 0
        facts = _cache[command, errexit_works] = classify(command, errexit_works=errexit_works)
    return facts


def with_facts(stored: StoredEvent) -> StoredEvent:
    """Return a copy of a call's event with the facts."""
    event, command = replace(stored), whole(stored.command)
    # Releases before format 2 also stored facts beside a whole command.
    if event.exit_masked is not None and (command is None or CUT in command):
        event.facts_version, event.task = event.facts_version or 1, event.task or event.program
        return event
    effect = None
    if event.tool is not None and event.tool != SHELL_TOOL:
        effect, event.only_rates = _tool_facts(event.agent, event.tool)
    if command is None:
        event.effect = effect or event.effect
        return event
    facts = facts_of(command, _errexit_works(event.agent))
    event.facts_version, event.program, event.task = None, facts.program, facts.task
    event.exit_masked, event.effect = facts.exit_masked, facts.effect or effect
    event.is_check, event.check_kind = facts.is_check, facts.check_kind
    event.one_is_answer, event.two_is_answer = facts.one_is_answer, facts.two_is_answer
    event.silent_one_is_answer = facts.silent_one_is_answer
    event.runs_exec, event.runs_rate = facts.runs_exec, facts.runs_rate
    event.only_rates, event.expected = facts.only_rates, event.expected or facts.expected
    return event


@lru_cache(maxsize=64)
def _errexit_works(agent: str | None) -> bool:
    return agent is None or agent not in HOSTS or adapter(agent).errexit_works


@lru_cache(maxsize=1024)
def _tool_facts(agent: str | None, tool: str) -> tuple[str | None, bool]:
    return tool_effect(agent, tool), is_rating_tool(tool)
