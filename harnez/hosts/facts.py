"""Work out what each call's command or tool says of it: its program, masking and effect."""

import re
from functools import lru_cache

from harnez.calls.context import CUT
from harnez.calls.event import Event
from harnez.calls.long_texts import whole
from harnez.calls.observation import SHELL_TOOL, fact_fields
from harnez.failures.jobs import may_run_nothing
from harnez.hosts import HOSTS, adapter
from harnez.shell.classify import CommandFacts, classify
from harnez.shell.effects import EDIT, OTHER
from harnez.shell.masked_steps import MAX_LISTED, MaskedSteps
from harnez.shell.steps import steps_of
from harnez.shell.waiting import WATCH

_MAX_CACHED = 20_000
# What the name of a tool other than the shell says of it.
_BOOKKEEPING = r"todo|plan|harnez|question|skill|output|^task."
_EDITING = (
    r"^(multi|notebook|str_?replace_?)?(edit|write|create|delete)(_?file|or)?$"
    r"|^(apply_?)?patch$|^(str_?)?replace$|(edit|write)_file$"
)
_READING = r"read|grep|glob|search|fetch|list|view|^ls$"
_WAITING = (
    r"(^|[_.])(a?wait|sleep|poll)(_|$)|wakeup$|^monitor$|^read_(bash|powershell|background_output)$"
)

# By the command's hash, so that the cache holds no long texts.
_cache: dict[tuple[int, bool], CommandFacts] = {}


def facts_of(command: str, errexit_works: bool) -> CommandFacts:
    """Classify a command once: commands repeat, and a session is derived again as it grows."""
    key = hash(command), errexit_works
    if (facts := _cache.get(key)) is None:
        if len(_cache) >= _MAX_CACHED:
            _cache.clear()
        facts = _cache[key] = classify(command, errexit_works=errexit_works)
        if facts.is_check and not facts.exit_masked:
            facts.masked_steps = _doubtful_checks(command)
    return facts


def _doubtful_checks(command: str) -> MaskedSteps | None:
    """Describe the checks that may exit 0 without running, so that their output is read."""
    kinds = [step.check for step in steps_of(command).all if step.check and may_run_nothing(step)]
    return {"masked": kinds[:MAX_LISTED], "exits_openly": True} if kinds else None


def with_facts(event: Event) -> Event:
    """Return a copy of a call's event with the facts."""
    command = whole(event.command)
    # Releases before format 2 also stored facts beside a whole command.
    if event.exit_masked is not None and (command is None or CUT in command):
        task = event.task or event.program
        return event.replaced(facts_version=event.facts_version or 1, task=task)
    effect, only_rates, wait_kind = None, event.only_rates, None
    if event.tool is not None and event.tool != SHELL_TOOL:
        effect, only_rates, wait_kind = _tool_facts(event.agent, event.tool)
    if command is None:
        effect = effect or event.effect
        return event.replaced(effect=effect, only_rates=only_rates, wait_kind=wait_kind)
    fields = fact_fields(facts_of(command, _errexit_works(event.agent)), event.expected)
    fields["effect"] = fields["effect"] or effect
    return event.replaced(facts_version=None, **fields)


@lru_cache(maxsize=64)
def _errexit_works(agent: str | None) -> bool:
    return agent is None or agent not in HOSTS or adapter(agent).errexit_works


@lru_cache(maxsize=1024)
def _tool_facts(agent: str | None, tool: str) -> tuple[str | None, bool, str | None]:
    only_rates = tool.endswith("harnez_rate")  # Each host has its own prefix for MCP tools.
    return tool_effect(agent, tool), only_rates, WATCH if is_waiting_tool(tool) else None


def is_waiting_tool(tool: str) -> bool:
    return bool(re.search(_WAITING, tool.lower()))


def tool_effect(agent: str | None, tool: str) -> str | None:
    """Return `EDIT`, `OTHER`, or None for a tool that leaves things as they were."""
    if agent in HOSTS and tool in adapter(agent).edit_tools:
        return EDIT
    name = tool.lower()
    if re.search(_BOOKKEEPING, name):
        return None
    if re.search(_EDITING, name):
        return EDIT
    return None if re.search(_READING, name) else OTHER
