"""Work out what each call's command or tool says of it: its program, masking and effect."""

from functools import lru_cache

from msgspec.structs import replace

from harnez.calls.context import CUT
from harnez.calls.long_texts import whole
from harnez.calls.observation import SHELL_TOOL
from harnez.calls.stored_event import StoredEvent
from harnez.hosts import HOSTS, adapter
from harnez.hosts.tools import is_rating_tool, tool_effect
from harnez.shell.classify import CommandFacts, classify

_MAX_CACHED = 20_000

# By the command's hash, so that the cache holds no long texts.
_cache: dict[tuple[int, bool], CommandFacts] = {}


def facts_of(command: str, errexit_works: bool) -> CommandFacts:
    """Classify a command once: commands repeat, and a session is derived again as it grows."""
    key = hash(command), errexit_works
    if (facts := _cache.get(key)) is None:
        if len(_cache) >= _MAX_CACHED:
            _cache.clear()
        facts = _cache[key] = classify(command, errexit_works=errexit_works)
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
