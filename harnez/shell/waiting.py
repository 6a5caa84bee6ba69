"""Tell from a command's steps whether it does nothing but wait, or look at a job."""

import re

from harnez.shell.effects import EDIT
from harnez.shell.steps import Step

WATCH = "watch"
"""It blocks until something has ended."""
SLEEP = "sleep"
"""It lets some time pass, and then perhaps looks."""
LOOK = "look"
"""It asks for the state of a job. Only the answer tells whether that was a poll."""
PEEK = "peek"
"""It looks at a log or at processes, which is a poll while a background command runs."""
JOB_OUTPUT = (".output", ".log", ".out")

_SLEEPS = ("sleep", "Start-Sleep")
_STATE_VERBS = {"checks", "status", "view", "list", "get", "api", "describe"}
_JOB_NOUNS = ("check", "run", "status", "pipeline", "job", "build", "deploy", "pod")
_SENDING_OPTIONS = ("-X", "--method", "--request", "-d", "--data", "-F", "--form", "--input")
# A state as a cell of a table or a value in JSON, unlike the same word in a sentence.
_NOT_ENDED = (
    r"""(?m)(?:^|[\t"'=]|: |  )(?:pending|in[_ -]progress|queued|running)(?:[\t"',]|  |$)"""
    r"|\bin_progress\b|still (?:in progress|running)|^\* .+ · "
)
_SIGNS = ("pending", "progress", "queued", "running", " · ")
_MAX_SEARCHED_CHARS = 20_000


def wait_kind(steps: list[Step]) -> str | None:
    """Return `WATCH`, `SLEEP`, `LOOK` or `PEEK`, or None for a command that does anything else."""
    kinds, reads_more = set(), False
    for step in steps:
        if step.name in _SLEEPS:
            kinds.add(WATCH if step.command.clause == "do" else SLEEP)
        elif step.check or step.effect == EDIT or step.command.then == "&":
            return None
        elif _blocks(step):
            kinds.add(WATCH)
        elif not (step.is_filter or step.is_filler or _only_looks(step)):
            return None
        elif _asks_for_a_state(step):
            kinds.add(LOOK)
        elif _peeks(step):
            kinds.add(PEEK)
        elif step.shows and not step.is_filter:
            reads_more = True
    possible = (WATCH, SLEEP) if reads_more else (WATCH, SLEEP, LOOK, PEEK)
    return next((kind for kind in possible if kind in kinds), None)


def shows_a_running_job(output: str) -> bool:
    lower = output[:_MAX_SEARCHED_CHARS].lower()
    return any(sign in lower for sign in _SIGNS) and bool(re.search(_NOT_ENDED, lower))


def _blocks(step: Step) -> bool:
    if step.name.startswith("wait") or "wait" in step.verbs:
        return True
    if not step.only_reads:
        return False
    follows = step.name == "tail" or "logs" in step.verbs
    options = ("-f", "-F", "--follow") if follows else ("--watch", "--wait", "--live")
    return "watch" in step.verbs or any(word in options for word in step.arguments)


def _only_looks(step: Step) -> bool:
    if step.name == "curl" or "api" in step.verbs:
        return not any((word or "").startswith(_SENDING_OPTIONS) for word in step.arguments)
    if step.name == "git" and step.verbs == ["fetch"]:
        return True
    return step.only_reads or step.shows or (step.name == "kill" and "-0" in step.arguments)


def _asks_for_a_state(step: Step) -> bool:
    if step.name == "git" or "auth" in step.verbs or _STATE_VERBS.isdisjoint(step.verbs):
        return False
    words = " ".join(filter(None, step.arguments))
    return "--log" not in words and any(noun in words for noun in _JOB_NOUNS)


def _peeks(step: Step) -> bool:
    is_a_log = any((word or "").endswith(JOB_OUTPUT) for word in step.arguments)
    return is_a_log or step.name in ("ps", "pgrep", "jobs", "kill")
