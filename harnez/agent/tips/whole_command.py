"""Decide whether a tip may end with the agent's whole command, corrected."""

from harnez.agent.tips.failure import Failure
from harnez.failures.invocations import Invocation, invocations_in

_MAX_COMMAND_CHARS = 400
_ONLY_PREPARE = ("cd", "export", "source", ".")


def whole_command(failure: Failure, run: Invocation, fixed: str) -> str | None:
    """Return the agent's command with `fixed` in place of its step, where that is safe to run."""
    command, step = failure.call.command or "", run.step
    is_as_typed = command in (failure.seen.get("command") or "")
    is_simple = command.count(step.command.text) == 1 and step.pipeline[0] is step
    if not (is_as_typed and is_simple and command.isprintable()):
        return None
    if step.command.clause or step.command.inside or step.command.negated or "||" in command:
        return None
    others = [each.step for each in invocations_in(command, failure.call.cwd) if each is not run]
    # Another step that changes something may have run already.
    if any(other.effect and other.name not in _ONLY_PREPARE for other in others):
        return None
    whole = command.replace(step.command.text, fixed)
    if not set(failure.hook.escaped_chars).isdisjoint(whole):
        return None
    return whole if len(whole) <= _MAX_COMMAND_CHARS else None
