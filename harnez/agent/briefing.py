"""What an agent is told when it starts: the time limit, the top advice, and the project's rules."""

import os
import time

from harnez.advice import recall_file
from harnez.agent.state import SessionState
from harnez.agent.tips.rules import corpus_folder, rules_holding
from harnez.calls.context import ProjectContext
from harnez.core.durations import format_duration
from harnez.core.errors import HarnezError
from harnez.core.files import is_inside, read_text
from harnez.core.hashing import short_hash
from harnez.core.text import printable
from harnez.hosts.base import Host, Json
from harnez.hosts.hooks import HookEvent
from harnez.runner.limits import exceeds_configured
from harnez.textfiles.lessons_folder import list_items, states_rule

MAX_CHARS = 600
_HEADING = "harnez: learned from earlier failures here:"

_RULES_HEADING = "Rules for this project, kept with `harnez lessons`:"
# For the briefing and tips, which share the host's limit, and for the lines around the rules.
_RESERVED_BYTES = 1_200


def briefing(host: Host, hook: HookEvent, route: str, context: ProjectContext) -> str | None:
    """Return the time limit and the top advice, unless the agent has them already."""
    settings = context.settings
    if not (settings["tips.enabled"] and settings["tips.briefing"]) or hook.earlier_context:
        return None
    seconds = host.hooks.usual_limit(route, settings)
    text = _limit_line(seconds) if seconds else ""
    heading = _HEADING
    for line in dict.fromkeys(_uncovered_advice(context, has_limit=route != "observe")):
        longer = "\n".join(filter(None, (text, heading, f"- {printable(line)}")))
        if len(longer) <= MAX_CHARS:
            text, heading = longer, ""
    with SessionState(hook.session_id) as state:
        return text if text and state.is_first_to_say(hook.payload, text) else None


def _limit_line(seconds: float) -> str:
    return (
        f"harnez: shell commands are stopped after {format_duration(seconds)}. For a longer one, "
        "put HTO=10m in front."
    )


def _uncovered_advice(context: ProjectContext, has_limit: bool) -> list[str]:
    """Return the lines of the project and the machine, the likeliest to be needed first."""
    keys = (context.project_key, recall_file.MACHINE) if context.is_recorded else ()
    try:
        known = [line for key in keys for line in recall_file.read(key).get("advice", ())]
        lines = [line for line in known if line["until"] > time.time()]
        lines.sort(key=lambda line: -line["recurrence"])
        covered = _covered(list(map(_key, lines)), context)
        return [
            line["advice"]
            for line in lines
            if _key(line) not in covered
            and (not line["timeout_s"] or (has_limit and _needs_more_time(line, context)))
        ]
    except recall_file.SHAPE_ERRORS:
        return []


def _needs_more_time(line: Json, context: ProjectContext) -> bool:
    return exceeds_configured(line["timeout_s"], line["task"], context.settings)


def _key(line: Json) -> str:
    """Return the signature, or the words, by which a rule covers a line."""
    return str(line.get("phrase") or line["signatures"][0])


def _covered(keys: list[str], context: ProjectContext) -> set[str]:
    """Return the keys that rules cover. A retired rule counts: the person decided against it."""
    folder = corpus_folder(context) if keys else None
    rules = rules_holding(keys, folder) if folder else ()
    return {key for rule in rules for key in keys if key in rule.signatures or key in rule.sentence}


def rules_for_session(host: Host, hook: HookEvent, context: ProjectContext) -> str | None:
    """Return the committed rules that the agent's instructions files have not given it."""
    if not (folder := corpus_folder(context)):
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
    room = host.hooks.max_hook_text_bytes - _RESERVED_BYTES
    return _rules_text(rules, bundle, room) if rules else None


def _built_rules(bundle: str, folder: str) -> list[str]:
    """Return the bundle's rules. Unlike their files, it needs no parser and has a size limit."""
    try:
        text = read_text(bundle)
    except (OSError, HarnezError):
        return []
    # A cloned repository's symlink must not put one of the user's files into the context.
    return list_items(text) if is_inside(bundle, folder) else []


def _without_retired(rules: list[str], folder: str) -> list[str]:
    """Leave out rules that were retired by hand, which are in the bundle until the next build."""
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


def _rules_text(rules: list[str], bundle: str, max_bytes: int) -> str:
    """Join the rules that fit. A host would cut a longer text anywhere, or keep its first lines."""
    shown = []
    for rule in rules:
        text = "\n".join(printable(line.expandtabs()) for line in rule.split("\n"))
        size = len(text.encode()) + 1
        if size <= max_bytes:
            shown.append(text)
            max_bytes -= size
    if left_out := len(rules) - len(shown):
        shown.append(f"Not shown: {left_out} more. Read {printable(bundle)} before you start.")
    return "\n".join([_RULES_HEADING, *shown])
