"""The project's committed rules, for an agent whose session starts.

The instructions files give most agents the rules. This gives only those that an agent would lack.
"""

import os

from harnez.agent.tips.rules import corpus_folder, rules_holding
from harnez.agent.tips.state import SessionState
from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError
from harnez.core.files import is_inside, read_text
from harnez.core.hashing import short_hash
from harnez.core.text import printable
from harnez.hosts.base import Host
from harnez.hosts.hooks import HookEvent
from harnez.textfiles.lessons_folder import list_items, states_rule

_HEADING = "Rules for this project, kept with `harnez lessons`:"
# For the briefing and tips, which share the host's limit, and for the lines around the rules.
_RESERVED_BYTES = 1_200


def rules_for_session(host: Host, hook: HookEvent, context: ProjectContext) -> str | None:
    folder = corpus_folder(context)
    if not folder:
        return None
    bundle = os.path.join(folder, "generated", "bundle-master.md")
    if not (rules := _built_rules(bundle, folder)):
        return None
    loaded = " ".join(
        " ".join(host.install.loaded_instructions(context.cwd, context.project.root)).split()
    )
    rules = [rule for rule in rules if not states_rule(loaded, rule)]
    rules = _without_retired(rules, folder) if rules else []
    with SessionState(hook.session_id) as state:
        if not rules or not state.is_first_to_say(hook.payload, "\n".join(rules)):
            return None
        rules = _not_in_context(rules, hook, state)
    return _text(rules, bundle, host.hooks.max_hook_text_bytes - _RESERVED_BYTES) if rules else None


def _built_rules(bundle: str, folder: str) -> list[str]:
    """The bundle, unlike the rules' own files, needs no parser and is within the ceiling."""
    try:
        text = read_text(bundle)
    except (OSError, HarnezError):
        return []
    # A cloned repository's symlink must not put one of the user's files into the context.
    return list_items(text) if is_inside(bundle, folder) else []


def _without_retired(rules: list[str], folder: str) -> list[str]:
    """A rule that was retired by hand is in the bundle until the next build."""
    retired = [rule for rule in rules_holding(["retired"], folder) if not rule.active]
    if not retired:
        return rules
    from harnez.textfiles.rule_file import master_entry

    gone = {master_entry(rule).rstrip() for rule in retired}.intersection(rules)
    if gone:  # Unless an active rule has the same words. Every file holds the empty text.
        active = (rule for rule in rules_holding([""], folder) if rule.reaches_masters)
        gone -= {master_entry(rule).rstrip() for rule in active}
    return [rule for rule in rules if rule not in gone]


def _not_in_context(rules: list[str], hook: HookEvent, state: SessionState) -> list[str]:
    """Leave out what an earlier start gave, where the host has kept that, and note the rest."""
    if hook.is_subagent:
        return [] if hook.earlier_context else rules
    given = set(state.given_rules if hook.earlier_context == "resumed" else ())
    if hook.earlier_context == "forked":  # A payload does not name the original.
        given = set(map(short_hash, rules))
    state.given_rules = sorted(given.union(map(short_hash, rules)))
    return [rule for rule in rules if short_hash(rule) not in given]


def _text(rules: list[str], bundle: str, max_bytes: int) -> str:
    """A host would cut a longer text anywhere, or replace it with its first lines."""
    shown = []
    for rule in rules:
        text = "\n".join(printable(line.expandtabs()) for line in rule.split("\n"))
        size = len(text.encode()) + 1
        if size <= max_bytes:
            shown.append(text)
            max_bytes -= size
    if left_out := len(rules) - len(shown):
        shown.append(f"Not shown: {left_out} more. Read {printable(bundle)} before you start.")
    return "\n".join([_HEADING, *shown])
