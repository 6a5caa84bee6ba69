"""What an agent is told before it can fail: the time limit, and the top advice."""

import time

from harnez.advice import recall_file
from harnez.agent.tips.rules import corpus_folder, rules_holding
from harnez.agent.tips.state import SessionState
from harnez.calls.context import ProjectContext
from harnez.core.durations import format_duration
from harnez.core.text import printable
from harnez.hosts.base import Host, Json
from harnez.hosts.hooks import HookEvent
from harnez.runner.limits import exceeds_configured

MAX_CHARS = 600
_HEADING = "harnez: learned from earlier failures here:"


def briefing(host: Host, hook: HookEvent, route: str, context: ProjectContext) -> str | None:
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
